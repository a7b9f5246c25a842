"""The budget slider: what routing the riskiest answers to a fallback gains, or with no fallback, what it flags."""

import numpy as np

from ...plots import figures, palette, worth
from ...plots.figures import Figure
from ...results.worth import curve_of, routing_of
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...stats.arrays import Rows
from ...stats.curves import Curve, budget_size
from ...stats.routing import Routed
from ...study.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block
from ..common.request import Links
from ..common.shapes import Frame

BUDGETS = worth.BUDGETS[1:]
DEFAULT_BUDGET = 20
CURVE_POINTS = 150
DASHES = ("dash", "dashdot", "longdash", "dot", "longdashdot")
SQUARE = {"width": 560, "height": 600}


def risk_label(score: Detector) -> str:
    """Return the name of the score as it is ranked, with higher for likelier wrong."""
    return f"{score.label}, negated" if score.direction < 0 else score.label


def _drawn_points(curve: Curve) -> Rows:
    """Return an even sample of the curve, with every point that the slider can reach."""
    even = np.linspace(0, len(curve.thresholds) - 1, CURVE_POINTS).round().astype(np.intp)
    return np.union1d(even, [curve.at_budget(budget / 100) for budget in BUDGETS])


def _curves(evaluation: Evaluation, group: Group, scores: list[Detector], focus: Detector) -> list[Figure]:
    """Return the ROC and the precision-recall chart, each with a marker for the slider to move along `focus`."""
    roc, precision = [], []
    styles = dict(zip(scores, figures.styles_of([score.family for score in scores]), strict=True))
    for position, score in enumerate(scores):
        curve = curve_of(evaluation, score, group)
        at, colour = _drawn_points(curve), styles[score][0]
        dash = "solid" if score == focus else DASHES[position % len(DASHES)]
        finding = badges.flag(evaluation, score, group).text
        name = f"{score.short} ({evaluation.estimate(score, group).auroc.value:.3f}, {finding})"
        x, y = np.r_[0, curve.false_alarm_rate[at]], np.r_[0, curve.recall[at]]
        roc.append(figures.line(name, x, y, colour, dash=dash))
        precision.append(figures.line(score.short, curve.recall[at], curve.precision[at], colour, dash=dash))
    estimate, cursor = evaluation.estimate(focus, group), figures.cursor([styles[focus][0]])
    where = f"{evaluation.study.name_of(group)}, n = {estimate.n:,}"
    recall = figures.axis("Errors flagged (recall)", **worth.SHARES)
    alarms = figures.axis("Right answers flagged (false alarms)", **worth.SHARES)
    flagged = figures.axis("Flagged that are wrong (precision)", **worth.SHARES)
    chance = figures.line("Chance", [0, 1], [0, 1], palette.MUTED, dash="dot", showlegend=False)
    guides = [figures.guide(y=estimate.n_wrong / estimate.n)]
    return [
        figures.figure(f"ROC curve: {where}", [chance, *roc, cursor], alarms, recall) | {"print": SQUARE},
        figures.figure(
            f"Precision and recall: {where}", [*precision, cursor], recall, flagged, shapes=guides, showlegend=True
        )
        | {"print": SQUARE},
    ]


def _flagging_frame(curve: Curve, budget: int, traces: b.Link) -> Frame:
    at = curve.at_budget(budget / 100)
    n_errors, n_alarms = int(curve.caught[at]), int(curve.false_alarms[at])
    n_wrong, n_right = int(curve.caught[-1]), int(curve.false_alarms[-1])
    n, n_flagged, cut = n_wrong + n_right, n_errors + n_alarms, repr(float(curve.thresholds[at]))

    def count(size: int, outcome: str, side: str) -> b.Span:
        return b.link(f"{size:,}", traces | {"outcome": outcome, side: cut})

    ties = (
        " That is more than you chose, because answers with equal scores go together."
        if n_flagged > budget_size(budget / 100, n)
        else ""
    )
    sentence = [
        f"The riskiest {n_flagged:,} of {n:,} answers hold ",
        b.strong(f"{n_errors / n_wrong:.0%} of the errors"),
        f". As many chosen at random would hold {n_flagged / n:.0%}.{ties}",
    ]
    counts = [
        ["Wrong", count(n_errors, "wrong", "min"), count(n_wrong - n_errors, "wrong", "below")],
        ["Right", count(n_alarms, "right", "min"), count(n_right - n_alarms, "right", "below")],
    ]
    points = [([n_alarms / n_right], [n_errors / n_wrong]), ([n_errors / n_wrong], [n_errors / n_flagged])]
    blocks = [b.columns(b.paragraph(sentence), b.table("", ["Answer", "Flagged", "Kept"], counts))]
    return {"value": budget, "points": figures.rounded(points), "blocks": blocks}


def _routing_frame(curve: Curve, budget: int, routed: Routed, before: Routed, fallback: str) -> Frame:
    at, gain = curve.at_budget(budget / 100), routed.gain
    verdict = "better than" if gain.low > 0 else "worse than" if gain.high < 0 else "not clearly different from"
    points = " to ".join(b.number(100 * bound, "+.1f") for bound in (gain.low, gain.high))
    sentence = [
        f"Sending the riskiest {b.counted(routed.n_routed, 'answer')} to {fallback} fixes {routed.n_fixed:,} and "
        f"breaks {routed.n_broken:,}. Accuracy goes from {before.accuracy:.1%} to ",
        b.strong(f"{routed.accuracy:.1%}"),
        f", which is {verdict} the {routed.random_accuracy:.1%} of routing at random ({points} points).",
    ]
    marks = [([budget / 100], [routed.accuracy]), ([curve.false_alarm_rate[at]], [curve.recall[at]])]
    return {"value": budget, "points": figures.rounded(marks), "blocks": [b.paragraph(sentence)]}


def budget_slider(
    evaluation: Evaluation, to: Links, group: Group, scores: list[Detector], focus: Detector, fallback: str
) -> Block:
    """Return the slider with its two charts. `focus` is the one among the scores that decides what is flagged."""
    curve, charts = curve_of(evaluation, focus, group), _curves(evaluation, group, scores, focus)
    if not fallback or not (routing := routing_of(evaluation, focus, group, fallback)):
        traces = to("traces", group=group.name, score=focus.id, scored="1")
        frames = [_flagging_frame(curve, budget, traces) for budget in BUDGETS]
        return b.slider("budget", "Share of answers flagged", DEFAULT_BUDGET, frames, charts)
    before, *outcomes = (routing.at(budget / 100) for budget in worth.BUDGETS)
    title = f"Routing {evaluation.study.name_of(group)} to {fallback}, by {focus.label}, on {routing.n:,} rows"
    chart = worth.routing_figure(title, [before, *outcomes])
    chart["data"] = [*chart["data"], figures.cursor([palette.WORKSPACE])]
    frames = [_routing_frame(curve, *step, before, fallback) for step in zip(BUDGETS, outcomes, strict=True)]
    return b.slider("budget", f"Share of answers sent to {fallback}", DEFAULT_BUDGET, frames, [chart, charts[0]])
