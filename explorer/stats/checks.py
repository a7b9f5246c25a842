"""A check: an AUROC over only those wrong-right pairs that share a stratum.

Each wrong row has a placement u, the share of its stratum's right rows that it beats, and the check is a weighted
mean of those, sum(k u). If the score carries nothing, a stratum with n right rows adds
(sum(k)^2 + (n + 1) sum(k^2)) / 12 n to its variance. The interval uses that variance, times a design effect for
clusters: a bootstrap is too narrow where strata are tiny.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist

import numpy as np

from .arrays import Flags, Floats, Rows, renumbered
from .intervals import Interval, Z, student_t
from .pairs import Pairs

# The stratum of a row that a check leaves out.
LEFT_OUT = -1
BIN_ROWS = 20
MAX_LEFT_IN_BINS = 0.35


def null_variance(n_wrong: Floats, n_right: Floats) -> Floats:
    return (n_wrong + n_right + 1) / (12 * n_wrong * n_right)


@dataclass(frozen=True, eq=False)
class Comparison:
    """Which rows a check compares, and with what weight. It does not depend on the score, so many scores share it."""

    name: str
    wrong: Flags
    strata: Rows
    # For each wrong row that has a right one to be compared with, and 0 for any other row.
    weights: Floats
    # Names the stratum that a row is in.
    describe: Callable[[int], str]
    # If the strata are bins, the numbers that they are meant to hold fixed.
    binned: Sequence[Floats] = ()
    # If the strata pool rare classes or values, the same comparison without pooling.
    unpooled: "Comparison | None" = None
    # If the bins are too wide to be trusted alone, comparisons that hold the same number fixed in other ways.
    confirmations: Sequence["Comparison"] = ()

    @classmethod
    def within(
        cls, name: str, wrong: Flags, strata: Rows, describe: Callable[[int], str], binned: Sequence[Floats] = ()
    ) -> "Comparison":
        """Strata are weighted by inverse null variance. Counting pairs would let one large stratum rule."""
        n_wrong, n_right = counts_beside(wrong, strata), counts_beside(~wrong, strata)
        return cls(name, wrong, strata, wrong * n_right / (n_wrong + n_right + 1), describe, binned)

    @cached_property
    def rows(self) -> Rows:
        """Those that are in some pair."""
        is_compared = self.weights > 0
        return np.flatnonzero(is_compared | (~self.wrong & (counts_beside(is_compared, self.strata) > 0)))

    @cached_property
    def n_pairs(self) -> int:
        return int(counts_beside(~self.wrong, self.strata)[self.weights > 0].sum())

    @cached_property
    def variance(self) -> float:
        """If the score carries nothing, and rows are independent."""
        if not len(self.rows):
            return np.inf
        strata, k = self.strata[self.rows], self.weights[self.rows] / self.weights.sum()
        n = np.bincount(strata, ~self.wrong[self.rows])
        return float(((np.bincount(strata, k) ** 2 + (n + 1) * np.bincount(strata, k**2)) / (12 * n.clip(1))).sum())

    def _measure(self, score: Floats) -> tuple[float, Floats]:
        """The figure, and each compared row's influence on it."""
        pairs = Pairs(self.wrong[self.rows], score[self.rows], self.strata[self.rows])
        k, n = self.weights[self.rows][pairs.wrong_rows] / self.weights.sum(), pairs.last - pairs.first
        placements = ((pairs.below + pairs.through) / 2 - pairs.first) / n
        value, influence = float(k @ placements), np.empty(len(self.rows))
        influence[pairs.wrong_rows] = k * (placements - value)
        # Along the sorted right rows, each wrong row's win goes from 1 to a half to 0.
        steps = ((pairs.first, 1 - value), (pairs.below, -0.5), (pairs.through, -0.5), (pairs.last, value))
        changes = np.sum([np.bincount(at, size * k / n, len(pairs.right_rows) + 1) for at, size in steps], axis=0)
        influence[pairs.right_rows] = changes.cumsum()[:-1]
        return value, influence

    @cached_property
    def _left_in_bins(self) -> tuple[Floats, Floats]:
        """For each binned number: its own figure, and its influences as a column."""
        values, influences = zip(*map(self._measure, self.binned), strict=True)
        return np.array(values), np.column_stack(influences)

    def auroc(self, score: Floats, clusters: Rows | None = None) -> Interval:
        """Undefined if there is no pair. `clusters` are numbered from 0."""
        if not len(self.rows):
            return Interval()
        value, influence = self._measure(score)
        margin = Z * np.sqrt(self.variance)
        if self.binned:
            # A number still varies inside its bins. Take out what that gives, as far as the score follows the number.
            own, columns = self._left_in_bins
            gram = columns.T @ columns
            slopes = np.linalg.solve(gram + (1e-9 * gram.trace() + 1e-20) * np.eye(len(gram)), influence @ columns)
            value = NormalDist().cdf(_probit(value) - float(slopes.clip(-1, 1) @ list(map(_probit, own))))
            # If it all but fixes the label even there, the bins have failed to hold it fixed.
            margin += 2 * max(0.0, np.abs(own - 0.5).max() - max(margin, MAX_LEFT_IN_BINS))
        if clusters is not None:
            margin *= _cluster_factor(influence, clusters[self.rows])
        # Rounding must not lift a figure that is exactly a half.
        value = round(value, 7)
        return Interval(value, max(0.0, float(value - margin)), min(1.0, float(value + margin)))


