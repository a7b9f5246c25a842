"""What acting on a study's score gains: rejection, calibration, a safe threshold, and routing to a fallback."""

from collections.abc import Callable

import numpy as np

from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..stats.arrays import Floats, Rows
from ..stats.calibration import Calibration, calibration
from ..stats.curves import Curve
from ..stats.rejection import Rejection, rejection
from ..stats.routing import Routing
from ..stats.thresholds import Guarantee
from ..store.memo import memoized
from ..study.study import Group, Study

RETRY, RETRY_LABEL = "a retry", "retry_wrong"
# Fewer shared questions than this say nothing about routing.
MIN_SHARED = 30
# From the labels, the scores, the clusters and a rate to a threshold.
Method = Callable[[Floats, Floats, Rows, float], Guarantee]


def _scored(evaluation: Evaluation, score: Detector, group: Group) -> tuple[Floats, Floats]:
    rows = evaluation.scored_rows(group, score)
    return evaluation.study.wrong[rows], evaluation.values(score, group.partition)[rows]


def curve_of(evaluation: Evaluation, score: Detector, group: Group) -> Curve:
    return Curve.of(*_scored(evaluation, score, group))


def rejection_of(evaluation: Evaluation, score: Detector, group: Group) -> Rejection:
    """Return the rejection curve. The score must have an AUROC on this group."""
    clusters = evaluation.study.clusters[evaluation.scored_rows(group, score)]
    return rejection(*_scored(evaluation, score, group), clusters, score.widening)


def calibration_of(evaluation: Evaluation, score: Detector, group: Group) -> Calibration | None:
    """Return None unless the user declared this column a probability."""
    wrong, values = _scored(evaluation, score, group)
    is_probability = score.family == "own" and score.label in evaluation.study.about.probability_columns
    return calibration(wrong, score.direction * values) if is_probability and len(wrong) else None


def guarantee_of(
    evaluation: Evaluation,
    score: Detector,
    group: Group,
    method: Method,
    rate: float,
) -> Guarantee:
    """Return a threshold that holds this rate on new answers, by one of the two methods of `stats.thresholds`."""
    if not 0 < rate < 1 or score.was_fitted_on(evaluation.study, group.rows):
        return Guarantee(None, 0, "answers")
    return method(
        *_scored(evaluation, score, group), evaluation.study.clusters[evaluation.scored_rows(group, score)], rate
    )


def fallback_labels(study: Study, group: Group, fallback: str) -> Floats:
    """Return, for each row of the group, whether the fallback got its question wrong, or NaN if that is unknown."""
    if fallback == RETRY:
        return study.numbers(RETRY_LABEL)[group.rows]
    if (questions := study.questions) is None:
        return np.full(len(group.rows), np.nan)
    # The extra last place is for a blank question, whose code is -1.
    rows, labels = study.group(fallback).rows, np.full(questions.max() + 2, np.nan)
    rows = rows[(questions[rows] >= 0) & ~np.isnan(study.wrong[rows])][::-1]
    labels[questions[rows]] = study.wrong[rows]
    return labels[questions[group.rows]]


@memoized
def fallbacks(study: Study, group: Group) -> list[str]:
    """Return a retry and the other datasets, if they answered most of this group's questions, most accurate first."""
    model, accuracies = study.info(group.dataset).model, {}
    others = [g.name for g in study.datasets if g.name != group.dataset and not study.info(g.name).caveat]
    for name in (RETRY, *(name for name in others if not model or study.info(name).model != model)):
        labels = fallback_labels(study, group, name)
        if np.count_nonzero(~np.isnan(labels)) >= max(MIN_SHARED, len(group.rows) / 2):
            accuracies[name] = 1 - np.nanmean(labels)
    return sorted(accuracies, key=lambda name: -accuracies[name])


def routing_of(evaluation: Evaluation, score: Detector, group: Group, fallback: str) -> tuple[Routing | None, Rows]:
    """Return the routing of the scored rows that the fallback answered, or None if too few. The rest follow."""
    study, rows = evaluation.study, evaluation.scored_rows(group, score)
    labels = fallback_labels(study, Group(group.name, rows), fallback)
    known, unanswered = rows[~np.isnan(labels)], rows[np.isnan(labels)]
    if len(known) < MIN_SHARED:
        return None, unanswered
    values = evaluation.values(score, group.partition)[known]
    return Routing(study.wrong[known], values, labels[~np.isnan(labels)], study.clusters[known]), unanswered
