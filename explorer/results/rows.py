"""Work out the rows of the table of results. Every command, function, page and file is a view of these."""

from collections.abc import Sequence

import numpy as np

from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..stats.intervals import Interval
from ..stats.pairs import auroc
from ..stats.significance import holm, p_above_chance
from ..store.memo import memoized
from ..study.study import Group
from . import sentences
from .audits import audit, audit_rows
from .baselines import gain, wording_auroc
from .cautions import cautions
from .difficulty import difficulties, same_question_auroc
from .schema import AuditFields, BaselineFields, DifficultyFields, ResultRow, ScoreFields, SharedFields, WorthFields
from .selection import Selection
from .warnings import DatasetFacts, dataset_facts
from .worth import calibration_of, curve_of, rejection_of


def facts_of(evaluation: Evaluation, score: Detector, group: Group) -> DatasetFacts:
    """Return the facts about the rows that have this score, or about all the graded rows if none does."""
    rows = evaluation.scored_rows(group, score)
    return dataset_facts(evaluation.study, rows if len(rows) else evaluation.scored_rows(group))


def _score_fields(evaluation: Evaluation, score: Detector, group: Group, added: tuple[str, ...]) -> ScoreFields:
    estimate, result = evaluation.estimate(score, group), audit(evaluation, score, group, added)
    notes = [estimate.reason, group.note, *(caution.text for caution in cautions(evaluation.study, group, result))]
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
        "riskier_when": "higher" if score.direction > 0 else "lower",
        "scored": evaluation.how_scored(score, group),
        "finding": result.finding.value,
        "warnings": list(facts_of(evaluation, score, group).warnings),
        "note": " ".join(filter(None, dict.fromkeys(notes))) or None,
    }


def _audit_fields(evaluation: Evaluation, score: Detector, group: Group, added: tuple[str, ...]) -> AuditFields:
    result, facts = audit(evaluation, score, group, added), facts_of(evaluation, score, group)
    return {
        "explained_by": result.explained_by.name if result.explained_by else None,
        "sentence": sentences.sentence(result),
        "adjusted_auroc": result.adjusted.value,
        "adjusted_ci_low": result.adjusted.low,
        "adjusted_ci_high": result.adjusted.high,
        "adjusted_p_holm": np.nan if result.limit else p_above_chance(result.adjusted),
        "wording_auroc": wording_auroc(result),
        "truth_share": facts.truth_share,
        "answer_only_auroc": facts.answer_only_auroc,
        "answer_only_p": facts.answer_only_p,
        "n_other": facts.n_other,
    }


def _worth_fields(evaluation: Evaluation, score: Detector, group: Group) -> WorthFields:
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
        "ece_if_calibrated": stated.ece_if_calibrated if stated else np.nan,
    }


def _difficulty_fields(evaluation: Evaluation, score: Detector, group: Group) -> DifficultyFields:
    """Return no keys unless most of these rows' questions were answered by others too."""
    hardness, scored = difficulties(evaluation.study), evaluation.scored_rows(group, score)
    rows = scored[~np.isnan(hardness[scored])]
    if 2 * len(rows) <= len(scored):
        return {}
    found = same_question_auroc(evaluation, score)
    return {
        "difficulty_auroc": auroc(evaluation.study.wrong[rows], hardness[rows]),
        "same_question_auroc": found.value,
        "same_question_ci_low": found.low,
        "same_question_ci_high": found.high,
    }


@memoized
def row_of(evaluation: Evaluation, score: Detector, group: Group, added: tuple[str, ...] = ()) -> ResultRow:
    """Return one score's row, as it would be in a table of its own. `added` names further controls."""
    return {
        **_score_fields(evaluation, score, group, added),
        **_audit_fields(evaluation, score, group, added),
        **_worth_fields(evaluation, score, group),
        **_difficulty_fields(evaluation, score, group),
        **SharedFields(),
        **BaselineFields(),
    }


@memoized
def _shared_fields(
    evaluation: Evaluation, group: Group, added: tuple[str, ...], *scores: Detector
) -> dict[Detector, SharedFields]:
    """A score that is blank on the hard rows would look best, so scores are ranked on the rows that they all cover."""
    usable = [score for score in scores if evaluation.estimate(score, group).auroc.defined]
    rows, found = evaluation.scored_rows(group, *usable), {}
    if any(evaluation.estimate(score, group).n > len(rows) for score in usable):
        for score in usable:
            values = evaluation.values(score, group.partition)[rows]
            own = audit_rows(evaluation.study, rows, values, score.widening, added)
            found[score] = SharedFields(
                n_shared=len(rows), shared_auroc=own.plain.value, shared_adjusted_auroc=own.adjusted.value
            )
    return found


def _baseline_fields(selection: Selection, score: Detector, baseline: str, group: Group) -> BaselineFields:
    name, rival = selection.baseline(baseline)
    if rival == score:
        return {}
    found = gain(selection.evaluation, score, rival, group, selection.added)
    return {
        "baseline": name,
        "n_compared": found.n,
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


def correct_for_many_tests(family: Sequence[ResultRow]) -> None:
    """Set the rows' `p_holm`, and replace their raw `adjusted_p_holm`, by Holm's correction over these rows."""
    compared = [row for row in family if "p" in row]
    for row, corrected in zip(compared, holm([row["p"] for row in compared]), strict=True):
        row["p_holm"] = corrected
    for row, corrected in zip(family, holm([row["adjusted_p_holm"] for row in family]), strict=True):
        row["adjusted_p_holm"] = corrected


def correct_by_partition(groups: Sequence[Group], rows: Sequence[ResultRow]) -> None:
    """Correct the rows, one for each of `groups`. Slices are a family of their own, so they change no other row."""
    families: dict[str, list[ResultRow]] = {}
    for group, row in zip(groups, rows, strict=True):
        families.setdefault(group.partition, []).append(row)
    for family in families.values():
        correct_for_many_tests(family)


def result_rows(selection: Selection, baseline: str = "") -> list[ResultRow]:
    """Return one row for each group and score, under the first label. With a `baseline`, each is compared with it."""
    evaluation, added, rows = selection.evaluation, selection.added, list[ResultRow]()
    groups = []
    for name, score, group in selection:
        evaluation.jobs.report(f"Auditing {name} on {group.name}")
        shared = _shared_fields(evaluation, group, added, *selection.scores.values()).get(score, SharedFields())
        compared = _baseline_fields(selection, score, baseline, group) if baseline else BaselineFields()
        rows.append({**row_of(evaluation, score, group, added), "score": name, **shared, **compared})
        groups.append(group)
    correct_by_partition(groups, rows)
    return rows
