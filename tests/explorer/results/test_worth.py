"""Rejection, calibration, guaranteed thresholds and routing."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.metrics import average_precision_score

import jspace_explorer as jx
from jspace_explorer.explorer.stats.calibration import calibration
from jspace_explorer.explorer.stats.curves import Curve
from jspace_explorer.explorer.stats.rejection import rejection
from jspace_explorer.explorer.stats.thresholds import binomial_chances
from tests.support.views import blocks_of, render, text_of

ROWS = st.lists(st.tuples(st.booleans(), st.integers(0, 4)), min_size=2, max_size=30).filter(
    lambda rows: len({wrong for wrong, _ in rows}) == 2
)


@given(ROWS)
def test_rejection_and_average_precision_equal_their_slow_definitions(rows):
    wrong, score = np.array(rows, dtype=float).T
    tied = np.array([1 - wrong[score == value].mean() for value in np.sort(score)])
    own, perfect = (
        np.mean([right[:k].mean() for k in range(1, len(rows) + 1)]) for right in (tied, 1 - np.sort(wrong))
    )
    found, overall = rejection(wrong, score), 1 - wrong.mean()
    assert (found.prr.value, found.aurc) == pytest.approx(((own - overall) / (perfect - overall), 1 - own))
    assert Curve.of(wrong, score).average_precision == pytest.approx(average_precision_score(wrong, score))


def answers(rng, n, size=1, step=0.01):
    """Clusters of about this size share their difficulty and part of their score. Scores tie on a grid of `step`."""
    sizes = rng.integers((size + 1) // 2, size + 1, n)
    cluster = np.repeat(np.arange(n), sizes)
    hardness, quirk = rng.normal(size=(2, n))[:, cluster]
    # Larger clusters are harder, so a method that counted each cluster once would be misled.
    wrong = hardness + 0.4 * rng.normal(size=len(cluster)) + 0.2 * (sizes[cluster] - size) > 0.5
    score = 1.5 * wrong + 0.9 * quirk + 0.4 * rng.normal(size=len(cluster))
    return wrong.astype(float), np.round(score / step) * step, cluster


@pytest.mark.parametrize(("size", "step"), [(1, 0.01), (1, 1), (4, 0.5)])
def test_the_intervals_of_prr_and_of_the_routing_gain_cover_the_truth(size, step):
    def figures(n):
        wrong, score, cluster = answers(rng, n, size, step)
        routed = jx.route(wrong, score, rng.random(len(wrong)) < 0.1 + 0.4 * wrong, cluster=cluster)
        prr = rejection(wrong, score, cluster).prr
        return (prr.low, prr.value, prr.high), (routed.ci_low, routed.gain, routed.ci_high)

    rng = np.random.default_rng(0)
    truth, found = np.array(figures(200_000))[:, 1], np.array([figures(400) for _ in range(400)])
    assert ((found[:, :, 0] <= truth) & (truth <= found[:, :, 2])).mean(axis=0) == pytest.approx([0.95, 0.95], abs=0.03)


@pytest.mark.parametrize(("size", "step"), [(1, 0.01), (1, 0.5), (4, 0.01), (4, 0.5)])
def test_a_threshold_keeps_its_promise_on_new_answers(size, step):
    rng, broken, found = np.random.default_rng(0), np.zeros(2), np.zeros(2)
    new_wrong, new_score, new_cluster = answers(rng, 30_000, size, step)
    # The promise is about one answer of a new cluster, or for false alarms about one of its right answers.
    one_each = np.unique(new_cluster, return_index=True)[1]
    right_scores = new_score[new_wrong == 0][np.unique(new_cluster[new_wrong == 0], return_index=True)[1]]
    new_wrong, new_score = new_wrong[one_each], new_score[one_each]
    for _ in range(200):
        wrong, score, cluster = answers(rng, 500, size, step)
        if (cut := jx.threshold(wrong, score, max_error=0.12, cluster=cluster).threshold) is not None:
            found[0], broken[0] = found[0] + 1, broken[0] + (new_wrong[new_score <= cut].mean() > 0.12)
        if (cut := jx.threshold(wrong, score, max_false_alarm=0.05, cluster=cluster).threshold) is not None:
            found[1], broken[1] = found[1] + 1, broken[1] + ((right_scores > cut).mean() > 0.05)
    assert broken.max() <= 0.05 * 200 and found.min() > 150


def test_too_few_rows_give_no_threshold_and_say_why():
    found = jx.threshold([0] * 58 + [1] * 20, range(78), max_false_alarm=0.05)
    assert (found.threshold, found.share_kept) == (None, 0) and "takes 59 independent right answers" in found.reason
    assert jx.threshold([0] * 59 + [1] * 20, range(79), max_false_alarm=0.05).threshold == 58
    assert "Allow more errors" in jx.threshold([0, 1] * 200, range(400), max_error=0.1).reason
    assert binomial_chances(40, 0.1).cumsum() == pytest.approx(stats.binom.cdf(range(41), 40, 0.1))
    with pytest.raises(ValueError, match="Give one of"):
        jx.threshold([0, 1], [0, 1], max_error=0.1, max_false_alarm=0.1)


def test_report_gives_only_a_guaranteed_threshold_for_a_rate(cli):
    point = cli("report", "starter", "--scorer", "single", "--json").results["capital_recall", "bl_first_token_logprob"]
    point, df = point["operating_points"][1], jx.load_study("starter").to_frame().query("dataset == 'capital_recall'")
    expected = jx.threshold(df["wrong"], -df["bl_first_token_logprob"], max_false_alarm=0.05, cluster=df["split_group"])
    assert (point["threshold"], point["flag_if"]) == (-expected.threshold, "<")
    assert point["promise_counts"] == expected.promise_counts


@pytest.mark.parametrize(
    ("fallback", "expected", "by_logprob"),
    [
        ("gemma-4-12b-it", (0.444, 0.445, 14, 6), 0.452),
        ("gemma-4-26b-a4b-it", (0.484, 0.471, 29, 1), 0.488),
        ("mistral", (0.518, 0.488, 47, 2), 0.524),
    ],
)
def test_routing_gemma_e4b_s_trivia(real, fallback, expected, by_logprob):
    df = real.open("cross-model").study.to_frame()
    [name] = (name for name in df["dataset"].unique() if name.startswith(f"trivia/{fallback}"))
    own, other = (df[df["dataset"] == one].set_index("prompt") for one in ("trivia/gemma-4-e4b-it", name))
    found = jx.route(own["wrong"], own["ws_mean_entropy"], other["wrong"][own.index])
    assert (found.accuracy, found.random_accuracy, found.n_fixed, found.n_broken) == pytest.approx(expected, abs=5e-4)
    assert jx.route(own["wrong"], -own["bl_first_token_logprob"], other["wrong"][own.index]).accuracy == pytest.approx(
        by_logprob
    )
    assert len(found.plot().data) == 3
    view = render(
        real, "datasets", scorer="single", group="trivia/gemma-4-e4b-it", score="ws_mean_entropy", fallback=name
    )
    [step] = (step for step in blocks_of(view, "threshold")[0]["aims"][0]["steps"] if step["percent"] == 20)
    assert (step["routed"]["n_fixed"], step["routed"]["n_broken"]) == expected[2:]


def test_routing_with_ties_does_not_depend_on_the_order_of_the_rows():
    rng = np.random.default_rng(0)
    columns = rng.integers(2, size=(3, 200))
    first, second = jx.route(*columns), jx.route(*columns[:, rng.permutation(200)])
    assert (first.accuracy, first.ci_low) == pytest.approx((second.accuracy, second.ci_low))
    assert jx.route(columns[0], np.ones(200), columns[2]).gain == pytest.approx(0)


def test_routing_names_the_rows_that_the_fallback_did_not_answer(real):
    with pytest.warns(UserWarning, match=r"did not answer 2 of 4 rows \(at positions 0, 1\).* 100.0% and not 50.0%"):
        assert jx.route([1, 1, 0, 0], [4, 3, 2, 1], [None, None, 0, 1]).unanswered == [0, 1]
    text = text_of(
        render(real, "datasets", scorer="single", group="trivia/gemma-4-e4b-it", fallback="trivia/gpt-oss-20b")
    )
    assert all(words in text for words in ("52.3% of these 386", "114 questions", "With those it is 42.8%"))


def test_one_large_cluster_does_not_destroy_a_guarantee():
    wrong, score, _ = answers(np.random.default_rng(0), 1500)
    found = jx.threshold(wrong, score, max_error=0.15, cluster=np.minimum(np.arange(1500), 1000))
    assert found.share_kept > 0.4 and found.promise_counts == "clusters"


@pytest.mark.parametrize(
    ("n", "error_rate", "shift"), [(200, 0.05, 1), (800, 0.05, 3), (3000, 0.015, 2), (400, 0.9, 1)]
)
def test_with_few_errors_the_interval_of_prr_covers_or_is_withheld(n, error_rate, shift):
    def prr(size):
        wrong = 1.0 * (rng.random(size) < error_rate)
        return rejection(wrong, rng.normal(size=size) + shift * wrong).prr

    rng = np.random.default_rng(1)
    truth, found = prr(400_000).value, [prr(n) for _ in range(400)]
    assert np.mean([truth < one.low or truth > one.high for one in found]) <= 0.1
    assert np.isnan(found[0].low) == (n == 200)


def test_ece_if_calibrated_is_what_calibrated_probabilities_get_on_average():
    rng = np.random.default_rng(0)
    stated = rng.beta(2, 1, 300)
    found = [calibration(1.0 * (rng.random(300) > stated), stated) for _ in range(500)]
    assert found[0].ece_if_calibrated == pytest.approx(np.mean([one.ece for one in found]), abs=0.002)


@pytest.mark.parametrize("n_misplaced", [0, 1])
def test_a_perfect_or_nearly_perfect_score_has_a_prr_whose_interval_stays_near_one(n_misplaced):
    wrong, score = (np.arange(155) >= 97).astype(float), np.arange(155.0)
    score[97 : 97 + n_misplaced] = 95.5
    prr = rejection(wrong, score, widening=2**0.5).prr
    assert 0.9 < prr.low < prr.value - 0.01 and prr.high == pytest.approx(1, abs=0.001)
