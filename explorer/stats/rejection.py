"""Rejection: how accurate the answers are when only the k safest are kept, for every k.

The prediction rejection ratio (PRR; Malinin 2019) is the mean of that accuracy over k, less the overall accuracy,
divided by the same for a perfect score. So a random score gets 0 and a perfect one 1. Tied rows count at their mean,
so that the order of the rows never matters.
"""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Rows
from .intervals import Interval, Z, margin_from_influence

# With fewer wrong or right answers than this, the interval covered under 90% of the time, so none is given.
MIN_FOR_INTERVAL = 30


@dataclass(frozen=True)
class Rejection:
    # The accuracy of the k safest answers, for k from 1 to n: by this score, and by a perfect one.
    accuracy: Floats
    perfect: Floats
    prr: Interval
    # The PRR over only those k that keep more than half of the answers.
    prr_50: float
    # The area under the risk-coverage curve: the mean error rate over k.
    aurc: float


def rejection(wrong: Floats, score: Floats, clusters: Rows | None = None, widening: float = 1) -> Rejection:
    """Return the rejection curve and its summaries. There must be both wrong and right rows."""
    n, right = len(wrong), 1 - wrong
    _, levels, n_tied = np.unique(score, return_inverse=True, return_counts=True)
    kept, tied_accuracy, overall = np.arange(1, n + 1), np.bincount(levels, right) / n_tied, right.mean()
    in_order = np.repeat(tied_accuracy, n_tied)
    accuracy, perfect = in_order.cumsum() / kept, np.minimum(1, right.sum() / kept)
    lead = perfect.mean() - overall
    prr = float((accuracy.mean() - overall) / lead)
    prr_50 = float((accuracy[n - n // 2 :].mean() - overall) / max(perfect[n - n // 2 :].mean() - overall, 1e-12))

    def tail_sums(terms: Floats) -> Floats:
        """Return, for each row, the sum of the terms from its place onwards, averaged over its ties."""
        return np.asarray((np.add.reduceat(terms[::-1].cumsum()[::-1], n_tied.cumsum() - n_tied) / n_tied)[levels])

    # The delta method. A row adds its own outcome to every later k, and pushes the later rows back by one place.
    on_mean = right * tail_sums(1 / kept) - tail_sums(in_order / kept)
    # The same under a perfect score. The sum is exact, so that such a score is left with no influence at all.
    on_perfect = right * (1 / kept[kept > right.sum()]).sum()
    influence = (on_mean - right - prr * (on_perfect - right)) / lead
    margin = widening * margin_from_influence((influence - influence.mean()) / n, clusters)
    interval = _skewed_interval(prr, margin, widening**2 / (n * lead))
    if min(wrong.sum(), right.sum()) < MIN_FOR_INTERVAL:
        interval = Interval(prr)
    return Rejection(accuracy, perfect, interval, prr_50, 1 - accuracy.mean())


def _skewed_interval(prr: float, margin: float, one_error: float) -> Interval:
    """Return a score interval for what the PRR lacks of 1, whose variance grows with it as a count's does.

    That shortfall comes from the few errors that look safe, and a sample may have none of them. So each is taken to
    cost a share of `one_error`, which is about what an error at a random place costs: half of it for a perfect score.
    """
    shortfall = max(1 - prr, 0.0)
    scale = float(np.maximum(margin**2 / max(shortfall, 1e-12), Z**2 * one_error * max(prr, 0) / 2))
    reach = float(np.sqrt(scale * shortfall + scale**2 / 4))
    return Interval(prr, prr - scale / 2 - reach, float(np.minimum(prr - scale / 2 + reach, 1)))
