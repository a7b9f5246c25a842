"""Label rules, several labels, slices and keys, probabilities, folders and DataFrames."""

import shutil

import numpy as np
import pandas as pd
import pytest

import jspace_explorer as jx
from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.importers.columns import ColumnRoles
from jspace_explorer.explorer.importers.user_files import frame_study
from jspace_explorer.explorer.study.suggestions import likely_shortcuts
from tests.support import ROOT
from tests.support.synthetic import write_csv

CLEAN = ROOT / "tests/fixtures/tables/clean.csv"
FRAME = pd.DataFrame(
    {
        "mark": [1, 0.5, None, 0],
        "said": ["7.0", "a", "B", None],
        "gold": ["7", "b", "b", "c"],
        "a<b": [0, 1, 1, 0],
        "risk": [0.1, 0.2, 0.3, 0.4],
        "lang": ["en", "en", "de", None],
    }
)


def study_of(frame=FRAME, **roles):
    return frame_study(frame, ColumnRoles(**{"scores": "risk"} | roles))


def labels_of(study):
    return np.nan_to_num(study.wrong, nan=-1).tolist()


@pytest.mark.parametrize(
    ("roles", "expected"),
    [
        ({"wrong": "mark<1"}, [0, 1, -1, 1]),
        ({"correct": " MARK >= 0.5"}, [0, 0, -1, 1]),
        ({"wrong": "said!=gold"}, [0, 1, 1, -1]),
        ({"correct": "said=gold"}, [0, 1, 1, -1]),
        ({"wrong": "mark<risk"}, [0, 0, -1, 1]),
        ({"wrong": "a<b"}, [0, 1, 1, 0]),
        ({"wrong": "a<b==0"}, [1, 0, 0, 1]),
    ],
)
def test_a_rule_compares_a_column_with_a_number_or_a_column(roles, expected):
    assert labels_of(study_of(**roles)) == expected


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("said!=glod", "no column 'glod'"),
        ("marc<1", "Did you mean mark"),
        ("mark<1 or True", "must compare mark with a number"),
        ("said<1", "'a' in row 1, which is not a number"),
        ("mark", "give a rule, such as 'mark<1'"),
    ],
)
def test_a_rule_that_cannot_be_read_is_refused(rule, message):
    with pytest.raises(UserError, match=message):
        study_of(wrong=rule)


def test_a_rule_says_what_it_did_with_letter_case_and_blanks():
    notes = " ".join(study_of(wrong="said!=gold").about.notes)
    assert "In 1 row, said and gold differ only in letter case" in notes and "empty in 1 row" in notes


def test_each_of_several_labels_gives_a_study():
    study = study_of(wrong=["a<b", "mark<1"], correct="said==gold")
    assert study.label_names == ["a<b", "mark<1", "said==gold"] and study.with_label("a<b") is study
    other = study.with_label("mark<1")
    assert other is study.with_label("mark<1") and other.fingerprint != study.fingerprint
    assert (labels_of(other), other.label_names[0]) == ([0, 1, -1, 1], "mark<1")
    assert labels_of(other.with_label("a<b")) == labels_of(study) == [0, 1, 1, 0]
    assert other.ungraded_share(np.arange(4)) == 0.25 and "meta.mark" not in study.table
    with pytest.raises(UserError, match="named twice"):
        study_of(wrong="a<b", correct="A<B")


def test_several_slices_are_one_and_questions_get_codes():
    study = study_of(wrong="a<b", slice=["LANG", "gold"], question="lang")
    assert study.table["slice"].tolist() == ["en / 7", "en / b", "de / b", "(blank) / c"]
    assert study.about.columns["slice"] == "lang and gold" and study.questions.tolist() == [0, 0, 1, -1]
    assert study_of(wrong="a<b").questions is None
    log = jx.load_study(ROOT / "tests/fixtures/logs/recall.eval", slice=["epoch", "sample_id"])
    assert log.questions.tolist() == list(range(6)) * 2
    assert len(set(log.table["meta." + log.about.slice_column])) == 12


@pytest.mark.parametrize("other", ["CAF\u00c9", "cafe\u0301"])
def test_slices_that_only_look_alike_get_a_note(other):
    study = study_of(FRAME.assign(lang=["caf\u00e9", other, "x", "x"]), wrong="a<b", slice="lang")
    assert "differ only in letter case or Unicode form" in study.about.notes[0]


@pytest.mark.parametrize("given", [[0, 0.2, None, 1.0000001], [0, 20, None, 100], ["0%", "20%", "", "100%"]])
def test_a_probability_is_a_confidence_from_0_to_1(given):
    study = study_of(FRAME.assign(p=given), wrong="a<b", probabilities="p")
    np.testing.assert_allclose(study.table["meta.p"], [0, 0.2, np.nan, 1])
    assert (study.about.probability_columns, study.about.score_columns["p"]) == (["p"], -1)


@pytest.mark.parametrize("given", [[0.1, 0.2, 0.3, 85], [1, 2, 3, 5], [-0.1, -2, -3, 0], [50, 60, 70, 101]])
def test_what_is_not_a_probability_is_refused(given):
    with pytest.raises(UserError, match="must be from 0 to 1"):
        study_of(FRAME.assign(p=given), wrong="a<b", probabilities="p")


