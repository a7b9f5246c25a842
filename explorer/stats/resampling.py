"""Seeded bootstrap resamples, each given as how often it draws every unit."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

# Whole numbers: their running sums are exact, and ten times as fast as those of floats.
Weights = NDArray[np.int32]
# Resamples are drawn in blocks of about this many weights, to stay in the processor's cache.
BLOCK_WEIGHTS = 2**19


def resample_weights(n_units: int, n_resamples: int, seed: int = 0) -> Iterator[Weights]:
    """Yield how often each unit is drawn in each resample, as blocks of [some resamples, n_units]."""
    per_block = max(1, BLOCK_WEIGHTS // n_units)
    for start in range(0, n_resamples, per_block):
        shape = min(per_block, n_resamples - start), n_units
        draws = np.random.default_rng((seed, start)).integers(n_units, size=shape, dtype=np.int32)
        yield np.array([np.bincount(row, minlength=n_units) for row in draws], dtype=np.int32)