def _probit(share: float) -> float:
    return NormalDist().inv_cdf(min(1 - 1e-4, max(1e-4, share)))


def _cluster_factor(influence: Floats, clusters: Rows) -> float:
    """How much wider an interval must be because rows of one cluster err together."""
    n_clusters = int(np.count_nonzero(np.bincount(clusters)))
    if n_clusters == len(clusters):
        return 1.0
    if n_clusters < 2:
        return np.inf
    totals = np.bincount(clusters, influence)
    # Where the score separates the rows perfectly nothing varies, and a cluster is taken to count as one row.
    effect = totals @ totals / spread if (spread := influence @ influence) > 1e-20 else len(clusters) / n_clusters
    return float(np.sqrt(max(1.0, effect * n_clusters / (n_clusters - 1))) * student_t(n_clusters - 1) / Z)


def counts_beside(counted: Flags, strata: Rows) -> Floats:
    """For each row, how many counted rows its stratum has. A row that is left out gets 0."""
    counts = np.bincount(strata - LEFT_OUT, counted)
    counts[:1] = 0
    return counts[strata - LEFT_OUT].astype(float)


def crossed(first: Rows, second: Rows) -> Rows:
    """One stratum for each combination. A row that either leaves out is left out."""
    kept, strata = (first != LEFT_OUT) & (second != LEFT_OUT), np.full(len(first), LEFT_OUT, dtype=np.intp)
    strata[kept] = renumbered(first[kept].astype(np.int64) * (int(second.max(initial=0)) + 1) + second[kept])
    return strata


def neighbours(values: Floats, strata: Rows, size: int) -> Rows:
    """Divide each stratum into bins of about `size` rows with neighbouring values. Equal values stay together."""
    bins = np.full(len(values), LEFT_OUT, dtype=np.intp)
    rows = np.flatnonzero((strata != LEFT_OUT) & ~np.isnan(values))
    if not len(rows):
        return bins
    rows = rows[np.argsort(strata[rows].astype(np.int64) * len(rows) + renumbered(values[rows]))]
    own, value = strata[rows], values[rows]
    starts = np.flatnonzero(np.r_[True, (own[1:] != own[:-1]) | (value[1:] != value[:-1])])
    n_tied, own, totals = np.diff(starts, append=len(rows)), own[starts], np.bincount(own)
    position = starts - (totals.cumsum() - totals)[own] + n_tied / 2
    cut = (position / totals[own] * np.maximum(1, np.round(totals[own] / size))).astype(int)
    # A value that many rows share is a class of its own.
    is_large = n_tied >= size / 2
    is_new = np.r_[False, (own[1:] != own[:-1]) | (cut[1:] != cut[:-1]) | is_large[1:] | is_large[:-1]]
    bins[rows] = np.repeat(is_new.cumsum(), n_tied)
    return bins
