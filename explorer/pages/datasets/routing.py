"""One dataset's curves, the routing budget that moves along them, and its distributions."""

import numpy as np

from ...detectors.base import Detector, Scorer
from ...plots import figures, palette
from ...stats.arrays import Rows
from ...stats.curves import Curve, budget_size
from ...traces.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block
from ..common.request import PageRequest
from ..common.shapes import Choice, Frame

BUDGETS = [*range(1, 51), *range(55, 101, 5)]
DEFAULT_BUDGET = 20
CURVE_POINTS = 150
DASHES = ("dash", "dashdot", "longdash", "dot", "longdashdot")
SQUARE = {"width": 560, "height": 600}


def risk_label(score: Detector) -> str:
    return f"{score.label}, negated" if score.direction < 0 else score.label


def detail(request: PageRequest, scorer: Scorer, group_choice: Choice) -> list[Block]:
    evaluation = request.evaluation
    group, focus = evaluation.study.group(group_choice["value"]), scorer.focus
    choices = [group_choice]
    if request.exported is None:
        choice, focus = request.choose_score(focus)
        choices.append(choice | {"label": "Route by"})
    blocks = [b.controls(*choices)]
    estimate = evaluation.estimate(focus, group)
    if caveat := evaluation.study.info(group.dataset).caveat:
        blocks.append(b.warning(caveat))
    if not estimate.auroc.defined:
        return [*blocks, b.warning(f"{group.name} has no curve: {estimate.reason}.")]

    audit = request.to("confounds", group=group.name, score=focus.id)
    summary = f"{focus.label} has AUROC {b.with_bounds(estimate.auroc)} on {b.counted(estimate.n, 'row')}"
    how = f" ({evaluation.how_scored(focus, group)})."
    blocks.append(
        b.paragraph([summary, how, *badges.badge(evaluation, focus, group, audit), " ", b.link("Audit it", audit)])
    )
    scores = [s for s in dict.fromkeys([*scorer.detectors, focus]) if evaluation.estimate(s, group).auroc.defined]
    blocks.append(_budget(request, group, scores, focus))

    rows = evaluation.scored_rows(group, focus)
    values = evaluation.values(focus, group.partition)[rows]
    charts: list[Block] = [
        figures.histogram("Scores of right and wrong answers", risk_label(focus), evaluation.study.wrong[rows], values)
    ]
    with_profile, profiles = evaluation.study.entropies(rows)
    if len(with_profile):
        charts.append(figures.layer_profiles(evaluation.study.wrong[with_profile], profiles))
    else:
        charts.append(b.note("This study has no entropies by layer, so there is no layer profile."))
    return [*blocks, b.columns(*charts)]


def _drawn_points(curve: Curve) -> Rows:
    """An even sample of the curve, with every point that the slider can reach."""
    even = np.linspace(0, len(curve.thresholds) - 1, CURVE_POINTS).round().astype(np.intp)
    return np.union1d(even, [curve.at_budget(budget / 100) for budget in BUDGETS])


def _budget(request: PageRequest, group: Group, scores: list[Detector], focus: Detector) -> Block:
    evaluation = request.evaluation
    curves = {}
    for score in scores:
        rows = evaluation.scored_rows(group, score)
        curves[score] = Curve.of(evaluation.study.wrong[rows], evaluation.values(score, group.partition)[rows])
    roc, precision = [], []
    styles = dict(zip(scores, figures.styles_of([score.family for score in scores]), strict=True))
    for position, (score, curve) in enumerate(curves.items()):
        at, colour = _drawn_points(curve), styles[score][0]
        dash = "solid" if score == focus else DASHES[position % len(DASHES)]
        finding = badges.flag(evaluation, score, group).text
        name = f"{score.short} ({evaluation.estimate(score, group).auroc.value:.3f}, {finding})"
        roc.append(
            figures.line(name, np.r_[0, curve.false_alarm_rate[at]], np.r_[0, curve.recall[at]], colour, dash=dash)
        )
        precision.append(figures.line(score.short, curve.recall[at], curve.precision[at], colour, dash=dash))
    routed = curves[focus]
    cursor = figures.cursor([styles[focus][0]])
    share = {"range": [-0.02, 1.02], "tickformat": ".0%"}
    caught = figures.axis("Errors caught (recall)", **share)
    alarms, n = figures.axis("Right answers routed (false positive rate)", **share), f"n = {routed.flagged[-1]:,}"
    chance = figures.line("Chance", [0, 1], [0, 1], palette.MUTED, dash="dot", showlegend=False)
    charts = [
        figures.figure(f"ROC curve with AUROC, {n}", [chance, *roc, cursor], alarms, caught),
        figures.figure(
            f"Precision and recall, {n}",
            [*precision, cursor],
            caught,
            figures.axis("Routed that are wrong (precision)", **share),
            shapes=[figures.guide(y=float(routed.precision[-1]))],
        ),
    ]
    traces = request.to("traces", group=group.name, score=focus.id, scored="1")
    frames = [_frame(routed, budget, traces) for budget in BUDGETS]
    return b.slider(
        "budget",
        "Routing budget: share of answers sent for checking",
        DEFAULT_BUDGET,
        frames,
        [chart | {"print": SQUARE} for chart in charts],
    )


def _frame(curve: Curve, budget: int, traces: b.Link) -> Frame:
    at = curve.at_budget(budget / 100)
    caught, alarms = int(curve.caught[at]), int(curve.false_alarms[at])
    n_wrong, n_right = int(curve.caught[-1]), int(curve.false_alarms[-1])
    recall, cut = caught / n_wrong, repr(float(curve.thresholds[at]))

    def count(n: int, outcome: str, side: str) -> b.Span:
        return b.link(f"{n:,}", traces | {"outcome": outcome, side: cut})

    is_over = caught + alarms > budget_size(budget / 100, n_wrong + n_right)
    ties = " Ties at the cut take this over the budget." if is_over else ""
    sentence = [
        f"Routing the riskiest {caught + alarms:,} of {n_wrong + n_right:,} answers catches ",
        b.strong(f"{recall:.0%} of the errors"),
        f"; routing as many at random would catch {(caught + alarms) / (n_wrong + n_right):.0%}.{ties}",
    ]
    counts = [
        ["Wrong", count(caught, "wrong", "min"), count(n_wrong - caught, "wrong", "below")],
        ["Right", count(alarms, "right", "min"), count(n_right - alarms, "right", "below")],
    ]
    points = [([alarms / n_right], [recall]), ([recall], [caught / (caught + alarms)])]
    return {
        "value": budget,
        "points": figures.rounded(points),
        "blocks": [b.columns(b.paragraph(sentence), b.table("", ["Answer", "Routed", "Kept"], counts))],
    }
