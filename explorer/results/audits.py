"""The audit of a study's scores, and the scan of its other columns for leads."""

from contextlib import suppress
from dataclasses import replace
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from ..audit.exact import ExactCheck, control_check
from ..audit.findings import Audit, Check, Finding, run_audit
from ..audit.plan import Limit, Plan, plan_for
from ..audit.shortcuts import MIN_CLASS_ROWS, SLICE, Classes, Shortcuts
from ..errors import UserError
from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..stats.arrays import Floats, Rows, renumbered
from ..stats.intervals import CROSS_VALIDATED_WIDENING, Ranking
from ..store.jobs import Report
from ..store.memo import memoized
from ..study.shortcuts import control_named, possible_controls, shortcuts_of
from ..study.study import Group, Study
from ..study.suggestions import likely_shortcuts

# The scan for leads looks at a seeded sample of larger groups.
MAX_SCANNED_ROWS = 10_000
# With more scores than this, they are not scanned against each other.
MAX_RIVAL_SCORES = 5
MAX_LEADS = 10
# A plan takes about 2 kB for each row, so only the latest are kept.
PLAN_CACHE_ROWS = 60_000


def _size_of(plan: Plan) -> int:
    return min(PLAN_CACHE_ROWS, len(plan.shortcuts.wrong) + 100)


@cached(LRUCache(PLAN_CACHE_ROWS, _size_of), key=lambda shortcuts, *_: shortcuts, lock=Lock())
def shared_plan(shortcuts: Shortcuts, report: Report = lambda _: None) -> Plan:
    """Return the plan for these shortcuts, which all the scores that cover the same rows share."""
    return plan_for(shortcuts, report)


def audit_rows(
    study: Study,
    rows: Rows,
    score: Floats,
    widening: float = CROSS_VALIDATED_WIDENING,
    more_controls: tuple[str, ...] = (),
    report: Report = lambda _: None,
) -> Audit:
    """Audit a score that has one value for each of these graded rows. By default it counts as cross-validated."""
    plan, clusters = shared_plan(shortcuts_of(study, rows, more_controls), report), study.clusters[rows]
    return run_audit(plan, score, clusters, Ranking(study.wrong[rows], score, clusters, widening).interval(), widening)


def audit(evaluation: Evaluation, score: Detector, group: Group, more_controls: tuple[str, ...] = ()) -> Audit:
    """Audit a score on a group's graded rows, with the study's own controls and any more that are named."""
    return _audit(evaluation, score, group, more_controls)


@memoized
def _audit(evaluation: Evaluation, score: Detector, group: Group, more_controls: tuple[str, ...]) -> Audit:
    study, rows = evaluation.study, evaluation.scored_rows(group, score)
    values = evaluation.values(score, group.partition)[rows]
    result = audit_rows(study, rows, values, score.widening, more_controls, evaluation.jobs.report)
    if result.limit is Limit.NOTHING_TO_HOLD:
        result = replace(result, suggestions=tuple(likely_shortcuts(study)))
    # That a user's own column is cross-validated is only an assumption, so they are told if it decides anything.
    if score.family == "own" and result.is_cross_validated and result.finding is not Finding.SURVIVES:
        untrained = audit_rows(study, rows, values, 1, more_controls).finding
        if untrained is not result.finding:
            result = replace(result, if_not_cross_validated=untrained)
    return result


@memoized
def _scanned(study: Study, rows: Rows) -> dict[str, ExactCheck]:
    """Return a check on these rows for each column that could be a control, by the column's name."""
    shortcuts, scores, found = shortcuts_of(study, rows, ()), study.about.score_columns, {}
    for name in possible_controls(study):
        if name in shortcuts.controls or (name in scores and len(scores) > MAX_RIVAL_SCORES):
            continue
        with suppress(UserError):
            control = control_named(study, name)[rows]
            # A column of ids or of free text leaves too few pairs to say anything.
            if not isinstance(control, Classes) or control.n_distinct * MIN_CLASS_ROWS <= len(rows):
                found[name] = control_check(shortcuts, control)
    return found


@memoized
def leads(evaluation: Evaluation, score: Detector, group: Group, more_controls: tuple[str, ...] = ()) -> list[Check]:
    """Return the other columns that would explain the score if they were controls, the strongest first.

    With many columns some do so by chance, and some are only the label under another name.
    """
    result = audit(evaluation, score, group, more_controls)
    if not result.plain.low > 0.5 or (result.explained_by and result.explained_by.name == SLICE):
        return []
    rows = evaluation.scored_rows(group, score)
    some = np.sort(np.random.default_rng(0).permutation(len(rows))[:MAX_SCANNED_ROWS])
    levels, clusters = renumbered(result.score[some]), None if result.clusters is None else result.clusters[some]
    found = (
        Check.of(name, check, check.auroc(levels, clusters))
        for name, check in _scanned(evaluation.study, rows[some]).items()
        if name not in (*more_controls, score.id, score.label)
    )
    explaining = (lead for lead in found if lead.explains(result.plain.value))
    return sorted(explaining, key=lambda lead: lead.ci_high)[:MAX_LEADS]
