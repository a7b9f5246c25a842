"""Counting wrong-right pairs, the basis of every AUROC here.

AUROC is the share of (wrong, right) pairs in which the wrong answer scores higher; ties count half.
"""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Flags, Floats


def placements(wrong: Flags, score: Floats) -> Floats:
    """Return, for each row, the share of its pairs that the wrong answer wins. There must be rows of both outcomes."""
    levels, level = np.unique(score, return_inverse=True)
    n_wrong, n_right = (np.bincount(level[rows], minlength=len(levels)) for rows in (wrong, ~wrong))
    rights_below = (n_right.cumsum() - n_right / 2) / n_right.sum()
    wrongs_above = 1 - (n_wrong.cumsum() - n_wrong / 2) / n_wrong.sum()
    return np.asarray(np.where(wrong, rights_below[level], wrongs_above[level]))


def auroc(wrong: ArrayLike, score: ArrayLike) -> float:
    """Return the AUROC, or NaN if there is only one outcome."""
    is_wrong, scores = np.asarray(wrong, dtype=bool), np.asarray(score, dtype=float)
    wrongs, rights = np.sort(scores[is_wrong]), np.sort(scores[~is_wrong])
    if not (len(wrongs) and len(rights)):
        return np.nan
    half_wins = sum(np.searchsorted(rights, wrongs, side).sum(dtype=np.int64) for side in ("left", "right"))
    return float(half_wins / 2 / (len(wrongs) * len(rights)))
