"""Divide rows into blocks of similar ones, so that the joint check solves many small problems and not one vast one.

Rows that agree in every shortcut are one *cell*, and are never parted. Each choice here is made from the label and
the shortcuts alone, so that neither the order of the rows nor the names of the classes can change a block.
"""

from collections.abc import Sequence

import numpy as np

from ..stats.arrays import Flags, Floats, Rows, crossed, renumbered

# A block costs the cube of its size. At this size the whole check takes about as long as 100 AUROCs.
BLOCK_CELLS = 300
# A sample of this size still gives an AUROC to about 0.005.
MAX_CELLS = 50_000


def by_content(codes: Rows, wrong: Flags, numbers: Sequence[Floats]) -> Rows:
    """Return new codes that order the classes by error rate, then size, then mean number. Alike ones share a code."""
    codes = renumbered(codes)
    sizes = np.bincount(codes)
    rates, means = (np.bincount(codes, values) / sizes for values in (wrong, sum(numbers, np.zeros(len(codes)))))
    return crossed(crossed(renumbered(rates), sizes), renumbered(means.round(9)))[codes]


def sampled(cells: Rows, wrong: Flags) -> Rows:
    """Return all the cells, or a seeded sample of MAX_CELLS. Those with the rarer outcome fill up to half of it."""
    has_rarer = np.bincount(cells, wrong if wrong.mean() < 0.5 else ~wrong) > 0
    order = np.random.default_rng(0).permutation(len(has_rarer))
    rarer, others = order[has_rarer[order]], order[~has_rarer[order]]
    rarer = rarer[: max(MAX_CELLS // 2, MAX_CELLS - len(others))]
    return np.sort(np.r_[rarer, others[: MAX_CELLS - len(rarer)]])


def blocks_of(cells: Rows, classes: list[Rows], numbers: list[Floats], last_resort: Rows) -> list[Rows]:
    """Halve the cells until the parts are small: between classes while there are several, then by each number in turn.

    The other arguments have a value for every cell. A cut never falls between equal values.
    """
    if len(cells) <= BLOCK_CELLS:
        return [cells]
    values = next((key[cells] for key in (*classes, *numbers, last_resort) if np.ptp(key[cells])), cells)
    levels, counts = np.unique(values, return_counts=True)
    is_low = values <= levels[np.argmin(np.abs(counts.cumsum()[:-1] - len(cells) / 2))]
    in_turn = numbers[1:] + numbers[:1] if any(np.array_equal(values, x[cells]) for x in numbers) else numbers
    return [block for half in (is_low, ~is_low) for block in blocks_of(cells[half], classes, in_turn, last_resort)]
