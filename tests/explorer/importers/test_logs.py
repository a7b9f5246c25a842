"""Logs that the real tools wrote open with no flags, and give the accuracies that those tools printed."""

import json
import zipfile

import numpy as np
import pytest

from jspace_explorer.explorer.importers.columns import ColumnRoles
from jspace_explorer.explorer.importers.user_files import open_file
from tests.support import ROOT
from tests.support.synthetic import read_jsonl, write_csv, write_jsonl

LOGS = ROOT / "tests/fixtures/logs"
SUMS, CAPITALS, CLOZE = (next(LOGS.glob(f"samples_{task}_*")) for task in ("sums", "capitals", "cloze"))
RECALL = LOGS / "recall.eval"


def accuracies(study):
    return {group.name: round(1 - study.wrong[group.rows].mean(), 3) for group in study.datasets}


def test_each_filter_of_a_generated_task_is_a_dataset(cli):
    study = open_file(SUMS, ColumnRoles())
    assert accuracies(study) == {"sums (strict-match)": 0, "sums (flexible-extract)": 0.5}
    first = read_jsonl(SUMS)[0]
    assert (study.table["prompt"][0], study.table["answer"][0]) == (
        first["doc"]["question"],
        first["resps"][0][0].strip(),
    )
    assert study.table["reference"][0] == first["target"].split("#### ")[1] and len(set(study.clusters)) == 12
    assert "meta.answer" not in study.table and study.table["meta.sample.answer"][0] == first["target"]
    assert "holds no confidence" in cli("audit", SUMS).err


@pytest.mark.parametrize(("path", "accuracy"), [(CAPITALS, 0.5), (CLOZE, 0.938)])
def test_a_multiple_choice_task_gives_the_pick_the_truth_and_its_probability(path, accuracy):
    table = (study := open_file(path, ColumnRoles())).table
    assert list(accuracies(study).values()) == [accuracy]
    assert ((table["answer"] != table["reference"]) == study.wrong).all() and all(table["truth"])
    likelihoods = np.exp([[float(one[0]) for one in line["filtered_resps"][:3]] for line in read_jsonl(path)])
    assert table["meta.choice_probability"] == pytest.approx(likelihoods.max(axis=1) / likelihoods.sum(axis=1))
    assert set(study.about.score_columns.values()) == {-1}


def test_a_score_that_is_worked_out_from_a_log_says_so(cli, tmp_path):
    scores = write_csv(tmp_path / "mine.csv", ["doc", "mine"], [(n, n % 5) for n in range(12)])
    flags = "--join", scores, "--on", "doc", "--score", "mine"
    found = cli("report", CAPITALS, *flags, "--json").results
    assert found["capitals", "margin"]["scored"] == "worked out from the log"
    assert found["capitals", "mine"]["scored"] == "the file's own column"
    cli("audit", CAPITALS, "--report", tmp_path / "report.html")
    assert "lead over the next choice" in (tmp_path / "report.html").read_text()


def test_a_field_of_the_question_is_not_taken_for_the_models_confidence(tmp_path):
    lines = [line | {"doc": line["doc"] | {"agreement": 0.8}} for line in read_jsonl(SUMS)]
    study = open_file(write_jsonl(tmp_path / "a.jsonl", lines), ColumnRoles())
    assert list(study.about.score_columns) == ["answer_length"] and "meta.sample.agreement" in study.table


def test_a_log_with_no_grade_of_0_or_1_is_refused(cli, tmp_path):
    lines = [line | {"exact_match": 0.4} for line in read_jsonl(SUMS)]
    assert "no metric that is 0 or 1" in cli("report", write_jsonl(tmp_path / "a.jsonl", lines)).refusal


