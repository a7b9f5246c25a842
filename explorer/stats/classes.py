"""What knowing only a row's class, such as its answer, can give."""

import numpy as np
from numpy.typing import NDArray

from .arrays import Flags, Floats, Rows, renumbered

N_PERMUTATIONS = 999
# Past this many classes nearly every row is its own, and the in-sample figure means nothing.
MAX_CLASSES = 500


def class_error_rates(wrong: Floats, classes: Rows) -> Floats:
    """Return each row's score if only its class is known."""
    codes = renumbered(classes)
    return (np.bincount(codes, wrong) / np.bincount(codes))[codes]


def class_only_auroc(wrong: Flags, classes: Rows) -> tuple[float, float]:
    """Return the AUROC of each class's own error rate. It is in-sample, so a permutation test's p-value follows."""
    codes = renumbered(classes)
    sizes, n_wrong = np.bincount(codes), int(wrong.sum())
    if n_wrong in (0, len(wrong)) or len(sizes) > MAX_CLASSES:
        return np.nan, np.nan
    found = float(_auroc_of_rates(np.bincount(codes, wrong)[None], sizes)[0])
    # Shuffling the labels deals the errors out to the classes hypergeometrically.
    shuffled = np.random.default_rng(0).multivariate_hypergeometric(sizes, n_wrong, size=N_PERMUTATIONS)
    return found, float(1 + np.sum(_auroc_of_rates(shuffled, sizes) >= found - 1e-12)) / (1 + N_PERMUTATIONS)


def _auroc_of_rates(errors: NDArray[np.number], sizes: Rows) -> Floats:
    """`errors` is [n_tables, n_classes]. The order of classes with equal rates does not change the area."""
    order = np.argsort(errors / sizes, axis=1)
    wrong = np.take_along_axis(errors, order, axis=1).astype(float)
    right = sizes[order] - wrong
    wins = (wrong * (right.cumsum(axis=1) - right / 2)).sum(axis=1)
    return np.asarray(wins / (wrong.sum(axis=1) * right.sum(axis=1)))
