"""The method as a whole: its error rates on random studies, what cannot change it, and where it stops."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import jspace_explorer as jx
from jspace_explorer.explorer.audit import blocks, joint
from jspace_explorer.explorer.audit.shortcuts import Classes, Shortcuts
from jspace_explorer.explorer.stats.arrays import expit
from tests.support import random_studies


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.slow
def test_random_studies_are_judged_rightly():
    (small, _), (large, mean) = random_studies.run(300, 0, 200, seed=1), random_studies.run(1500, 0, 100, seed=1)
    assert (2 * small + large) / 3 <= 0.03 and max(small, large) <= 0.06 and mean == pytest.approx(0.5, abs=0.03)
    (small, _), (large, mean) = random_studies.run(300, 1, 100, seed=2), random_studies.run(1500, 1, 40, seed=2)
    assert small >= 0.75 and large >= 0.97 and mean == pytest.approx(0.76, abs=0.03)


def reordered(rng, columns):
    order = rng.permutation(len(columns["wrong"]))
    controls = {name: values[order] for name, values in reversed(columns["controls"].items())}
    return {name: np.array(values)[order] for name, values in columns.items() if name != "controls"} | {
        "controls": controls
    }


def recoded(rng, columns):
    """Classes get other names, the flag becomes text, and numbers go through increasing transforms."""

    def renamed(values):
        names, codes = np.unique(values, return_inverse=True)
        return np.char.add("other ", rng.permutation(len(names)).astype(str))[codes]

    controls = {
        name: np.arcsinh(values) ** 3 if name.startswith("number") else renamed(values)
        for name, values in columns["controls"].items()
    }
    slices = {"slice": renamed(columns["slice"])} if "slice" in columns else {}
    return columns | slices | {"score": np.exp(columns["score"]), "controls": controls}


@settings(max_examples=12)
@given(st.integers(0, 10**6), st.sampled_from([200, 1200]), st.booleans())
def test_order_names_and_scales_do_not_move_the_adjusted_auroc(seed, n, has_numbers):
    rng = np.random.default_rng(seed)
    columns = random_studies.draw(rng, n, 0.5)
    columns["controls"] = {k: v for k, v in columns["controls"].items() if has_numbers or k.startswith("class")}
    columns["controls"] |= {"flag": rng.integers(2, size=n), "topic": np.char.add("t", rng.choice(12, n).astype(str))}
    first = jx.audit(**columns).adjusted_auroc
    for change in (reordered, recoded):
        assert jx.audit(**change(rng, columns)).adjusted_auroc == pytest.approx(first, abs=0.005, nan_ok=True)


def test_the_joint_check_equals_kernel_ridge_regression_row_by_row(rng):
    codes, number, wrong = rng.integers(3, size=120), 1.0 * rng.integers(30, size=120), rng.random(120) < 0.4
    blank = Classes(np.zeros(120, np.intp), [""])
    shortcuts = Shortcuts(wrong, Classes(codes, list("abc")), blank, blank, {"number": number})
    check, m = joint.JointCheck(shortcuts), np.linalg.inv(np.eye(120) + joint._kernel(joint._terms(shortcuts), 120))
    values = rng.normal(size=120)
    assert check._residuals(values) == pytest.approx(m @ values, abs=1e-8)
    assert check._freedom == pytest.approx((m * m).sum(axis=1), abs=1e-8)


def from_shortcut(rng, shortcut, noise=0.2, **columns):
    z = (shortcut - shortcut.mean()) / shortcut.std()
    return jx.audit(rng.random(len(z)) < expit(1.5 * z), z + noise * rng.normal(size=len(z)), **columns)


def narrow_band(rng, x, kind):
    return from_shortcut(rng, 1.0 * (abs(x - 0.3) < 0.15), controls={"x": x})


def step(rng, x, kind):
    return from_shortcut(rng, 1.0 * (x > 0.4), noise=0.01, controls={"x": x})


def length_by_language(rng, x, kind):
    return from_shortcut(rng, x * (2 * kind - 1), controls={"x": x, "language": np.where(kind, "en", "fr")})


def only_the_truth(rng, x, kind):
    truth = np.arange(len(x)) // 4
    return from_shortcut(rng, x[truth], truth=[f"name {code}" for code in truth])


def the_answer_s_length(rng, x, kind):
    lengths = np.round(30 * np.exp(x / 2)).astype(int)
    return from_shortcut(rng, np.log(lengths), answer=[f"{row:05}" + "o" * n for row, n in enumerate(lengths)])


def answer_plus_truth(rng, x, kind):
    truth = rng.choice(4, len(x), p=[0.6, 0.2, 0.1, 0.1])
    answer, letters = np.where(x > 0.5, rng.choice(4, len(x), p=[0.1, 0.1, 0.2, 0.6]), truth), np.array(list("ABCD"))
    return jx.audit(answer != truth, np.exp(answer) - 2 * (truth == 3), letters[answer], letters[truth])


def opposite_signs(rng, x, kind):
    wrong = x > 0.3
    return jx.audit(
        wrong, 3 * wrong * (kind - 0.5) + kind + rng.normal(size=len(x)), controls={"kind": kind, "y": x[::-1]}
    )


@pytest.mark.parametrize(
    "audited",
    [narrow_band, step, length_by_language, only_the_truth, the_answer_s_length, answer_plus_truth, opposite_signs],
)
def test_kinds_that_one_of_the_two_tests_alone_would_clear(rng, audited):
    results = [audited(rng, rng.normal(size=800), rng.integers(2, size=800)) for _ in range(15)]
    assert sum(result.finding == "survives" for result in results) <= 1


def test_a_strong_bell_shaped_score_keeps_its_auroc_when_an_idle_control_is_held_on_few_rows(rng):
    def loss():
        wrong = rng.random(300) < 0.5
        result = jx.audit(
            wrong, 1.5 * wrong + rng.normal(size=300), slice=np.arange(300) % 2, controls={"x": rng.normal(size=300)}
        )
        return result.auroc - next(check.auroc for check in result.checks if check.name == "all together")

    assert np.mean([loss() for _ in range(10)]) == pytest.approx(0, abs=0.01)


def test_with_a_slice_alone_the_adjusted_auroc_is_the_slice_check_s(rng):
    wrong, task = rng.random(400) < 0.4, pd.Series(rng.choice(["a", "b"], 400), name="system")
    result = jx.audit(wrong, wrong + rng.normal(size=400), slice=task)
    assert [(check.name, check.auroc) for check in result.checks] == [("slice", result.adjusted_auroc)]
    assert "survives: with system held fixed" in result.sentence and "kernel" not in result.to_html()


def test_who_votes_does_not_depend_on_the_score(rng):
    columns = random_studies.draw(rng, 500, 1)
    votes = [jx.audit(**columns | {"score": score}).to_frame()["decides"] for score in rng.normal(size=(2, 500))]
    assert votes[0].equals(votes[1]) and votes[0].any()


def test_where_the_method_stops_nothing_survives(rng):
    wrong, (first, second) = rng.random(3000) < 0.4, rng.integers(2, size=(2, 3000))
    score = 2 * wrong + rng.normal(size=3000)
    for words, controls in {
        "at most 8": dict(zip("abcdefghi", rng.integers(2, size=(9, 3000)), strict=True)),
        "all but gives the label": {"grade": wrong + 0.2 * rng.normal(size=3000)},
        "too few wrong and right answers are left": {"a": first, "b": first ^ wrong, "c": second},
    }.items():
        result = jx.audit(wrong, score, controls=controls)
        assert result.finding == "cannot_tell" and words in result.sentence


def test_two_errors_are_too_few_to_survive():
    result = jx.audit([1, 1] + [0] * 60, np.arange(62, 0, -1), slice=[0, 1] * 31, cross_validated=False)
    assert result.finding == "cannot_tell" and "at least 5 wrong" in result.sentence


def test_an_uncertain_finding_says_how_many_rows_would_do(rng):
    wrong, task = np.arange(60) % 3 == 0, np.arange(60) // 30
    wrong |= (task == 1) & (np.arange(60) % 3 == 1)
    result = jx.audit(wrong, task + 0.4 * wrong + rng.normal(size=60), slice=task, cross_validated=False)
    assert result.finding == "cannot_tell" and "rows would settle it" in result.sentence


def test_a_signal_that_a_shortcut_hides_is_reported_with_both_figures(rng):
    task = rng.integers(2, size=1000)
    wrong = rng.random(1000) < 0.2 + 0.5 * task
    result = jx.audit(wrong, wrong - 3 * task + rng.normal(size=1000), slice=task)
    assert result.finding == "cannot_tell" and result.auroc < 0.5 < result.adjusted_ci_low
    assert f"{result.adjusted_auroc:.2f}" in result.sentence and "may be hiding" in result.sentence


def test_a_cross_validated_score_gets_wider_checks(rng):
    columns = random_studies.draw(rng, 400, 1)
    given, trained = (jx.audit(**columns, cross_validated=flag).checks[-1] for flag in (False, True))
    assert trained.auroc == given.auroc and trained.ci_high - trained.auroc > 1.25 * (given.ci_high - given.auroc)


def test_a_few_large_clusters_do_not_make_it_lenient(rng):
    cluster, n_cleared = np.r_[np.repeat([0, 1, 2], 120), np.arange(3, 63)], 0
    for _ in range(60):
        # Each cluster ranks its errors its own way, and on average not at all.
        wrong = rng.random(420) < 0.4
        score = wrong * rng.normal(size=63)[cluster] + rng.normal(size=420)
        joint_check = jx.audit(wrong, score, cluster=cluster, controls={"x": rng.normal(size=420)}).checks[-1]
        n_cleared += joint_check.ci_low > 0.5
    assert n_cleared <= 3


def test_a_large_study_is_sampled_with_its_rarer_outcome_kept(rng, monkeypatch):
    monkeypatch.setattr(blocks, "MAX_CELLS", 1000)
    wrong = rng.random(8000) < 0.04
    result = jx.audit(wrong, wrong + rng.normal(size=8000), controls={"x": rng.normal(size=8000)})
    assert result.checks[-1].n_rows < 1100 and result.checks[-1].auroc == pytest.approx(0.76, abs=0.04)
    assert result.finding == "survives" and "seeded sample" in result.to_html()


def test_a_result_pickles(rng):
    result = jx.audit(**random_studies.draw(rng, 300, 1))
    copy = pickle.loads(pickle.dumps(result))
    assert copy.sentence == result.sentence and copy.to_html() == result.to_html()


@pytest.mark.parametrize(
    "written",
    [
        lambda seconds: pd.to_datetime(seconds * 3600, unit="s"),
        lambda seconds: pd.to_datetime(seconds, unit="D").strftime("%Y-%m-%d"),
        lambda seconds: pd.Series(pd.to_timedelta(seconds * 60, unit="s")),
        lambda seconds: [f"{n // 60}:{n % 60:02}" for n in seconds],
        lambda seconds: [f"{n} ms" if n < 1000 else f"{n / 1000}s" for n in seconds],
    ],
)
def test_dates_and_durations_are_numbers(rng, written):
    seconds = rng.integers(3000, size=300)
    wrong, score = rng.random(300) < seconds / 3000, seconds + 300 * rng.normal(size=300)
    found, expected = (jx.audit(wrong, score, controls={"when": one}) for one in (written(seconds), seconds))
    assert found.checks == expected.checks and found.explained_by == "when"


def test_a_control_is_read_as_strictly_as_a_score(cli, shared):
    def audited(name, *more):
        return cli("audit", shared / "cases" / name, "--wrong", "wrong", "--score", "s", "--control", "tokens", *more)

    plain = audited("ctl_plain.csv", "--json").results["all", "s"]
    assert plain["explained_by"] == "tokens"
    for name, cause in {"ctl_thousands_comma.csv": "thousands", "ctl_decimal_comma_one_error.csv": "row"}.items():
        outcome = audited(name, "--json")
        assert (
            outcome.results["all", "s"]["checks"] == plain["checks"] if not outcome.code else cause in outcome.refusal
        )
    assert "'tokens' is empty" in audited("ctl_empty.csv", "--answer", "a", "--truth", "t").refusal
