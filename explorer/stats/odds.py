"""How likely an error is, given only the shortcuts. Among rows of equal odds, none of them tells wrong from right."""

from collections.abc import Sequence
from itertools import combinations
from statistics import NormalDist

import numpy as np

from .arrays import Flags, Floats, Rows, percentile_ranks, renumbered
from .checks import BIN_ROWS, counts_beside, neighbours
from .logistic import fit_logistic

# A number's steps and bends are followed in about this many pieces.
N_PIECES = 10
# Of more numbers than this, only the first are multiplied in pairs.
MAX_MULTIPLIED = 5
# A direction of standardised numbers is narrow below this variance. For two, that is a correlation of over 0.8.
NARROW = 0.2
# From the median, in widths of the middle 80%.
FAR = 5
_SHARES = np.linspace(0.0005, 0.9995, 1000)
_QUANTILES = np.array([NormalDist().inv_cdf(share) for share in _SHARES])


def normal_scores(values: Floats) -> Floats:
    """In the same order, and shaped like a standard normal sample. A missing value gets 0."""
    return np.asarray(np.nan_to_num(np.interp(percentile_ranks(values) - 0.5 / len(values), _SHARES, _QUANTILES)))


def contrasts(numbers: Sequence[Floats]) -> list[Floats]:
    """Where numbers nearly repeat each other, what sets them apart: a total less its largest part, say. Ranks and
    bins lose such a difference, so it counts as a number of its own. Among positive numbers, so does a ratio."""
    logs = [np.log(number) for number in numbers if not (number <= 0).any()]
    return [*_narrow_directions(numbers), *_narrow_directions(logs)]


def _narrow_directions(numbers: Sequence[Floats]) -> list[Floats]:
    if len(numbers) < 2:
        return []
    x = np.column_stack(numbers).clip(-1e100, 1e100)
    if len(known := x[~np.isnan(x).any(axis=1)]) < BIN_ROWS:
        return []
    # A far value, such as -9999 for "none", must not set the directions.
    low, middle, high = np.quantile(known, [0.1, 0.5, 0.9], axis=0)
    x = (x - middle) / np.where(high > low, high - low, 1)
    if len(usual := x[(np.abs(x) < FAR).all(axis=1)]) < BIN_ROWS:
        return []
    spread = usual.std(axis=0).clip(1e-12)
    variances, directions = np.linalg.eigh(np.cov(usual / spread, rowvar=False))
    return list((x / spread @ directions[:, (variances > 1e-12) & (variances < NARROW)]).round(9).T)


def error_odds(wrong: Flags, classes: Sequence[Rows], numbers: Sequence[Floats], slices: Rows | None = None) -> Floats:
    """Log-odds from each class's own rate, a curve in each number, and two terms for each pair of numbers.

    With `slices`, each number also has a slope of its own in every slice.
    """
    everywhere, scores = np.zeros(len(wrong), np.intp), list(map(normal_scores, numbers))
    pieces = [neighbours(number, everywhere, max(30, len(wrong) // N_PIECES)) for number in numbers]
    terms = [_class_odds(wrong, codes) for codes in (*classes, *pieces)]
    terms += [term for z in scores for term in (z, z * z, z * z * z)]
    terms += [term for a, b in combinations(scores[:MAX_MULTIPLIED], 2) for term in (a * b, np.abs(a - b))]
    terms += [] if slices is None else [_sloped(wrong, z, slices) for z in scores]
    x = np.column_stack(terms)
    *slopes, bias = fit_logistic(x, wrong.astype(float))
    return np.asarray(np.round(x @ slopes + bias, 6))


def _class_odds(wrong: Flags, codes: Rows) -> Floats:
    codes, rate = renumbered(codes), wrong.mean()
    return np.asarray(np.log((counts_beside(wrong, codes) + rate) / (counts_beside(~wrong, codes) + 1 - rate)))


def _sloped(wrong: Flags, z: Floats, slices: Rows) -> Floats:
    """A slice too small to have a slope of its own gets none."""
    sizes = np.bincount(slices)
    centred = z - (np.bincount(slices, z) / sizes.clip(1))[slices]
    slopes = np.bincount(slices, centred * wrong) / (np.bincount(slices, centred**2) + 1)
    return np.asarray(centred * (slopes * (sizes >= BIN_ROWS / 2))[slices])
