"""The pooled ROC curve, beside the curves of the check that explains most of it."""

import numpy as np

from ...audit.findings import Audit
from ...audit.shortcuts import TOGETHER
from ...plots import figures, palette, roc
from ...plots.audit import check_label
from ...plots.figures import Figure
from ...stats.arrays import renumbered
from ...stats.curves import Curve
from ..common.filters import largest_strata, shared_exact_checks

RATES = np.linspace(0, 1, 101)
# Only the largest strata get a curve of their own, and only with this many rows of each outcome.
MAX_STRATA_DRAWN, MIN_ROWS_DRAWN = 6, 8


def curves_figure(result: Audit) -> Figure:
    wrong, lines = result.shortcuts.wrong.astype(float), list[figures.Trace]()
    exact = [check for check in result.checks if check.name != TOGETHER and check.interval.defined]
    if exact:
        check = (
            result.explained_by
            if result.explained_by in exact
            else min(exact, key=lambda one: (not one.decides, one.auroc))
        )
        strata = sorted(largest_strata(result.shortcuts)[check.name], key=lambda stratum: -stratum.weight)
        for rows in (stratum.rows for stratum in strata[:MAX_STRATA_DRAWN]):
            if min(wrong[rows].sum(), (1 - wrong[rows]).sum()) >= MIN_ROWS_DRAWN:
                line = roc.roc_line("One such group", Curve.of(wrong[rows], result.score[rows]), palette.PALE)
                lines.append(line | {"showlegend": not lines})
        flagged = shared_exact_checks(result.shortcuts)[check.name].curve(renumbered(result.score), RATES)
        name = f"{check_label(result, check.name)} {check.auroc:.2f}"
        lines.append(figures.line(name, np.r_[0, RATES], np.r_[0, flagged], palette.WRONG, dash="dash"))
    pooled = roc.roc_line(f"All answers {result.plain.value:.2f}", Curve.of(wrong, result.score), palette.WORKSPACE)
    return roc.roc_figure(
        "ROC curve: all answers, and only those that are alike" if exact else "ROC curve", [*lines, pooled]
    )