def test_a_data_frame_gives_its_file_s_study_whatever_its_types():
    roles = {"wrong": "is_wrong", "answer": "answer", "truth": "truth", "slice": "group"}
    expected, plain = jx.load_study(CLEAN, score="risk", **roles), pd.read_csv(CLEAN)
    awkward = plain.astype({"group": "category", "is_wrong": bool, "risk": "float32"}).set_index("answer")
    for frame in (plain, plain.convert_dtypes(), awkward.assign(hidden=[np.zeros(3)] * 60)):
        study = study_of(frame, **roles)
        for column in ("wrong", "meta.risk", "answer_class", "truth", "slice"):
            assert study.table[column].tolist() == expected.table[column].tolist()
    gaps = FRAME.convert_dtypes()
    assert labels_of(study_of(gaps, wrong="mark<1")) == [0, 1, -1, 1]
    assert study_of(gaps, wrong="a<b", answer="said").table["answer"][3] == ""


@pytest.mark.parametrize(
    "args",
    [
        ("report", CLEAN, "--by", "a", "--by=b"),
        ("compare", CLEAN, "--baseline", "a", "--baseline", "b"),
        ("--port", "1", "--port", "2"),
    ],
)
def test_a_flag_given_twice_is_refused(cli, args):
    assert "was given 2 times" in cli(*args).refusal


def test_column_flags_before_the_command_are_not_dropped(cli):
    assert "go after the command" in cli("--slice", "group", "report", CLEAN).refusal


def test_an_unnamed_index_can_be_joined_on(cli, tmp_path):
    frame = pd.read_csv(CLEAN)
    frame[["is_wrong"]].to_csv(tmp_path / "a.csv")
    frame[["risk"]][::-1].to_csv(tmp_path / "b.csv")
    for name in ("index", "Unnamed: 0"):
        flags = ("--join", tmp_path / "b.csv", "--on", name, "--wrong", "is_wrong", "--score", "risk", "--json")
        assert round(cli("report", tmp_path / "a.csv", *flags).results["all", "risk"]["auroc"], 4) == 0.8252


def test_a_folder_is_one_table_and_a_copied_file_counts_once(cli, tmp_path):
    (folder := tmp_path / "runs").mkdir()
    frame, flags = pd.read_csv(CLEAN), ("--wrong", "is_wrong", "--score", "risk", "--json")
    frame[:25].to_csv(folder / "a.csv", index=False)
    frame[25:].iloc[:, ::-1].to_csv(folder / "b.csv", index=False)
    shutil.copy(folder / "a.csv", folder / "c.csv")
    done = cli("report", folder, *flags)
    assert round(done.results["all", "risk"]["auroc"], 4) == 0.8252 and "25 repeated rows are counted once" in done.err
    frame[20:30].to_csv(folder / "c.csv", index=False)
    assert "already has 10 rows" in cli("report", folder, *flags).err
    frame[:1].assign(risk="high").to_csv(folder / "c.csv", index=False)
    assert "row 2 of c.csv" in cli("report", folder, *flags).refusal
    write_csv(folder / "c.csv", ["is_wrong", "other"], [(1, 1), (0, 2)])
    assert "a.csv and c.csv have different columns" in cli("report", folder, *flags).refusal


def test_frank_s_two_files_open_as_they_come(cli, shared):
    metrics = shared / "data/frank/baseline_factuality_metrics_outputs.json"
    labels = metrics.with_name("human_annotations.json")
    flags = ("--join", labels, "--wrong", "Factuality<1", "--confidence", "QAGS", "--on", "hash", "--json")
    found = cli("report", metrics, *flags, "--on", "model_name").results["all", "QAGS"]
    assert (found["n"], round(found["auroc"], 3)) == (2246, 0.758)
    assert "Nothing was joined" in cli("report", metrics, *flags).refusal
    roles = {"join": labels, "on": ["hash", "model_name"], "wrong": "Factuality<1", "confidence": "QAGS"}
    assert likely_shortcuts(jx.load_study(metrics, **roles)) == ["model_name", "dataset"]
    assert likely_shortcuts(jx.load_study(metrics, slice=["dataset", "model_name"], **roles)) == []


def test_the_atlas_s_folder_opens_as_it_comes(shared):
    study = jx.load_study(shared / "data/atlas/raw", correct="is_correct", probability="confidence", by="model")
    assert (len(study), len(study.datasets)) == (47_151, 33) and "598 repeated rows" in study.about.notes[0]
    assert likely_shortcuts(study)[0] == "subject"


def test_a_study_remembers_whether_its_scores_are_cross_validated():
    for path, roles in {
        CLEAN: {"wrong": "is_wrong", "score": "risk"},
        ROOT / "tests/fixtures/logs/recall.eval": {},
    }.items():
        assert not jx.load_study(path, cross_validated=False, **roles).about.is_cross_validated
        assert jx.load_study(path, **roles).about.is_cross_validated


def test_an_empty_slice_column_is_refused():
    with pytest.raises(UserError, match="'lang' is empty"):
        study_of(FRAME.assign(lang=None), wrong="a<b", slice=["gold", "lang"])
