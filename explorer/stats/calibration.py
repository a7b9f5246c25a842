"""Calibration of a stated probability that the answer is right."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Rows
from .thresholds import binomial_chances

# Ten bins of equal width, as is usual for the expected calibration error (Naeini et al. 2015).
N_BINS = 10


@dataclass(frozen=True)
class Calibration:
    # The mean squared difference between the probability and the outcome (Brier 1950).
    brier: float
    # The mean gap between probability and accuracy over the bins, weighted by their rows.
    ece: float
    # The same, on average, if these very probabilities were exactly right. Chance alone leaves a gap in each bin.
    ece_if_calibrated: float
    # For each bin that has a row: its mean probability, its right answers and its rows.
    stated: Floats
    n_right: Rows
    n: Rows


def _chance_gap(probability: Floats) -> float:
    """Return how far the number of right answers lies from the sum of these probabilities, on average, if they hold."""
    n, mean = len(probability), float(probability.mean())
    if not 0 < mean < 1:
        return 0.0
    gap = binomial_chances(n, mean) @ np.abs(np.arange(n + 1) - n * mean)
    # Unequal probabilities vary a little less than as many copies of their mean.
    return float(gap * np.sqrt(np.mean(probability * (1 - probability)) / (mean * (1 - mean))))


def calibration(wrong: Floats, probability: Floats) -> Calibration:
    """Return the calibration of these probabilities. One that lies on an edge goes in the bin above it."""
    bins = np.unique(np.minimum(N_BINS - 1, (probability * N_BINS + 1e-9).astype(int)), return_inverse=True)[1]
    n, n_right, stated = np.bincount(bins), np.bincount(bins, 1 - wrong), np.bincount(bins, probability)
    brier, ece = np.mean((probability - (1 - wrong)) ** 2), np.abs(stated - n_right).sum() / len(wrong)
    by_chance = sum(_chance_gap(probability[bins == own]) for own in range(len(n))) / len(wrong)
    return Calibration(float(brier), float(ece), by_chance, stated / n, n_right.astype(np.intp), n)
