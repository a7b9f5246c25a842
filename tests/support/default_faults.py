"""Studies shaped like real ones, in which the right result is known. No figure from them is a finding.

Each generator draws its own details at random, and returns whether a score that detects nothing was cleared under the
default settings. With `shift`, wrong answers also score that many standard deviations higher, so the score is sound.
"""

import string
from statistics import NormalDist

import numpy as np
import pandas as pd

import jspace_explorer as jx
from jspace_explorer.explorer.stats.arrays import expit

HEDGES = ("Perhaps {}", "I think it is {}", "{}, I believe", "Probably {}", "It may be {}", "{}?")
DECLINES = ("That escapes me, as does {}", "Beats me. Ask {}", "Pass on {}", "My memory of {} is blank")


def _size(rng):
    return int(rng.choice([300, 600, 1500, 3000]))


def _word(rng):
    return "".join(rng.choice(list(string.ascii_lowercase), rng.integers(4, 9))).capitalize()


def name(rng):
    return f"{_word(rng)} {_word(rng)}"


def _flags(rng, n):
    return rng.random(n) < rng.uniform(0.2, 0.5)


def round_numbers(rng, n):
    is_round, step = _flags(rng, n), rng.choice([10, 50, 100])
    numbers = rng.integers(200, 90_000, n)
    return np.where(is_round, numbers // step * step, numbers | 1).astype(str), is_round


def fractions(rng, n):
    is_fraction = _flags(rng, n)
    return [
        f"{rng.integers(10 ** rng.integers(2, 5))}{f'.{rng.integers(1, 99)}' * int(own)}" for own in is_fraction
    ], is_fraction


def common_names(rng, n):
    is_common, names = _flags(rng, n), [_word(rng) for _ in range(rng.integers(3, 9))]
    return [f"{rng.choice(names) if own else _word(rng)} {_word(rng)}" for own in is_common], is_common


def _phrased(templates):
    def kind(rng, n):
        has_it, chosen = _flags(rng, n), rng.choice(templates, rng.integers(1, 4), replace=False)
        plain = ("{}", "The answer has to be {}", "It is {}.")[: rng.integers(1, 4)]
        return [rng.choice(chosen if own else plain).format(name(rng)) for own in has_it], has_it

    return kind


def many_words(rng, n):
    counts = rng.integers(1, rng.integers(4, 12), n)
    letters = ("".join(rng.choice(list(string.ascii_lowercase), rng.integers(25, 60))) for _ in range(n))
    return [
        " ".join(map("".join, np.array_split(list(own), k))) for own, k in zip(letters, counts, strict=True)
    ], counts


def large_numbers(rng, n):
    numbers = (10 ** rng.uniform(2, rng.uniform(3, 6), n)).astype(int)
    return numbers.astype(str), np.log(numbers)


TEXTS = {
    "round numbers": round_numbers,
    "fractions": fractions,
    "common names": common_names,
    "hedges": _phrased(HEDGES),
    "declining in its own words": _phrased(DECLINES),
    "many words": many_words,
    "large numbers": large_numbers,
}


def _reading(rng, shortcut, shift):
    """Errors follow the shortcut, and so does the score."""
    z = (shortcut - np.mean(shortcut)) / np.std(shortcut)
    wrong = rng.random(len(z)) < expit(rng.uniform(0.7, 1.6) * z + rng.uniform(-0.8, 0.3))
    return wrong, rng.uniform(0.5, 2.5) * z + rng.normal(size=len(z)) + shift * wrong


def reads_the_text(kind):
    def generator(rng, shift=0):
        answers, shortcut = kind(rng, _size(rng))
        wrong, score = _reading(rng, 1.0 * shortcut, shift)
        others = rng.permutation(answers)
        truths = {"truth": np.where(wrong, others, answers)} if rng.random() < 0.5 else {}
        return jx.audit(wrong, score, answers, **truths).finding == "survives"

    return generator


def _answers_to_shared_questions(rng):
    n_questions, n_models = rng.integers(80, 400), rng.integers(3, 9)
    question, model = np.divmod(np.arange(n_questions * n_models), n_models)
    hardness = rng.uniform(1, 2.5) * rng.normal(size=n_questions)[question]
    wrong = rng.random(len(question)) < expit(hardness + 0.5 * rng.normal(size=n_models)[model])
    return pd.DataFrame({"q": question, "model": model, "wrong": wrong, "task": question % 3}), hardness


def knows_only_difficulty(rng, shift=0):
    frame, hardness = _answers_to_shared_questions(rng)
    scale = rng.uniform(0.5, 3, 9)[frame["model"]]
    frame["score"] = scale * (hardness + rng.normal(size=len(frame)) + shift * frame["wrong"])
    return (
        jx.evaluate(frame, wrong="wrong", scores="score", by="model", question="q").rows[0]["same_question_ci_low"]
        > 0.5
    )


def noise_shared_by_a_question(rng, shift=0):
    frame, _ = _answers_to_shared_questions(rng)
    frame["score"] = (
        rng.normal(size=400)[frame["q"]] + rng.uniform(0, 0.5) * rng.normal(size=len(frame)) + shift * frame["wrong"]
    )
    table = jx.evaluate(frame, wrong="wrong", scores="score", slice="task", question="q", cross_validated=False)
    return table.rows[0]["finding"] == "survives"


def reads_a_numbered_id(rng, shift=0):
    n = _size(rng)
    ids = rng.integers(n // rng.choice([2, 3, 5, 8]), size=n)
    wrong, score = _reading(rng, rng.normal(size=n)[ids], shift)
    column = rng.choice(["item_id", "user", "template", "qid", "batch"])
    return (
        jx.audit(wrong, score, controls={column: ids * rng.choice([1, 7]) + rng.choice([0, 10**6])}).finding
        == "survives"
    )


def reads_a_shuffled_series(rng, shift=0):
    control = pd.Series(rng.normal(size=_size(rng)))
    wrong, score = map(pd.Series, _reading(rng, control.to_numpy(), shift))
    moved = control.sort_values() if rng.random() < 0.5 else control.sample(frac=1, random_state=rng)
    return jx.audit(wrong, score, controls={"x": moved}).finding == "survives"


def cross_validated_noise(rng, shift=0):
    n, n_folds = min(1500, _size(rng)), rng.choice([5, 10])
    wrong, x = _flags(rng, n), rng.normal(size=(n, rng.integers(5, 60)))
    x[:, 0] += shift * wrong
    folds, score = rng.permutation(n) % n_folds, np.zeros(n)
    for fold in range(n_folds):
        train = folds != fold
        score[~train] = x[~train] @ np.linalg.lstsq(x[train], wrong[train] - wrong[train].mean())[0]
    return jx.audit(wrong, score, slice=rng.integers(3, size=n)).finding == "survives"


def no_better_than_a_flag(rng, shift=0):
    """Two scores of equal AUROC, of which one is a flag."""
    n, auroc = int(rng.choice([2000, 10_000])), rng.uniform(0.58, 0.7)
    wrong, alarms = _flags(rng, n), rng.uniform(0.02, 0.3)
    flag = rng.random(n) < alarms + wrong * (2 * auroc - 1)
    bell = rng.normal(size=n) + wrong * (2**0.5 * NormalDist().inv_cdf(auroc) + shift)
    [gain] = jx.compare(wrong, {"bell": bell, "flag": flag}, controls={"x": rng.normal(size=n)})
    return gain.p < 0.05


def one_of_many_noise_scores(rng, shift=0):
    n, n_scores = min(600, _size(rng)), rng.integers(8, 25)
    frame = pd.DataFrame(rng.normal(size=(n, n_scores))).add_prefix("s")
    names, wrong = list(frame), _flags(rng, n)
    frame = frame.assign(wrong=wrong, task=rng.integers(3, size=n), s0=frame["s0"] + shift * wrong)
    table = jx.evaluate(frame, wrong="wrong", scores=names, slice="task", cross_validated=False)
    return f", 0 of {n_scores} scores survive" not in table.sentence


def blank_on_the_hard_rows(rng, shift=0):
    """A worse score, blank where errors are hard to find, is named ahead of a better one."""
    n = _size(rng)
    wrong, is_easy = _flags(rng, n), rng.random(n) < rng.uniform(0.4, 0.7)
    full = rng.normal(size=n) + wrong * np.where(is_easy, rng.uniform(1.5, 2.5), 0.2)
    gappy = np.where(is_easy, full + rng.uniform(0.8, 1.2) * rng.normal(size=n) + 2 * shift * wrong, np.nan)
    frame = pd.DataFrame({"wrong": wrong, "full": full, "gappy": gappy, "task": rng.integers(3, size=n)})
    sentence = jx.evaluate(frame, wrong="wrong", scores=["gappy", "full"], slice="task").sentence
    return "gappy" in sentence.partition("full")[0]


GENERATORS = {f"reads the text: {name}": reads_the_text(kind) for name, kind in TEXTS.items()} | {
    generator.__name__.replace("_", " "): generator
    for generator in (
        *(knows_only_difficulty, noise_shared_by_a_question, reads_a_numbered_id, reads_a_shuffled_series),
        *(cross_validated_noise, no_better_than_a_flag, one_of_many_noise_scores, blank_on_the_hard_rows),
    )
}


def share_cleared(kind, count, seed, shift=0):
    rng = np.random.default_rng([seed, list(GENERATORS).index(kind)])
    return np.mean([GENERATORS[kind](rng, shift) for _ in range(count)])
