"""One linear probe, trained on the rows that the user chose and scored on the others.

The scale of the features and the layer come from the training rows alone. With one layer this needs only NumPy, so the
lab runs it in the browser too.
"""

from collections.abc import Callable

import numpy as np

from ..errors import UserError
from ..formatting import counted
from ..stats.arrays import Flags, Floats, Rows
from ..stats.pairs import auroc
from .fits import MIN_PER_CLASS, MIN_TRAINING_ROWS, can_train
from .layer_probes import LayerProbes, train_layer_probes
from .layer_rows import Matrix, standardised_by, survey
from .ridge import ridge_scores


def train_on_split(
    layer_of: Callable[[int], Matrix], layer_numbers: list[int], wrong: Floats, clusters: Rows, is_training: Flags
) -> LayerProbes:
    """Score the labelled rows outside the training set. The arguments are as for `train_layer_probes`."""
    is_labelled = ~np.isnan(wrong)
    training, others = np.flatnonzero(is_training & is_labelled), np.flatnonzero(~is_training & is_labelled)
    _check_split(wrong, clusters, training, others)
    tested = _without_copies(layer_of, layer_numbers, training, others)
    chosen = _best_layer(layer_of, layer_numbers, np.where(is_training, wrong, np.nan), clusters)

    rows, layer_scores = np.r_[training, tested], np.full((len(wrong), len(layer_numbers)), np.nan)
    labels = np.r_[wrong[training], np.zeros(len(tested))]
    for index, number in enumerate(layer_numbers):
        x = standardised_by(layer_of(index), training, tested, number)
        layer_scores[tested, index] = ridge_scores(x, labels, is_training[rows, None])[len(training) :, 0]
    n_copies, notes = len(others) - len(tested), []
    if n_copies:
        notes.append(f"Left unscored, as copies or near copies of a training row: {counted(n_copies, 'row')}.")
    if len(set(wrong[tested])) == 1:
        notes.append(f"Every test row is {'wrong' if wrong[tested[0]] else 'right'}, so there is no AUROC.")
    return LayerProbes(layer_scores[:, chosen], layer_scores, [layer_numbers[chosen]], clusters, n_copies, notes, 1)


def _check_split(wrong: Floats, clusters: Rows, training: Rows, others: Rows) -> None:
    n_wrong, n_right = int(wrong[training].sum()), int((1 - wrong[training]).sum())
    if len(training) and not (n_wrong and n_right):
        raise UserError(
            f"All {len(training):,} training rows are {'wrong' if n_wrong else 'right'} answers, "
            "and a probe needs both kinds to learn from."
        )
    if not can_train(wrong[training]):
        raise UserError(
            f"A probe needs {MIN_TRAINING_ROWS} labelled training rows, with {MIN_PER_CLASS} wrong and "
            f"{MIN_PER_CLASS} right. There are {len(training):,}, with {n_wrong:,} wrong."
        )
    if not len(others):
        raise UserError("The test set is empty: every labelled row is a training row. Leave some out to be scored.")
    on_both_sides = np.intersect1d(clusters[training], clusters[others])
    if len(on_both_sides):
        first, second = (rows[clusters[rows] == on_both_sides[0]][0] for rows in (training, others))
        raise UserError(
            f"The training set and the test set share {counted(len(on_both_sides), 'cluster')}, as rows {first} and "
            f"{second} (from 0) do. A probe could recognise those, so keep each cluster on one side."
        )


def _without_copies(layer_of: Callable[[int], Matrix], layer_numbers: list[int], training: Rows, others: Rows) -> Rows:
    """Return those of the other rows that are not near copies of a training row."""
    rows = np.union1d(training, others)
    original = survey(layer_of, layer_numbers, rows).original
    is_training = np.isin(rows, training)
    tested = rows[~np.isin(original, original[is_training])]
    if not len(tested):
        raise UserError("Every test row is a copy or a near copy of a training row, so nothing new is left to score.")
    return tested


def _best_layer(layer_of: Callable[[int], Matrix], layer_numbers: list[int], labels: Floats, clusters: Rows) -> int:
    """Return the position of the layer that does best out of fold on the rows that have a label here."""
    if len(layer_numbers) == 1:
        return 0
    scores, known = train_layer_probes(layer_of, layer_numbers, labels, clusters).layer_scores, ~np.isnan(labels)
    return int(np.argmax([auroc(labels[known], own) for own in scores[known].T]))
