"""A dataset's verdict, and the exact split of an AUROC's pairs, as functions of arrays.

Where the right answer never changes, "wrong" is another name for "gave the other answer", so a probe that
reads the answer scores AUROC 1. Exactly: AUROC = w * within + (1 - w) * between, where within counts the
wrong-right pairs that share a stratum and w is their share of all pairs.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..stats.arrays import Floats, Rows
from ..stats.pairs import Pairs
from .shortcuts import FIXED_SHARE

# A verdict needs this many rows. These levels are conventions of ours, listed in docs/methods.md.
MIN_ROWS = 30
SKEWED_AUROC = 0.7
FIXES_LABEL_AUROC = 0.95
SIGNIFICANCE = 0.05
N_PERMUTATIONS = 999
# Past this many classes nearly every row is its own, and the in-sample figure means nothing.
MAX_CLASSES = 500


@dataclass(frozen=True, eq=False)
class ClassOnly:
    """The AUROC of each class's own error rate: the most that knowing the class can give."""

    auroc: float = np.nan
    # The rows of each class, and the errors in all.
    sizes: Rows | None = None
    n_wrong: int = 0

    @cached_property
    def p_value(self) -> float:
        """The figure is in-sample, so it comes with a seeded permutation test."""
        if self.sizes is None:
            return np.nan
        # Shuffling the labels deals the errors out to the classes hypergeometrically.
        shuffled = np.random.default_rng(0).multivariate_hypergeometric(self.sizes, self.n_wrong, size=N_PERMUTATIONS)
        return float(1 + np.sum(_auroc_of_rates(shuffled, self.sizes) >= self.auroc - 1e-12)) / (1 + N_PERMUTATIONS)

    def reaches(self, level: float) -> bool:
        return self.auroc >= level and self.p_value < SIGNIFICANCE


@dataclass(frozen=True)
class Split:
    """The AUROC of the pairs that share a stratum and of those that do not, and the share of the first kind."""

    within: float = np.nan
    between: float = np.nan
    pair_share: float = np.nan


def class_error_rates(wrong: Floats, classes: Rows) -> Floats:
    """Each row's score if only its class is known."""
    codes = np.unique(classes, return_inverse=True)[1]
    return (np.bincount(codes, wrong) / np.bincount(codes))[codes]


def class_only(wrong: Floats, classes: Rows) -> ClassOnly:
    """Return the figure, or an undefined one if there is one outcome or there are too many classes."""
    codes = np.unique(classes, return_inverse=True)[1]
    sizes, n_wrong = np.bincount(codes), int(wrong.sum())
    if n_wrong in (0, len(wrong)) or len(sizes) > MAX_CLASSES:
        return ClassOnly()
    return ClassOnly(float(_auroc_of_rates(np.bincount(codes, wrong)[None], sizes)[0]), sizes, n_wrong)


def _auroc_of_rates(errors: NDArray[np.number], sizes: Rows) -> Floats:
    """`errors` is [n_tables, n_classes]. The order of classes with equal rates does not change the area."""
    order = np.argsort(errors / sizes, axis=1)
    wrong = np.take_along_axis(errors, order, axis=1).astype(float)
    right = sizes[order] - wrong
    wins = (wrong * (right.cumsum(axis=1) - right / 2)).sum(axis=1)
    return np.asarray(wins / (wrong.sum(axis=1) * right.sum(axis=1)))


def split(wrong: Floats, score: Floats, strata: Rows) -> Split:
    """Return the AUROC's exact split into the pairs inside strata and those between them."""
    everywhere, inside = Pairs(wrong, score), Pairs(wrong, score, strata)
    if not everywhere.n_pairs:
        return Split()
    n_between = everywhere.n_pairs - inside.n_pairs
    between = (everywhere.wins - inside.wins) / n_between if n_between else np.nan
    return Split(inside.auroc, between, inside.n_pairs / everywhere.n_pairs)


def commonest_share(codes: Rows) -> float:
    """Return the share of the rows that have the commonest code."""
    return float(np.bincount(codes).max() / len(codes)) if len(codes) else np.nan


def verdict(
    wrong: Floats, *, truth_share: float, has_fixed_slice: bool, is_open: bool, has_classes: bool, answer: ClassOnly
) -> str:
    """Return the name of the first verdict that applies."""
    ladder = {
        "one_class": len(np.unique(wrong)) < 2,
        "fixed_truth": truth_share >= FIXED_SHARE,
        "contains_fixed_truth": has_fixed_slice,
        "open_answers": is_open,
        "unknown": not has_classes,
        "too_few": len(wrong) < MIN_ROWS,
        "answer_skewed": answer.reaches(SKEWED_AUROC),
    }
    return next((name for name, applies in ladder.items() if applies), "none_found")
