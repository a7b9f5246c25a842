"""The kinds of array that the statistics take, and the few operations on them that NumPy lacks."""

from collections.abc import Hashable, Iterable
from statistics import NormalDist
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
# Row numbers, or one class code for each row.
Rows = NDArray[np.intp]
Value = TypeVar("Value", bound=Hashable)
_SHARES = np.linspace(0.0005, 0.9995, 1000)
_QUANTILES = np.array([NormalDist().inv_cdf(share) for share in _SHARES])


def factorize(values: Iterable[Value]) -> tuple[Rows, list[Value]]:
    """A code for each value, and the distinct values in order of first appearance."""
    items: list[Any] = values.tolist() if isinstance(values, np.ndarray) else list(values)
    codes = {value: code for code, value in enumerate(dict.fromkeys(items))}
    return np.fromiter(map(codes.__getitem__, items), np.intp, len(items)), list(codes)


def rows_by(values: Iterable[Value]) -> dict[Value, Rows]:
    """The positions of each distinct value, in order of first appearance."""
    codes, distinct = factorize(values)
    return dict(zip(distinct, np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()), strict=False))


def renumbered(codes: ArrayLike) -> Rows:
    """Codes from 0 with no gaps, in the same order."""
    return np.unique(codes, return_inverse=True)[1]


def crossed(first: Rows, second: Rows | Flags) -> Rows:
    """Return a code from 0 for each combination of two codes, ordered by the first and then by the second."""
    span = int(second.max(initial=0)) + 1
    keys = first.astype(np.int64) * span + second
    if keys.max(initial=0) > 4 * len(keys):
        return renumbered(keys)
    # Counting is many times as fast as sorting.
    keys = keys.astype(np.intp)
    return np.asarray((np.bincount(keys) > 0).cumsum(dtype=np.intp)[keys] - 1)


def counts_beside(counted: Flags, codes: Rows) -> Floats:
    """Return, for each row, how many counted rows share its code."""
    return np.bincount(codes, counted)[codes].astype(float)


def joined(first: Rows, second: Rows) -> Rows:
    """Return the smallest clusters that keep together any rows that share a code in either division."""
    codes = np.arange(len(first))
    while True:
        before = codes
        for division in (first, second):
            lowest = np.full(division.max(initial=0) + 1, len(codes))
            np.minimum.at(lowest, division, codes)
            codes = lowest[division]
        codes = codes[codes]
        if (codes == before).all():
            return codes


def normal_scores(levels: Rows, groups: Rows | None = None) -> Floats:
    """Return dense ranks on a standard normal scale, within each group. Ties get the mean of their places."""
    groups = np.zeros(len(levels), np.intp) if groups is None else groups
    ties, sizes = crossed(groups, levels), np.bincount(groups)
    places = np.arange(len(levels)) + 0.5 - np.repeat(sizes.cumsum() - sizes, sizes)
    quantiles, n_tied = np.interp(places / np.repeat(sizes, sizes), _SHARES, _QUANTILES), np.bincount(ties)
    return np.asarray((np.add.reduceat(quantiles, n_tied.cumsum() - n_tied) / n_tied)[ties])


def percentile_ranks(values: Floats) -> Floats:
    """Each value's mean rank as a share of those that are not NaN."""
    known, ranks = ~np.isnan(values), np.full(len(values), np.nan)
    _, level, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks[known] = (counts.cumsum() - (counts - 1) / 2)[level] / known.sum()
    return ranks


def expit(log_odds: ArrayLike) -> Floats:
    """Return the probabilities that these log-odds stand for."""
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(np.negative(log_odds))))
