"""The exact checks: an AUROC over only those wrong-right pairs that share a stratum.

Each wrong row has a placement u, the share of its stratum's right rows that it beats, and a check is a weighted
mean of those, sum(k u). If the score carries nothing, a stratum with n right rows adds
(sum(k)^2 + (n + 1) sum(k^2)) / 12 n to its variance, and less if its scores tie. The interval uses that
variance, times a design effect for clusters, because a bootstrap is too narrow where strata are tiny.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..stats.arrays import Flags, Floats, Rows, counts_beside, crossed, renumbered
from ..stats.intervals import Interval, Z, student_t
from .shortcuts import Classes, Control, Shortcuts, codes_of

# Bins of this size keep nine tenths of the precision of one large stratum.
BIN_ROWS = 20
# A number's own values are its strata if they have at most this many times the variance of bins, which takes about
# two rows for each value. Such a number may be a code, whose neighbours have nothing in common.
MAX_COST_OF_VALUES = 3


@dataclass(frozen=True, eq=False)
class ExactCheck:
    """Which rows are compared, and with what weight. It does not depend on the score, so many scores share it."""

    wrong: Flags
    strata: Rows
    # Positive for each wrong row that is compared with some right one, and 0 for every other row.
    weights: Floats

    @classmethod
    def within(cls, strata: Rows, wrong: Flags, counted: Flags | bool = True) -> "ExactCheck":
        """Weight each stratum by the inverse of its null variance (van Elteren 1960)."""
        n_wrong, n_right = counts_beside(wrong, strata), counts_beside(~wrong, strata)
        return cls(wrong, strata, (wrong & counted) * n_right / (n_wrong + n_right + 1))

    @cached_property
    def rows(self) -> Rows:
        """The rows that are in some pair."""
        is_compared = self.weights > 0
        return np.flatnonzero(is_compared | (~self.wrong & (counts_beside(is_compared, self.strata) > 0)))

    @cached_property
    def n_pairs(self) -> int:
        return int(counts_beside(~self.wrong, self.strata)[self.weights > 0].sum())

    @cached_property
    def _stratum_variances(self) -> Floats:
        k, n = self.weights / self.weights.sum(), np.bincount(self.strata, ~self.wrong)
        sums, squares = np.bincount(self.strata, k), np.bincount(self.strata, k**2)
        return np.asarray((sums**2 + (n + 1) * squares) / (12 * n.clip(1)))

    @cached_property
    def null_variance(self) -> float:
        """The AUROC's variance if the score carries nothing and rows are independent. Infinite with no pair."""
        return float(self._stratum_variances.sum()) if len(self.rows) else np.inf

    def _variance_with_ties(self, levels: Rows) -> float:
        """Return the null variance of this score. Ties lower it, by the usual correction of rank tests."""
        strata = self.strata[self.rows]
        ties, sizes = crossed(strata, levels[self.rows]), np.bincount(strata).astype(float)
        tied_share = (np.bincount(ties)[ties] ** 2.0 - 1) / (sizes**3 - sizes)[strata]
        removed = float(self._stratum_variances[strata] @ tied_share)
        # One pair's worth of variance always stays, or a single flagged error could look like a finding.
        return min(self.null_variance, self.null_variance - removed + 12 * self.null_variance**2)

    def measure(self, levels: Rows) -> tuple[float, Floats]:
        """Return the AUROC of a score, given as its dense ranks, and each row's influence on that figure."""
        span = int(levels.max()) + 1
        keys = self.strata[self.rows].astype(np.int64) * span + levels[self.rows]
        order = np.argsort(keys)
        rows, keys = self.rows[order], keys[order]
        tie, stratum = (np.r_[0, np.cumsum(key[1:] != key[:-1])] for key in (keys, keys // span))

        def below_and_total(amounts: Floats) -> tuple[Floats, Floats]:
            """Sum the amounts of the lower rows in each row's stratum, with ties as half, and of the whole stratum."""
            tied, total = np.bincount(tie, amounts), np.bincount(stratum, amounts)
            return (tied.cumsum() - tied / 2)[tie] - (total.cumsum() - total)[stratum], total[stratum]

        k, is_right = self.weights[rows] / self.weights.sum(), ~self.wrong[rows]
        (rights_below, n_right), (weight_below, weight) = below_and_total(is_right.astype(float)), below_and_total(k)
        value, influence = float(k @ (rights_below / n_right)), np.zeros(len(levels))
        influence[rows] = (
            k * (rights_below / n_right - value) + is_right * ((1 - value) * weight - weight_below) / n_right
        )
        # Rounding error must not lift a figure that is exactly a half.
        return round(value, 9), influence

    def curve(self, levels: Rows, false_alarm_rates: Floats) -> Floats:
        """Return the share of errors flagged at each rate, as the mean of the strata's own ROC curves."""
        span, is_compared = int(levels.max()) + 1, self.weights > 0
        keys = self.strata.astype(np.int64) * span + levels
        rights, own = np.sort(keys[~self.wrong]), keys[is_compared]
        n_right, end = (
            counts_beside(~self.wrong, self.strata)[is_compared],
            np.searchsorted(rights, (own // span + 1) * span),
        )
        # An error is flagged between these two rates, as the right answers that tie with it are.
        first, last = ((end - np.searchsorted(rights, own, side)) / n_right for side in ("right", "left"))
        k, width = self.weights[is_compared] / self.weights.sum(), np.maximum(last - first, 1e-12)
        return np.array([k @ np.clip((rate - first + 1e-12) / width, 0, 1) for rate in false_alarm_rates])

    def auroc(self, levels: Rows, clusters: Rows | None = None, widening: float = 1) -> Interval:
        """Return the AUROC with its 95% interval, times `widening`. It is undefined if there is no pair."""
        if not len(self.rows):
            return Interval()
        value, influence = self.measure(levels)
        own_clusters = self.rows if clusters is None else clusters[self.rows]
        margin = widening * _multiplier(influence[self.rows], own_clusters) * self._variance_with_ties(levels) ** 0.5
        return Interval(value, max(0.0, value - margin), min(1.0, value + margin))


def _multiplier(influence: Floats, clusters: Rows) -> float:
    """Return how many null standard errors the interval reaches: Student's t, times the root of the design effect."""
    n_rows, n_clusters = len(clusters), int(np.count_nonzero(np.bincount(clusters)))
    if n_clusters < 2:
        return np.inf
    totals, spread = np.bincount(clusters, influence), influence @ influence
    # Where the score separates the rows perfectly nothing varies, and a cluster is taken to count as one row.
    effect = totals @ totals / spread if spread > 1e-20 else n_rows / n_clusters
    return float(student_t(n_clusters - 1) * np.sqrt(max(1, effect * (1 - 1 / n_rows) / (1 - 1 / n_clusters))))


def control_check(shortcuts: Shortcuts, control: Control) -> ExactCheck:
    """Compare rows of one slice that share a class, or whose numbers are equal or neighbours."""
    slices, wrong = shortcuts.slices.codes, shortcuts.wrong
    by_value = ExactCheck.within(crossed(slices, codes_of(control)), wrong)
    if isinstance(control, Classes):
        return by_value
    by_bin = ExactCheck.within(bins_of(by_value.strata, crossed(slices, np.isnan(control))), wrong)
    return by_value if by_value.null_variance <= MAX_COST_OF_VALUES * by_bin.null_variance else by_bin


def is_code(numbers: Floats, wrong: Flags) -> bool:
    """Return whether these look like ids: whole numbers at which errors agree, though not at neighbouring ones."""
    known = ~np.isnan(numbers)
    if not known.any() or (numbers[known] != numbers[known].round()).any():
        return False
    values = renumbered(numbers[known])
    bins = bins_of(values, np.zeros(len(values), np.intp))
    left = wrong[known] - counts_beside(wrong[known], bins) / np.bincount(bins)[bins]
    # For each value, the sum over its pairs of rows of the product of what their bin leaves unexplained.
    squares, fourths = np.bincount(values, left**2), np.bincount(values, left**4)
    products = np.bincount(values, left) ** 2 - squares * (1 - (np.bincount(values) - 1) / BIN_ROWS)
    is_in_a_shared_bin = np.bincount(values) < BIN_ROWS / 2
    return bool(products @ is_in_a_shared_bin > Z * np.sqrt(2 * (squares**2 - fourths) @ is_in_a_shared_bin) + 1e-9)


def bins_of(levels: Rows, parts: Rows) -> Rows:
    """Join neighbouring levels into bins of about BIN_ROWS rows. `levels` count up through one part after another."""
    n_tied, totals = np.bincount(levels), np.bincount(parts)
    position = (n_tied.cumsum() - n_tied / 2)[levels] - (totals.cumsum() - totals)[parts]
    n_bins = np.maximum(1, np.round(totals / BIN_ROWS))
    # A value that many rows share is a bin of its own.
    own_bin = np.where(n_tied[levels] >= BIN_ROWS / 2, levels + 1, 0)
    return crossed(crossed(parts, (position * n_bins[parts] / totals[parts]).astype(np.intp)), own_bin)


def balanced_check(shortcuts: Shortcuts) -> ExactCheck | None:
    """Hold the answer and the truth fixed at once. None unless most errors are between recurring options.

    Errors that say a for t are compared with right answers a, and averaged with errors that say t for a against
    right answers t. Any score of the form f(answer) + g(truth) then gets a half.
    """
    answers, truths, wrong = shortcuts.answers, shortcuts.truths, shortcuts.wrong
    a, t = answers.codes, truths.codes
    errors = wrong & ~answers.is_blank & ~truths.is_blank
    recurs = errors & (a != t) & np.isin(a, t) & ~shortcuts.is_rare(answers) & ~shortcuts.is_rare(truths)
    attempts = errors & ~answers.is_refusal
    if 2 * (attempts & recurs).sum() <= attempts.sum():
        return None
    # The rows that take no part go to strata that have no right row, or no weighted one.
    strata = crossed(crossed(shortcuts.slices.codes, a), ~(recurs | (~wrong & (a == t))))
    n_right, weights = counts_beside(~wrong, strata), np.zeros(len(a))
    rows = np.flatnonzero(recurs & (n_right > 0))
    pair = crossed(shortcuts.slices.codes[rows], crossed(np.minimum(a, t)[rows], np.maximum(a, t)[rows]))
    kind = 2 * pair + (a < t)[rows]
    n_errors, variances = np.bincount(kind)[kind], np.full(2 * len(rows), np.inf)
    variances[kind] = (n_errors + n_right[rows] + 1) / (12 * n_errors * n_right[rows])
    weights[rows] = 1 / variances.reshape(-1, 2).sum(axis=1)[pair] / n_errors
    return ExactCheck(wrong, strata, weights)
