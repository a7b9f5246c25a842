"""ROC curves, and the precision-recall curve."""

from collections.abc import Sequence

import numpy as np

from ..stats.curves import Curve
from . import figures, palette
from .figures import Figure, Trace
from .worth import SHARES

CURVE_POINTS = 150
# The size of a downloaded figure.
SQUARE = {"width": 560, "height": 600}
RECALL = figures.axis("Errors flagged", **SHARES)


def _drawn_points(curve: Curve) -> list[int]:
    return list(np.unique(np.linspace(0, len(curve.thresholds) - 1, CURVE_POINTS).round().astype(int)).tolist())


def roc_line(name: str, curve: Curve, colour: str, dash: str = "solid") -> Trace:
    at = _drawn_points(curve)
    return figures.line(name, np.r_[0, curve.false_alarm_rate[at]], np.r_[0, curve.recall[at]], colour, dash=dash)


def roc_figure(title: str, lines: Sequence[Trace]) -> Figure:
    """Return these curves over the diagonal of chance."""
    chance = figures.line("Chance", [0, 1], [0, 1], palette.MUTED, dash="dot", showlegend=False)
    x = figures.axis("Right answers flagged (false alarms)", **SHARES)
    return figures.figure(title, [chance, *lines], x, RECALL, height=330, showlegend=True) | {"print": SQUARE}


def precision_figure(title: str, curve: Curve) -> Figure:
    at, y = _drawn_points(curve), figures.axis("Flagged that are wrong (precision)", **SHARES)
    line = figures.line("Precision", curve.recall[at], curve.precision[at], palette.WORKSPACE)
    return figures.figure(title, [line], RECALL, y, shapes=[figures.guide(y=float(curve.precision[-1]))]) | {
        "print": SQUARE
    }
