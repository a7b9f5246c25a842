"""The claims that a student picks: the cells that a URL names, in the half for training or the half for testing."""

import numpy as np

from ...stats.arrays import Flags, renumbered
from ...study.study import Study
from ..lesson.claims import CELLS, Cell

# Between the values of one parameter in a URL.
SEPARATOR = "-"


def is_for_training(claims: Study) -> Flags:
    """Return which claims are about a fixed, random half of the countries. The other half are for testing."""
    countries = renumbered(claims.clusters)
    return np.asarray(np.random.default_rng(0).permutation(countries.max() + 1)[countries] % 2 == 0)


def cells_in(value: str) -> list[Cell]:
    """Return the cells that a URL's parameter names."""
    return [cell for name, cell in CELLS.items() if name in value.split(SEPARATOR)]
