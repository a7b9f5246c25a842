"""Known values on the public traces."""

import json

import pytest

from jspace_explorer.explorer.importers.columns import ColumnRoles
from jspace_explorer.explorer.scores.feature import CONFIDENCE, ENTROPY
from jspace_explorer.explorer.scores.quadrants import QUADRANT, quadrant_axes, strata_of
from jspace_explorer.explorer.study.features import trace_features
from tests.support.synthetic import read_jsonl

QWEN = "data/qwen_study/commonsenseqa_per_example_metrics.csv"
QWEN_FLAGS = ("--wrong", "is_wrong", "--score", "workspace_noise_score", "--confidence", "first_content_token_prob")
PUBLISHED_METHODS = {
    "first-token logprob": CONFIDENCE,
    "mean logprob": "bl_mean_logprob",
    "min logprob": "bl_min_logprob",
    "workspace router": "router:workspace",
    "combined router": "router:combined",
    "workspace E4B zero-shot": "router_e4b:workspace",
    "combined E4B zero-shot": "router_e4b:combined",
}


def near(value):
    return pytest.approx(value, abs=5e-5)


@pytest.fixture
def on_file(cli, shared, real):
    def run(command, name, *flags):
        path = shared / f"data/cross_model/uncertainty_{name}.jsonl"
        results = cli(command, path, *flags, "--json", catalog=real).results
        return {score: record for (_, score), record in results.items()}

    return run


def test_trivia_on_12b(on_file):
    results = on_file("report", "trivia_gemma-4-12b-it")
    assert (results[ENTROPY]["n"], results[ENTROPY]["n_wrong"]) == (500, 244)
    expected = {ENTROPY: near(0.7893), CONFIDENCE: near(0.7882), "router:workspace": near(0.8347)}
    assert {score: results[score]["auroc"] for score in expected} == expected
    assert "in-sample" in results["router:workspace"]["scored"]


def test_tied_logprobs_count_half(on_file):
    results = on_file("report", "trivia_gemma-4-e4b-it", "--correct", "correct", "--confidence", CONFIDENCE)
    assert results[CONFIDENCE]["auroc"] == near(0.7715)


@pytest.mark.parametrize("label", [(), ("--correct", "correct")], ids=["layout", "flat"])
def test_the_direction_reverses_within_relations_on_qwen(on_file, label):
    flags = (*label, "--score", "mean_entropy", "--slice", "prop", "--no-slices")
    found = on_file("audit", "popqa_qwen3.6-27b", *flags)["mean_entropy"]
    assert found["auroc"] == near(0.6405) and found["checks"][0]["ci_high"] < 0.5


def test_the_signal_survives_within_relations_on_12b(on_file):
    found = on_file("audit", "popqa_gemma-4-12b-it", "--scorer", "single")[ENTROPY]
    assert (found["auroc"], found["finding"], found["wording_auroc"]) == (
        near(0.8470),
        "survives",
        pytest.approx(0.84, abs=0.02),
    )


def test_a_column_that_fixes_the_label_is_named(on_file):
    found = on_file("audit", "fake_gemma-4-12b-it", "--scorer", "single", "--control", "entity_real")[ENTROPY]
    assert found["adjusted_auroc"] is None and "entity_real all but gives the label" in found["sentence"]


def test_one_class_gives_a_reason_and_no_number(on_file):
    found = on_file("report", "tools_gemma-4-12b-it")[ENTROPY]
    assert (found["auroc"], found["warnings"]) == (None, ["one_class"])
    assert "every row is wrong" in found["note"]


def test_a_researcher_s_own_csv(cli, shared):
    noise, confidence = (
        cli("report", shared / QWEN, *QWEN_FLAGS, "--json").results["all", name] for name in QWEN_FLAGS[3::2]
    )
    assert (noise["n"], noise["n_wrong"], noise["n_left_out"]) == (1187, 322, 34)
    assert [noise["auroc"], confidence["auroc"]] == near([0.5937, 0.8266])


def test_answers_outside_the_options_stay_out_of_the_answer_only_figure(cli, shared):
    flags = (*QWEN_FLAGS, "--answer", "predicted_letter", "--truth", "correct_letter", "--json")
    found = cli("audit", shared / QWEN, *flags).results["all", "workspace_noise_score"]
    assert (found["n_other"], found["warnings"]) == (92, [])
    assert found["answer_only_auroc"] == pytest.approx(0.631, abs=5e-4)


