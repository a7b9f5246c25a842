"""95% intervals for an AUROC, for the difference of two, and for a share.

The variance is DeLong's (1988), summed by cluster where rows share one (Obuchowski 1997). An AUROC's interval is
built on the logit scale, so it stays inside 0 to 1. Where the variance vanishes or a class has very few rows,
Newcombe's (2006) score interval takes over.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import exp, hypot, lgamma, log, pi, sqrt
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Rows, expit, renumbered
from .pairs import auroc, placements

Z = NormalDist().inv_cdf(0.975)
# With fewer wrong or right rows than this, a normal approximation cannot be trusted.
MIN_PER_CLASS = 5
# The same for a cross-validated score, whose few errors often happen to lie close together.
MIN_PER_CLASS_CROSS_VALIDATED = 30
# A cross-validated score has about twice the variance, as each label helped to score the other rows.
CROSS_VALIDATED_WIDENING = 2**0.5


@dataclass(frozen=True)
class Interval:
    """A figure with its 95% bounds. Whatever is undefined is NaN."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan

    @property
    def defined(self) -> bool:
        return not np.isnan(self.value)


@lru_cache(maxsize=1024)
def student_t(df: int) -> float:
    """The 97.5% point of Student's t, by Newton's method. With t = sqrt(df) tan(x), x has density c cos(x)^(df-1)."""
    scale, angle = exp(lgamma((df + 1) / 2) - lgamma(df / 2)) / sqrt(pi), np.arctan(Z / sqrt(df))
    nodes, weights = np.polynomial.legendre.leggauss(16)
    for _ in range(8):
        mass = scale * angle / 2 * weights @ np.cos(angle * (nodes + 1) / 2) ** (df - 1)
        angle += (0.475 - mass) / (scale * np.cos(angle) ** (df - 1))
    return float(sqrt(df) * np.tan(angle))


def margin_from_influence(influence: Floats, clusters: Rows | None = None) -> float:
    """Return half the width of a figure's interval, from what each row adds to its error. NaN with one cluster."""
    totals = influence if clusters is None else np.bincount(renumbered(clusters), influence)
    if (n := len(totals)) < 2:
        return np.nan
    return float(student_t(n - 1) * np.sqrt(totals @ totals * n / (n - 1)))


class Ranking:
    """One score against the labels, on rows that have both. A `widening` above 1 allows for cross-validation."""

    def __init__(self, wrong: ArrayLike, score: ArrayLike, clusters: Rows | None = None, widening: float = 1) -> None:
        self._wrong, self._score = np.asarray(wrong, dtype=bool), np.asarray(score, dtype=float)
        self._clusters, self._widening = clusters, widening
        self.auroc, self.n = auroc(self._wrong, self._score), len(self._wrong)
        self.n_wrong = int(self._wrong.sum())
        self.n_right = self.n - self.n_wrong
        self.n_clusters = self.n if clusters is None else int(np.count_nonzero(np.bincount(clusters)))

    @cached_property
    def _influence(self) -> Floats:
        """What each row adds to the AUROC's error."""
        return (placements(self._wrong, self._score) - self.auroc) / np.where(self._wrong, self.n_wrong, self.n_right)

    def _margin(self, influence: Floats) -> float:
        """Return half the width of the interval of a figure on which the rows have this influence."""
        if min(self.n_wrong, self.n_right) < 2:
            return np.nan
        if self.n_clusters < self.n:
            return margin_from_influence(influence, self._clusters)
        parts = influence[self._wrong], influence[~self._wrong]
        return float(Z * np.sqrt(sum(part @ part * len(part) / (len(part) - 1) for part in parts)))

    def interval(self) -> Interval:
        value, widening = self.auroc, self._widening
        if np.isnan(value) or self.n_clusters < 2:
            return Interval(value)
        margin = widening * self._margin(self._influence)
        fewest = MIN_PER_CLASS_CROSS_VALIDATED if widening > 1 else MIN_PER_CLASS
        if min(self.n_wrong, self.n_right) < fewest or not margin > 1e-6 or value in (0, 1):
            independent = self.n_clusters / self.n / widening**2
            return newcombe(value, max(1, self.n_wrong * independent), max(1, self.n_right * independent))
        centre, reach = log(value / (1 - value)), margin / (value * (1 - value))
        return Interval(value, float(expit(centre - reach)), float(expit(centre + reach)))

    def minus(self, baseline: "Ranking") -> Interval:
        """Return the paired difference from another score on the same rows."""
        difference = self.auroc - baseline.auroc
        if np.isnan(difference):
            return Interval()
        margin = max(self._widening, baseline._widening) * self._margin(self._influence - baseline._influence)
        if difference and margin < 1e-6:
            # Nothing varies from row to row, which is not certainty. Join the two AUROCs' own intervals instead.
            own, other = self.interval(), baseline.interval()
            below, above = (
                hypot(own.value - own.low, other.high - other.value),
                hypot(own.high - own.value, other.value - other.low),
            )
            return Interval(difference, difference - below, difference + above)
        return Interval(difference, difference - margin, difference + margin)


def mean_of(figures: Sequence[Interval]) -> Interval:
    """Return the mean of independent figures. Its interval does not cover the choice of datasets."""
    if not figures:
        return Interval()
    mean = float(np.mean([figure.value for figure in figures]))
    margin = float(np.hypot.reduce([(figure.high - figure.low) / 2 for figure in figures])) / len(figures)
    return Interval(mean, mean - margin, mean + margin)


def newcombe(value: float, n_wrong: float, n_right: float) -> Interval:
    """Return Newcombe's (2006) score interval for an AUROC, which keeps a width even at 0 and 1."""
    theta = np.linspace(0, 1, 10_001)
    spread = 1 + ((n_wrong + n_right) / 2 - 1) * ((1 - theta) / (2 - theta) + theta / (1 + theta))
    inside = theta[np.abs(theta - value) <= Z * np.sqrt(theta * (1 - theta) * spread / (n_wrong * n_right)) + 1e-4]
    return Interval(value, float(inside[0]), float(inside[-1]))


def share_interval(count: int, n: int) -> Interval:
    """Return a share with Wilson's (1927) interval."""
    if n == 0:
        return Interval()
    centre = (count + Z**2 / 2) / (n + Z**2)
    reach = Z * np.sqrt(count * (n - count) / n + Z**2 / 4) / (n + Z**2)
    return Interval(count / n, max(0.0, centre - reach), min(1.0, centre + reach))
