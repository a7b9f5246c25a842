"""Thresholds whose promise holds on new answers of the same kind, by exact binomial bounds.

Answers that score at or below the threshold are kept, and the rest are flagged. The bounds need independent rows, so
one answer is drawn from each cluster. The promise is then about an answer drawn from a new cluster: each cluster counts
once, whatever its size.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil, log

import numpy as np

from .arrays import Floats, Rows

# Learn-then-Test goes up through these percentiles of the score from each of a few starts, which share the risk.
# With one start, an early error would end the search.
N_STEPS, STARTS = 100, (0, 10, 25, 50, 75)
# A threshold breaks its promise for at most this share of the samples that it could have been set on.
RISK = 0.05


@dataclass(frozen=True)
class Guarantee:
    """A threshold, or None if the rows cannot support one, and the number of independent rows that it rests on."""

    threshold: float | None
    n_independent: int
    # What the promise counts once: "answers", or "clusters" if some rows share one.
    counts: str


@lru_cache(maxsize=4)
def _log_factorials(n: int) -> Floats:
    return np.asarray(np.r_[0, np.log(np.arange(1, n + 1)).cumsum()])


def _chances(k: Rows, n: Rows | int, chance: float) -> Floats:
    logs = _log_factorials(int(np.max(n)))
    return np.asarray(np.exp(logs[n] - logs[k] - logs[n - k] + k * log(chance) + (n - k) * log(1 - chance)))


def binomial_chances(n: int, chance: float) -> Floats:
    """Return the chance of exactly k successes in n trials, for k from 0 to n."""
    return _chances(np.arange(n + 1), n, chance)


def rows_needed(rate: float, risk: float) -> int:
    """Return the fewest independent rows, none of them bad, that show a rate to be this low."""
    return ceil(log(risk) / log(1 - rate))


def _one_from_each(score: Floats, clusters: Rows) -> Rows:
    """Return one row of each cluster, drawn with a fixed seed, in order of their scores."""
    shuffled = np.random.default_rng(0).permutation(np.argsort(score, kind="stable"))
    chosen = shuffled[np.unique(clusters[shuffled], return_index=True)[1]]
    return np.asarray(chosen[np.argsort(score[chosen], kind="stable")])


def _shown_below(n_errors: Rows, n_kept: Rows, rate: float, risk: float) -> list[bool]:
    """Return, for each count, whether so few errors would have at most this chance if the error rate were `rate`."""
    # Below the mean, the counts that lie over ten standard deviations further down add nothing to the chance.
    counts = n_errors[:, None] - np.arange(5 * int(n_kept.max() ** 0.5) + 20)
    chances = (_chances(counts.clip(0), n_kept[:, None], rate) * (counts >= 0)).sum(axis=1)
    return list(((n_errors < rate * n_kept) & (chances <= risk)).tolist())


def for_error_rate(wrong: Floats, score: Floats, clusters: Rows, max_error: float, risk: float = RISK) -> Guarantee:
    """Return the highest threshold shown to keep at most this share of errors.

    This is Learn-then-Test with fixed-sequence testing (Angelopoulos et al. 2021).
    """
    rows, level, passed = _one_from_each(score, clusters), risk / len(STARTS), []
    if len(rows) >= (fewest := rows_needed(max_error, level)):
        candidates = score[rows][np.maximum(fewest, np.arange(N_STEPS + 1) * len(rows) // N_STEPS) - 1]
        n_kept = np.searchsorted(score[rows], candidates, side="right")
        is_shown = _shown_below(wrong[rows].cumsum().astype(np.intp)[n_kept - 1], n_kept, max_error, level)
        for start in STARTS:
            passed += candidates[start : [*is_shown, False].index(False, start)].tolist()
    return Guarantee(max(passed, default=None), len(rows), "clusters" if len(rows) < len(score) else "answers")


def for_false_alarm_rate(
    wrong: Floats, score: Floats, clusters: Rows, max_rate: float, risk: float = RISK
) -> Guarantee:
    """Return the lowest threshold shown to flag at most this share of right answers.

    It is an order statistic of their scores (Tong, Feng and Li 2018).
    """
    of_right = score[wrong == 0]
    chosen = of_right[_one_from_each(of_right, clusters[wrong == 0])]
    n_choices = int((binomial_chances(len(chosen), max_rate).cumsum() <= risk).sum())
    cut = float(chosen[-n_choices]) if n_choices else None
    return Guarantee(cut, len(chosen), "clusters" if len(chosen) < len(of_right) else "answers")
