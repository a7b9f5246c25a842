"""The form for a visitor's own file asks what it needs, and leaves no dead end."""

import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.support.synthetic import write_csv

RECORD_STEPS = """() => new MutationObserver(() =>
  (window.steps ??= []).push(document.querySelector('#j-upload .j-waiting')?.textContent ?? '')
).observe(document.querySelector('#j-upload'), { childList: true, subtree: true })"""


def open_as_study(visitor):
    visitor.page.get_by_role("button", name="Open as a study").click()


def results_of(visitor):
    visitor.page.wait_for_url("**tab=datasets**")
    saved = visitor.settle().click("Your file").download("Download the results as JSON")
    return json.loads(saved.read_bytes())["results"]


def log_with(path, grades):
    samples = [
        {"id": n, "epoch": 1, "input": "Q", "target": "x", "output": {}, "scores": {"judge": {"value": grade}}}
        for n, grade in enumerate(grades)
    ]
    path.write_text(json.dumps({"eval": {}, "samples": samples}))
    return path


def test_the_form_asks_which_of_a_log_s_grades_are_right(visit, app_url, tmp_path):
    visitor = visit(app_url).upload(log_with(tmp_path / "letters.json", "AABCCCDE"))
    page = visitor.page
    visitor.sees("A, B, C, D, E. Which of those are right?", "#j-upload")
    open_as_study(visitor)
    visitor.sees("Say which grades mean a right answer", "#j-upload .j-warning")
    for grade in "AB":
        page.get_by_role("checkbox", name=grade, exact=True).check()
    open_as_study(visitor)
    assert [(row["n"], row["n_wrong"]) for row in results_of(visitor)] == [(8, 5)]
    visitor.sees("holds no confidence", "#j-upload")
    assert "--" not in page.locator("#j-upload").inner_text() + visitor.click("Datasets").view.inner_text()

    visitor.upload(log_with(tmp_path / "parts.json", [{"style": 1, "facts": n % 4} for n in range(8)]))
    page.get_by_label("A right answer has").fill("grade.facts>0")
    open_as_study(visitor)
    assert [(row["n"], row["n_wrong"]) for row in results_of(visitor)] == [(8, 2)]


def test_a_message_on_encodings_names_no_flag(host_visitor, tmp_path):
    (tmp_path / "a.csv").write_bytes("is_wrong,risk,city\n1,0.5,、東京\n".encode("shift_jis"))
    host_visitor.upload(tmp_path / "a.csv")
    expect(host_visitor.page.locator("#j-upload .j-warning")).to_have_text(
        "a.csv is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8."
    )


@pytest.mark.parametrize("status", [200, 500])
def test_a_reply_that_is_not_ours_gives_a_sentence(visit, app_url, status):
    visitor = visit(app_url).open("gates")
    visitor.page.route("**/component_server/**", lambda route: route.fulfill(status=status, json={"detail": {}}))
    visitor.click("Datasets").sees("The app is not answering")
    visitor.faults.clear()


@pytest.fixture
def metrics(tmp_path):
    """Three good confidences, one that is noise and one good risk, among columns that are no scores."""
    rng = np.random.default_rng(0)
    wrong = np.arange(200) % 2
    columns = {"n": range(200), "item_id": rng.permutation(200), "is_wrong": wrong, "judged_wrong": wrong[::-1]}
    columns |= {"answer": rng.integers(0, 50, 200), "comment": [""] * 199 + ["odd"]}
    columns |= {name: rng.normal(size=200) - 2 * wrong for name in ("bleu", "rouge", "qags")}
    columns |= {"feqa": np.repeat(rng.normal(size=100), 2), "doubt": rng.normal(size=200) + 2 * wrong}
    return write_csv(tmp_path / "metrics.csv", list(columns), zip(*columns.values(), strict=True))


def test_tick_all_ticks_only_scores_and_a_weak_one_turns_round_with_the_rest(visit, app_url, metrics):
    visitor = visit(app_url).upload(metrics)
    page = visitor.page
    page.get_by_label("a wrong answer").check()
    page.get_by_role("button", name="Tick all").click()
    expect(page.locator(".j-score:has(:checked[type=checkbox]) label")).to_have_text(
        ["bleu", "rouge", "qags", "feqa", "doubt"]
    )
    open_as_study(visitor)
    visitor.sees("bleu, rouge, qags rank right answers as riskier", "#j-upload .j-warning")
    visitor.sees("and so turned too: feqa.", "#j-upload")
    page.get_by_role("button", name="Turn them round").click()
    assert min(row["auroc"] for row in results_of(visitor)) == 0.5
    directions = [page.get_by_label(f"Direction of {name}").input_value() for name in ("bleu", "feqa", "doubt")]
    assert directions == ["confidences", "confidences", "scores"]


def test_a_large_file_shows_progress_after_its_last_byte(visit, app_url, site_visitor, tmp_path):
    path = write_csv(tmp_path / "large.csv", ["is_wrong", "risk"], ((n % 2, n % 7) for n in range(20_000)))
    visitor = site_visitor.go("upload")
    visitor.page.evaluate(RECORD_STEPS)
    visitor.page.locator(".j-drop input").set_input_files(path)
    visitor.file_is_read()
    assert "Reading large.csv: 15,000 rows so far…" in visitor.page.evaluate("steps")

    # The app's page asks the server for its step. The upload is held back, so that the test needs no slow file.
    visitor, held = visit(app_url).open("upload"), []
    visitor.page.route("**/file/send*", lambda route: held.append(route))
    visitor.page.route("**/file/step", lambda route: route.fulfill(json="Reading large.csv: 5,000 rows so far"))
    visitor.page.locator(".j-drop input").set_input_files(path)
    visitor.sees("5,000 rows so far", "#j-upload .j-waiting")
    held[0].continue_()
    visitor.sees("large.csv has 20,000 rows", "#j-upload")


def test_a_table_of_71_rows_is_whole_in_latex_with_no_package(visit, app_url, tmp_path, compiled):
    rng = np.random.default_rng(0)
    rows = [(f"model-{n // 20:02}", n % 2, n % 2 + rng.normal()) for n in range(71 * 20)]
    visitor = visit(app_url).upload(write_csv(tmp_path / "many.csv", ["name", "is_wrong", "risk"], rows))
    visitor.page.get_by_label("a wrong answer").check()
    visitor.page.get_by_label("Group results by").select_option("name")
    open_as_study(visitor)
    visitor.page.wait_for_url("**tab=datasets**")
    text = compiled(visitor.settle().download("Download LaTeX").read_text(), packages="")
    assert all(f"model-{n:02}" in text for n in range(71)) and "Table 1: Continued" in text and "Table 2" not in text
