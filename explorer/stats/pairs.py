"""Counting wrong-right pairs, the basis of every AUROC here.

AUROC is the share of (wrong, right) pairs in which the wrong answer scores higher; ties count half.
Rows are sorted once. A bootstrap resample only reweights them, so it costs O(n).
"""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Floats, Rows

# Whole numbers: their running sums are exact, and ten times as fast as those of floats.
Weights = NDArray[np.int32]
# Resamples are drawn in blocks of about this many weights, to stay in the processor's cache.
BLOCK_WEIGHTS = 2**19


class Pairs:
    """The wrong-right pairs among some rows, or only those whose two rows share a stratum."""

    def __init__(self, wrong: ArrayLike, score: ArrayLike, strata: Rows | None = None) -> None:
        is_wrong = np.asarray(wrong, dtype=bool)
        levels, rank = np.unique(np.asarray(score, dtype=float), return_inverse=True)
        floor = (np.zeros_like(rank) if strata is None else strata).astype(np.int64) * len(levels)
        key = floor + rank
        order = np.argsort(key, kind="stable")
        self.wrong_rows, self.right_rows = order[is_wrong[order]], order[~is_wrong[order]]
        rights, wrongs = key[self.right_rows], key[self.wrong_rows]
        # For each wrong row, among the sorted right rows: its stratum's start, its ties, its stratum's end.
        self.first = np.searchsorted(rights, floor[self.wrong_rows])
        self.below = np.searchsorted(rights, wrongs, side="left")
        self.through = np.searchsorted(rights, wrongs, side="right")
        self.last = np.searchsorted(rights, floor[self.wrong_rows] + len(levels))
        self.stratified = strata is not None
        self.n_pairs = int((self.last - self.first).sum(dtype=np.int64))
        self.wins = float(((self.below + self.through) / 2 - self.first).sum())

    @property
    def auroc(self) -> float:
        return self.wins / self.n_pairs if self.n_pairs else np.nan

    def placements(self) -> tuple[Floats, Floats]:
        """DeLong's components: for each wrong row and each right row, in row order, its share of pairs won."""
        n_wrong, n_right = len(self.wrong_rows), len(self.right_rows)
        of_wrong = (self.below + self.through) / (2 * n_right)
        not_beating = np.bincount(np.concatenate([self.below, self.through]), minlength=n_right + 1).cumsum()
        of_right = 1 - not_beating[:n_right] / (2 * n_wrong)
        return of_wrong[np.argsort(self.wrong_rows)], of_right[np.argsort(self.right_rows)]

    def reweighted(self, weights: Weights, units: Rows) -> Floats:
        """AUROC under each row of `weights` [n_resamples, n_units]; `units` gives each row's unit."""
        running = np.zeros((len(weights), len(self.right_rows) + 1), dtype=np.int32)
        np.cumsum(weights.take(units[self.right_rows], axis=1), axis=1, dtype=np.int32, out=running[:, 1:])
        of_wrong = weights.take(units[self.wrong_rows], axis=1)

        def total(positions: Rows) -> Floats:
            sums: Floats = np.einsum("ij,ij->i", of_wrong, running.take(positions, axis=1), dtype=float)
            return sums

        wins = (total(self.below) + total(self.through)) / 2
        if self.stratified:
            start = total(self.first)
            wins, n_pairs = wins - start, total(self.last) - start
        else:
            n_pairs = of_wrong.sum(axis=1, dtype=float) * running[:, -1]
        return wins / np.where(n_pairs > 0, n_pairs, np.nan)


def auroc(wrong: ArrayLike, score: ArrayLike) -> float:
    """NaN if there is only one class."""
    return Pairs(wrong, score).auroc


def resample_weights(n_units: int, n_resamples: int, seed: int = 0) -> Iterator[Weights]:
    """How often each unit is drawn in each resample, as blocks of [some resamples, n_units]."""
    per_block = max(1, BLOCK_WEIGHTS // n_units)
    for start in range(0, n_resamples, per_block):
        yield _weight_block(n_units, min(per_block, n_resamples - start), (seed, start))


@lru_cache(maxsize=16)
def _weight_block(n_units: int, size: int, seed: tuple[int, int]) -> Weights:
    draws = np.random.default_rng(seed).integers(n_units, size=(size, n_units), dtype=np.int32)
    return np.array([np.bincount(row, minlength=n_units) for row in draws], dtype=np.int32)


def bootstrap(pairs: Pairs, units: Rows, n_resamples: int) -> Floats:
    """AUROCs of resampled units, numbered from 0. Equal units get equal draws, so results can be paired."""
    blocks = resample_weights(int(units.max()) + 1, n_resamples)
    return np.concatenate([pairs.reweighted(weights, units) for weights in blocks])
