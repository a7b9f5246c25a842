"""A probe that is trained on chosen rows, and scored on the others."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

from jspace_explorer.explorer.api.probe import probe
from jspace_explorer.explorer.errors import UserError
from tests.explorer.scores.test_activations import sample
from tests.support.synthetic import write_csv

TRAIN = np.arange(200) < 120


def test_it_is_scikit_learn_s_ridge_on_the_training_rows_with_their_own_scale():
    x, wrong = sample(layers=1, shift=0.3)
    x = x[:, 0] * np.arange(1, 17) + 50 + 9 * ~TRAIN[:, None]
    z = (x - x[TRAIN].mean(axis=0)) / x[TRAIN].std(axis=0)
    expected = Ridge(alpha=16).fit(z[TRAIN], wrong[TRAIN]).predict(z[~TRAIN]) - wrong[TRAIN].mean()
    score = probe(x, wrong, train=TRAIN).score
    assert np.isnan(score[TRAIN]).all() and score[~TRAIN] == pytest.approx(expected, abs=0.01)


def test_a_probe_that_learnt_a_shortcut_is_backwards_where_the_shortcut_is():
    x, wrong = sample(layers=1)
    x[wrong == TRAIN] += 2
    result = probe(x, wrong, train=TRAIN)
    assert result.ci_low <= result.auroc < 0.02 and result.ci_high < 0.2


def test_nothing_about_the_test_rows_changes_the_probe():
    x, wrong = sample(shift=0.3)
    first = probe(x, wrong, train=TRAIN)
    x[150:, 0] += 50 * wrong[150:, None]
    second = probe(x, np.where(TRAIN, wrong, ~wrong), train=TRAIN)
    assert first.layers == second.layers == [2]
    assert second.score[120:150] == pytest.approx(first.score[120:150], abs=1e-5)


def test_the_layer_that_is_best_on_the_test_rows_is_not_preferred():
    results = [probe(*sample(seed, layers=12), train=TRAIN) for seed in range(12)]
    assert np.mean([result.auroc for result in results]) == pytest.approx(0.5, abs=0.04)
    assert np.mean([result.by_layer.max() for result in results]) > 0.58


def test_copies_of_training_rows_are_not_scored():
    x, wrong = sample(width=64)
    x[120:160], wrong[120:160] = x[:40], wrong[:40]
    result = probe(x, wrong, train=TRAIN)
    assert np.flatnonzero(~np.isnan(result.score)).tolist() == list(range(160, 200))
    assert result.n_copies == 40 and "40 rows" in result.notes[0]


def test_a_series_is_aligned_by_its_index():
    x, wrong = sample(shift=0.3)
    shuffled = pd.Series(TRAIN).sample(frac=1, random_state=0)
    assert probe(x, pd.Series(wrong), train=shuffled).auroc == probe(x, wrong, train=TRAIN).auroc


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda wrong: {"train": wrong}, "training rows are wrong answers"),
        (lambda wrong: {"train": np.ones(200, bool)}, "test set is empty"),
        (lambda wrong: {"train": np.zeros(200, bool)}, "There are 0"),
        (lambda wrong: {"train": TRAIN, "cluster": np.arange(200) % 199}, "share 1 cluster, as rows 0 and 199"),
        (lambda wrong: {"train": np.arange(120)}, "True or False for each of the 200 rows"),
        (lambda wrong: {"train": np.where(TRAIN, "train", "test")}, "True or False"),
    ],
)
def test_a_split_that_cannot_work_is_refused_with_its_cause(change, message):
    x, wrong = sample()
    with pytest.raises(UserError, match=message):
        probe(x, wrong, **change(wrong))


@pytest.mark.parametrize("more", [(), ("--by", "split")])
def test_the_command_line_names_a_column_and_a_value(cli, tmp_path, more):
    x, wrong = sample(shift=0.3)
    np.save(array := tmp_path / "a.npy", x)
    table = write_csv(tmp_path / "a.csv", ["bad", "split"], zip(wrong, np.where(TRAIN, "old", "new"), strict=True))
    command = ("audit", table, "--wrong", "bad", "--activations", array, *more, "--train")
    row, expected = (
        cli(*command, "split=old", "--json").results["new" if more else "all", "probe"],
        probe(x, wrong, train=TRAIN),
    )
    assert (row["auroc"], row["ci_low"], row["n"], row["scored"]) == (expected.auroc, expected.ci_low, 80, "held out")
    assert "test rows are those where split is new." in cli(*command, "split=old").err
    assert "never has 'older'" in cli(*command, "split=older").refusal
    assert "a column and a value" in cli(*command, "split").refusal