def test_an_inspect_log_is_the_same_study_in_both_formats_and_its_epochs_are_clustered(cli):
    study, as_json = (open_file(path, ColumnRoles()) for path in (RECALL, LOGS / "recall.json.gz"))
    assert study.to_frame().equals(as_json.to_frame()) and accuracies(study) == {"recall": 0.583}
    assert study.clusters.tolist() == list(range(6)) * 2
    row = study.to_frame().iloc[0]
    assert (row["prompt"], row["reference"]) == ("What is the capital of Papua New Guinea?", "Port Moresby")
    assert row["min_logprob"] < row["mean_logprob"] < 0 and row["answer"] and "SmolLM2" in study.info("recall").model
    assert cli("audit", RECALL, "--json").results["recall", "mean_logprob"]["n"] == 12
    assert "C) Port Moresby" in open_file(LOGS / "capitals.eval", ColumnRoles()).table["prompt"][0]


def test_partial_credit_and_failed_samples_stay_ungraded(tmp_path):
    sample = {"epoch": 1, "input": [{"role": "user", "content": [{"type": "text", "text": "Q"}]}], "target": ["x", "y"]}
    values = ["C", "I", "N", True, 0.0, "P", 0.5, {"a": 1}]
    samples = [sample | {"id": n, "output": {}, "scores": {"s": {"value": value}}} for n, value in enumerate(values)]
    (path := tmp_path / "a.json").write_text(
        json.dumps({"eval": {}, "samples": [*samples, sample | {"id": 9, "output": {}}]})
    )
    assert np.nan_to_num(open_file(path, ColumnRoles()).wrong, nan=-1).tolist() == [0, 1, 1, 0, 1, -1, -1, -1, -1]


def test_a_join_goes_by_id_and_reports_what_did_not_match(cli, tmp_path):
    rows = [(float(line["doc_id"]), 1 - line["acc"]) for line in reversed(read_jsonl(CAPITALS)[1:])]
    scores = write_csv(tmp_path / "mine.csv", ["doc", "mine"], [*rows, rows[0], (1, 0.5), (99, 1)])
    done = cli("report", CAPITALS, "--join", scores, "--on", "doc", "--score", "mine", "--json")
    found = done.results["capitals", "mine"]
    assert (found["auroc"], found["n"], found["n_left_out"]) == (1, 14, 2) and ("capitals", "margin") in done.results
    for told in ("not in mine.csv: 1 (0)", "match no row: 1 (99)", "left out: 1 (1)", "same values: 1 (15)"):
        assert told in done.err


def test_a_join_may_go_by_epoch_too_and_may_bring_the_label(cli, tmp_path):
    rows = [(n, epoch, epoch == 2, epoch) for n in range(1, 7) for epoch in (1, 2)]
    extra = write_csv(tmp_path / "judge.csv", ["id", "epoch", "bad", "mine"], rows)
    found = cli("report", RECALL, "--join", extra, "--on", "id", "--wrong", "bad", "--score", "mine", "--json").results
    assert (found["recall", "mine"]["auroc"], found["recall", "mine"]["n_wrong"]) == (1, 6)


def test_a_join_works_on_a_flat_table_and_on_a_study(cli, starter, tmp_path):
    table = write_csv(tmp_path / "a.csv", ["id", "bad", "old"], [("arithmetic-1", 0, 1), ("arithmetic-2", 1, 0)])
    extra = write_csv(
        tmp_path / "b.csv", ["key", "mine", "old"], [("arithmetic-2", "0,9", 1), ("arithmetic-1", "0,1", 1)]
    )
    join = ("--join", extra, "--on", "key", "--json")
    assert cli("report", table, "--wrong", "bad", "--score", "mine", *join).results["all", "mine"]["auroc"] == 1
    assert cli("report", "starter", "--score", "mine", *join, catalog=starter).results["arithmetic", "mine"]["n"] == 2
    assert "both have a column 'old'" in cli("report", table, "--wrong", "bad", "--score", "old", *join).refusal
    assert "No id in column 'key'" in cli("report", SUMS, *join).refusal
    assert "go together" in cli("report", SUMS, "--join", extra).refusal


