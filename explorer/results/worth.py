"""What acting on a study's score gains: rejection, calibration, a safe threshold, and routing to a fallback."""

from dataclasses import dataclass

import numpy as np

from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..stats import thresholds
from ..stats.arrays import Floats
from ..stats.calibration import Calibration, calibration
from ..stats.curves import Curve
from ..stats.rejection import Rejection, rejection
from ..stats.routing import Routing
from ..store.memo import memoized
from ..study.study import Group, Study

RETRY, RETRY_LABEL = "a retry", "retry_wrong"
# A guaranteed threshold fails for this share of the samples that it could have been set on.
RISK = 0.05
# Fewer shared questions than this say nothing about routing.
MIN_SHARED = 30


@dataclass(frozen=True)
class Guarantee:
    """A threshold above which answers are flagged, and the shares of these rows that it flags."""

    threshold: float
    errors_flagged: float
    false_alarm_rate: float


def _scored(evaluation: Evaluation, score: Detector, group: Group) -> tuple[Floats, Floats]:
    rows = evaluation.scored_rows(group, score)
    return evaluation.study.wrong[rows], evaluation.values(score, group.partition)[rows]


def curve_of(evaluation: Evaluation, score: Detector, group: Group) -> Curve:
    return Curve.of(*_scored(evaluation, score, group))


def rejection_of(evaluation: Evaluation, score: Detector, group: Group) -> Rejection:
    """Return the rejection curve. The score must have an AUROC on this group."""
    clusters = evaluation.study.clusters[evaluation.scored_rows(group, score)]
    return rejection(*_scored(evaluation, score, group), clusters)


def calibration_of(evaluation: Evaluation, score: Detector, group: Group) -> Calibration | None:
    """Return None unless the user declared this column a probability."""
    wrong, values = _scored(evaluation, score, group)
    is_probability = score.family == "own" and score.label in evaluation.study.about.probability_columns
    return calibration(wrong, score.direction * values) if is_probability and len(wrong) else None


def guarantee_of(evaluation: Evaluation, score: Detector, group: Group, max_false_alarm: float) -> Guarantee | None:
    """Return a threshold that holds this false-alarm rate on new answers, or None if the rows cannot support one."""
    (wrong, values), clusters = _scored(evaluation, score, group), evaluation.study.clusters
    of_right, clusters = values[wrong == 0], clusters[evaluation.scored_rows(group, score)][wrong == 0]
    if not 0 < max_false_alarm < 1 or score.was_fitted_on(evaluation.study, group.rows):
        return None
    cut = thresholds.for_false_alarm_rate(
        of_right[thresholds.independent_rows(of_right, clusters)], max_false_alarm, RISK
    )
    if cut is None:
        return None
    return Guarantee(cut, float(np.mean(values[wrong == 1] > cut)), float(np.mean(of_right > cut)))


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


def routing_of(evaluation: Evaluation, score: Detector, group: Group, fallback: str) -> Routing | None:
    """Return the routing of the rows that have a score and both labels, or None if they are too few."""
    study, labels = evaluation.study, fallback_labels(evaluation.study, group, fallback)
    wrong, values = study.wrong[group.rows], evaluation.values(score, group.partition)[group.rows]
    known = ~(np.isnan(wrong + labels) | np.isnan(values))
    if known.sum() < MIN_SHARED:
        return None
    return Routing(wrong[known], values[known], labels[known], study.clusters[group.rows][known])
