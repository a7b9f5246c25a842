"""The audit of a study's scores, and the scan of its other columns for leads."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

import numpy as np

from ..errors import UserError
from ..stats.arrays import Floats, Rows
from ..stats.audit import Audit, Check, Finding
from ..stats.checks import Comparison
from ..stats.classes import Classes
from ..stats.intervals import Interval, Ranking
from ..stats.shortcuts import ANSWER, BALANCED, SLICE, TOGETHER, TRUTH, Shortcuts
from ..store.memo import memoized
from ..traces.shortcuts import answers_and_truths, control_named, default_controls, possible_controls, slices_of
from ..traces.study import Group, Study

if TYPE_CHECKING:
    from ..detectors.base import Detector
    from ..detectors.evaluation import Evaluation

# The scan for leads looks at a seeded sample of larger groups.
MAX_SCANNED_ROWS = 10_000
# With more scores than this, they are not scanned against each other.
MAX_RIVAL_SCORES = 5
MAX_LEADS = 10


def check_name(control: str) -> str:
    return f"{control} (control)" if control in (SLICE, ANSWER, TRUTH, BALANCED, TOGETHER) else control


@memoized
def shortcuts_of(study: Study, rows: Rows, controls: tuple[str, ...]) -> Shortcuts:
    """All scores that cover the same rows share these."""
    answers, truths = answers_and_truths(study)
    held = {check_name(name): control_named(study, name)[rows] for name in controls}
    return Shortcuts(study.wrong[rows] == 1, slices_of(study)[rows], answers[rows], truths[rows], held)


def audit_rows(
    study: Study, rows: Rows, score: Floats, plain: Interval | None = None, more_controls: tuple[str, ...] = ()
) -> Audit:
    """`score` has a value for each of these graded rows."""
    shortcuts = shortcuts_of(study, rows, tuple(dict.fromkeys([*default_controls(study), *more_controls])))
    plain = plain or Ranking(study.wrong[rows], score, study.clusters[rows]).interval()
    return Audit.of(shortcuts, score, study.clusters[rows], plain)


def audit(evaluation: Evaluation, score: Detector, group: Group, more_controls: tuple[str, ...] = ()) -> Audit:
    """With the study's default controls, and any more."""
    return _audit(evaluation, score, group, more_controls)


@memoized
def _audit(evaluation: Evaluation, score: Detector, group: Group, more_controls: tuple[str, ...]) -> Audit:
    rows = evaluation.scored_rows(group, score)
    values, plain = evaluation.values(score, group.partition)[rows], evaluation.estimate(score, group).auroc
    return audit_rows(evaluation.study, rows, values, plain, more_controls)


@memoized
def _scanned(study: Study, rows: Rows) -> dict[str, Comparison]:
    shortcuts, found = shortcuts_of(study, rows, ()), {}
    scores = study.about.score_columns
    for name in possible_controls(study):
        if name not in scores or len(scores) <= MAX_RIVAL_SCORES:
            with suppress(UserError):
                control = control_named(study, name)[rows]
                if not (isinstance(control, Classes) and control.is_rare.mean() > 0.5):
                    found[name] = shortcuts.by_control(name, control)
    return found


@memoized
def leads(evaluation: Evaluation, score: Detector, group: Group, more_controls: tuple[str, ...] = ()) -> list[Check]:
    """The other columns that would explain the score if they were controls, the strongest first.

    With many columns some do so by chance, and some are only the label under another name.
    """
    study, result = evaluation.study, audit(evaluation, score, group, more_controls)
    explanation = result.explained_by
    if not result.plain.low > 0.5 or (result.finding is Finding.SHORTCUT and explanation and explanation.name == SLICE):
        return []
    rows = evaluation.scored_rows(group, score)
    some = np.sort(np.random.default_rng(0).permutation(len(rows))[:MAX_SCANNED_ROWS])
    clusters = None if result.clusters is None else result.clusters[some]
    skipped = {*result.shortcuts.controls, score.id, score.label}
    found = (
        Check.of(comparison, result.score[some], clusters)
        for name, comparison in _scanned(study, rows[some]).items()
        if name not in skipped
    )
    return sorted((lead for lead in found if lead.explains(result.plain)), key=lambda lead: lead.ci_high)[:MAX_LEADS]
