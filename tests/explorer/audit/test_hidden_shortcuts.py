"""Shortcuts that hide in small slices, in rare classes, or in how an answer is written. None may be cleared."""

import numpy as np
import pandas as pd
import pytest

import jspace_explorer as jx
from jspace_explorer.explorer.stats.arrays import expit

N = 900


def reading(rng, shortcut, **columns):
    """Errors follow the shortcut, and the score is the shortcut alone."""
    z = (shortcut - shortcut.mean()) / shortcut.std()
    return {"wrong": rng.random(N) < expit(1.3 * z), "score": z + 0.2 * rng.normal(size=N)} | columns


def in_small_slices(shape):
    def family(rng):
        length, slices = rng.normal(size=N), rng.integers(40, size=N)
        return reading(rng, shape(length, slices), slice=slices, controls={"length": length})

    return family


def of_two_controls(shape):
    def family(rng):
        first, second = rng.normal(size=(2, N))
        return reading(rng, shape(first, second), controls={"first": first, "second": second})

    return family


def between_near_equals(controls_of):
    def family(rng):
        large, small = rng.normal(size=(2, N))
        return reading(rng, small, controls=dict(zip("abc", controls_of(large, 0.05 * small, rng), strict=False)))

    return family


def difference_with_blanks(rng):
    """Where a control is blank the difference is unknown, so a score that knew it there would know something more."""
    (large, small), is_blank = rng.normal(size=(2, N)), rng.random(N) < 0.2
    controls = {"a": large, "b": np.where(is_blank, np.nan, large + 0.05 * small)}
    return reading(rng, np.where(is_blank, 0, small), controls=controls)


def subject(written):
    def family(rng):
        ids = rng.integers(170, size=N)
        return reading(rng, rng.normal(size=170)[ids], controls={"subject": written(ids)})

    return family


def size_of_the_truth(rng):
    truth = (10 ** rng.uniform(3, 7, N)).astype(int)
    columns = reading(rng, np.log(truth), truth=truth)
    return columns | {"answer": truth + columns["wrong"] * rng.integers(1, 99, N)}


FAMILIES = {
    "length": in_small_slices(lambda length, _: length),
    "very short or very long": in_small_slices(lambda length, _: abs(length)),
    "a step in the length": in_small_slices(lambda length, _: 1.0 * (length > 1)),
    "length, by task": in_small_slices(lambda length, slices: length * (-1) ** slices),
    "a product": of_two_controls(np.multiply),
    "the larger of two": of_two_controls(np.maximum),
    "a small difference": between_near_equals(lambda x, d, _: (x, 3 - 7 * (x + d))),
    "a ratio near one": between_near_equals(lambda x, d, _: (np.exp(x), np.exp(x + d))),
    "what two leave of a total": between_near_equals(lambda x, d, _: (x, x[::-1], x + x[::-1] + d)),
    "a difference, with blanks": difference_with_blanks,
    "a difference, with far values": between_near_equals(lambda x, d, _: (x, np.r_[-9999, -np.inf, (x + d)[2:]])),
    "named subjects": subject(lambda ids: [f"subject {n}" for n in ids]),
    "numbered subjects": subject(list),
    "categorical subjects": subject(pd.Categorical),
    "the size of the truth": size_of_the_truth,
}


@pytest.mark.parametrize("name", FAMILIES)
def test_a_reader_of_it_is_not_cleared_and_a_sound_probe_is(name):
    rng = np.random.default_rng(0)
    drawn = [FAMILIES[name](rng) for _ in range(20)]
    assert sum(jx.audit(**columns).finding == "survives" for columns in drawn) <= 2
    for columns in drawn[:4]:
        assert jx.audit(**columns | {"score": columns["wrong"] + rng.normal(size=N)}).finding == "survives"


@pytest.fixture
def says_yes():
    """Whether the model said yes, and whether that was the truth, which it mostly is."""
    rng = np.random.default_rng(0)
    return rng.random(600) < 0.5, rng.random(600) < 0.8


@pytest.mark.parametrize("names", [(">50K", "<=50K"), ("x > 0", "x < 0"), ("A", "A-"), ("support", "supported")])
def test_options_that_read_alike_stay_apart_if_they_are_graded_apart(says_yes, names):
    said, truth = says_yes
    result = jx.audit(said != truth, ~said, np.where(said, *names), np.where(truth, *names))
    assert (result.explained_by, result.adjusted_auroc) == ("answer", 0.5)


def test_answers_that_name_no_option_are_not_taken_to_be_held_fixed(says_yes):
    said, truth = says_yes
    answers = [f"That seems {'so' if yes else 'unlikely'}, given fact {n}." for n, yes in enumerate(said)]
    result = jx.audit(said != truth, ~said, [text.ljust(50, ".") for text in answers], np.where(truth, "yes", "no"))
    assert result.finding == "cannot_tell" and "Give the option that each one chose" in result.sentence


def test_the_sentence_says_when_most_answers_could_not_be_held_fixed(says_yes):
    wrong, noise = says_yes
    result = jx.audit(wrong, 2 * wrong + noise, [f"city {n}" for n in range(600)])
    assert result.finding == "survives" and "Most answers are too rare to hold fixed one by one" in result.sentence


@pytest.mark.parametrize(
    "refusal", ["I'm not familiar with {}.", "I don't recall {}.", "I couldn't find {}.", "I have no knowledge of {}."]
)
def test_a_refusal_that_repeats_the_question_is_still_a_refusal(says_yes, refusal):
    mistaken, answered = says_yes
    answers = [f"city {n}" if ok else refusal.format(f"person {n}") for n, ok in enumerate(answered)]
    assert "reads the refusal" in jx.audit(mistaken | ~answered, ~answered, answers).sentence


def test_where_the_truths_are_numbers_a_worked_answer_is_its_result():
    rng = np.random.default_rng(0)
    truth = rng.integers(10, 500, N)
    said = np.where(rng.random(N) < 0.3, 7, truth + (rng.random(N) < 0.2))
    answers = [f"{n} + 1 = {result}" for n, result in enumerate(said)]
    assert jx.audit(said != truth, said == 7, answers, truth).explained_by == "answer"


@pytest.mark.parametrize(("of", "is_itself"), [(np.positive, True), (np.negative, True), (np.abs, False)])
def test_only_a_score_that_is_the_control_or_its_negative_is_called_the_control_itself(of, is_itself):
    rng = np.random.default_rng(0)
    control = rng.normal(size=600)
    score = of(control)
    result = jx.audit(score + rng.normal(0, 0.5, 600) > np.median(score), score, controls={"margin": control})
    assert result.explained_by == "margin" and ("the control itself" in result.sentence) == is_itself
