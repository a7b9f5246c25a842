"""The audit's findings, on simulated probes and on small tables whose right result is known."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import jspace_explorer as jx
from jspace_explorer.explorer.audit.exact import ExactCheck, bins_of
from jspace_explorer.explorer.stats.arrays import crossed
from jspace_explorer.explorer.stats.logistic import fit_logistic
from jspace_explorer.explorer.stats.pairs import auroc
from tests.support import probes

ROWS = st.lists(st.tuples(st.booleans(), st.integers(0, 5), st.integers(0, 3)), min_size=1, max_size=40)


def checks_of(result):
    return {check.name: check for check in result.checks}


def claims(rng, n=600, share_true=0.5, accuracy=0.7):
    truth = np.where(rng.random(n) < share_true, "yes", "no")
    wrong = rng.random(n) > accuracy
    return wrong, np.where(wrong == (truth == "yes"), "no", "yes"), truth


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.slow
@pytest.mark.parametrize(("n", "repeats", "power"), [(300, 2, 0.9), (1500, 1, 0.97)])
def test_simulated_probes_are_judged_rightly(n, repeats, power):
    survived, adjusted = probes.run(n, probes.settings(probes.SINGLE + probes.MIXED), 0, repeats)
    assert survived <= 0.03 and adjusted == pytest.approx(0.5, abs=0.03)
    survived, adjusted = probes.run(n, probes.settings(probes.SOUND), 1, repeats)
    assert survived >= power and adjusted == pytest.approx(0.76, abs=0.03)


@given(ROWS)
def test_a_check_is_the_mean_of_its_strata_by_inverse_null_variance(rows):
    wrong, score, strata = map(np.array, zip(*rows, strict=True))
    sizes = {s: (wrong[strata == s].sum(), (~wrong[strata == s]).sum()) for s in set(strata)}
    weights = {s: 12 * m * n / (m + n + 1) for s, (m, n) in sizes.items() if m * n}
    check = ExactCheck.within(strata, wrong)
    found = check.auroc(score)
    assert found.defined == bool(weights) and check.n_pairs == sum(m * n for m, n in sizes.values())
    if weights:
        each = [auroc(wrong[strata == s], score[strata == s]) for s in weights]
        assert found.value == pytest.approx(np.average(each, weights=list(weights.values())), abs=1e-6)
        assert check.null_variance == pytest.approx(1 / sum(weights.values()))


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 1)), min_size=1, max_size=200))
def test_bins_keep_equal_values_together_and_strata_apart(rows):
    values, strata = map(np.array, zip(*rows, strict=True))
    bins = bins_of(crossed(strata, values), strata)
    assert len(set(zip(values, strata, bins, strict=True))) == len(set(rows))
    assert len(set(zip(bins, strata, strict=True))) == len(set(bins))
    assert (np.diff(bins[np.lexsort([values, strata])]) >= 0).all()


def test_newton_s_logistic_regression_equals_scikit_learn_s(rng):
    x, labels = rng.normal(size=(3, 12, 8)), np.tile([0.0, 1.0, 1.0], (3, 4))
    for own, rows, y in zip(fit_logistic(x, labels), x, labels, strict=True):
        model = LogisticRegression(tol=1e-10, max_iter=10_000).fit(rows, y)
        assert own == pytest.approx([*model.coef_[0], *model.intercept_], abs=1e-5)


def test_any_sum_of_answer_and_truth_gets_exactly_a_half(rng):
    wrong, answer, truth = claims(rng, share_true=0.8)
    result = jx.audit(wrong, 2 * (answer == "no") + (truth == "yes"), answer, truth, cross_validated=False)
    assert result.ci_low > 0.7 and (result.finding, checks_of(result)["answer and truth"].auroc) == ("shortcut", 0.5)
    assert [(c.name, c.decides) for c in result.checks] == [
        ("answer", False),
        ("truth", False),
        ("answer and truth", True),
        ("length", False),
        ("all together", True),
    ]


@pytest.mark.parametrize(("reads", "share_true"), [("answer", 0.85), ("truth", 0.5)])
def test_the_simplest_check_that_shows_a_shortcut_is_named(rng, reads, share_true):
    wrong, answer, truth = claims(rng, share_true=share_true)
    if reads == "truth":
        answer = np.where(rng.random(600) < 0.85, "yes", "no")
        wrong = answer != truth
    result = jx.audit(wrong, ({"answer": answer, "truth": truth}[reads] == "no") + 0.2 * rng.random(600), answer, truth)
    assert (result.finding, result.explained_by) == ("shortcut", reads)


def test_a_score_equal_to_a_control_keeps_nothing(rng):
    length = rng.lognormal(3, 1, 400)
    for wrong in (np.log(length) + 0.5 * rng.normal(size=400) > 3.2, length > np.sort(length)[210]):
        result = jx.audit(wrong, length, controls={"length": length})
        assert result.auroc > 0.9 and result.finding != "survives"
    noisy = np.log(length) + rng.normal(size=400) > 3.2
    assert jx.audit(noisy, length, controls={"length": length}).adjusted_auroc == pytest.approx(0.5, abs=1e-6)


def test_a_sum_of_two_controls_passes_each_one_s_check_and_fails_the_joint_one(rng):
    first, second, noise = rng.normal(size=(3, 2000))
    result = jx.audit(first + second + noise > 0, first + second, controls={"first": first, "second": second})
    assert min(checks_of(result)[name].ci_low for name in ("first", "second")) > 0.6
    assert (result.finding, result.explained_by) == ("shortcut", "all together")


def test_refusals_are_one_class_however_they_are_worded(rng):
    refused = rng.random(400) < 0.3
    answers = [f"I don't know about item {i}." if gave_up else f"city {i}" for i, gave_up in enumerate(refused)]
    result = jx.audit(
        refused | (rng.random(400) < 0.3), 3 * refused + rng.normal(size=400), answers, cross_validated=False
    )
    assert result.explained_by == "refusal" and "reads the refusal" in result.sentence


def test_pooling_does_not_hide_a_score_that_tells_rare_answers_apart(rng):
    answer, risk = np.repeat(np.arange(400), 4), np.repeat(rng.random(400), 4)
    assert jx.audit(rng.random(1600) < risk, risk, [f"name {a}" for a in answer]).explained_by == "answer"


def test_answers_spelled_unlike_the_truths_are_still_balanced(rng):
    wrong, answer, truth = claims(rng)
    result = jx.audit(wrong, wrong + rng.normal(size=600), np.where(answer == "no", "Nope", "Yep"), truth)
    assert result.finding == "survives" and checks_of(result)["answer and truth"].n_rows == 600


@pytest.mark.parametrize("columns", [("answer",), ("truth",), ("answer", "truth")])
@pytest.mark.parametrize("fixed", ["truth", "answer"])
def test_a_fixed_truth_or_a_single_answer_is_never_cleared(rng, columns, fixed):
    wrong = rng.random(200) < 0.4
    given = dict.fromkeys(("answer", "truth"), np.where(wrong, "no", "yes")) | {fixed: ["yes"] * 200}
    result = jx.audit(wrong, wrong + 0.3 * rng.normal(size=200), **{name: given[name] for name in columns})
    assert result.finding == "cannot_tell" and np.isnan(result.adjusted_auroc) and "Add " in result.sentence


def test_errors_that_all_go_one_way_cannot_be_told_from_a_sum(rng):
    truth = rng.integers(12, size=900)
    wrong = (truth > 0) & (rng.random(900) < 0.4)
    answer = np.where(wrong, 0, truth)
    assert (
        jx.audit(wrong, 1.0 * (answer == 0) + (truth > 0) + 0.3 * rng.normal(size=900), answer, truth).finding
        != "survives"
    )


def test_a_handful_of_rows_is_not_cleared_by_pooling_its_answers():
    assert (
        jx.audit([0] * 4 + [1] * 4, range(8), ["yes"] * 4 + ["no"] * 4, cross_validated=False).finding == "cannot_tell"
    )


@pytest.mark.parametrize(
    ("wrong", "score", "more", "finding", "words"),
    [
        ([0, 1] * 50, [0, 1] * 50, {}, "cannot_tell", "nothing to hold fixed"),
        (
            [0, 1] * 50,
            [0, 1] * 50,
            {"slice": [1] * 100, "controls": {"c": [2] * 100}},
            "cannot_tell",
            "nothing to hold",
        ),
        ([0, 1] * 50, [0, 1] * 50, {"slice": [0, 0, 1, 1] * 25}, "survives", "No answer or truth column was given"),
        ([0, 1] * 50, [0, 1] * 50, {"slice": [0, 0, 1, 1] * 25, "cluster": [1] * 100}, "cannot_tell", "one cluster"),
        (
            [0, 1] * 50,
            [0, 1] * 50,
            {"controls": {"id": list(map("q{}".format, range(100)))}},
            "cannot_tell",
            "all but gives the label",
        ),
        ([0, 1] * 50, [1, 0] * 50, {}, "no_signal", "inverted"),
        ([0, 1] * 50, [1] * 100, {}, "no_signal", "chance"),
        ([1] * 9, range(9), {"answer": ["a"] * 9, "controls": {"c": range(9)}}, "cannot_tell", "no AUROC"),
        ([], [], {"answer": [], "truth": [], "controls": {"c": []}}, "cannot_tell", "no AUROC"),
    ],
)
def test_findings_at_the_edges(wrong, score, more, finding, words):
    result = jx.audit(wrong, score, **more)
    assert result.finding == finding and words in result.sentence and result.to_html().count("<svg") >= 1


def test_repeating_rows_within_clusters_does_not_narrow_a_check(rng):
    wrong, answer, truth = claims(rng, 200)
    columns = wrong, wrong + rng.normal(size=200), answer, truth
    once = jx.audit(*columns)
    repeated = jx.audit(*(np.repeat(column, 5) for column in columns), cluster=np.repeat(np.arange(200), 5))
    widths = [result.adjusted_ci_high - result.adjusted_ci_low for result in (once, repeated)]
    assert widths[1] == pytest.approx(widths[0], rel=0.06)


def test_the_order_of_rows_and_rows_without_a_score_change_nothing(rng):
    columns = probes.simulate(rng, 300, probes.Setting("answer+control", 4, 1.5, 1), 1)
    control, order = columns.pop("controls")["control"], np.r_[rng.permutation(300), 0]
    other = {name: values[order] for name, values in columns.items()}
    other["score"][-1] = np.nan
    first, second = jx.audit(**columns, controls={"c": control}), jx.audit(**other, controls={"c": control[order]})
    assert [c.auroc for c in first.checks] == pytest.approx([c.auroc for c in second.checks], abs=1e-6)
    assert (second.n, second.n_left_out) == (300, 1)
