"""Work out each set of keys in `schema.py`, for one score on one group."""

import numpy as np

from ..audit.findings import Audit
from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..stats.intervals import Interval
from ..stats.significance import p_above_chance
from ..study.study import Group
from . import sentences
from .audits import audit
from .baselines import Gain, difficulty
from .cautions import cautions
from .schema import (
    BaselineFields,
    DifficultyFields,
    FindingFields,
    OperatingPoint,
    ScoreRecord,
    VerdictFields,
    WorthFields,
)
from .verdict import ANSWER, pair_split, verdict_of
from .verdicts import in_words
from .worth import Guarantee, calibration_of, curve_of, guarantee_of, rejection_of


def score_record(evaluation: Evaluation, score: Detector, group: Group, added: tuple[str, ...] = ()) -> ScoreRecord:
    """Return a score's counts, AUROC and finding on one group. `added` names further controls."""
    estimate, result = evaluation.estimate(score, group), audit(evaluation, score, group, added)
    warnings = [caution.text for caution in cautions(evaluation.study, group, result)]
    notes = dict.fromkeys([estimate.reason, group.note, *warnings])
    return {
        "group": group.name,
        "score": score.id,
        "label": evaluation.study.label_names[0],
        "n": estimate.n,
        "n_wrong": estimate.n_wrong,
        "n_left_out": estimate.n_left_out,
        "auroc": estimate.auroc.value,
        "ci_low": estimate.auroc.low,
        "ci_high": estimate.auroc.high,
        "inverted": sentences.is_inverted(estimate.auroc),
        "scored": evaluation.how_scored(score, group),
        "finding": result.finding.value,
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


def worth_fields(evaluation: Evaluation, score: Detector, group: Group) -> WorthFields:
    found, stated, precision = None, calibration_of(evaluation, score, group), np.nan
    if evaluation.estimate(score, group).auroc.defined:
        found, precision = rejection_of(evaluation, score, group), curve_of(evaluation, score, group).average_precision
    prr = found.prr if found else Interval()
    return {
        "prr": prr.value,
        "prr_ci_low": prr.low,
        "prr_ci_high": prr.high,
        "prr_50": found.prr_50 if found else np.nan,
        "aurc": found.aurc if found else np.nan,
        "average_precision": precision,
        "brier": stated.brier if stated else np.nan,
        "ece": stated.ece if stated else np.nan,
    }


def difficulty_fields(evaluation: Evaluation, score: Detector, group: Group) -> DifficultyFields:
    """Return no keys where the difficulty is unknown. `rows.py` corrects the p-value for many tests."""
    if not (found := difficulty(evaluation, score, group)):
        return {}
    return {
        "difficulty_auroc": found.alone,
        "beyond_difficulty_auroc": found.beyond.value,
        "beyond_difficulty_ci_low": found.beyond.low,
        "beyond_difficulty_ci_high": found.beyond.high,
        "beyond_difficulty_p_holm": p_above_chance(found.beyond),
    }


def baseline_fields(baseline: str, found: Gain) -> BaselineFields:
    """Return the keys of a comparison. `rows.py` corrects `p_holm` for many tests."""
    return {
        "baseline": baseline,
        "difference": found.plain.value,
        "difference_ci_low": found.plain.low,
        "difference_ci_high": found.plain.high,
        "adjusted_difference": found.adjusted.value,
        "adjusted_difference_ci_low": found.adjusted.low,
        "adjusted_difference_ci_high": found.adjusted.high,
        "p": found.p,
        "p_holm": found.p,
        "beyond_baseline_auroc": found.beyond.value,
        "beyond_baseline_ci_low": found.beyond.low,
        "beyond_baseline_ci_high": found.beyond.high,
    }


def operating_points(
    evaluation: Evaluation, score: Detector, group: Group, budget: float, false_alarms: float
) -> list[OperatingPoint]:
    """Return the point that flags this share of all answers, and the one that flags this share of the right ones."""
    if not evaluation.estimate(score, group).auroc.defined:
        return []
    curve = curve_of(evaluation, score, group)

    def point(kind: str, target: float, at: int | None, safe: Guarantee | None = None) -> OperatingPoint:
        return {
            "kind": kind,
            "target": target,
            "threshold": None if at is None else score.direction * float(curve.thresholds[at]) + 0.0,
            "flag_if": ">=" if score.direction > 0 else "<=",
            "share_flagged": 0.0 if at is None else float(curve.flagged[at] / curve.flagged[-1]),
            "errors_caught": 0.0 if at is None else float(curve.recall[at]),
            "false_alarm_rate": 0.0 if at is None else float(curve.false_alarm_rate[at]),
            "guaranteed_threshold": score.direction * safe.threshold + 0.0 if safe else None,
            "guaranteed_flag_if": ">" if score.direction > 0 else "<",
            "guaranteed_errors_flagged": safe.errors_flagged if safe else None,
        }

    safe = guarantee_of(evaluation, score, group, false_alarms)
    return [
        point("budget", budget, curve.at_budget(budget)),
        point("false_alarm_rate", false_alarms, curve.at_false_alarm_rate(false_alarms), safe),
    ]