def test_the_answer_that_a_filter_extracted_is_the_one_held_fixed(cli, tmp_path):
    rng, template = np.random.default_rng(0), read_jsonl(SUMS)[-1]
    truths = rng.integers(10, 500, 400)
    said = np.where(rng.random(400) < 0.3, 7, truths + (rng.random(400) < 0.2))
    lines = [
        template
        | {"doc_id": n, "target": f"#### {truth}", "exact_match": float(answer == truth)}
        | {"resps": [[f"Adding up gives {answer}, in case {n}."]], "filtered_resps": [str(answer)]}
        for n, (answer, truth) in enumerate(zip(said, truths, strict=True))
    ]
    scores = write_csv(tmp_path / "p.csv", ["id", "p"], enumerate(3 * (said == 7) + rng.normal(size=400)))
    flags = ("--join", scores, "--on", "id", "--score", "p", "--no-cross-validated", "--json")
    [found] = cli("audit", write_jsonl(tmp_path / "samples_sums.jsonl", lines), *flags).results.values()
    assert found["auroc"] > 0.7 and found["finding"] == "shortcut"
    assert open_file(tmp_path / "samples_sums.jsonl", ColumnRoles()).table["asserted"].tolist() == list(map(str, said))


@pytest.fixture
def cases(shared):
    return shared / "cases/logs"


def test_string_ids_are_in_inspect_s_order_so_activations_line_up(cli, cases):
    done = [
        cli("report", cases / f"strids.{end}", "--activations", cases / "strids.npy", "--json")
        for end in ("eval", "json")
    ]
    assert done[0].results == done[1].results and done[0].results["t", "probe"]["auroc"] > 0.98
    assert "order: 1 (epoch 1), 10 (epoch 1)" in done[0].err


@pytest.mark.parametrize(("name", "auroc"), [("samples_gsm8k_cot_self_consistency.jsonl", 0.898), ("anynum.json", 0.5)])
def test_agreement_compares_final_answers_and_never_reads_the_grade(cli, cases, name, auroc):
    [found] = cli("report", cases / name, "--json").results.values()
    assert (found["score"], round(found["auroc"], 3)) == ("agreement", auroc)


@pytest.mark.parametrize("name", ["mmlu", "samples_mmlu.jsonl"])
def test_a_group_task_is_one_study_with_a_slice_for_each_subject(cli, cases, tmp_path, name):
    study = open_file(cases / name, ColumnRoles())
    assert list(study.groups) == ["mmlu", "mmlu/anatomy", "mmlu/law", "mmlu/physics"]
    assert len(study) == len(set(study.clusters)) == len(set(study.questions)) == 300
    assert "Ids repeat" in cli("report", cases / name, "--join", cases / "mmlu_join.csv", "--on", "doc_id").refusal
    rows = zip(study.table["meta.sample_id"], study.table["slice"], study.wrong, strict=True)
    join = (
        "--join",
        write_csv(tmp_path / "a.csv", ["doc_id", "subject", "p"], rows),
        "--on",
        "doc_id",
        "--on",
        "subject",
    )
    assert cli("report", cases / name, *join, "--score", "p", "--json").results["mmlu", "p"]["auroc"] == 1


def test_two_runs_in_one_folder_are_refused(cli, tmp_path):
    for day in (1, 2):
        write_jsonl(tmp_path / f"samples_sums_2026-12-0{day}T10-00-00.jsonl", read_jsonl(SUMS)[day:])
    assert "several runs" in cli("report", tmp_path).refusal


def test_an_old_log_s_unnamed_filters_are_datasets(cases):
    study = open_file(cases / "samples_gsm8k_old.jsonl", ColumnRoles())
    assert [len(group.rows) for group in study.datasets] == [300, 300] and len(set(study.clusters)) == 300


def test_the_truth_of_two_choices_follows_from_the_pick_and_the_grade(cli, cases):
    log = cases / "samples_winogrande_like.jsonl"
    table = open_file(log, ColumnRoles()).table
    assert table["truth"].tolist() == ["ab"[int(answer) - 1] for answer in table["meta.sample.answer"]]
    flags = ("--join", cases / "reads_truth.csv", "--on", "id", "--score", "reads_truth", "--json")
    assert cli("audit", log, *flags).results["winogrande_like", "reads_truth"]["finding"] == "shortcut"


