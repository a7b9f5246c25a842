"""What a score knows beyond something else: another score, or how hard the question is."""

from dataclasses import dataclass, replace

import numpy as np

from ..audit.findings import run_audit
from ..audit.paired import adjusted_difference
from ..audit.plan import Limit
from ..audit.shortcuts import Shortcuts
from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..stats.arrays import Floats, Rows, crossed, factorize
from ..stats.intervals import Interval, Ranking
from ..stats.pairs import auroc
from ..stats.significance import p_value
from ..store.memo import memoized
from ..study.shortcuts import shortcuts_of
from ..study.study import Group, Study
from .audits import shared_plan

# The added control's name. It cannot be a user's column, whose names have no space at either end.
RIVAL = " rival"


@dataclass(frozen=True)
class Gain:
    """One score against a baseline, on the n rows that have both."""

    n: int
    plain: Interval
    adjusted: Interval
    # For the adjusted difference, or for the plain one if there is nothing to hold fixed.
    p: float
    # The score's adjusted AUROC with the baseline as one more control.
    beyond: Interval


@dataclass(frozen=True)
class Difficulty:
    """The AUROC of the question's difficulty alone, and the score's adjusted AUROC with that as one more control."""

    alone: float
    beyond: Interval


@memoized
def _with_rival(shortcuts: Shortcuts, rival: Floats) -> Shortcuts:
    return replace(shortcuts, controls={**shortcuts.controls, RIVAL: rival})


def auroc_beyond(
    shortcuts: Shortcuts, score: Floats, rival: Floats, clusters: Rows, is_cross_validated: bool
) -> Interval:
    """Return the adjusted AUROC with `rival` as one more control. It is undefined where no score could survive."""
    plan = shared_plan(_with_rival(shortcuts, rival))
    if plan.limit:
        return Interval()
    return run_audit(plan, score, clusters, Interval(), is_cross_validated=is_cross_validated).adjusted


def gain_of(shortcuts: Shortcuts, score: Floats, baseline: Floats, clusters: Rows, is_cross_validated: bool) -> Gain:
    """Compare two scores that have a value for each row of the shortcuts."""
    plan = shared_plan(shortcuts)
    plain = Ranking(shortcuts.wrong, score, clusters).minus(Ranking(shortcuts.wrong, baseline, clusters))
    adjusted = adjusted_difference(plan, score, baseline, clusters, is_cross_validated=is_cross_validated)
    p = p_value(plain if plan.limit is Limit.NOTHING_TO_HOLD else adjusted)
    return Gain(len(score), plain, adjusted, p, auroc_beyond(shortcuts, score, baseline, clusters, is_cross_validated))


@memoized
def gain(
    evaluation: Evaluation, score: Detector, baseline: Detector, group: Group, added: tuple[str, ...] = ()
) -> Gain:
    """Compare two scores on the group's rows that have both. `added` names further controls."""
    study, rows = evaluation.study, evaluation.scored_rows(group, score, baseline)
    own, other = (evaluation.values(one, group.partition)[rows] for one in (score, baseline))
    is_cross_validated = score.is_cross_validated or baseline.is_cross_validated
    return gain_of(shortcuts_of(study, rows, added), own, other, study.clusters[rows], is_cross_validated)


@memoized
def difficulties(study: Study) -> Floats:
    """Return, for each row, the error rate of the other answers to its question, or NaN if there are none.

    Where the study names several models, only other models' answers count. Unreliable labels never do.
    """
    if study.questions is None:
        return np.full(len(study), np.nan)
    questions, (datasets, names) = study.questions + 1, factorize(study.table["dataset"])
    counts = (questions > 0) & study.is_sound & ~np.isnan(study.wrong)
    models, distinct = factorize(study.info(name).model for name in names)
    own = crossed(questions, models[datasets]) if len(distinct) > 1 else np.arange(len(study))
    n_wrong, n = (
        np.bincount(questions, values)[questions] - np.bincount(own, values)[own]
        for values in (counts & (study.wrong == 1), counts)
    )
    return np.asarray(n_wrong / np.where(n > 0, n, np.nan))


@memoized
def difficulty(evaluation: Evaluation, score: Detector, group: Group) -> Difficulty | None:
    """Return the difficulty line, or None unless most of these rows' questions were answered by others too."""
    study, scored = evaluation.study, evaluation.scored_rows(group, score)
    rows = scored[~np.isnan(difficulties(study)[scored])]
    if 2 * len(rows) <= len(scored):
        return None
    values, hardness = evaluation.values(score, group.partition)[rows], difficulties(study)[rows]
    beyond = auroc_beyond(
        shortcuts_of(study, rows, ()), values, hardness, study.clusters[rows], score.is_cross_validated
    )
    return Difficulty(auroc(study.wrong[rows], hardness), beyond)
