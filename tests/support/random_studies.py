"""Studies drawn at random, so that the audit cannot be tuned to a list. No figure from them is a finding."""

import numpy as np

import jspace_explorer as jx


def _standardised(values):
    return (values - values.mean()) / (values.std() or 1)


def _network(rng, x):
    hidden = x @ rng.normal(size=(x.shape[1], 8)) * rng.uniform(0.8, 2.5) / x.shape[1] ** 0.5 + rng.normal(size=8)
    return rng.choice([np.tanh, np.abs, lambda h: h.clip(0)])(hidden) @ rng.normal(size=8)


def _boxes(rng, x):
    total = np.zeros(len(x))
    for _ in range(rng.integers(2, 9)):
        sides = rng.choice(x.shape[1], min(x.shape[1], rng.integers(1, 4)), replace=False)
        is_inside = (x[:, sides] - 0.7 * rng.normal(size=len(sides))) * rng.choice([-1, 1], len(sides)) > 0
        total += rng.normal() * is_inside.all(axis=1)
    return total


def draw(rng, n, shift):
    """The arguments of `jx.audit`. A random function of the shortcuts drives both the odds of an error and the score.

    Wrong answers also score `shift` standard deviations of the noise higher.
    """
    latent = rng.normal(size=(n, rng.integers(1, 5))) + rng.uniform(0, 0.8) * rng.normal(size=(n, 1))
    shapes = (lambda x: x, np.exp, lambda x: np.round(8 * np.exp(x / 2)))
    controls = {f"number {i}": shapes[rng.integers(3)](x) for i, x in enumerate(latent.T)}
    inputs, columns = [latent], {}

    def classes(k):
        codes = rng.choice(k, n, p=rng.dirichlet(np.full(k, 3)))
        inputs.append(rng.normal(size=(k, 1))[codes])
        return codes

    for i in range(rng.integers(3)):
        controls[f"class {i}"] = np.char.add("kind ", classes(rng.integers(2, 7)).astype(str))
    if rng.random() < 0.5:
        columns["slice"] = classes(rng.integers(2, 9))
    n_options = rng.choice([0, 0, 2, 4, 10])
    truth = classes(n_options) if n_options else np.arange(n)
    driver = _standardised((_network, _boxes)[rng.integers(2)](rng, np.hstack(inputs)))
    wrong = rng.uniform(0.8, 2) * driver + rng.logistic(size=n) > rng.uniform(-0.3, 1.2)
    if n_options:
        letters = np.array(list("ABCDEFGHIJ"))
        answer, truth = letters[(truth + wrong * rng.integers(1, n_options, n)) % n_options], letters[truth]
    else:
        # The names are shuffled, or their digits would give the label away.
        names = rng.permutation(2 * n)
        answer, truth = ([f"name {code:06}" for code in names[codes]] for codes in (truth + n * wrong, truth))
    score = rng.uniform(0.5, 2) * driver + rng.normal(size=n) + shift * wrong
    return columns | {"wrong": wrong, "score": score, "answer": answer, "truth": truth, "controls": controls}


def run(n, shift, count, seed):
    """The share of `count` studies whose score survives, and their mean adjusted AUROC."""
    rng = np.random.default_rng([seed, n])
    results = [jx.audit(**draw(rng, n, shift), cross_validated=False) for _ in range(count)]
    adjusted = [result.adjusted_auroc for result in results]
    return np.mean([result.finding == "survives" for result in results]), np.nanmean(adjusted)