def test_listed_targets_are_references_and_their_likelihood_is_no_confidence(cases):
    assert list(open_file(cases / "samples_webqs.jsonl", ColumnRoles()).about.score_columns) == ["answer_length"]
    references = open_file(cases / "samples_triviaqa.jsonl", ColumnRoles()).table["reference"]
    assert references[:2].tolist() == ["Paris | City of Light", "Gulliver's Travels | Gulliver"]


def test_an_unknown_scale_is_named_and_the_user_says_which_grades_are_right(cli, cases):
    log = cases / "inspect_letter_grades.json"
    assert "A, B, C, D, E. Which of those are right?" in cli("report", log).refusal
    study = open_file(log, ColumnRoles(correct="grade in A,B,C"))
    assert accuracies(study) == {"demo": 0.6} and study.table["answer"][0] == "y"
    assert "never has 'F'" in cli("report", log, "--correct", "grade in A,F").refusal


@pytest.mark.parametrize(
    ("values", "advice"), [([1, 2, 5], '"grade>=5"'), ([{"a": 1}, {"a": 0}], '--correct "grade.a"')]
)
def test_a_rating_or_a_score_in_parts_is_not_guessed_at(cli, tmp_path, values, advice):
    sample = {"epoch": 1, "input": "Q", "target": "x", "output": {}}
    samples = [sample | {"id": n, "scores": {"s": {"value": value}}} for n, value in enumerate(values)]
    (path := tmp_path / "a.json").write_text(json.dumps({"eval": {}, "samples": samples}))
    assert advice in cli("report", path).refusal
    assert open_file(path, ColumnRoles(correct=advice.split()[-1].strip('"'))).wrong.sum() == len(values) - 1


@pytest.mark.parametrize("name", ["strnum.json", "inspect_dict_scores.json"])
def test_grades_written_as_strings_or_in_parts_are_read(cases, name):
    assert list(accuracies(open_file(cases / name, ColumnRoles())).values()) == [0.5]


def inspect_log(path, samples):
    """Each sample is its id, epoch, target, reply and grade, and then any other fields."""
    records = [
        {"id": name, "epoch": epoch, "input": "Q", "target": target, "scores": {"s": {"value": grade}}}
        | {"output": {"choices": [{"message": {"content": reply}}]}}
        | dict(*more)
        for name, epoch, target, reply, grade, *more in samples
    ]
    path.write_text(json.dumps({"eval": {}, "samples": records}))
    return open_file(path, ColumnRoles())


def test_a_score_that_reads_a_truth_of_several_options_is_a_shortcut(cli, cases):
    flags = ("--join", cases / "select_all_probe.csv", "--on", "id", "--score", "reads_truth", "--json")
    [found] = cli("audit", cases / "inspect_select_all.json", *flags).results.values()
    assert (round(found["auroc"], 3), found["finding"]) == (0.752, "shortcut")


def test_several_right_options_are_one_truth_however_they_are_written(tmp_path):
    options = {"choices": list("vwxyz")}
    targets = [["E", "A"], "A,E", "AE", ["A"]]
    samples = [(n, 1, target, "ANSWER: E, A", "CCCI"[n], options) for n, target in enumerate(targets)]
    table = inspect_log(tmp_path / "a.json", samples).table
    assert table["truth"].tolist() == ["ae", "ae", "ae", "a"] and set(table["answer_class"]) == {"ae"}

    lines = [line | {"target": "[2, 0]"} for line in read_jsonl(CAPITALS)]
    assert set(open_file(write_jsonl(tmp_path / "a.jsonl", lines), ColumnRoles()).table["reference"]) == {"A | C"}


def test_an_epoch_that_failed_is_no_disagreement(cli, cases):
    [found] = cli("report", cases / "inspect_failed_epochs.json", "--json").results.values()
    assert (found["score"], found["auroc"]) == ("agreement", 0.5)


