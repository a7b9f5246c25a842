"""An out-of-fold linear probe for each layer, with the layer to use chosen inside each training fold.

A probe is ridge regression of the label on standardised activations, with a penalty equal to their width. Choosing
the layer for one fold needs held-out scores on the other folds, from probes that never saw the first. So a layer has
one probe without each fold and one without each pair of folds, and all are solved together.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..stats.arrays import Floats, Rows, factorize, renumbered
from ..stats.pairs import Pairs
from .fits import MIN_PER_CLASS, MIN_TRAINING_ROWS, N_FOLDS, can_train, grouped_folds

Matrix = NDArray[np.float32]
TOLERANCE = 1e-3
MAX_STEPS = 100
QUIET_SECONDS = 3


@dataclass(frozen=True)
class LayerProbes:
    """A row with no label has NaN throughout."""

    score: Floats
    # [rows, layers]
    layer_scores: Floats
    # The layer that each row's score comes from.
    layer: Floats
    # The rows that were kept in one fold.
    clusters: Rows


def train_layer_probes(layer_of: Callable[[int], Matrix], n_layers: int, wrong: Floats, clusters: Rows) -> LayerProbes:
    """`layer_of` gives a new [rows, width] array, which is then overwritten."""
    from tqdm import tqdm

    rows = np.flatnonzero(~np.isnan(wrong))
    clusters = _with_copies_together(layer_of(n_layers - 1), clusters)
    labels, n_clusters = wrong[rows], len(np.unique(clusters[rows]))
    if not can_train(labels) or n_clusters < N_FOLDS:
        raise UserError(
            f"A probe needs {MIN_TRAINING_ROWS} labelled rows in {N_FOLDS} clusters, with {MIN_PER_CLASS} wrong and "
            f"{MIN_PER_CLASS} right. There are {len(rows):,} in {n_clusters:,}, with {int(labels.sum()):,} wrong."
        )
    folds = grouped_folds(labels, clusters[rows])
    pairs = list(combinations_with_replacement(range(N_FOLDS), 2))
    trains = np.column_stack([~np.isin(folds, pair) for pair in pairs])
    # probe_without[a, b] is the column of the probe that saw neither fold.
    probe_without = np.array([[pairs.index((min(a, b), max(a, b))) for b in range(N_FOLDS)] for a in range(N_FOLDS)])

    held_out, merit = np.full((len(wrong), n_layers), np.nan), np.zeros((N_FOLDS, n_layers))
    for layer in tqdm(range(n_layers), "Training probes", unit="layer", delay=QUIET_SECONDS):
        scores = _ridge_scores(_standardised(layer_of(layer), rows, layer), labels, trains)
        for fold in range(N_FOLDS):
            own, seen_without = folds == fold, scores[np.arange(len(rows)), probe_without[fold, folds]]
            merit[fold, layer] = Pairs(labels[~own], seen_without[~own]).auroc
            # Folds may use different layers, so each puts its scores on one scale.
            held_out[rows[own], layer] = seen_without[own] / (seen_without[~own].std() or 1.0)
    score, chosen = np.full(len(wrong), np.nan), np.full(len(wrong), np.nan)
    best = np.nan_to_num(merit).argmax(axis=1)[folds]
    score[rows], chosen[rows] = held_out[rows, best], best
    return LayerProbes(score, held_out, chosen, clusters)


def _with_copies_together(x: Matrix, clusters: Rows) -> Rows:
    """A probe would recognise a row that it was trained on, so clusters that share a row of activations are one."""
    copies, distinct = factorize(hash(row.tobytes()) for row in x)
    if not MIN_TRAINING_ROWS <= len(distinct) < len(x):
        return clusters
    from scipy.sparse import coo_array, csgraph

    size = 2 * len(x)
    links = coo_array((np.ones(len(x)), (copies, len(x) + renumbered(clusters))), shape=(size, size))
    return np.asarray(csgraph.connected_components(links, directed=False)[1][copies], np.intp)


def _standardised(x: Matrix, rows: Rows, layer: int) -> Matrix:
    """This uses no label, so it may see every fold."""
    x = x if len(rows) == len(x) else x[rows]
    mean = x.mean(axis=0, dtype=float)
    if not np.isfinite(mean).all():
        row = rows[np.argmin(np.isfinite(x).all(axis=1))]
        raise UserError(f"The activations have a NaN or an infinity at row {row}, layer {layer} (both from 0).")
    x -= mean.astype(np.float32)
    spread = np.sqrt(np.einsum("ij,ij->j", x, x) / len(x))
    x /= np.where(spread > 1e-6 * np.abs(mean), spread, np.inf).astype(np.float32)
    return x


def _ridge_scores(x: Matrix, labels: Floats, trains: NDArray[np.bool_]) -> Floats:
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
