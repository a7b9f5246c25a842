"""The divisions of a study that a link to its traces may name, beyond its own columns."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...audit.exact import ExactCheck
from ...audit.plan import exact_checks
from ...audit.shortcuts import TOGETHER, Shortcuts
from ...errors import UserError
from ...results.worth import fallback_labels
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...scores.quadrants import quadrant_axes, strata_of
from ...stats.arrays import Rows
from ...store.memo import memoized
from ...study.shortcuts import shortcuts_of
from ...study.strata import BLANK, Strata
from ...study.study import Group

CONFIDENCE, CONFIDENT = "confidence within its dataset", "upper half"
LABELS, SOUND = "label quality", "sound"
CHECK, FALLBACK = "check:", "fallback:"
UNANSWERED = "no answer"
MAX_STRATA = 20


def check_filter(score: Detector, group: Group, check: str, controls: Sequence[str] = ()) -> str:
    """Return the `column` of a URL that divides the traces into one check's strata, numbered as in `largest_strata`."""
    return CHECK + json.dumps([check, group.name, score.id, *controls], ensure_ascii=False)


@dataclass(frozen=True)
class Stratum:
    """The rows that a check compares with each other, and their share of the check's weight."""

    rows: Rows
    weight: float


def _largest(check: ExactCheck) -> list[Stratum]:
    strata = check.strata[check.rows]
    weights = np.bincount(strata, check.weights[check.rows])
    largest = np.sort(np.argsort(-weights, kind="stable")[: min(MAX_STRATA, np.count_nonzero(weights))])
    return [Stratum(check.rows[strata == code], float(weights[code] / weights.sum())) for code in largest]


shared_exact_checks = memoized(exact_checks)


@memoized
def largest_strata(shortcuts: Shortcuts) -> dict[str, list[Stratum]]:
    """Return the strata with most weight in each exact check, in the strata's own order, by the check's name."""
    return {name: _largest(check) for name, check in shared_exact_checks(shortcuts).items()}


def confidence_of(evaluation: Evaluation) -> Detector | None:
    """Return the score that stands for the model's own confidence, if the study has one."""
    axes = quadrant_axes(evaluation)
    return axes[0] if axes else next((s for s in evaluation.headline_scores.values() if s.direction < 0), None)


def filter_strata(evaluation: Evaluation, name: str) -> Strata:
    """Return the division of the study's rows that a URL's `column` names."""
    return _of_check(evaluation, name) if name.startswith(CHECK) else _named(evaluation, name)


@memoized
def _named(evaluation: Evaluation, name: str) -> Strata:
    study = evaluation.study
    if name.startswith(FALLBACK):
        labels = fallback_labels(study, Group("", np.arange(len(study))), name.removeprefix(FALLBACK))
        return Strata(np.nan_to_num(labels, nan=2).astype(np.intp), ["right", "wrong", UNANSWERED])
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
        scored = evaluation.scored_rows(group, score)
        shortcuts = shortcuts_of(evaluation.study, scored, tuple(controls))
        # The joint check has no strata, so a link to one of them finds no row.
        strata = [] if check == TOGETHER else largest_strata(shortcuts)[check]
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise UserError("This link names a check that the study does not have.") from error
    codes = np.zeros(len(evaluation.study), np.intp)
    for place, stratum in enumerate(strata, start=1):
        codes[scored[stratum.rows]] = place
    return Strata(codes, [BLANK, *map(str, range(1, MAX_STRATA + 1))])
