"""Preparing activations for a probe: one scale, no overpowering row, and which rows are copies of each other.

Nothing here uses a label, so it may see every fold.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..stats.arrays import Rows, renumbered

Matrix = NDArray[np.float32]
# A row this many times further from the mean than the median row would set the scale of every feature.
OUTLYING = 10
# Random directions keep distances to about a quarter, which is ample for telling a copy from another row.
SKETCH_WIDTH = 32
# A feature that varies by less than this share of its size may hold only rounding noise: bfloat16 keeps 1 part in 256.
ROUNDING = 0.05
# Rows are near copies if they are this much closer than the closest tenth of all pairs.
NEAR = 0.2
# With fewer features than this in all, distinct rows are often close by chance, and only equal ones are copies.
MIN_FEATURES_FOR_NEAR = 16
BLOCK_CELLS = 2**22


@dataclass(frozen=True)
class Survey:
    """What one pass over all the layers shows about the rows."""

    # The rows in an order that depends on their content alone.
    order: Rows
    # For each row, the first row in that order of which it is a near copy, or itself.
    original: Rows
    n_outlying: int

    @property
    def n_copies(self) -> int:
        return int((self.original != np.arange(len(self.original))).sum())

    def with_copies_together(self, clusters: Rows) -> Rows:
        """A probe would recognise a row that it was trained on, so clusters that share a near copy become one."""
        if not self.n_copies:
            return clusters
        from scipy.sparse import coo_array, csgraph

        n = len(clusters)
        starts, ends = np.tile(np.arange(n), 2), np.r_[self.original, n + renumbered(clusters)]
        links = coo_array((np.ones(2 * n), (starts, ends)), shape=(2 * n, 2 * n))
        return np.asarray(csgraph.connected_components(links, directed=False)[1][:n], np.intp)


def survey(layer_of: Callable[[int], Matrix], layer_numbers: list[int], rows: Rows) -> Survey:
    """Compare these rows on all layers at once, through a random projection. Its cost grows as their number squared."""
    rng, n_features = np.random.default_rng(0), 0
    sketch, is_outlying = np.zeros((len(rows), SKETCH_WIDTH)), np.zeros(len(rows), dtype=bool)
    for index, number in enumerate(layer_numbers):
        x, mean, outlying = _centred(layer_of(index), rows, number)
        scale = np.maximum(_spread(x), ROUNDING * np.abs(mean))
        directions = rng.normal(size=(len(scale), SKETCH_WIDTH)) / np.where(scale > 0, scale, np.inf)[:, None]
        sketch += x @ directions.astype(np.float32)
        is_outlying |= outlying
        n_features += len(scale)
    order = np.argsort(sketch[:, 0], kind="stable")
    original = np.empty_like(order)
    original[order] = order[_first_near(sketch[order], NEAR if n_features >= MIN_FEATURES_FOR_NEAR else 0)]
    return Survey(order, original, int(is_outlying.sum()))


def _first_near(points: NDArray[np.float64], closeness: float) -> Rows:
    """For each point, the position of the first one near it. The points are sorted by their first coordinate."""
    some = points[:: max(1, len(points) // 500)]
    distances = np.concatenate([np.linalg.norm(some[:i] - some[i], axis=1) for i in range(1, len(some))])
    # Equal rows can differ in a product's last digits, and many of them must not shrink the radius to nothing.
    floor = 1e-5 * np.median(distances)
    distinct = distances[distances > floor]
    radius = max(floor, closeness * np.quantile(distinct, 0.1)) if len(distinct) else np.inf
    norms, first = (points**2).sum(axis=1), np.arange(len(points))
    step = max(1, BLOCK_CELLS // len(points))
    for start in range(0, len(points), step):
        low = int(np.searchsorted(points[:, 0], points[start, 0] - radius))
        block, earlier = slice(start, start + step), slice(low, start + step)
        squared = norms[block, None] + norms[earlier] - 2 * points[block] @ points[earlier].T
        squared[np.arange(len(squared)), first[block] - low] = 0
        first[block] = low + (squared <= radius**2).argmax(axis=1)
    return first


def standardised(x: Matrix, rows: Rows, layer: int) -> Matrix:
    """These rows of a layer, with each feature's mean 0 and spread 1. `x` is overwritten."""
    x, mean, _ = _centred(x, rows, layer)
    x /= _scale(x, mean)
    return x


def standardised_by(x: Matrix, training: Rows, others: Rows, layer: int) -> Matrix:
    """The training rows of a layer and then the others, with the mean and the spread of the training rows alone."""
    own, mean, _ = _centred(x[training], np.arange(len(training)), layer)
    return np.concatenate([own, x[others] - mean.astype(np.float32)]) / _scale(own, mean)


def _scale(centred: Matrix, mean: NDArray[np.float64]) -> Matrix:
    """What to divide each feature by. One that does not vary becomes 0."""
    spread = _spread(centred)
    return np.where(spread > 1e-6 * np.abs(mean), spread, np.inf).astype(np.float32)


def _spread(centred: Matrix) -> NDArray[np.float64]:
    return np.asarray(np.sqrt(np.einsum("ij,ij->j", centred, centred) / len(centred)), float)


def _centred(x: Matrix, rows: Rows, layer: int) -> tuple[Matrix, NDArray[np.float64], NDArray[np.bool_]]:
    """The rows less their mean; that mean; and which rows were outlying. Those are moved in to the median distance."""
    x = x if len(rows) == len(x) else x[rows]
    mean = x.mean(axis=0, dtype=float)
    if not np.isfinite(mean).all():
        row = rows[np.argmin(np.isfinite(x).all(axis=1))]
        raise UserError(
            f"The activations have a NaN, an infinity or a masked value at row {row} (from 0), layer {layer}."
        )
    x -= mean.astype(np.float32)
    distances = np.sqrt(np.einsum("ij,ij->i", x, x))
    outlying = distances > OUTLYING * np.median(distances)
    if outlying.any():
        shift = x[~outlying].mean(axis=0, dtype=float)
        x -= shift.astype(np.float32)
        distances = np.sqrt(np.einsum("ij,ij->i", x, x))
        # Where most rows are equal, as in sparse features, the others are the signal and stay as they are.
        if (usual := np.median(distances)) > 1e-6 * np.linalg.norm(shift):
            x[outlying] *= (usual / distances[outlying])[:, None]
        mean += shift
    return x, mean, outlying
