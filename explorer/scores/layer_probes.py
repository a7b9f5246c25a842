"""An out-of-fold linear probe for each layer, with the layer to use chosen inside each training fold.

Choosing the layer for one fold needs held-out scores on the other folds, from probes that never saw the first. So a
layer has one probe without each fold and one without each pair of folds, and all are solved together.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from ..errors import UserError
from ..formatting import counted
from ..stats.arrays import Floats, Rows, factorize
from ..stats.pairs import auroc
from .fits import MIN_PER_CLASS, MIN_TRAINING_ROWS, N_FOLDS, can_train, grouped_folds
from .layer_rows import Matrix, standardised, survey
from .ridge import ridge_scores

# A progress bar appears only after this long.
QUIET_SECONDS = 3
# With few rows the luck of the split shows, so it is repeated until about this many rows have been scored.
ROWS_TO_SCORE, MAX_REPEATS = 2000, 10
# Each label helps to score the other rows, so on noise the AUROC has a larger variance than a fixed score's: twice
# for one layer, and up to 2.8 times in simulations where the layer is chosen and the folds are repeated.
WIDENING = 3**0.5
# The pairs of folds that a probe is trained without, and the number of the probe that saw neither of two folds.
_PAIRS = list(combinations_with_replacement(range(N_FOLDS), 2))
_WITHOUT = np.array([[_PAIRS.index((min(a, b), max(a, b))) for b in range(N_FOLDS)] for a in range(N_FOLDS)])


@dataclass(frozen=True)
class LayerProbes:
    """Each row's score from probes that were not trained on it. A row that got none has NaN throughout."""

    score: Floats
    # [rows, layers]
    layer_scores: Floats
    # The numbers of the layers that any fold chose.
    layers: list[int]
    # Rows with the same code were kept in one fold.
    clusters: Rows
    n_copies: int
    notes: list[str]
    # How much wider the intervals of these scores are than a fixed score's.
    widening: float = WIDENING


def train_layer_probes(
    layer_of: Callable[[int], Matrix], layer_numbers: list[int], wrong: Floats, clusters: Rows
) -> LayerProbes:
    """Score every labelled row. `layer_of` takes a layer's position, and gives a new [rows, width] array."""
    from tqdm import tqdm

    rows = np.flatnonzero(~np.isnan(wrong))
    labels = wrong[rows]
    _check_enough(labels, clusters[rows])
    found = survey(layer_of, layer_numbers, rows)
    groups = found.with_copies_together(clusters[rows])
    _check_enough(labels, groups, found.n_copies)
    repeats = _repeated_folds(labels, groups, found.order)
    trains = np.column_stack([~np.isin(folds, pair) for folds in repeats for pair in _PAIRS])

    held_out = np.zeros((len(repeats), len(rows), len(layer_numbers)))
    merit = np.zeros((len(repeats), N_FOLDS, len(layer_numbers)))
    for index, number in enumerate(tqdm(layer_numbers, "Training probes", unit="layer", delay=QUIET_SECONDS)):
        scores = ridge_scores(standardised(layer_of(index), rows, number), labels, trains)
        for repeat, own_scores in enumerate(np.split(scores, len(repeats), axis=1)):
            held_out[repeat, :, index], merit[repeat, :, index] = _judge_layer(own_scores, labels, repeats[repeat])
    best = np.take_along_axis(np.nan_to_num(merit).argmax(axis=2), repeats, axis=1)

    score, layer_scores = np.full(len(wrong), np.nan), np.full((len(wrong), len(layer_numbers)), np.nan)
    score[rows] = np.take_along_axis(held_out, best[..., None], axis=2).mean(axis=(0, 2))
    layer_scores[rows] = held_out.mean(axis=0)
    together = np.full(len(wrong), -1)
    together[rows] = groups
    notes = []
    if found.n_copies:
        notes.append(f"Copies or near copies of another row: {found.n_copies:,}. Each stayed in that row's fold.")
    if found.n_outlying:
        notes.append(f"Far from all the others in some layer, and scaled down: {counted(found.n_outlying, 'row')}.")
    layers = [layer_numbers[index] for index in np.unique(best)]
    return LayerProbes(score, layer_scores, layers, together, found.n_copies, notes)


def _check_enough(labels: Floats, clusters: Rows, n_copies: int = 0) -> None:
    n_clusters = len(np.unique(clusters))
    if len(labels) - n_copies < MIN_TRAINING_ROWS or not can_train(labels) or n_clusters < N_FOLDS:
        copies = f" {n_copies:,} of them are copies or near copies of another row." if n_copies else ""
        raise UserError(
            f"A probe needs {MIN_TRAINING_ROWS} distinct labelled rows in {N_FOLDS} clusters, with {MIN_PER_CLASS} "
            f"wrong and {MIN_PER_CLASS} right. There are {len(labels):,} in {n_clusters:,}, "
            f"with {int(labels.sum()):,} wrong.{copies}"
        )


def _repeated_folds(labels: Floats, groups: Rows, order: Rows) -> Rows:
    """[repeats, rows]. The splits follow `order`, so they do not depend on the order in which the rows were given."""
    repeats = np.empty((int(np.clip(ROWS_TO_SCORE // len(labels), 1, MAX_REPEATS)), len(labels)), dtype=np.intp)
    for seed, folds in enumerate(repeats):
        shuffled = np.random.default_rng(seed).permutation(order)
        folds[shuffled] = grouped_folds(labels[shuffled], factorize(groups[shuffled])[0])
    return repeats


def _judge_layer(scores: Floats, labels: Floats, folds: Rows) -> tuple[Floats, Floats]:
    """Each row's held-out score, and for each fold the layer's AUROC on the other folds, from probes blind to it."""
    held_out, merit = np.zeros(len(labels)), np.zeros(N_FOLDS)
    for fold in range(N_FOLDS):
        own, without = folds == fold, scores[np.arange(len(labels)), _WITHOUT[fold, folds]]
        merit[fold] = auroc(labels[~own], without[~own])
        # Folds may use different layers, so each puts its scores on one scale.
        held_out[own] = without[own] / (without[~own].std() or 1.0)
    return held_out, merit
