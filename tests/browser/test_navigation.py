"""Nothing that the reader did is lost, and nothing that looks like a link is dead."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.synthetic import write_csv

CUT_TEXT = """() => [...document.querySelectorAll('.j-plot .main-svg text, .j-pages a')].filter((text) => {
  const [box, frame] = [text, text.closest('.j-plot, .j-root')].map((node) => node.getBoundingClientRect());
  return box.width && (box.left < frame.left - 1 || box.right > frame.right + 1);
}).map((text) => text.textContent)"""


def centre_of(locator):
    locator.scroll_into_view_if_needed()
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_the_theme_outlives_a_reload(visit, url):
    visitor = visit(url).open("gates").click("Switch between light and dark", "button")
    visitor.page.reload()
    expect(visitor.settle().page.locator("body")).to_contain_class("dark")


def test_closing_a_card_returns_to_its_row(visit, site_url):
    visitor = visit(site_url).open("traces", study="starter")
    row = visitor.page.locator(".j-traces tbody tr").nth(8)
    before = centre_of(row)[1]
    row.click()
    visitor.click("Close", "button")
    expect(row.get_by_role("link")).to_be_focused()
    assert row.bounding_box()["y"] + row.bounding_box()["height"] / 2 == pytest.approx(before, abs=2)


def test_a_card_has_the_score_that_its_row_has(visit, url):
    visitor = visit(url).open("traces", study="starter", group="capital_check/true_claim", score="in_domain:logprob")
    row = visitor.page.locator(".j-traces tbody tr").first
    score = row.locator("td").last.inner_text()
    row.click()
    visitor.sees(f"Score{score} (In-domain: logprob", ".j-card")


def test_a_tap_on_a_chart_adds_one_history_entry(browser, site_url):
    page = browser.new_context(has_touch=True, is_mobile=True, viewport={"width": 390, "height": 800}).new_page()
    page.goto(f"{site_url}?tab=datasets&study=starter")
    page.locator(".j-figure", has_text="How well").scroll_into_view_if_needed()
    before = page.evaluate("history.length")
    page.touchscreen.tap(*centre_of(page.locator(".j-linked-rows .point").nth(1)))
    expect(page).to_have_url(re.compile("group=(?!capital_recall)"))
    page.wait_for_timeout(600)
    assert page.evaluate("history.length") == before + 1
    page.context.close()


def test_ctrl_click_opens_a_new_tab(visit, site_url):
    visitor = visit(site_url)
    for tab, target, wanted in (
        ("datasets", ".j-linked-rows .point >> nth=1", "group=(?!capital_recall)"),
        ("traces", ".j-traces tbody a >> nth=0", "trace="),
        ("traces", ".j-traces tbody td >> nth=0", "trace="),
    ):
        page = visitor.open(tab, study="starter").page
        here = page.url
        page.mouse.move(*centre_of(page.locator(target)))
        with page.context.expect_page() as opened:
            page.locator(target).click(modifiers=["ControlOrMeta"], force=True)
        expect(opened.value).to_have_url(re.compile(wanted))
        assert page.url == here


def test_a_dataset_s_name_in_the_chart_leads_to_its_curve(visit, site_url):
    visitor = visit(site_url).open("datasets", study="starter")
    visitor.page.locator(".j-plot .ytick text", has_text="arithmetic").first.click()
    visitor.sees("ROC curve: arithmetic")


def test_a_check_opens_its_strata_and_a_stratum_its_traces(visit, url):
    visitor = visit(url).open("confounds", study="starter", group="arithmetic")
    page = visitor.page
    page.get_by_label("Add a control").select_option("bl_first_token_logprob")
    held = "the first-token logprob, the answer"
    visitor.sees(held, ".j-finding")
    assert held in visitor.download("Download this score's report").read_text(encoding="utf-8")
    page.locator(".j-plot .ytick text", has_text="Same kind of question").click()
    count = page.locator("details[open] td a").first
    n = count.inner_text()
    count.click()
    visitor.sees(f"{n} traces match")


def test_transfer_opens_on_the_study_in_use(visit, site_url):
    visitor = visit(site_url).open("datasets", study="file-1").click("Gates").click("Where does a detector transfer?")
    expect(visitor.page.get_by_label("Study")).to_have_value("file-1")


def test_no_text_is_cut_at_320_px(visit, site_url):
    visitor = visit(site_url, width=320)
    for query in (
        {"tab": "datasets", "scorer": "rivals"},
        {"tab": "confounds", "group": "capital_check"},
        {"tab": "gates"},
        {"tab": "gates", "section": "transfer"},
        {"tab": "lesson", "step": "6", "show": "2"},
    ):
        page = visitor.go(study="starter", **query).page
        for plot in page.locator(".j-plot:visible").all():
            plot.scroll_into_view_if_needed()
            expect(plot.locator(".main-svg").first).to_be_visible()
        assert page.evaluate(CUT_TEXT) == [] and page.evaluate("document.documentElement.scrollWidth") <= 320, query


def test_long_names_of_rows_do_not_push_an_axis_title_off_a_phone(visit, app_url, tmp_path):
    rows = [(f"mistral-small-24b-instruct-250{n % 2}", int(n % 3 == 0), n % 7) for n in range(120)]
    visitor = visit(app_url, width=320).upload(write_csv(tmp_path / "a.csv", ["dataset", "is_wrong", "risk"], rows))
    visitor.page.get_by_label("a wrong answer").check()
    visitor.click("Open as a study", "button").sees("How well")
    expect(visitor.forest.locator(".xtitle")).to_be_visible()
    assert visitor.page.evaluate(CUT_TEXT) == []


def test_a_chart_says_when_plotly_did_not_load_and_can_try_again(visit, site_url):
    visitor = visit(site_url)
    visitor.page.route("**/plotly.min.js", lambda route: route.abort(), times=1)
    visitor.open("lesson").sees("plotly.js did not load")
    visitor.click("Try again", "button")
    expect(visitor.page.locator(".j-plot .point").first).to_be_visible()
    visitor.faults[:] = [fault for fault in visitor.faults if "plotly.min.js" not in fault]


def test_a_saved_figure_s_legend_is_clear_of_its_title_and_its_plot(visit, site_url, tmp_path):
    visitor = visit(site_url).open("datasets", study="starter", scorer="rivals")
    for name in ("How well", "ROC curve"):
        saved = visitor.download(f"Download as SVG: {name}").read_text(encoding="utf-8")
        sheet = visitor.page.context.new_page()
        sheet.set_content(saved)
        title, axis, legend = (sheet.locator(part).bounding_box() for part in (".gtitle", ".xtitle", ".legend"))
        assert sheet.locator(".xy .gridlayer, .gridlayer .x").first.bounding_box()["width"] > 350
        assert title["y"] + title["height"] < axis["y"] and axis["y"] + axis["height"] <= legend["y"] + 1
