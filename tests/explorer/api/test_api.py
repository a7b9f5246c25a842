import doctest

import numpy as np
import pandas as pd
import pytest

import jspace_explorer as jx
from tests.support.synthetic import write_csv

WRONG, SCORE = [0, 1, 0, 1], [0.1, 0.5, 0.5, 0.9]


@pytest.mark.parametrize("name", [name for name in jx.__all__ if name != "load_model"])
def test_a_public_function_s_example_runs(name):
    function, runner = getattr(jx, name), doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
    [example] = doctest.DocTestFinder().find(function, name, globs={name: function, "jx": jx})
    result = runner.run(example)
    assert result.attempted and not result.failed


@pytest.mark.parametrize(
    "kind",
    [
        list,
        tuple,
        np.array,
        lambda values: np.array(values)[:, None],
        lambda values: pd.Series(values, index=[9, 3, 7, 1]),
        lambda values: pd.Series(values).convert_dtypes(),
    ],
)
def test_any_kind_of_sequence_gives_the_same_auroc(kind):
    assert jx.auroc(kind(WRONG), kind(SCORE)) == jx.auroc(np.array(WRONG, dtype=bool), SCORE)
    assert jx.auroc(kind(WRONG), kind(SCORE)).auroc == 0.875


@pytest.mark.slow
def test_tensors_are_taken_whatever_their_precision():
    import torch

    assert jx.auroc(torch.tensor(WRONG), torch.tensor(SCORE, requires_grad=True).bfloat16()).auroc == 0.875


def test_missing_values_of_any_kind_are_left_out_and_counted():
    wrong = pd.Series([*map(bool, WRONG), pd.NA, True], dtype="boolean")
    for score in ([*SCORE, 0.2, None], np.ma.masked_equal([*SCORE, 0.2, -1], -1)):
        found = jx.auroc(wrong, score, cluster=["a", "b", None, None, "a", "b"])
        assert (found.auroc, found.n, found.n_wrong, found.n_left_out) == (0.875, 4, 2, 2)
    assert np.isnan(jx.auroc([], []).auroc) and np.isnan(jx.auroc([1, 1], [1, 2]).ci_low)


@pytest.mark.parametrize(
    ("wrong", "score", "cluster", "cause"),
    [
        (WRONG, SCORE[:3], None, "score has 3 rows, but wrong has 4"),
        (WRONG, SCORE, [1, 2], "cluster has 2 rows"),
        ([0, 1, 2, 1], SCORE, None, "has 2 at position 2"),
        (["no", "yes"], [1, 2], None, "has 'no' at position 0"),
        (WRONG, [0.1, "high", 0.5, 0.9], None, "score must be numbers, but has 'high' at position 1"),
        (WRONG, np.ones((4, 2)), None, r"shape \(4, 2\)"),
        ("is_wrong", SCORE, None, "is a str"),
    ],
)
def test_bad_input_is_refused_with_its_cause(wrong, score, cluster, cause):
    with pytest.raises(ValueError, match=cause):
        jx.auroc(wrong, score, cluster)


def test_a_file_opens_as_a_study_and_a_frame(tmp_path):
    path = write_csv(tmp_path / "a.csv", ["ok", "risk", "answer"], zip([1, 0, 1, 0], SCORE, "abcd", strict=True))
    frame = jx.load_study(path, correct="ok", score="risk", answer="answer").to_frame()
    assert jx.auroc(frame["wrong"], frame["risk"]).auroc == 0.875 and frame["answer"].tolist() == list("abcd")
    with pytest.raises(ValueError, match="no argument 'label'"):
        jx.load_study(path, label="ok")
    with pytest.raises(ValueError, match="neither a file nor a study"):
        jx.load_study("startre")


def test_a_difference_that_does_not_vary_still_has_an_interval():
    [gain] = jx.compare([0, 0, 1, 1], {"a": [1, 2, 3, 4], "b": [4, 3, 2, 1]})
    assert gain.ci_low < 0.5 < gain.difference == gain.ci_high == 1


def test_long_ids_stay_apart_beside_a_missing_one_and_lists_are_refused():
    wrong, score = [0, 1] * 20, np.arange(40) % 7
    assert jx.auroc(wrong, score, pd.Series([None, *range(10**18, 10**18 + 39)], dtype="Int64")) == jx.auroc(
        wrong, score
    )
    with pytest.raises(ValueError, match="holds lists"):
        jx.audit(wrong, score, truth=pd.Series([np.array(["a", "b"])] * 40))
