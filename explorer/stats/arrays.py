"""The kinds of array that the statistics take, and the few operations on them that NumPy lacks."""

from collections.abc import Hashable, Iterable
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
# Row numbers, or one class code for each row.
Rows = NDArray[np.intp]
Value = TypeVar("Value", bound=Hashable)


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


def percentile_ranks(values: Floats) -> Floats:
    """Each value's mean rank as a share of those that are not NaN."""
    known, ranks = ~np.isnan(values), np.full(len(values), np.nan)
    _, level, counts = np.unique(values[known], return_inverse=True, return_counts=True)
    ranks[known] = (counts.cumsum() - (counts - 1) / 2)[level] / known.sum()
    return ranks


def expit(log_odds: ArrayLike) -> Floats:
    with np.errstate(over="ignore"):
        return np.asarray(1 / (1 + np.exp(np.negative(log_odds))))
