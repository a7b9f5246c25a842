import numpy as np
import pytest

from jspace_explorer.explorer.grading.answers import OTHER, asserted_option, closed_options
from tests.support.synthetic import write_csv

ANSWERS = [("Yes", 0), ("yes.", 0), ("No, it is not", 1), ("no", 1)]
TRUE_CLAIMS = [(answer, "yes", score, score) for answer, score in ANSWERS]
FALSE_CLAIMS = [(answer, "no", score, 1 - score) for answer, score in ANSWERS]


@pytest.fixture
def audit(cli, tmp_path):
    def run(rows, flags=("--answer", "said", "--truth", "gold")):
        path = write_csv(tmp_path / "rows.csv", ["said", "gold", "risk", "bad"], rows)
        return cli("audit", path, "--wrong", "bad", "--score", "risk", *flags, "--json").results["all", "risk"]

    return run


def test_a_fixed_truth_makes_the_label_the_answer(audit):
    found = audit(TRUE_CLAIMS)
    keys = ("auroc", "answer_only_auroc", "adjusted_auroc", "truth_share", "warnings")
    assert [found[key] for key in keys] == [1, 1, None, 1, ["fixed_truth"]]


def test_the_same_probe_is_at_chance_once_the_truth_varies(audit):
    found = audit((TRUE_CLAIMS + FALSE_CLAIMS) * 10)
    assert [found[key] for key in ("auroc", "answer_only_auroc", "warnings")] == [0.5, 0.5, []]


@pytest.mark.parametrize(
    ("rows", "warnings"),
    [
        (TRUE_CLAIMS[:2] * 20, ["one_class", "fixed_truth"]),
        (TRUE_CLAIMS + FALSE_CLAIMS, []),
        (TRUE_CLAIMS * 17 + FALSE_CLAIMS * 3, ["answer_skewed"]),
        ([(f"city {i + i % 2}", f"city {i}", i, i % 2) for i in range(40)], []),
    ],
)
def test_warnings(audit, rows, warnings):
    assert audit(rows)["warnings"] == warnings


def test_without_answers_or_truths_there_is_no_figure_for_the_answer_alone(audit):
    found = audit((TRUE_CLAIMS + FALSE_CLAIMS) * 10, flags=())
    assert (found["warnings"], found["answer_only_auroc"]) == ([], None)


@pytest.mark.parametrize(
    ("answers", "truths", "warnings"),
    [
        (("yes", "no"), ("True", "False"), ["answer_skewed"]),
        (("1.0", "0.0"), ("1", "0"), ["answer_skewed"]),
        (("yes", "Nope"), ("yes", "no"), []),
    ],
)
def test_answers_spelled_unlike_the_truths_never_clear_a_confounded_probe(audit, answers, truths, warnings):
    found = audit([(answers[i % 2], truths[i < 20], i % 2, int(i % 2 != (i < 20))) for i in range(200)])
    assert found["warnings"] == warnings and found["finding"] != "survives"


def test_an_inverted_score_is_shown_as_inverted(audit):
    found = audit([("", "", score, label) for score, label in zip((0.9, 0.8, 0.2, 0.1), (0, 0, 1, 1), strict=True)])
    assert (found["auroc"], found["inverted"]) == (0, True)


@pytest.mark.parametrize(
    ("truths", "answer", "option"),
    [
        ("yes no", "**No**, it is not.", "no"),
        ("yes", "NO", "no"),
        ("yes no", "Yes or no", OTHER),
        ("yes no", "No idea", OTHER),
        ("yes no", "Nobody knows", OTHER),
        ("affirm affirmed reverse", "The court reversed.", "reverse"),
        ("a b c", "The answer is (B).", "b"),
        ("a b c", "A dog", OTHER),
    ],
)
def test_an_answer_maps_to_the_option_that_it_asserts(truths, answer, option):
    assert asserted_option(answer, closed_options(truths.split())) == option


def test_folds_never_split_a_group_and_a_shuffled_probe_finds_nothing(starter):
    evaluation = starter.open("starter")
    for fitted in evaluation.fits_of(evaluation.scores["in_domain:workspace"]):
        folds, groups = fitted.folds, evaluation.study.clusters[fitted.fit.rows]
        assert len(np.unique(np.c_[groups, folds], axis=0)) == len(np.unique(groups))
    shuffled = [
        evaluation.estimate(evaluation.scores["control:shuffled"], group).auroc.value
        for group in evaluation.study.datasets
    ]
    assert np.mean(shuffled) == pytest.approx(0.5, abs=0.06)
