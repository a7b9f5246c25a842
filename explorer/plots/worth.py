"""Charts of what acting on a score gains: rejection, calibration and routing."""

from collections.abc import Sequence

import numpy as np

from ..stats.calibration import Calibration
from ..stats.intervals import share_interval
from ..stats.rejection import Rejection
from ..stats.routing import Routed
from . import figures, palette
from .figures import Figure

# In percent of the answers.
BUDGETS = [*range(51), *range(55, 101, 5)]
CURVE_POINTS = 100
SHARES = {"range": [-0.02, 1.02], "tickformat": ".0%"}


def _against_random(
    x: Sequence[float], own: Sequence[float], random: Sequence[float], perfect: Sequence[float]
) -> list[figures.Trace]:
    return [
        figures.line("By the score", x, own, palette.WORKSPACE),
        figures.line("At random", x, random, palette.MUTED, dash="dot"),
        figures.line("Perfect", x, perfect, palette.COMBINED, dash="dash"),
    ]


def rejection_figure(title: str, found: Rejection) -> Figure:
    n = len(found.accuracy)
    at = np.unique(np.linspace(n // 50, n - 1, CURVE_POINTS).round().astype(np.intp))
    lines = (at + 1) / n, found.accuracy[at], np.full(len(at), found.accuracy[-1]), found.perfect[at]
    x, y = (
        figures.axis("Share of answers kept, safest first", **SHARES),
        figures.axis("Accuracy of those kept", tickformat=".0%"),
    )
    return figures.figure(title, _against_random(*(line.tolist() for line in lines)), x, y)


def routing_figure(title: str, outcomes: Sequence[Routed]) -> Figure:
    """`outcomes` has one for each of BUDGETS."""
    own, random, perfect = zip(*((o.accuracy, o.random_accuracy, o.perfect_accuracy) for o in outcomes), strict=True)
    data = _against_random([budget / 100 for budget in BUDGETS], own, random, perfect)
    x, y = figures.axis("Share of answers routed", **SHARES), figures.axis("Accuracy of all answers", tickformat=".0%")
    return figures.figure(title, data, x, y)


def reliability_figure(title: str, found: Calibration) -> Figure:
    shares = [share_interval(n_right, n) for n_right, n in zip(found.n_right.tolist(), found.n.tolist(), strict=True)]
    value, errors = [share.value for share in shares], figures.error_bars(shares, palette.WORKSPACE, 1)
    hover = [f"{n:,} answers" for n in found.n.tolist()]
    data = [
        figures.line("Perfectly calibrated", [0, 1], [0, 1], palette.MUTED, dash="dot"),
        figures.line(
            "Ten bins, with 95% intervals", found.stated, value, palette.WORKSPACE, mode="markers", hovertext=hover
        )
        | {"error_y": errors, "marker": {"color": palette.WORKSPACE, "size": 8}},
    ]
    x, y = figures.axis("Stated chance of being right", **SHARES), figures.axis("Share that are right", **SHARES)
    return figures.figure(title, data, x, y)
