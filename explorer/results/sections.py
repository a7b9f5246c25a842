"""A study's score as a section of the report."""

from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..study.study import UNDIVIDED, Group
from .audits import audit, leads
from .cautions import cautions
from .report import Section


def section_of(
    evaluation: Evaluation, score: Detector, group: Group, added: tuple[str, ...] = (), *, with_leads: bool = True
) -> Section:
    """Return the section for one score on one group. `added` names further controls."""
    study, result = evaluation.study, audit(evaluation, score, group, added)
    title = score.label if group.name == UNDIVIDED else f"{score.label} on {group.name}"
    if len(study.label_names) > 1:
        title += f" (label {study.label_names[0]})"
    how = score.how if score.family == "own" else f"Scoring: {evaluation.how_scored(score, group)}. {score.how}"
    warnings = dict.fromkeys([group.note, *(caution.text for caution in cautions(study, group, result))])
    n_left_out, found = (
        evaluation.estimate(score, group).n_left_out,
        leads(evaluation, score, group, added) if with_leads else (),
    )
    return Section(title, result, n_left_out, [how], list(filter(None, warnings)), found)
