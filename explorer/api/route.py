"""`jx.route`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from numpy.typing import ArrayLike

from ..errors import UserError
from ..plots.figures import to_plotly
from ..plots.worth import BUDGETS, routing_figure
from ..stats.routing import Routing
from .inputs import complete_rows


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

    >>> result = route([1, 1, 0, 0], [4, 3, 2, 1], fallback_wrong=[0, 1, 0, 1], budget=0.5)
    >>> result.accuracy, result.random_accuracy, result.n_fixed, result.n_broken
    (0.75, 0.5, 1, 0)
    """
    if not 0 <= budget <= 1:
        raise UserError("budget is a share of the answers, so it must lie between 0 and 1.")
    (own, fallback), scores, clusters, n_left_out = complete_rows(
        {"wrong": wrong, "fallback_wrong": fallback_wrong}, score, cluster
    )
    if not len(own):
        raise UserError("No row has a score and both labels.")
    routing = Routing(own, scores, fallback, clusters)
    found = routing.at(budget)
    accuracies = found.accuracy, routing.own_accuracy, found.random_accuracy, found.perfect_accuracy
    gain, counts = (found.gain.value, found.gain.low, found.gain.high), (found.n_fixed, found.n_broken, found.n_routed)
    return RouteResult(*accuracies, *gain, *counts, routing.n, n_left_out, routing)
