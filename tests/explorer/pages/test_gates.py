"""The gates and the audit on the full-size stand-in, against what upstream's scripts give on it."""

import json
import shutil

import pytest

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.pages.gates import gates
from jspace_explorer.explorer.pages.gates.early_reads import early_reads
from jspace_explorer.explorer.published import campaign, upstream
from jspace_explorer.explorer.results.audits import audit
from jspace_explorer.explorer.results.rows import row_of
from jspace_explorer.explorer.scores import fits
from jspace_explorer.explorer.scores.learners import Learner
from jspace_explorer.explorer.study.study import Study
from tests.support.views import blocks_of, render, text_of


def test_reproduce_matches_upstream_s_scripts_and_then_trains_nothing(cli, standin, shared, monkeypatch):
    expected = json.loads((shared / "reference/standin_gates.json").read_text())["scale_1"]
    first = cli("reproduce", "--json", catalog=standin)
    found = first.json["gates"]
    assert (first.code, first.json["matches_published"]) == (1, False)
    assert found["A"]["mean_increment"] == pytest.approx(expected["A"]["mean_increment"], abs=0.01)
    assert found["B"]["mean_delta_pp"] == pytest.approx(expected["B"]["mean_delta_pp"], abs=1)
    assert found["D"]["mean_increment"] == pytest.approx(expected["D"]["mean_increment"], abs=0.002)
    for name, aurocs in expected["D"]["datasets"].items():
        assert found["D"]["datasets"][name] == pytest.approx(aurocs, abs=0.002)
    for letter, gate in expected.items():
        assert gate.keys() <= found[letter].keys() and gate["datasets"].keys() == found[letter]["datasets"].keys()
        assert found[letter]["verdict"] == "HIT"

    monkeypatch.setattr(fits.Fit, "run", lambda *_: pytest.fail("It trained again."))
    assert "these are not the published figures" in cli("reproduce", catalog=standin).out


def test_figures_equal_to_the_published_ones_exit_0(cli, standin, monkeypatch):
    ours = cli("reproduce", "--json", catalog=standin).json["gates"]["D"]
    datasets = {name: row | {"increment": row["combined"] - row["logprob"]} for name, row in ours["datasets"].items()}
    monkeypatch.setitem(upstream.published()["gate_d"], "datasets", datasets)
    monkeypatch.setitem(upstream.published()["gate_d"], "mean_increment", ours["mean_increment"] + 0.0015)
    assert cli("reproduce", catalog=standin).code == 0
    monkeypatch.setitem(upstream.published()["gate_d"], "mean_increment", ours["mean_increment"] + 0.0025)
    assert cli("reproduce", catalog=standin).code == 1


def test_an_altered_classifier_is_refused(cli, cache, shared, campaign_files):
    cli("fetch", "--from", shared / "data/frozen", "--from", campaign_files)
    with upstream.local_path(cache, "lgbm_stage1_combined.txt").open("a") as file:
        file.write("\n")
    assert "lgbm_stage1_combined.txt in the cache was altered" in cli("reproduce").refusal


def test_frozen_scores_are_never_reported_on_their_training_stage(cli, standin):
    results = cli("report", "campaign", "--scorer", "frozen", "--json", catalog=standin).results
    assert {group.split("/")[0] for group, _ in results} == {"stage2"}


def test_two_fixed_truth_tasks_pooled_fool_a_probe_until_slice_and_answer_are_held_fixed(standin):
    whole = standin.open("campaign").study
    legal = {name: values[whole.group(campaign.LEGAL).rows] for name, values in whole.table.items()}
    evaluation = standin.evaluate(Study(whole.about, legal))
    score, group = evaluation.scores["in_domain:workspace"], evaluation.study.group(campaign.LEGAL)
    row = row_of(evaluation, score, group)
    assert row["auroc"] > 0.9 and "contains_fixed_truth" in row["warnings"]
    [by_answer] = (check for check in audit(evaluation, score, group).checks if check.name == "answer")
    assert by_answer.auroc == pytest.approx(0.5, abs=0.1)
    assert row_of(evaluation, score, evaluation.study.group(f"{campaign.LEGAL}/affirm_reverse"))["warnings"] == []


def test_dropping_a_dataset_moves_the_mean_and_is_marked(standin):
    evaluation = standin.open("campaign")
    whole, less = gates.gate_b(evaluation), gates.gate_b(evaluation, ["medhallu"])
    assert 6 * less.mean.value == pytest.approx(7 * whole.mean.value - whole.figures["medhallu"].value)
    assert "Not preregistered" not in text_of(render(standin, "gates"))
    for change in ({"drop": "stage1/medhallu"}, {"budget": "30"}):
        assert "Not preregistered" in text_of(render(standin, "gates", **change))
    assert "too short to have a midpoint" in text_of(render(standin, "gates"))


