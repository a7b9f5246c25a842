"""The lab's data: the Lesson's claims about capitals, in four cells by their truth and the model's answer."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ...stats.arrays import Flags, renumbered
from ...store.memo import memoized
from ...study.strata import classes
from ...study.study import Study
from ..lesson.claims import claim_rows

# Between the values of one parameter in a URL.
SEPARATOR = "-"


class Cell(NamedTuple):
    is_true: bool
    said_yes: bool

    @property
    def name(self) -> str:
        return f"{'True' if self.is_true else 'False'} claim, said {'yes' if self.said_yes else 'no'}"

    @property
    def is_wrong(self) -> bool:
        return self.is_true != self.said_yes


# By their names in a URL.
CELLS = {"ty": Cell(True, True), "tn": Cell(True, False), "fy": Cell(False, True), "fn": Cell(False, False)}


@memoized
def claims_of(starter: Study) -> Study:
    """Return the starter study's claims, as a study of their own."""
    rows = claim_rows(starter)
    return Study(starter.about, {name: values[rows] for name, values in starter.table.items()})


def is_true(claims: Study) -> Flags:
    return classes(claims, "truth").matches("yes")


def said_yes(claims: Study) -> Flags:
    return classes(claims, "answer_class").matches("yes")


def in_cells(claims: Study, cells: Iterable[Cell]) -> Flags:
    """Return which claims are in any of these cells."""
    return np.isin(2 * is_true(claims) + said_yes(claims), [2 * cell.is_true + cell.said_yes for cell in cells])


def is_for_training(claims: Study) -> Flags:
    """Return which claims are about a fixed, random half of the countries. The other half are for testing."""
    countries = renumbered(claims.clusters)
    return np.asarray(np.random.default_rng(0).permutation(countries.max() + 1)[countries] % 2 == 0)


def cells_in(value: str) -> list[Cell]:
    """Return the cells that a URL's parameter names."""
    return [cell for name, cell in CELLS.items() if name in value.split(SEPARATOR)]
