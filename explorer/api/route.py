"""`jx.route`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import UserError
from ..formatting import examples
from ..plots.figures import to_plotly
from ..plots.worth import BUDGETS, routing_figure
from ..stats.routing import Routing
from .inputs import checked_columns, warn


@dataclass(frozen=True)
class RouteResult:
    """What routing achieved. Accuracies are shares of all n answers."""

    accuracy: float
    # With no routing, with as many answers routed at random, and with the best possible choice of them.
    own_accuracy: float
    random_accuracy: float
    perfect_accuracy: float
    # `accuracy` less `random_accuracy`, with its 95% interval.
    gain: float
    ci_low: float
    ci_high: float
    # Routed answers that went from wrong to right, and from right to wrong.
    n_fixed: int
    n_broken: int
    n_routed: int
    n: int
    n_left_out: int
    # The positions of the graded and scored rows that the fallback did not answer. They are among those left out.
    unanswered: list[int] = field(repr=False)
    _routing: Routing = field(repr=False, compare=False)

    def plot(self) -> Any:
        """Return a Plotly `Figure` of the accuracy at every budget, beside random and perfect routing."""
        outcomes = [self._routing.at(budget / 100) for budget in BUDGETS]
        return to_plotly(routing_figure("Accuracy when the riskiest answers go to the fallback", outcomes))


def route(
    wrong: ArrayLike, score: ArrayLike, fallback_wrong: ArrayLike, budget: float = 0.2, cluster: ArrayLike | None = None
) -> RouteResult:
    """Send the riskiest share of the answers to a fallback, and see whether that beats choosing them at random.

    `fallback_wrong` is the label of the fallback's answer to each row's question: a larger model's, or a retry's.
    Rows that tie at the cut are routed in equal parts. A row that lacks a label or a score is left out and counted.
    Those that only the fallback lacks are listed in `unanswered`, with a warning.

    >>> result = route([1, 1, 0, 0], [4, 3, 2, 1], fallback_wrong=[0, 1, 0, 1], budget=0.5)
    >>> result.accuracy, result.random_accuracy, result.n_fixed, result.n_broken
    (0.75, 0.5, 1, 0)
    """
    if not 0 <= budget <= 1:
        raise UserError("budget is a share of the answers, so it must lie between 0 and 1.")
    (own, fallback), scores, clusters = checked_columns(
        {"wrong": wrong, "fallback_wrong": fallback_wrong}, score, cluster
    )
    is_scored = ~np.isnan(own + scores)
    kept, unanswered = is_scored & ~np.isnan(fallback), np.flatnonzero(is_scored & np.isnan(fallback)).tolist()
    if not kept.any():
        raise UserError("No row has a score and both labels.")
    routing = Routing(own[kept], scores[kept], fallback[kept], clusters[kept])
    if unanswered:
        warn(
            f"The fallback did not answer {len(unanswered):,} of {is_scored.sum():,} rows (at positions "
            f"{examples(list(map(str, unanswered)))}). Without them, the accuracy before routing is "
            f"{routing.own_accuracy:.1%} and not {1 - own[is_scored].mean():.1%}."
        )
    found = routing.at(budget)
    accuracies = found.accuracy, routing.own_accuracy, found.random_accuracy, found.perfect_accuracy
    gain, counts = (found.gain.value, found.gain.low, found.gain.high), (found.n_fixed, found.n_broken, found.n_routed)
    return RouteResult(*accuracies, *gain, *counts, routing.n, len(own) - routing.n, unanswered, routing)
