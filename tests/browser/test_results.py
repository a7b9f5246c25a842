"""The table of results, from a visitor's raw files and from the published studies."""

import json
import shutil

import pytest
from playwright.sync_api import expect

from jspace_explorer.static.runtime import fetch_packages
from tests.support import processes
from tests.support.browsing import serving_folder


@pytest.fixture(scope="module")
def public_site(real, starter, tmp_path_factory):
    """A second export, because only these tests need the public data."""
    shutil.copytree(fetch_packages(starter.cache), real.cache / "runtime", dirs_exist_ok=True)
    folder = tmp_path_factory.mktemp("public") / "site"
    done = processes.run(["export", folder, "--study", "starter", "--study", "frank", "--study", "atlas"], real.cache)
    assert done.returncode == 0, done.stderr
    with serving_folder(folder) as url:
        yield url


def test_frank_s_raw_files_become_a_latex_table_and_a_figure(visit, url, shared, compiled):
    visitor = visit(url).upload(shared / "data/frank/baseline_factuality_metrics_outputs.json")
    page = visitor.page
    page.locator("#j-upload .j-second-file input").set_input_files(shared / "data/frank/human_annotations.json")
    expect(page.locator("#j-upload").get_by_role("checkbox", name="model_name")).to_be_checked()
    page.get_by_label("Or a rule").fill("Factuality<1")
    page.get_by_label("a wrong answer").check()
    page.get_by_role("button", name="Tick all").first.click()
    page.get_by_label("Direction of all ticked scores").first.select_option("confidences")
    page.get_by_label("Task or kind of question").select_option("model_name")
    page.get_by_label("Group results by").select_option("")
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
        ("Which models know when they are wrong?", "for 30 of 33 models", 33),
    ],
)
def test_each_public_question_is_two_clicks_away_and_reads_on_a_phone(visit, public_site, question, answer, n_rows):
    visitor = visit(public_site, width=390).open().click("Datasets").click(question)
    visitor.sees(answer, ".j-finding")
    expect(visitor.page.locator(".j-plot").first.locator(".ytick")).to_have_count(n_rows)
    assert visitor.page.evaluate("document.documentElement.scrollWidth") <= 390


def test_the_site_routes_to_the_chosen_fallback_and_shows_calibration(visit, public_site):
    visitor = visit(public_site).open("datasets", study="atlas", group="google/gemma-3-27b")
    menu = visitor.page.get_by_label("Send flagged answers to")
    [other] = menu.select_option(index=1)
    visitor.sees(f"answers to {other} fixes")
    visitor.sees("The stated chance is off by 0.17 on average")


def test_an_added_control_reaches_the_table_under_the_finding(visit, app_url):
    visitor = visit(app_url).open("confounds", study="starter", group="arithmetic", score="bl_first_token_logprob")
    row = visitor.page.get_by_role("row").filter(has_text="capital_recall")
    expect(row).to_contain_text("survives")
    visitor.page.get_by_label("Add a control").select_option("bl_first_token_logprob")
    visitor.sees("held fixed too")
    expect(row).not_to_contain_text("survives")
