"""What a score knows beyond another: one that the user names, or the best of those that cost nothing."""

from dataclasses import dataclass, replace

import numpy as np

from ..audit.findings import Audit, run_audit
from ..audit.paired import adjusted_difference
from ..audit.plan import Limit
from ..audit.shortcuts import ANSWER, SLICE, Shortcuts
from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..stats.arrays import Floats
from ..stats.classes import class_error_rates
from ..stats.intervals import Interval, Ranking
from ..stats.pairs import auroc
from ..stats.significance import p_value
from ..store.memo import memoized
from ..study.shortcuts import length_name, shortcuts_of
from ..study.study import Group
from .audits import audit, shared_plan
from .sentences import shortcut_name

# The added control's name. It cannot be a user's column, whose names have no space at either end.
RIVAL = " rival"
MIN_ROWS_PER_CLASS = 25
CHEAP_FEATURES = ("bl_first_token_logprob", "bl_mean_logprob", "bl_min_logprob")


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


@memoized
def _with_rival(shortcuts: Shortcuts, rival: Floats) -> Shortcuts:
    return replace(shortcuts, controls={**shortcuts.controls, RIVAL: rival})


@memoized
def gain(evaluation: Evaluation, score: Detector, baseline: Detector, group: Group, added: tuple[str, ...]) -> Gain:
    """Compare two scores on the group's rows that have both. `added` names further controls."""
    study, rows = evaluation.study, evaluation.scored_rows(group, score, baseline)
    own, other = (evaluation.values(one, group.partition)[rows] for one in (score, baseline))
    shortcuts, clusters = shortcuts_of(study, rows, added), study.clusters[rows]
    plan, widening = shared_plan(shortcuts), max(score.widening, baseline.widening)
    plain, adjusted = (
        evaluation.increment(score, baseline, group),
        adjusted_difference(plan, own, other, clusters, widening),
    )
    p = p_value(plain if plan.limit is Limit.NOTHING_TO_HOLD else adjusted)
    held = shared_plan(_with_rival(shortcuts, other))
    beyond = Interval() if held.limit else run_audit(held, own, clusters, Interval(), widening).adjusted
    return Gain(len(rows), plain, adjusted, p, beyond)


def cheap_baselines(evaluation: Evaluation, score: Detector, group: Group, result: Audit) -> dict[str, Floats]:
    """Return, by name, each score on the audited rows that needs no look inside the model, apart from this one."""
    rows, shortcuts, found = evaluation.scored_rows(group, score), result.shortcuts, {}
    if isinstance(lengths := shortcuts.controls.get(length_name(evaluation.study)), np.ndarray):
        found["the answer's length"] = lengths if auroc(shortcuts.wrong, lengths) >= 0.5 else -lengths
    # A class's own error rate is measured on these very rows, which flatters it a little, so only a few may be used.
    for name, classes in {SLICE: shortcuts.slices, ANSWER: shortcuts.answers}.items():
        if 1 < classes.n_distinct <= len(rows) / MIN_ROWS_PER_CLASS:
            found[f"knowing only {shortcut_name(shortcuts, name)}"] = class_error_rates(
                shortcuts.wrong.astype(float), classes.codes
            )
    found["knowing only whether it refused"] = class_error_rates(
        shortcuts.wrong.astype(float), shortcuts.answers.is_refusal.astype(np.intp)
    )
    if shortcuts.wording is not None:
        found["the answer's wording"] = shortcuts.wording
    for name in CHEAP_FEATURES:
        if name in evaluation.scores and name != score.id:
            found[f"the {evaluation.scores[name].label.lower()}"] = evaluation.values(evaluation.scores[name])[rows]
    return {name: values for name, values in found.items() if len(values) and np.ptp(values) > 0}


def against_strongest_baseline(
    evaluation: Evaluation, score: Detector, group: Group
) -> tuple[str, float, Interval] | None:
    """Return the name and the AUROC of the best cheap baseline on these rows, and how far the score beats it."""
    result = audit(evaluation, score, group)
    baselines, wrong = cheap_baselines(evaluation, score, group, result), result.shortcuts.wrong
    if not baselines or not result.plain.defined:
        return None
    name = max(baselines, key=lambda name: auroc(wrong, baselines[name]))
    own, other = (Ranking(wrong, values, result.clusters, score.widening) for values in (result.score, baselines[name]))
    return name, other.auroc, own.minus(other)


def wording_auroc(result: Audit) -> float:
    """Return the AUROC of the answers' text alone, on the rows of this audit. It is NaN unless they are open."""
    wording = result.shortcuts.wording
    return np.nan if wording is None else auroc(result.shortcuts.wrong, wording)
