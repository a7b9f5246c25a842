"""Fill in the records of `schema.py`: what the commands print, and what a CSV download holds."""

from dataclasses import asdict
from typing import cast

from ..audit.findings import Audit, Check
from ..detectors.base import Detector
from ..detectors.evaluation import Evaluation
from ..errors import UserError
from ..experiments.audit import audit, leads
from ..experiments.verdict import ANSWER, pair_split, verdict_of, within_interval
from ..stats.curves import Curve
from ..tables.table import find_column
from ..traces.shortcuts import possible_controls
from ..traces.strata import BINS
from ..traces.study import Group, Study
from . import sentences
from .schema import (
    AuditRecord,
    CheckRecord,
    CompareRecord,
    FindingFields,
    OperatingPoint,
    ReportRecord,
    ScoreRecord,
    VerdictFields,
)
from .selection import Selection
from .verdicts import in_words


def score_record(evaluation: Evaluation, score: Detector, group: Group, added: tuple[str, ...] = ()) -> ScoreRecord:
    """Return a score's counts, AUROC and finding on one group. `added` names further controls."""
    estimate = evaluation.estimate(score, group)
    notes = [estimate.reason, group.note or evaluation.study.info(group.dataset).caveat]
    return {
        "group": group.name,
        "score": score.id,
        "n": estimate.n,
        "n_wrong": estimate.n_wrong,
        "n_left_out": estimate.n_left_out,
        "auroc": estimate.auroc.value,
        "ci_low": estimate.auroc.low,
        "ci_high": estimate.auroc.high,
        "inverted": sentences.is_inverted(estimate.auroc),
        "scored": evaluation.how_scored(score, group),
        "finding": audit(evaluation, score, group, added).finding.value,
        "verdict": verdict_of(evaluation, group, score).verdict,
        "note": " ".join(filter(None, notes)) or None,
    }


def finding_fields(result: Audit) -> FindingFields:
    return {
        "explained_by": result.explained_by.name if result.explained_by else None,
        "sentence": sentences.sentence(result),
        "adjusted_auroc": result.adjusted.value,
        "adjusted_ci_low": result.adjusted.low,
        "adjusted_ci_high": result.adjusted.high,
    }


def verdict_fields(evaluation: Evaluation, score: Detector, group: Group, within: str = ANSWER) -> VerdictFields:
    result = pair_split(evaluation, score, group, within)
    explanation = in_words(result.truth)
    if result.stratum_fixes_label:
        explanation += f" Knowing {within} alone all but fixes the label."
    return {
        "truth_share": result.truth.truth_share,
        "answer_only_auroc": result.truth.answer_only.auroc,
        "answer_only_p": result.truth.answer_only.p_value,
        "n_other": result.truth.n_other,
        "within": within,
        "within_auroc": result.split.within,
        "between_auroc": result.split.between,
        "within_pair_share": result.split.pair_share,
        "stratum_fixes_label": result.stratum_fixes_label,
        "explanation": explanation,
    }


def operating_points(
    evaluation: Evaluation, score: Detector, group: Group, budget: float, false_alarms: float
) -> list[OperatingPoint]:
    """Return the point that flags this share of all answers, and the one that flags this share of the right ones."""
    if not evaluation.estimate(score, group).auroc.defined:
        return []
    rows = evaluation.scored_rows(group, score)
    curve = Curve.of(evaluation.study.wrong[rows], evaluation.values(score, group.partition)[rows])

    def point(kind: str, target: float, at: int | None) -> OperatingPoint:
        return {
            "kind": kind,
            "target": target,
            "threshold": None if at is None else score.direction * float(curve.thresholds[at]) + 0.0,
            "flag_if": ">=" if score.direction > 0 else "<=",
            "share_flagged": 0.0 if at is None else float(curve.flagged[at] / len(rows)),
            "errors_caught": 0.0 if at is None else float(curve.recall[at]),
            "false_alarm_rate": 0.0 if at is None else float(curve.false_alarm_rate[at]),
        }

    return [
        point("budget", budget, curve.at_budget(budget)),
        point("false_alarm_rate", false_alarms, curve.at_false_alarm_rate(false_alarms)),
    ]


def report_records(selection: Selection, budget: float = 0.2, false_alarms: float = 0.05) -> list[ReportRecord]:
    """Return what `report --json` prints."""
    return [
        {
            **score_record(selection.evaluation, score, group),
            "score": name,
            "operating_points": operating_points(selection.evaluation, score, group, budget, false_alarms),
        }
        for name, score, group in selection
    ]


def controls_from(study: Study, within: str) -> tuple[str, ...]:
    """Return the column that the pairs are split by, as a control. A score must not survive beside its own collapse."""
    name = within.removesuffix(BINS)
    return (name,) if name != ANSWER and name in possible_controls(study) else ()


def _check_records(checks: list[Check]) -> list[CheckRecord]:
    return [cast(CheckRecord, asdict(check)) for check in checks]


def audit_records(selection: Selection, within: str = ANSWER) -> list[AuditRecord]:
    """Return what `audit --json` prints."""
    evaluation, records = selection.evaluation, list[AuditRecord]()
    added = controls_from(evaluation.study, within)
    for name, score, group in selection:
        result, inside = audit(evaluation, score, group, added), within_interval(evaluation, score, group, within)
        records.append(
            {
                **score_record(evaluation, score, group, added),
                "score": name,
                **verdict_fields(evaluation, score, group, within),
                **finding_fields(result),
                "checks": _check_records(result.checks),
                "leads": _check_records(leads(evaluation, score, group, added)),
                "within_ci_low": inside.low,
                "within_ci_high": inside.high,
            }
        )
    return records


def compare_records(selection: Selection, baseline: str) -> list[CompareRecord]:
    """Return what `compare --json` prints."""
    evaluation = selection.evaluation
    known = evaluation.scores | selection.scores
    try:
        baseline = find_column(known, baseline)
    except UserError as error:
        raise UserError(
            f"The baseline {baseline!r} is not one of the scores ({', '.join(selection.scores)}). "
            "Name a column with --score or --confidence as well, so that its direction is known."
        ) from error
    records: list[CompareRecord] = [
        {
            "group": group.name,
            "score": name,
            "baseline": baseline,
            "n": len(evaluation.scored_rows(group, score, known[baseline])),
            "difference": (gain := evaluation.increment(score, known[baseline], group)).value,
            "ci_low": gain.low,
            "ci_high": gain.high,
        }
        for name, score, group in selection
        if name != baseline
    ]
    if not records:
        raise UserError("There is no other score to compare with the baseline. Name one with --score or --confidence.")
    return records
