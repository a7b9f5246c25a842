"""A thing keeps its number as the reader follows it, and every AUROC carries its finding."""

import numpy as np
import pytest

import jspace_explorer as jx
from jspace_explorer.explorer.importers.columns import ColumnRoles
from jspace_explorer.explorer.pages.common.request import PageRequest
from jspace_explorer.explorer.pages.datasets import page as datasets
from jspace_explorer.explorer.pages.registry import PAGES
from jspace_explorer.explorer.plots import figures, palette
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
    table = next(t for t in blocks_of(render(starter, "datasets"), "table") if t["title"] == "AUROC by dataset")
    cells = [cell for row in table["rows"] for cell in row[4:7]]
    badges = [span for cell in cells for span in cell if isinstance(span, dict) and "link" in span]
    assert len(badges) == sum(isinstance(cell[0], str) for cell in cells) > 30
    for badge in badges[::7]:
        assert badge["title"] in blocks_of(render(starter, **badge["link"]), "text")[0]["text"]


def test_a_control_can_be_added_and_its_strata_open_their_traces(starter):
    view = render(starter, "confounds", group="arithmetic", control="bl_first_token_logprob|nothing")
    assert view["state"]["control"] == "bl_first_token_logprob" and "'nothing' is no column" in text_of(view)
    [table] = (table for table in blocks_of(view, "table") if table["title"] == "Same first-token logprob")
    for _, count, *_ in table["rows"][::4]:
        assert ask(starter, "search", **count["link"])["total"] == int(count["text"]) > 0
    assert "does not have" in ask(starter, "search", column='check:["x"]')["error"]


def test_confidently_wrong_is_judged_within_each_dataset_and_keeps_the_score(real):
    [browser] = blocks_of(render(real, "traces"), "traces")
    presets = {label: filters for label, filters, _ in browser["presets"]}
    frame = real.open("cross-model").study.to_frame()
    median = frame.groupby("dataset")["bl_first_token_logprob"].transform("median")
    is_sound = ~frame["dataset"].str.match("fake|tools")
    expected = frame["id"][is_sound & (frame["wrong"] == 1) & (frame["bl_first_token_logprob"] >= median)]
    found = {label: ask(real, "search", p="all", **filters)["rows"] for label, filters in presets.items()}
    assert {row["id"] for row in found["Confidently wrong"]} == set(expected)
    assert not any(row["dataset"].startswith(("fake", "tools")) for rows in found.values() for row in rows)
    card = ask(real, "card", trace=expected.iloc[0], **presets["Confidently wrong"])
    assert card["drivers"] and "references were not published" in card["caveat"] and not browser["has_references"]


def test_search_looks_only_at_what_the_list_shows_or_at_a_whole_id(starter):
    assert ask(starter, "search", q="grounded")["total"] == 0
    assert [row["id"] for row in ask(starter, "search", q="grounded_qa-1")["rows"]] == ["grounded_qa-1"]


def test_many_scores_of_a_file_get_a_row_each_sorted_by_auroc(starter, tmp_path):
    names = [f"s{k}" for k in range(9)]
    path = write_csv(
        tmp_path / "a.csv", ["bad", *names], [(i % 2, *(i * k % 11 for k in range(1, 10))) for i in range(40)]
    )
    own = {"file": starter.open_source(str(path), ColumnRoles("bad", scores=names))}
    figure = blocks_of(datasets.PAGE.render(PageRequest(starter, {}, own)), "figure")[0]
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
    for page in PAGES[1:4]:
        text = text_of(blocks_of(page.render(PageRequest(starter, {}, own)), "text"))
        assert all(words in text for words in ("survives", "most errors unchecked", "many ungraded")), page.id
    assert "20% of these answers are ungraded" in jx.evaluate(own["file"].study).rows[0]["note"]
