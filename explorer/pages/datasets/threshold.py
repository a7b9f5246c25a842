"""The threshold control: what flagging does at a budget, or at a rate that is guaranteed on new answers."""

from decimal import ROUND_FLOOR, Context

import numpy as np

from ...plots import figures, roc
from ...results.worth import Method, curve_of, guarantee_of, routing_of
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...stats import thresholds
from ...store.memo import memoized
from ...study.study import Group
from ..common.filters import FALLBACK
from ..common.request import Links
from ..common.shapes import Aim, RoutedStep, ThresholdControl, ThresholdStep

# In percent.
BUDGETS = (*range(1, 51), *range(55, 101, 5))
RATES = (1, 2, 5, 10, 15, 20, 25, 30, 40, 50)
DASHES = ("dash", "dashdot", "longdash", "dot", "longdashdot")
# The filters of Traces that select the flagged and the kept answers: by the score's direction, and by whether an
# answer that lies on the threshold is flagged.
SIDES = {
    (1, True): ("min", "below"),
    (1, False): ("above", "max"),
    (-1, True): ("max", "above"),
    (-1, False): ("below", "min"),
}


def _shortest(cut: float, beyond: float, fewest_digits: int) -> float:
    """Return a short number that is at most `cut` and above `beyond`. It selects the same answers, and can be typed."""
    for digits in range(fewest_digits, 17):
        if beyond < (short := float(Context(digits, ROUND_FLOOR).create_decimal(repr(cut)))) <= cut:
            return short
    return cut


@memoized
def _aims(evaluation: Evaluation, score: Detector, group: Group) -> list[Aim]:
    curve, direction = curve_of(evaluation, score, group), score.direction

    def step(percent: int, cut: float | None, flagged: tuple[int, int]) -> ThresholdStep:
        own = None if cut is None else direction * cut + 0.0
        return {"percent": percent, "cut": own, "n_caught": flagged[0], "n_alarms": flagged[1]}

    def at_budget(percent: int) -> ThresholdStep:
        at = curve.at_budget(percent / 100)
        flagged, kept = float(curve.thresholds[at]), float(np.r_[curve.thresholds[at + 1 : at + 2], -np.inf][0])
        return step(percent, _shortest(flagged, kept, 3), (int(curve.caught[at]), int(curve.false_alarms[at])))

    def guaranteed(name: str, label: str, question: str, method: Method, default: int, promised: str) -> Aim:
        found, steps = [guarantee_of(evaluation, score, group, method, rate / 100) for rate in RATES], []
        for rate, safe in zip(RATES, found, strict=True):
            if (cut := safe.threshold) is None:
                steps.append(step(rate, None, (0, 0)))
            else:
                lowest_flagged = float(curve.thresholds[curve.thresholds > cut].min(initial=np.inf))
                short = -_shortest(-cut, -lowest_flagged, 5)
                steps.append(step(rate, short, curve.flagged_above(cut)))
        counts = ", counting each question once" if found[0].counts == "clusters" else ""
        promise = f"With {1 - thresholds.RISK:.0%} confidence, at most {{}} of new {promised}{counts}."
        sides = SIDES[direction, False]
        return Aim(
            name=name, label=label, question=question, default=default, promise=promise, sides=sides, steps=steps
        )

    steps, sides = list(map(at_budget, BUDGETS)), SIDES[direction, True]
    return [
        Aim(
            name="budget",
            label="A budget",
            question="Share of answers to flag",
            default=20,
            promise="",
            sides=sides,
            steps=steps,
        ),
        guaranteed(
            "alarms",
            "False alarms",
            "Right answers that may be flagged",
            thresholds.for_false_alarm_rate,
            5,
            "right answers will be flagged",
        ),
        guaranteed(
            "errors",
            "Errors kept",
            "Kept answers that may be wrong",
            thresholds.for_error_rate,
            20,
            "kept answers will be wrong",
        ),
    ]


def _with_routing(aims: list[Aim], evaluation: Evaluation, score: Detector, group: Group, fallback: str) -> list[Aim]:
    routing, unanswered = routing_of(evaluation, score, group, fallback)
    if routing is None:
        return aims
    rows, values = evaluation.scored_rows(group, score), evaluation.values(score, group.partition)
    # For each number of flagged answers, how many of those the fallback answered.
    n_answered = np.r_[0, np.cumsum(~np.isin(rows[np.argsort(-values[rows])], unanswered))]

    def routed(step: ThresholdStep) -> ThresholdStep:
        found = routing.at(n_answered[step["n_caught"] + step["n_alarms"]] / routing.n)
        outcome = RoutedStep(
            n_fixed=found.n_fixed,
            n_broken=found.n_broken,
            accuracy=round(found.accuracy, 5),
            random_accuracy=round(found.random_accuracy, 5),
            gain=(round(found.gain.low, 5), round(found.gain.high, 5)),
        )
        return {**step, "routed": outcome}

    return [{**aim, "steps": list(map(routed, aim["steps"]))} for aim in aims]


def threshold_control(
    evaluation: Evaluation, to: Links, group: Group, scores: list[Detector], focus: Detector, fallback: str
) -> ThresholdControl:
    """Return the ROC curves of these scores, with the control that moves a marker along that of `focus`."""
    styles = dict(zip(scores, figures.styles_of([score.family for score in scores]), strict=True))
    lines = []
    for position, score in enumerate(scores):
        name = f"{score.short} {evaluation.estimate(score, group).auroc.value:.2f}"
        dash = "solid" if score == focus else DASHES[position % len(DASHES)]
        lines.append(roc.roc_line(name, curve_of(evaluation, score, group), styles[score][0], dash))
    estimate, aims = evaluation.estimate(focus, group), _aims(evaluation, focus, group)
    title = f"ROC curve: {evaluation.study.name_of(group)}, n = {estimate.n:,}"
    return {
        "type": "threshold",
        "figure": roc.roc_figure(title, [*lines, figures.cursor([styles[focus][0]])]),
        "n_wrong": estimate.n_wrong,
        "n_right": estimate.n - estimate.n_wrong,
        "traces": to.traces(focus, group),
        "aims": _with_routing(aims, evaluation, focus, group, fallback) if fallback else aims,
        "fallback": evaluation.study.info(fallback).title or fallback,
        "fallback_column": FALLBACK + fallback,
    }
