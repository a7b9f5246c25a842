"""`jx.auroc`."""

from __future__ import annotations

from dataclasses import dataclass

from numpy.typing import ArrayLike

from ..stats.intervals import CROSS_VALIDATED_WIDENING, Ranking
from .inputs import complete_rows


@dataclass(frozen=True)
class Auroc:
    """An AUROC with its 95% interval. All three are NaN unless there are both wrong and right rows."""

    auroc: float
    ci_low: float
    ci_high: float
    n: int
    n_wrong: int
    n_left_out: int


def auroc(wrong: ArrayLike, score: ArrayLike, cluster: ArrayLike | None = None, cross_validated: bool = True) -> Auroc:
    """The chance that a wrong answer scores above a right one. Ties count half, and nothing is flipped.

    `wrong` is 1 or True for a wrong answer. Rows that are equal in `cluster`, such as those of one question, are
    not taken as independent. The interval allows for an out-of-fold score, unless `cross_validated` is False.
    A row with a missing label or score is left out and counted.

    >>> result = auroc([0, 1, 0, 1, None], [0.1, 0.5, 0.5, 0.9, 0.3])
    >>> result.auroc, result.n, result.n_left_out
    (0.875, 4, 1)
    """
    labels, scores, clusters, n_left_out = complete_rows(wrong, score, cluster)
    ranking = Ranking(labels, scores, clusters, CROSS_VALIDATED_WIDENING if cross_validated else 1)
    found = ranking.interval()
    return Auroc(found.value, found.low, found.high, len(labels), ranking.n_wrong, n_left_out)
