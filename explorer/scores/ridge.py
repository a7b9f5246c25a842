"""Ridge regression of the label on standardised features, with a penalty equal to their number."""

import numpy as np
from numpy.typing import NDArray

from ..stats.arrays import Floats
from .layer_rows import Matrix

# The solver stops when its residual has shrunk by this much, which moves no AUROC in its third decimal.
TOLERANCE = 1e-3
MAX_STEPS = 100


def ridge_scores(x: Matrix, labels: Floats, trains: NDArray[np.bool_]) -> Floats:
    """[rows, probes], where each probe is trained on its column of `trains`. Solved by conjugate gradients."""
    mask, penalty = trains.astype(np.float32), x.shape[1]

    def centred(values: Matrix) -> Matrix:
        return np.asarray(values - (values * mask).sum(axis=0) / np.maximum(1, mask.sum(axis=0)))

    def gradient(values: Matrix) -> Matrix:
        return np.asarray(((mask * centred(values)).T @ x).T)

    residual = gradient(np.repeat(labels[:, None], mask.shape[1], axis=1).astype(np.float32))
    weights, direction, size = np.zeros_like(residual), residual.copy(), (residual**2).sum(axis=0)
    goal = TOLERANCE**2 * size
    for _ in range(MAX_STEPS):
        if not (is_open := size > goal).any():
            break
        pushed = gradient(x @ direction) + penalty * direction
        step = np.divide(size, (direction * pushed).sum(axis=0), out=np.zeros_like(size), where=is_open)
        weights += step * direction
        residual -= step * pushed
        size, before = (residual**2).sum(axis=0), size
        direction = residual + np.divide(size, before, out=np.zeros_like(size), where=is_open) * direction
    return centred(x @ weights).astype(float)