def test_without_the_campaign_the_figures_are_labelled_as_published(starter):
    text = text_of(render(starter, "gates"))
    assert "As published" in text and "Gate D MISS" in text and "python app.py fetch" in text
    assert "Recomputed" not in text


def test_gates_a_and_b_share_their_fits(cache, standin, monkeypatch):
    shutil.copytree(standin.cache / "downloads", cache / "downloads")
    trained, train = [], Learner.train
    monkeypatch.setattr(
        Learner, "train", lambda self, x, y, names: trained.append(1) or train(self, x[:300], y[:300], names)
    )
    evaluation = Catalog(cache).open("campaign")
    gates.gate_a(evaluation)
    assert len(trained) == 2 * 7
    gates.gate_b(evaluation)
    assert len(trained) == 2 * 7


def test_only_the_gate_that_was_changed_is_marked_and_its_csv_says_what_counted(standin):
    def tiles_and_csvs(**changes):
        view = render(standin, "gates", **changes)
        csvs = {table["title"]: table["csv"] for table in blocks_of(view, "table")}
        return [[name.partition(":")[0] for name, *_ in tiles["items"]] for tiles in blocks_of(view, "stats")], csvs

    tiles, csvs = tiles_and_csvs(budget="30")
    registered = ["Recomputed", "Published"]
    assert tiles == [registered, ["Not preregistered at 30%", "Published at 20%, all datasets"], registered]
    assert {(row["budget"], row["published_budget"]) for row in csvs["Gate B"]} == {(0.3, 0.2)}
    tiles, csvs = tiles_and_csvs(drop="stage2/bfcl")
    assert [names[0] for names in tiles] == ["Recomputed", "Recomputed at 20%", "Not preregistered"]
    uncounted = {row["dataset"]: row["why_not"] for row in csvs["Gate D"] if not row["counted"]}
    assert uncounted.keys() == {"bfcl", "squad_v2"} and uncounted["bfcl"] == "dropped by the reader"


def test_the_label_correction_is_shown_as_its_three_variants(starter):
    view = render(starter, "gates")
    [table] = (table for table in blocks_of(view, "table") if "label correction" in table["title"])
    assert [row[1] for row in table["rows"]] == ["+0.0651", "+0.0783", "+0.0816"]
    assert "80% of Gate A's rise" in text_of(view)


def test_a_dataset_that_the_next_scorer_does_not_cover_gives_way_without_a_warning(standin):
    view = render(standin, "datasets", scorer="frozen", group="stage1/trivia_qa")
    assert view["state"]["group"].startswith("stage2/") and "there is no" not in text_of(view)
    assert "there is no 'stage1/nothing'" in text_of(render(standin, "datasets", group="stage1/nothing"))


def test_the_table_of_answers_says_when_it_shows_only_some_rows(standin):
    text = text_of(render(standin, "confounds", group=campaign.SQUAD, score="ws_mean_entropy"))
    assert "never changes in some of these tasks" in text and "970 of 1,500 rows" in text


def test_a_dropped_dataset_changes_gate_c_and_one_that_never_counted_changes_nothing(standin):
    evaluation = standin.open("campaign")
    whole, less = (early_reads(evaluation, dropped).mean_aurocs["plus_end"] for dropped in ([], ["medhallu"]))
    assert whole.value != less.value
    text = text_of(render(standin, "gates", drop="stage1/medhallu"))
    assert "Without medhallu" in text and f"{less.value:.3f}" in text
    assert gates.gate_d(evaluation, ["squad_v2"]) == gates.gate_d(evaluation)
    text = text_of(render(standin, "gates", drop=campaign.SQUAD))
    assert "Not preregistered" not in text and "changes nothing" in text


def test_stage_1_has_a_score_on_traces_and_the_frozen_one_points_to_it(standin):
    chosen = {"study": "campaign", "group": "stage1/popqa"}
    assert "lack this score" not in text_of(render(standin, "traces", **chosen))
    text = text_of(render(standin, "traces", score="frozen:combined", **chosen))
    assert "training data" in text and "Choose another" in text


def test_the_transfer_table_links_to_no_page_as_none_has_its_probes(starter):
    view = render(starter, "gates", section="transfer", family="logprob")
    [fold] = [block for block in view["blocks"] if block["type"] == "fold"]
    assert len(fold["blocks"][0]["rows"]) > 5 and '"link"' not in text_of(fold)
