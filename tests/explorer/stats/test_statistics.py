import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm, t
from sklearn.metrics import precision_recall_curve, roc_auc_score, roc_curve

from jspace_explorer.explorer.audit.exact import ExactCheck
from jspace_explorer.explorer.pages.gates.gates import resampled_share_caught, share_caught
from jspace_explorer.explorer.stats.arrays import joined, renumbered
from jspace_explorer.explorer.stats.classes import class_only_auroc
from jspace_explorer.explorer.stats.curves import Curve
from jspace_explorer.explorer.stats.intervals import Ranking, share_interval, student_t
from jspace_explorer.explorer.stats.pairs import auroc
from jspace_explorer.explorer.stats.resampling import resample_weights

SCORES = st.one_of(st.integers(-3, 3).map(float), st.floats(-1e6, 1e6))
ROW = st.tuples(st.integers(0, 1), SCORES, st.integers(0, 3))
TABLES = st.lists(ROW, max_size=40).map(
    lambda rows: [np.array(column) for column in zip((0, 0.0, 0), (1, 1.0, 1), *rows, strict=True)]
)


def by_counting(wrong, score):
    pairs = [(i, j) for i in np.flatnonzero(wrong == 1) for j in np.flatnonzero(wrong == 0)]
    return np.mean([(score[i] > score[j]) + (score[i] == score[j]) / 2 for i, j in pairs]) if pairs else np.nan


@pytest.mark.parametrize(
    ("wrong", "score", "expected"), [([0, 1, 0, 1], [0.1, 0.5, 0.5, 0.9], 0.875), ([0, 0, 1, 1], [9, 8, 2, 1], 0)]
)
def test_ties_count_half_and_nothing_is_flipped(wrong, score, expected):
    assert auroc(wrong, score) == expected


def test_one_class_has_no_auroc():
    assert not Ranking([1, 1, 1], [1, 2, 3]).interval().defined


@given(TABLES)
def test_auroc_agrees_with_counting_pairs_and_with_scikit_learn(table):
    wrong, score, _ = table
    assert auroc(wrong, score) == pytest.approx(by_counting(wrong, score))
    assert auroc(wrong, score) == pytest.approx(roc_auc_score(wrong, score))
    assert auroc(wrong[::-1], score[::-1]) == pytest.approx(1 - auroc(wrong, -score))


@given(TABLES)
def test_the_area_under_a_check_s_curve_is_its_auroc(table):
    wrong, score, strata = table
    check, rates = ExactCheck.within(strata // 4, wrong == 1), (np.arange(2000) + 0.5) / 2000
    assert check.curve(renumbered(score), rates).mean() == pytest.approx(by_counting(wrong, score), abs=1e-3)


@given(TABLES)
def test_the_answer_only_figure_is_the_auroc_of_each_class_s_error_rate(table):
    wrong, _, classes = table
    rates = [wrong[classes == own].mean() for own in classes]
    assert class_only_auroc(wrong == 1, classes)[0] == pytest.approx(roc_auc_score(wrong, rates))


@given(TABLES)
def test_curves_agree_with_scikit_learn(table):
    wrong, score, _ = table
    curve = Curve.of(wrong, score)
    alarms, recall, _ = roc_curve(wrong, score, drop_intermediate=False)
    assert np.allclose(curve.false_alarm_rate, alarms[1:]) and np.allclose(curve.recall, recall[1:])
    assert np.allclose(curve.precision, precision_recall_curve(wrong, score)[0][-2::-1])


@given(TABLES)
def test_reweighting_equals_repeating_the_rows(table):
    wrong, score, _ = table
    units = np.arange(len(wrong)) // 2
    weights = next(resample_weights(units.max() + 1, 4))
    caught = resampled_share_caught(weights, units, wrong, score, 0.2)
    for row, share in zip(weights, caught, strict=True):
        drawn = np.repeat(np.arange(len(wrong)), row[units].astype(int))
        if wrong[drawn].any():
            assert share == pytest.approx(share_caught(wrong[drawn], score[drawn], 0.2))


def test_a_perfect_score_on_twenty_rows_still_has_a_width():
    interval = Ranking([0] * 10 + [1] * 10, range(20)).interval()
    assert interval.value == interval.high == 1
    assert 0.7 < interval.low < 0.95


def test_wilson_s_interval_matches_newcombe_s_worked_example():
    interval = share_interval(81, 263)
    assert (interval.low, interval.high) == pytest.approx((0.2553, 0.3662), abs=1e-4)


def simulate(rng, n, shift, group_size):
    """Rows of a group share their label and most of their noise. The true AUROC is norm.cdf(shift / sqrt 2)."""
    groups = np.arange(n) // group_size
    wrong = (rng.random(n) < 0.35)[groups]
    return wrong, shift * wrong + 0.8 * rng.normal(size=n)[groups] + 0.6 * rng.normal(size=n), groups


@pytest.mark.slow
@pytest.mark.parametrize(("n", "shift", "group_size"), [(200, 0, 1), (100, 1, 1), (300, 2.2, 1), (240, 1, 4)])
def test_intervals_cover_the_true_auroc_93_to_97_times_in_100(n, shift, group_size):
    rng, truth = np.random.default_rng(0), norm.cdf(shift / np.sqrt(2))
    intervals = [Ranking(*simulate(rng, n, shift, group_size)).interval() for _ in range(1500)]
    assert 0.93 <= np.mean([i.low <= truth <= i.high for i in intervals]) <= 0.97


@pytest.mark.slow
@pytest.mark.parametrize("group_size", [1, 4])
def test_paired_intervals_cover_the_true_increment_93_to_97_times_in_100(group_size):
    rng, truth, covered = np.random.default_rng(0), norm.cdf(1 / np.sqrt(2)) - norm.cdf(0.5), []
    for _ in range(1500):
        wrong, score, groups = simulate(rng, 240, 1, group_size)
        gain = Ranking(wrong, score, groups).minus(Ranking(wrong, score + rng.normal(size=240), groups))
        covered.append(gain.low <= truth <= gain.high)
    assert 0.93 <= np.mean(covered) <= 0.97


@pytest.mark.parametrize("df", [1, 2, 3, 9, 40, 1000, 10**6])
def test_student_s_t_equals_scipy_s(df):
    assert student_t(df) == pytest.approx(t.ppf(0.975, df), rel=1e-8)


def test_joined_clusters_follow_chains_through_both_divisions():
    assert renumbered(joined(np.array([0, 0, 1, 1, 2, 3]), np.array([0, 1, 1, 2, 2, 3]))).tolist() == [0, 0, 0, 0, 0, 1]
