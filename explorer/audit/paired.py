"""The difference of two scores' AUROCs, with the shortcuts held fixed."""

import numpy as np

from ..stats.arrays import Floats, Rows, renumbered
from ..stats.intervals import Interval, Z, margin_from_influence
from .plan import Plan


def adjusted_difference(plan: Plan, score: Floats, baseline: Floats, clusters: Rows, widening: float = 1) -> Interval:
    """Return the score's AUROC less the baseline's, paired, under the one check that holds everything fixed.

    It is undefined if there is nothing to hold fixed, or if the shortcuts fix the label.
    """
    if not plan.complete or (check := plan.checks[plan.complete]).null_variance == np.inf:
        return Interval()
    (own, own_influence), (other, other_influence) = (check.measure(renumbered(one)) for one in (score, baseline))
    difference = round(own - other, 9)
    margin = margin_from_influence((own_influence - other_influence)[check.rows], clusters[check.rows])
    if difference and margin < 1e-6:
        # Nothing varies from row to row, which is not certainty. Take the two scores to be unrelated instead.
        margin = Z * (2 * check.null_variance) ** 0.5
    return Interval(difference, difference - widening * margin, difference + widening * margin)
