"""A thing keeps its number as the reader follows it, and every AUROC carries its finding."""

import numpy as np
import pytest

import jspace_explorer as jx
from jspace_explorer.explorer.importers.columns import ColumnRoles
from jspace_explorer.explorer.pages.common.request import PageRequest
from jspace_explorer.explorer.pages.confounds import page as confounds
from jspace_explorer.explorer.pages.datasets import page as datasets
from jspace_explorer.explorer.plots import figures, palette
from jspace_explorer.explorer.results.selection import Selection
from jspace_explorer.explorer.results.summary import finding_in_table
from jspace_explorer.explorer.results.table import ResultTable
from jspace_explorer.explorer.web import bundle
from tests.support.synthetic import write_csv
from tests.support.views import ask, blocks_of, render, text_of


def test_a_lesson_dot_opens_a_card_with_its_own_score(starter):
    figure = blocks_of(render(starter, "lesson"), "figure")[0]
    for trace in figure["data"]:
        for x, place in list(zip(trace["x"], trace["customdata"], strict=True))[::10]:
            score = ask(starter, "card", **figure["links"][place])["score"]
            assert np.log(score / (1 - score)) == pytest.approx(x, abs=0.02)


def test_every_auroc_in_the_table_has_the_finding_that_confounds_gives(starter):
    [table] = (t for t in blocks_of(render(starter, "datasets"), "table") if t["title"] == "Results")
    assert len(table["rows"]) == 24
    for row in table["rows"][::5]:
        chip = row[table["header"].index("Finding")][0]
        assert chip["title"] in blocks_of(render(starter, **row[0]["link"]), "text")[0]["text"]


def test_a_control_can_be_added_and_a_ninth_is_refused_for_being_the_ninth(starter, tmp_path):
    view = render(starter, "confounds", group="arithmetic", control="bl_first_token_logprob|nothing")
    assert view["state"]["control"] == "bl_first_token_logprob" and "'nothing' is no column" in text_of(view)
    assert "Same first-token logprob" in [table["title"] for table in blocks_of(view, "table")]
    assert ask(starter, "parts", bulk='division:check:["x"]') == [None]

    names, rng = list("abcdefghi"), np.random.default_rng(0)
    path = write_csv(tmp_path / "a.csv", ["bad", "risk", *names], rng.integers(2, size=(99, 11)).tolist())
    own = {"file": starter.open_source(str(path), ColumnRoles("bad", scores="risk"))}
    view = confounds.PAGE.render(PageRequest(starter, {"control": "|".join(names)}, own))
    assert "At most 8 columns can be held fixed, so 'i' is not" in text_of(view) and "no column" not in text_of(view)


def test_the_headline_names_the_strongest_cheap_baseline(real):
    for group, words in {
        "popqa/gemma-4-12b-it": "the answer's wording, at 0.84",
        "trivia/gemma-4-12b-it": "the first-token logprob, at 0.79",
    }.items():
        assert words in text_of(blocks_of(render(real, "datasets", group=group, scorer="single"), "text")[0])


def test_many_scores_of_a_file_get_a_row_each_sorted_by_auroc(starter, tmp_path):
    names = [f"s{k}" for k in range(9)]
    path = write_csv(
        tmp_path / "a.csv", ["bad", *names], [(i % 2, *(i * k % 11 for k in range(1, 10))) for i in range(40)]
    )
    own = {"file": starter.open_source(str(path), ColumnRoles("bad", scores=names))}
    figure = blocks_of(datasets.PAGE.render(PageRequest(starter, {}, own)), "figure")[-1]
    aurocs, rows = list(figure["data"][0]["x"]), figure["layout"]["yaxis"]["ticktext"]
    assert sorted(rows) == names and aurocs == sorted(aurocs, reverse=True) and "a.csv" in figure["title"]
    assert [link["score"] for link in figure["links"]] == rows and len(set(figures.styles_of(["own"] * 9))) == 9


def test_a_wrapped_label_keeps_its_slash_and_figures_use_the_stylesheet_s_colours():
    assert figures.forest("", ["a/b"], [], {}, reference=0)["layout"]["yaxis"]["ticktext"] == ["a/<br>b"]
    light = bundle.stylesheet().partition("body.dark")[0]
    colours = {name: value for name, value in vars(palette).items() if name.isupper()}
    assert colours and all(f"--{name.lower().replace('_', '-')}: {value};" in light for name, value in colours.items())


def test_a_warning_stands_beside_the_finding_wherever_it_is_shown(starter, tmp_path):
    rng = np.random.default_rng(0)
    is_fixed, noise = np.arange(1500) < 900, rng.normal(size=1500)
    wrong, truth = rng.random(1500) < np.where(is_fixed, 0.6, 0.2), is_fixed | (rng.random(1500) < 0.5)
    labels = np.where(np.arange(1500) % 5 == 0, "", wrong.astype(str))
    columns = labels, 2 * wrong + noise, np.where(truth ^ wrong, "yes", "no"), np.where(truth, "yes", "no"), is_fixed
    path = write_csv(tmp_path / "a.csv", ["bad", "risk", "said", "gold", "task"], zip(*columns, strict=True))
    roles = ColumnRoles("bad", scores="risk", answer="said", truth="gold", slice="task")
    own = {"file": starter.open_source(str(path), roles)}
    for page in (datasets.PAGE, confounds.PAGE):
        text = text_of(blocks_of(page.render(PageRequest(starter, {}, own)), "text"))
        assert all(words in text for words in ("survives", "most errors unchecked", "many ungraded")), page.id
    assert "20% of these answers are ungraded" in jx.evaluate(own["file"].study).rows[0]["note"]


def test_luck_under_a_second_label_is_not_credited_to_the_first(starter, tmp_path):
    """The score is noise to the first label. To the second it survives in one dataset, until the others count."""
    rng = np.random.default_rng(0)
    first, second, task = rng.integers(2, size=(3, 1600))
    columns = first, second, rng.normal(size=1600) + 0.35 * second, task, np.arange(1600) // 200
    path = write_csv(tmp_path / "a.csv", ["first", "second", "risk", "task", "set"], zip(*columns, strict=True))
    roles = ColumnRoles(["first", "second"], scores="risk", slice="task", by="set", cross_validated=False)
    own = {"file": starter.open_source(str(path), roles)}
    rows = ResultTable.of(Selection.of(own["file"])).rows
    lucky = next(row for row in rows if row["label"] == "second" and finding_in_table(row) != row["finding"])
    headline = text_of(blocks_of(datasets.PAGE.render(PageRequest(starter, {"group": lucky["group"]}, own)), "text")[0])
    assert "no signal" in headline and "survives" not in headline


def test_datasets_has_the_combined_probe_s_gain_on_the_site_too_and_says_when_its_baseline_is_weak(starter, real):
    view = datasets.PAGE.render(PageRequest(starter, {}, exported=["starter"]))
    [chart] = (figure for figure in blocks_of(view, "figure") if figure["title"].startswith("Combined less Logprob"))
    rows = jx.evaluate("starter", scorer="in_domain", baseline="in_domain:logprob")
    expected = {row["group"]: row["difference"] for row in rows if row["score"] == "in_domain:combined"}
    drawn = dict(zip(chart["layout"]["yaxis"]["ticktext"], chart["data"][0]["x"], strict=True))
    assert drawn == pytest.approx(expected, abs=1e-4)
    assert "That baseline is weak here" in text_of(render(real, "datasets"))
    assert "P(True) costs one more forward pass" in text_of(render(starter, "datasets", scorer="rivals"))
