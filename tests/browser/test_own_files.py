"""Uploads, and users' text staying text."""

from xml.etree import ElementTree

from playwright.sync_api import expect

from tests.support.synthetic import AWKWARD, write_csv


def check_text_stays_text(visitor, study):
    page = visitor.open("datasets", study=study).page
    visitor.sees("<b>risk</b> averages AUROC", ".j-finding")
    expect(page.locator(".j-plot .ytick").first).to_contain_text("a<b<c")
    expect(page.locator(".j-plot .legendtext").first).to_have_text("<b>risk</b>")
    page.locator(".j-plot .point").first.hover(force=True)
    expect(page.locator(".hovertext")).to_contain_text("a<b<c: <b>risk</b>")
    figure = ElementTree.parse(visitor.download("Download as SVG: ROC curve")).getroot()
    assert {"<b>risk</b> (0.450)", "ROC curve with AUROC, n = 30"} <= set(figure.itertext())
    visitor.click("Confounds").sees("Truth: </script>")
    visitor.click("Traces")
    for text in AWKWARD:
        page.get_by_label("Search prompts and answers").fill(f"Q{AWKWARD.index(text)} {text}")
        expect(page.locator(".j-traces tbody th")).to_contain_text([f"Q{AWKWARD.index(text)} {text}"])
        visitor.sees("1 trace matches")
        page.locator(".j-traces tbody tr").click()
        visitor.sees(f"Q{AWKWARD.index(text)} {text}", ".j-card")
    rows = visitor.open("traces", study=study).download_csv("Download these traces")
    assert {row["answer"] for row in rows} == {*AWKWARD[:-1], "'=1+1"}


def test_text_stays_text_on_the_site(visit, site_url):
    check_text_stays_text(visit(site_url), "file-1")


def test_an_upload_asks_what_the_label_means_and_is_seen_by_its_visitor_alone(visit, app_url, awkward):
    visitor = visit(app_url)
    visitor.upload(awkward)
    visitor.sees("awkward.csv has 60 rows", "#j-upload")
    expect(visitor.page.get_by_label("Label column")).to_have_value("is_wrong")
    visitor.click("Open as a study", "button").sees("say whether true means", "#j-upload")
    visitor.page.get_by_label("a wrong answer").check()
    visitor.click("Open as a study", "button").sees("averages AUROC")
    check_text_stays_text(visitor, "upload")

    other = visit(app_url).open("datasets", study="upload")
    other.sees("only its own browser tab")
    assert "awkward" not in other.open("datasets").view.inner_text()


def test_a_bad_upload_gets_its_cause_as_text(visit, app_url, tmp_path):
    visitor = visit(app_url)
    visitor.upload(write_csv(tmp_path / "bad.csv", ["is_wrong", "score"], [(0, 1), (1, 2)] * 300 + [("<i>${1+1}", 3)]))
    visitor.page.get_by_label("a wrong answer").check()
    visitor.click("Open as a study", "button").sees("'is_wrong' has '<i>${1+1}' in row 602", "#j-upload")


def test_the_site_says_what_needs_the_app(visit, site_url):
    visitor = visit(site_url)
    visitor.open("upload").sees("needs Python")
    visitor.open("live").sees("Running a new prompt needs Python")