def test_an_invalidated_sample_is_left_out_and_a_lone_reply_has_no_agreement(tmp_path):
    withdrawn, failed = {"invalidation": {"author": "me"}}, {"error": {"message": "RateLimitError"}}
    samples = [(1, 1, "7", "7", "C"), (1, 2, "7", "7", "C"), (1, 3, "7", "8", "I", withdrawn)]
    study = inspect_log(tmp_path / "a.json", [*samples, (2, 1, "7", "9", "I"), (2, 2, "7", "", None, failed)])
    assert study.wrong == pytest.approx([0, 0, np.nan, 1, np.nan], nan_ok=True)
    assert study.numbers("meta.agreement") == pytest.approx([1, 1, np.nan, np.nan, np.nan], nan_ok=True)
    assert "invalidated: 1 sample." in study.about.notes[0] and study.about.notes[1].startswith("1 sample")


@pytest.mark.parametrize("flags", [(), ("--correct", "pass@4")])
def test_a_grade_of_several_replies_at_once_is_refused(cli, cases, flags):
    assert "pass@4 grades several replies at once" in cli("report", cases / "samples_pass_at_4.jsonl", *flags).refusal


def test_a_vote_s_grade_stands_beside_a_reply_that_won_it(tmp_path):
    vote = {"resps": [["It is 5.", "", "It is 7.", "So 7."]], "filtered_resps": ["7"], "target": "7", "exact_match": 1}
    study = open_file(write_jsonl(tmp_path / "a.jsonl", [read_jsonl(SUMS)[0] | vote]), ColumnRoles())
    assert (study.table["answer"][0], study.table["meta.agreement"][0]) == ("It is 7.", 2 / 3)


def test_acc_norm_takes_its_answer_and_margin_from_the_normalised_likelihoods(cli, cases):
    found = cli("report", cases / "samples_acc_norm.jsonl", "--correct", "acc_norm", "--json").results
    margin = found["acc_norm", "margin"]
    assert (margin["n"], margin["n_wrong"], round(margin["auroc"], 3)) == (120, 39, 0.756)


@pytest.mark.parametrize("metric", ["acc", "acc_norm", "acc_mutual_info"])
def test_under_each_metric_of_a_real_log_the_answer_is_the_choice_that_it_graded(metric):
    study, lines = open_file(CLOZE, ColumnRoles(correct=metric)), read_jsonl(CLOZE)
    right = [line["target"] for line in lines]
    assert (study.table["answer"] == right).tolist() == [bool(line[metric]) for line in lines]
    assert study.wrong.tolist() == [1 - line[metric] for line in lines]


def test_the_order_of_a_log_s_keys_does_not_matter(tmp_path):
    lines = [line | {"arguments": dict(reversed(line["arguments"].items()))} for line in read_jsonl(CAPITALS)]
    reordered, original = (
        open_file(path, ColumnRoles()) for path in (write_jsonl(tmp_path / CAPITALS.name, lines), CAPITALS)
    )
    assert reordered.to_frame().equals(original.to_frame())


def test_a_log_s_metric_beside_a_field_of_the_user_s_own_is_read_as_a_table(cli, tmp_path):
    path = write_jsonl(tmp_path / "a.jsonl", [line | {"mine": 1 - line["acc"]} for line in read_jsonl(CAPITALS)])
    assert cli("report", path, "--correct", "acc", "--score", "mine", "--json").results["all", "mine"]["auroc"] == 1


def test_a_git_lfs_pointer_is_named(cli, cases):
    assert "Git LFS pointer" in cli("report", cases / "samples_lfs_pointer.jsonl").refusal


def test_one_huge_sample_is_refused_before_it_is_unpacked(cli, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "a.eval", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("header.json", "{}")
        archive.writestr("samples/1_epoch_1.json", b"x" * 101 * 2**20)
    assert "100 MB for one sample" in cli("report", path).refusal
