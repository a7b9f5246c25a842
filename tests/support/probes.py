"""Simulated probes, confounded and sound, on simulated tasks. No figure computed from them is a finding."""

from dataclasses import dataclass
from itertools import product

import numpy as np

import jspace_explorer as jx

# What a probe may read, besides the error itself.
SINGLE = ("answer", "truth", "answer+truth", "favourite", "refusal", "task", "control")
MIXED = ("answer+control", "control+rival", "refusal+control", "task*answer", "exact control", "bent control")
# A sound probe may read a shortcut as well, but is not all shortcut.
SOUND = ("", *SINGLE, *(reads for reads in MIXED if reads != "exact control"))


@dataclass(frozen=True)
class Setting:
    reads: str
    n_classes: int
    skew: float
    cluster_size: int


def settings(families):
    return [Setting(*each) for each in product(families, (2, 4, 12, 60), (0.5, 1.5), (1, 3))]


def simulate(rng, n, setting, shift):
    """The arguments of `jx.audit`. Wrong answers score `shift` standard deviations higher, whatever else is read."""
    reads, k = setting.reads, setting.n_classes
    # The probe learns on rows of its own, and is audited on the first n_audited.
    n_audited, n = n, n + 1500
    cluster = np.arange(n) // setting.cluster_size

    def shared(weight=0.5):
        """Standard normal, and partly the same within a cluster."""
        return np.sqrt(weight) * rng.normal(size=n)[cluster] + np.sqrt(1 - weight) * rng.normal(size=n)

    def draw(chances):
        return rng.choice(k, n, p=chances / chances.sum())

    task, control, rival = rng.integers(3, size=n)[cluster], shared(), shared()
    common = 1 / np.arange(1, k + 1) ** setting.skew
    truth = draw(common)[cluster]
    # The model's errors lean towards some classes, whichever is the truth.
    lure = draw(np.sqrt(common) * rng.lognormal(0, 0.5, k) + (np.arange(k) == k - 1) * ("favourite" in reads) * k**0.5)
    lure = np.where(lure == truth, (truth + rng.integers(1, k, size=n)) % k, lure)
    difficulty = 0.5 * rng.normal(size=k)[truth] + ("task" in reads) * (task - 1)
    difficulty = difficulty + 0.9 * (("control" in reads) * control + ("rival" in reads) * rival)
    answer = np.where(difficulty + shared() > 0.5, lure, truth)
    refused = (rng.random(n) < 0.15) & ("refusal" in reads)
    wrong = (answer != truth) | refused

    def learned(classes):
        """What a trained probe would pick up: each class's error rate."""
        seen = np.arange(n) >= n_audited
        rates = (np.bincount(classes, wrong & seen) + 0.5) / (np.bincount(classes, seen) + 1)
        return 3 * rates[classes]

    answer = np.where(refused, k, answer)
    parts = {
        "answer": learned(answer),
        "truth": learned(truth),
        "favourite": 2.0 * (answer == k - 1),
        "refusal": 2.5 * refused,
        "task": task,
        "task*answer": learned(task * (k + 1) + answer),
        "control": control,
        "rival": rival,
        "exact control": 1e6 * control,
        "bent control": np.exp(control),
    }
    # A sound probe's shortcut is the weaker part of it.
    score = sum(parts[name] for name in reads.split("+") if name) * (0.5 if shift else 1) + shared() + shift * wrong
    controls = {name: values[:n_audited] for name, values in (("control", control), ("rival", rival)) if name in reads}
    columns = {
        "wrong": wrong,
        "score": score,
        "answer": np.where(refused, "I don't know.", np.char.add("option ", answer.astype(str))),
        "truth": np.char.add("option ", truth.astype(str)),
        "cluster": cluster,
    } | ({"slice": task} if "task" in reads else {})
    return {name: values[:n_audited] for name, values in columns.items()} | {"controls": controls}


def run(n, chosen, shift, repeats, seed=0):
    """The share of probes that survive, and their mean adjusted AUROC."""
    rng = np.random.default_rng(seed)
    results = [
        jx.audit(**simulate(rng, n, setting, shift), cross_validated=False)
        for setting in chosen
        for _ in range(repeats)
    ]
    adjusted = [result.adjusted_auroc for result in results]
    return np.mean([result.finding == "survives" for result in results]), np.nanmean(adjusted)
