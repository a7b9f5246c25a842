"""The table of results, from a visitor's raw files and from the published studies."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from jspace_explorer.explorer.pages.common.request import PageRequest
from jspace_explorer.explorer.results.rows import result_rows
from jspace_explorer.explorer.results.selection import Selection
from jspace_explorer.static.runtime import fetch_packages
from jspace_explorer.static.site import write_site
from tests.support.browsing import serving_folder


@pytest.fixture(scope="module")
def public_site(real, starter, tmp_path_factory):
    """A second export, because only these tests need the public data. It leaves out the starter study."""
    shutil.copytree(fetch_packages(starter.cache), real.cache / "runtime", dirs_exist_ok=True)
    folder = tmp_path_factory.mktemp("public") / "site"
    write_site(PageRequest(real, {}, exported=["frank", "atlas"]), folder)
    with serving_folder(folder) as url:
        yield url


def test_frank_s_raw_files_become_a_latex_table_and_a_figure(site_visitor, shared, compiled):
    visitor = site_visitor.upload(shared / "data/frank/baseline_factuality_metrics_outputs.json")
    page = visitor.page
    page.locator("#j-upload .j-second-file input").set_input_files(shared / "data/frank/human_annotations.json")
    expect(page.locator("#j-upload").get_by_role("checkbox", name="model_name")).to_be_checked()
    page.get_by_label("Or a rule").fill("Factuality<1")
    page.get_by_label("a wrong answer").check()
    page.get_by_role("button", name="Tick all").first.click()
    page.get_by_label("Direction of all ticked scores").first.select_option("confidences")
    page.get_by_label("Task or kind of question").select_option("model_name")
    page.get_by_label("Group results by").select_option("")
    page.get_by_label("No score was trained").check()
    page.get_by_role("button", name="Open as a study").click()
    visitor.sees("With model_name held fixed, 12 of 15 scores survive")
    assert "0.532" in compiled(visitor.download("Download LaTeX").read_text())
    figure = visitor.download("Download the figure").read_text(encoding="utf-8")
    assert all(words in figure for words in ("QAGS", "holds model_name fixed", "baseline_factuality"))
    sheet = page.context.new_page()
    sheet.set_content(figure)
    ends = sheet.locator("text").evaluate_all("(texts) => texts.map((text) => text.getBoundingClientRect().right)")
    assert max(ends) < sheet.locator("svg").evaluate("(svg) => svg.getBoundingClientRect().right")
    sheet.close()
    assert visitor.download("Download the report").read_text(encoding="utf-8").count("<h2>") == 15 + 2

    page.get_by_label("Compare each score with").select_option("FactCC")
    visitor.sees("Adjusted gain over FactCC")
    rows = {row["score"]: row for row in json.loads(visitor.download("Download JSON").read_bytes())["results"]}
    assert rows["Dep Entail"]["adjusted_difference"] == pytest.approx(0.012, abs=0.001)


@pytest.mark.parametrize(
    ("question", "answer", "n_rows"),
    [
        ("Which factuality metrics survive?", "12 of 15 scores survive", 15),
        ("Which models know when they are wrong?", "for 29 of 33 models", 33),
    ],
)
def test_each_public_question_is_one_click_away_and_reads_on_a_phone(visit, public_site, question, answer, n_rows):
    visitor = visit(public_site, width=390).open().click(question)
    visitor.sees(answer)
    expect(visitor.forest.locator(".ytick")).to_have_count(n_rows)
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_site_routes_to_the_chosen_fallback_and_shows_calibration(visit, public_site):
    visitor = visit(public_site).open("datasets", study="atlas", group="google/gemma-3-27b")
    menu = visitor.page.get_by_label("Send flagged answers to")
    menu.select_option(index=1)
    visitor.sees(f"Sending them to {menu.locator('option').nth(1).inner_text()} fixes")
    visitor.sees("The stated chance is off by 0.17 on average")
    fixed = visitor.page.locator("p", has_text="Sending them to").get_by_role("link").first
    n_fixed = fixed.inner_text()
    fixed.click()
    visitor.sees(f"{n_fixed} traces match")
    visitor.page.go_back()
    menu.select_option("none")
    expect(visitor.view).not_to_contain_text("Sending them to")


def test_a_confidence_keeps_its_own_sign_from_the_advice_to_the_traces(visit, public_site):
    visitor = visit(public_site).open("datasets", study="atlas").click("False alarms", "button")
    visitor.sees("On Claude Haiku 4.5")
    visitor.sees("Flag scores below 0.72. That flags 3% of the answers")
    visitor.sees("of the kept answers are still wrong")
    expect(visitor.page.get_by_text("Comparing only answers to the same question")).to_be_in_viewport()
    visitor.click("Traces").page.get_by_label("Score below").fill("0.72")
    visitor.sees("39 traces match")
    assert {0 <= float(row["score"]) < 0.72 for row in visitor.download_csv("Download these traces")} == {True}


def test_a_study_with_no_text_shows_its_columns(visit, public_site):
    visitor = visit(public_site).open("traces", study="frank", q="bart")
    visitor.sees("model_name: bart", ".j-traces tbody th")
    visitor.page.locator(".j-traces tbody tr").first.click()
    expect(visitor.page.locator("article.j-card").get_by_text("corpus: cnndm")).to_be_visible()


def test_an_added_control_reaches_the_table_under_the_finding(visit, app_url):
    visitor = visit(app_url).open("confounds", study="starter", group="arithmetic", score="bl_first_token_logprob")
    visitor.page.get_by_text("Every dataset and slice").click()
    row = visitor.page.get_by_role("row").filter(has_text="capital_recall")
    expect(row).to_contain_text("cannot tell")
    visitor.page.get_by_label("Add a control").select_option("bl_first_token_logprob")
    visitor.sees("held fixed where a dataset has that")
    expect(row).to_contain_text("shortcut")


def test_the_csv_of_every_dataset_has_the_table_s_figures_under_their_own_headings(visit, site_url, starter):
    visitor = visit(site_url).open("confounds", study="starter")
    visitor.page.get_by_text("Every dataset and slice").click()
    saved = visitor.download_csv("Download as CSV: In-domain: workspace")
    evaluation = starter.open("starter")
    assert len(saved) == len(evaluation.study.listed_groups)
    saved = [line for line in saved if line["n"] != "0"]
    scores = {"in_domain:workspace": evaluation.scores["in_domain:workspace"]}
    rows = result_rows(Selection(evaluation, scores, evaluation.study.listed_groups))
    assert max(len(row["warnings"]) for row in rows) > 1
    assert [line["warnings"].split() for line in saved] == [row["warnings"] for row in rows]
    for key in ("adjusted_auroc", "adjusted_p_holm"):
        assert [float(line[key] or "nan") for line in saved] == pytest.approx([row[key] for row in rows], nan_ok=True)