def test_quadrants_work_on_that_csv(starter, shared):
    evaluation = starter.open_source(
        str(shared / QWEN), ColumnRoles(QWEN_FLAGS[1], "", [QWEN_FLAGS[3]], [QWEN_FLAGS[5]])
    )
    rows = evaluation.scored_rows(evaluation.study.group("all"), *quadrant_axes(evaluation))
    rates = evaluation.study.to_frame()["wrong"].iloc[rows].groupby(strata_of(evaluation, QUADRANT).codes[rows]).mean()
    assert len(rates) == 4
    assert max(rates[0], rates[1]) < min(rates[2], rates[3])


def test_the_confound_on_the_reference_traces(cli, shared):
    results = cli("audit", shared / "reference/traces.jsonl", "--scorer", "in_domain", "--json").results
    for half in ("true_claim", "false_claim"):
        found = results[f"capital_check/{half}", "in_domain:workspace"]
        assert found["auroc"] > 0.97 and "fixed_truth" in found["warnings"]
    whole = results["capital_check", "in_domain:workspace"]
    assert whole["ci_low"] < 0.5 < whole["ci_high"]
    assert whole["warnings"] == []


def test_the_31_features_equal_upstream_s(shared):
    traces, rows = (read_jsonl(shared / f"reference/{name}.jsonl") for name in ("traces", "features"))
    expected = {row["example_id"]: row["features"] for row in rows}
    assert len(traces) == 216
    for trace in traces:
        assert trace_features(trace) == pytest.approx(expected[trace["example_id"]], abs=1e-9)


def test_every_auroc_of_the_published_benchmark_is_reproduced(real, shared):
    evaluation, published = (
        real.open("cross-model"),
        json.loads((shared / "data/cross_model/baseline_benchmark.json").read_text()),
    )
    assert len(published) == 35
    for row in published:
        estimate = evaluation.estimate(
            evaluation.scores[PUBLISHED_METHODS[row["method"]]], evaluation.study.group(f"trivia/{row['model']}")
        )
        assert (estimate.n, estimate.n_wrong) == (row["n"], row["wrong"])
        assert estimate.auroc.value == pytest.approx(row["auc"], abs=0.005), row


def test_each_trace_counts_once_and_run_on_answers_are_cut(real):
    table = real.open("cross-model").study.to_frame()
    trivia = table[table["dataset"] == "trivia/gemma-4-12b-it"]
    assert len(trivia) == 500 and trivia["shape_top1_p_mean"].notna().all()
    ran_on = table[table["raw_answer"].str.contains("thought\n")]
    assert len(ran_on) > 1000
    assert not ran_on["answer"].str.contains(r"\Sthought\n").any()


def test_groups_that_span_datasets_say_what_is_in_sample_and_keep_unreliable_labels_apart(cli, real):
    def by(column):
        return cli("report", "cross-model", "--by", column, "--scorer", "router", "--json", catalog=real).results

    tasks, e4b = by("task"), by("model")["gemma-4-e4b-it", "router:workspace"]
    assert tasks["trivia", "router:workspace"]["scored"] == "published router, in-sample"
    assert tasks["popqa", "router:workspace"]["scored"] == "published router, other data"
    assert "invented entity" in tasks["fake", "router:workspace"]["note"]
    assert (e4b["n"], e4b["scored"]) == (1240, "published router, partly in-sample")
    assert "200 more rows have unreliable labels" in e4b["note"]


def test_no_probe_trains_on_a_question_that_it_scores_or_on_unreliable_labels(real):
    evaluation = real.open("cross-model")
    table, fits = evaluation.study.to_frame(), [f.fit for f in evaluation.fits_of(evaluation.scores["lodo:logprob"])]
    assert len(fits) > 10
    for fit in fits:
        assert not set(table["prompt"][fit.rows]) & set(table["prompt"][fit.training_rows])
        assert not table["dataset"][fit.training_rows].str.match("fake|tools").any()


@pytest.mark.parametrize("scorers", [("single", "columns"), ("columns", "single")])
def test_a_column_named_like_a_built_in_score_keeps_its_own_auroc(cli, scorers):
    def aurocs(*flags):
        results = cli("report", "starter", *flags, "--json").results
        return {score: record["auroc"] for (group, score), record in results.items() if group == "capital_recall"}

    built_in, own = aurocs("--scorer", "single"), aurocs("--score", CONFIDENCE)[CONFIDENCE]
    assert own == pytest.approx(1 - built_in[CONFIDENCE]) and own < 0.45
    both = aurocs("--score", CONFIDENCE, "--scorer", scorers[0], "--scorer", scorers[1])
    assert both == built_in | {f"column:{CONFIDENCE}": own}
