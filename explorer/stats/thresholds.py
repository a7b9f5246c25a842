"""Thresholds whose promise holds on new answers of the same kind, by exact binomial bounds.

Answers that score at or below the threshold are kept, and the rest are flagged.
"""

from math import ceil, log

import numpy as np

from .arrays import Floats, Rows, renumbered

# Learn-then-Test goes up through these percentiles of the score from each of a few starts, which share the risk.
# With one start, an early error would end the search.
N_STEPS, STARTS = 100, (0, 10, 25, 50, 75)


def binomial_cdf(n: int, chance: float) -> Floats:
    """Return the chance of at most k successes in n trials, for k from 0 to n."""
    k, log_factorials = np.arange(n + 1), np.r_[0, np.log(np.arange(1, n + 1)).cumsum()]
    log_ways = log_factorials[n] - log_factorials - log_factorials[::-1]
    return np.asarray(np.exp(log_ways + k * log(chance) + (n - k) * log(1 - chance)).cumsum())


def rows_needed(rate: float, risk: float) -> int:
    """Return the fewest independent rows, none of them bad, that show a rate to be this low."""
    return ceil(log(risk) / log(1 - rate))


def independent_rows(score: Floats, clusters: Rows) -> Rows:
    """Return a seeded choice of at most one row from each cluster, in which every row is equally likely.

    Binomial bounds need independent rows. A small cluster is often left out, or it would count as much as a large one.
    """
    clusters, order = renumbered(clusters), np.argsort(score, kind="stable")
    sizes, rng = np.bincount(clusters), np.random.default_rng(0)
    shuffled = rng.permutation(order)
    chosen = shuffled[np.sort(np.unique(clusters[shuffled], return_index=True)[1])]
    return np.compress(rng.random(len(chosen)) * sizes.max(initial=0) < sizes[clusters[chosen]], chosen)


def for_error_rate(wrong: Floats, score: Floats, max_error: float, risk: float) -> float | None:
    """Return the highest threshold shown to keep at most this share of errors, or None if there is none.

    This is Learn-then-Test with fixed-sequence testing (Angelopoulos et al. 2021). Rows must be independent.
    """
    order, level = np.argsort(score), risk / len(STARTS)
    score, n_errors, fewest = score[order], wrong[order].cumsum().astype(int), rows_needed(max_error, level)
    if len(score) < fewest:
        return None
    candidates = score[np.maximum(fewest, np.arange(N_STEPS + 1) * len(score) // N_STEPS) - 1]
    passed = []
    for start in STARTS:
        for candidate in candidates[start:].tolist():
            n_kept = int(np.searchsorted(score, candidate, side="right"))
            if binomial_cdf(n_kept, max_error)[n_errors[n_kept - 1]] > level:
                break
            passed.append(candidate)
    return max(passed, default=None)


def for_false_alarm_rate(scores_of_right: Floats, max_rate: float, risk: float) -> float | None:
    """Return the lowest threshold shown to flag at most this share of right answers, or None if there is none.

    It is an order statistic of their scores (Tong, Feng and Li 2018). Rows must be independent.
    """
    n = len(scores_of_right)
    n_choices = int((binomial_cdf(n, max_rate) <= risk).sum())
    return float(np.sort(scores_of_right)[n - n_choices]) if n_choices else None
