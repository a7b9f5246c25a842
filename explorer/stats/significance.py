"""P-values that agree with the 95% intervals beside them, and Holm's correction for making many tests."""

from collections.abc import Sequence
from math import erfc, sqrt
from statistics import NormalDist

import numpy as np

from .intervals import Interval, Z


def p_value(found: Interval) -> float:
    """Return the two-sided p-value that is 0.05 just where the interval touches 0. NaN with no interval."""
    reach = found.value - found.low if found.value > 0 else found.high - found.value
    if np.isnan(reach):
        return np.nan
    if found.value == 0 or reach == 0:
        return float(found.value == 0)
    return erfc(Z * abs(found.value) / reach / sqrt(2))


def p_above_chance(auroc: Interval) -> float:
    """Return the p-value that is 0.05 just where an adjusted AUROC's lower bound is a half. It is 1 if not above that.

    A lower bound may also allow for bias. So the standard error is read from the nearer bound, on the normal scale.
    """
    if np.isnan(auroc.low):
        return np.nan
    low, value, high = (NormalDist().inv_cdf(min(max(x, 1e-4), 1 - 1e-4)) for x in (auroc.low, auroc.value, auroc.high))
    margin = max(1e-9, value - low if auroc.high >= 1 - 1e-4 else min(value - low, high - value))
    return min(1.0, erfc(Z * (1 + low / margin) / sqrt(2)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Return the p-values corrected for their number (Holm 1979). A NaN stays, and is not counted."""
    p = np.array(p_values, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    p[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return list(p.tolist())
