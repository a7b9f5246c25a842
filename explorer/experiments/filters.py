"""The divisions of a study that a link to its traces may name, beyond its own columns."""

import json
from collections.abc import Sequence

import numpy as np

from ..detectors.base import Detector
from ..detectors.evaluation import Evaluation
from ..errors import UserError
from ..stats.checks import Comparison
from ..store.memo import memoized
from ..traces.strata import BLANK, Strata
from ..traces.study import Group
from .audit import audit
from .quadrants import quadrant_axes, strata_of

CONFIDENCE, CONFIDENT = "confidence within its dataset", "upper half"
LABELS, SOUND = "label quality", "sound"
CHECK = "check:"
MAX_STRATA = 20


def check_filter(score: Detector, group: Group, check: str, controls: Sequence[str] = ()) -> str:
    """Names the strata of one check of one audit. A value is then the place of a stratum in `largest_strata`."""
    return CHECK + json.dumps([check, group.name, score.id, *controls], ensure_ascii=False)


@memoized
def largest_strata(comparison: Comparison) -> list[np.ndarray]:
    """The compared rows of the strata with most weight, in the strata's own order."""
    rows = comparison.rows
    weights = np.bincount(comparison.strata[rows], comparison.weights[rows])
    largest = np.sort(np.argsort(-weights, kind="stable")[: min(MAX_STRATA, np.count_nonzero(weights))])
    return [rows[comparison.strata[rows] == code] for code in largest]


def confidence_of(evaluation: Evaluation) -> Detector | None:
    axes = quadrant_axes(evaluation)
    return axes[0] if axes else next((s for s in evaluation.headline_scores.values() if s.direction < 0), None)


def filter_strata(evaluation: Evaluation, name: str) -> Strata:
    return _of_check(evaluation, name) if name.startswith(CHECK) else _named(evaluation, name)


@memoized
def _named(evaluation: Evaluation, name: str) -> Strata:
    study = evaluation.study
    if name == LABELS:
        return Strata(study.is_sound.astype(np.intp), ["unreliable", SOUND])
    if name == CONFIDENCE and (confidence := confidence_of(evaluation)):
        doubt, codes = evaluation.values(confidence), np.zeros(len(study), np.intp)
        for group in study.datasets:
            rows = group.rows[~np.isnan(doubt[group.rows]) & study.is_sound[group.rows]]
            codes[rows] = 1 + (doubt[rows] <= np.median(doubt[rows])) if len(rows) else 0
        return Strata(codes, [BLANK, "lower half", CONFIDENT])
    return strata_of(evaluation, name)


def _of_check(evaluation: Evaluation, name: str) -> Strata:
    try:
        check, group_name, score_id, *controls = map(str, json.loads(name.removeprefix(CHECK)))
        score, group = evaluation.scores[score_id], evaluation.study.group(group_name)
        comparison = audit(evaluation, score, group, tuple(controls)).comparisons[check]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError("This link names a check that the study does not have.") from error
    codes, scored = np.zeros(len(evaluation.study), np.intp), evaluation.scored_rows(group, score)
    for place, rows in enumerate(largest_strata(comparison), start=1):
        codes[scored[rows]] = place
    return Strata(codes, [BLANK, *map(str, range(1, MAX_STRATA + 1))])
