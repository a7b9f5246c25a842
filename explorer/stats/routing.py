"""Routing: send the riskiest answers to a fallback whose answers are known, such as a larger model or a retry."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Rows
from .intervals import Interval, margin_from_influence

# What routing one more answer would bring is judged from this share of the rows on each side of the cut.
NEAR_THE_CUT = 0.1


@dataclass(frozen=True)
class Routed:
    """The outcome at one budget. Rows that tie at the cut are routed in part, so the counts may be rounded."""

    n_routed: int
    accuracy: float
    # What routing as many answers at random gives on average, and what the best possible choice gives.
    random_accuracy: float
    perfect_accuracy: float
    # The accuracy less that of random routing, with its 95% interval.
    gain: Interval
    n_fixed: int
    n_broken: int


class Routing:
    """One score, and the labels of the model and of its fallback, on the same questions."""

    def __init__(self, wrong: Floats, score: Floats, fallback_wrong: Floats, clusters: Rows | None = None) -> None:
        self.n, self.own_accuracy, self._clusters = len(wrong), float(1 - wrong.mean()), clusters
        # 1 where the fallback fixes an answer, and -1 where it breaks one.
        self._change, self._best_first = wrong - fallback_wrong, np.sort(wrong - fallback_wrong)[::-1]
        _, levels, n_tied = np.unique(-score, return_inverse=True, return_counts=True)
        self._n_riskier, self._n_tied = (n_tied.cumsum() - n_tied)[levels], n_tied[levels]

    def _routed(self, n_routed: float) -> Floats:
        return np.asarray(np.clip((n_routed - self._n_riskier) / self._n_tied, 0, 1))

    def at(self, budget: float) -> Routed:
        """Return the outcome of routing this share of the answers, rounded to a whole number of them."""
        n, change, n_routed = self.n, self._change, round(budget * self.n)
        routed, share = self._routed(n_routed), n_routed / n
        near = self._routed(n_routed + NEAR_THE_CUT * n) - self._routed(n_routed - NEAR_THE_CUT * n)
        terms = (change - np.average(change, weights=near)) * (routed - share)
        gain, margin = float(terms.mean()), margin_from_influence((terms - terms.mean()) / n, self._clusters)
        at_random = self.own_accuracy + share * float(change.mean())
        perfect = self.own_accuracy + float(self._best_first[:n_routed].sum()) / n
        n_fixed, n_broken = (round(float(routed @ (change == sign))) for sign in (1, -1))
        bounds = Interval(gain, gain - margin, gain + margin)
        return Routed(n_routed, at_random + gain, at_random, perfect, bounds, n_fixed, n_broken)
