"""Confidence by entropy, each split at its dataset's median: where the confidently wrong answers are."""

import numpy as np
import pandas as pd

from ..traces.strata import BLANK, Strata
from ..traces.study import Floats, Rows

QUADRANT = "quadrant"
LABELS = ["confident, low entropy", "confident, high entropy", "unsure, low entropy", "unsure, high entropy"]


def quadrants(doubt: Floats, entropy: Floats, datasets: Rows) -> Strata:
    """`doubt` is confidence negated. A value at the median counts as confident, or as low entropy."""
    both = pd.DataFrame({"doubt": doubt, "entropy": entropy})
    high = both > both.groupby(datasets).transform("median")
    codes = np.where(both.isna().any(axis=1), len(LABELS), 2 * high["doubt"] + high["entropy"])
    return Strata(codes, [*LABELS, BLANK])
