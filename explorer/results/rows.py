"""The lists of records: the rows of the table of results, and what `report`, `audit` and `compare` print."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, cast

import numpy as np

from ..audit.findings import Check
from ..errors import UserError
from ..stats.significance import holm, p_above_chance
from ..study.shortcuts import possible_controls
from ..study.strata import BINS
from ..study.study import Group, Study
from .audits import audit, leads
from .baselines import gain
from .records import (
    baseline_fields,
    difficulty_fields,
    finding_fields,
    operating_points,
    score_record,
    verdict_fields,
    worth_fields,
)
from .schema import AuditRecord, BaselineFields, CheckRecord, CompareRecord, ReportRecord, ResultRow
from .selection import Selection
from .verdict import ANSWER, within_interval


def _correct_for_many_tests(records: Sequence[Any], groups: Sequence[Group]) -> None:
    """Replace each raw p-value by Holm's. Slices are a family of their own, so listing them changes no other row."""
    for key in ("adjusted_p_holm", "beyond_difficulty_p_holm", "p_holm"):
        for partition in {group.partition for group in groups}:
            family = [
                one for one, group in zip(records, groups, strict=True) if key in one and group.partition == partition
            ]
            for record, corrected in zip(family, holm([record[key] for record in family]), strict=True):
                record[key] = corrected


def result_rows(
    selection: Selection, baseline: str = "", added: tuple[str, ...] = (), within: str = ANSWER
) -> list[ResultRow]:
    """Return one row for each group and score, under the first label. `added` names further controls."""
    evaluation, rows = selection.evaluation, list[ResultRow]()
    baseline, rival = selection.baseline(baseline) if baseline else ("", None)
    for name, score, group in selection:
        evaluation.jobs.report(f"Auditing {name} on {group.name}")
        result, compared = audit(evaluation, score, group, added), BaselineFields()
        if rival and name != baseline:
            compared = baseline_fields(baseline, gain(evaluation, score, rival, group, added))
        rows.append(
            {
                **score_record(evaluation, score, group, added),
                "score": name,
                **finding_fields(result),
                "adjusted_p_holm": np.nan if result.limit else p_above_chance(result.adjusted),
                **compared,
                **worth_fields(evaluation, score, group),
                **difficulty_fields(evaluation, score, group),
                **verdict_fields(evaluation, score, group, within),
            }
        )
    _correct_for_many_tests(rows, [group for _, _, group in selection])
    return rows


def report_records(selection: Selection, budget: float = 0.2, false_alarms: float = 0.05) -> list[ReportRecord]:
    """Return what `report --json` prints."""
    return [
        {
            **score_record(own.evaluation, score, group),
            "score": name,
            **worth_fields(own.evaluation, score, group),
            "operating_points": operating_points(own.evaluation, score, group, budget, false_alarms),
        }
        for own in selection.under_each_label()
        for name, score, group in own
    ]


def controls_from(study: Study, within: str) -> tuple[str, ...]:
    """Return the column that the pairs are split by, as a control. A score must not survive beside its own collapse."""
    name = within.removesuffix(BINS)
    return (name,) if name != ANSWER and name in possible_controls(study) else ()


def _check_records(checks: list[Check]) -> list[CheckRecord]:
    return [cast(CheckRecord, asdict(check)) for check in checks]


def audit_records(selection: Selection, within: str = ANSWER, baseline: str = "") -> list[AuditRecord]:
    """Return what `audit --json` prints: the table's rows, each with its checks and leads."""
    added, records = controls_from(selection.evaluation.study, within), list[AuditRecord]()
    for own in selection.under_each_label():
        for row, (_, score, group) in zip(result_rows(own, baseline, added, within), own, strict=True):
            inside = within_interval(own.evaluation, score, group, within)
            records.append(
                {
                    **row,
                    "checks": _check_records(audit(own.evaluation, score, group, added).checks),
                    "leads": _check_records(leads(own.evaluation, score, group, added)),
                    "within_ci_low": inside.low,
                    "within_ci_high": inside.high,
                }
            )
    return records


def compare_records(selection: Selection, baseline: str) -> list[CompareRecord]:
    """Return what `compare --json` prints."""
    records = list[CompareRecord]()
    for own in selection.under_each_label():
        baseline, rival = own.baseline(baseline)
        compared, start = [(name, score, group) for name, score, group in own if name != baseline], len(records)
        for name, score, group in compared:
            found = gain(own.evaluation, score, rival, group)
            records.append(
                {
                    "group": group.name,
                    "score": name,
                    "label": own.evaluation.study.label_names[0],
                    "n": found.n,
                    "ci_low": found.plain.low,
                    "ci_high": found.plain.high,
                    **baseline_fields(baseline, found),
                }
            )
        _correct_for_many_tests(records[start:], [group for _, _, group in compared])
    if not records:
        raise UserError("There is no other score to compare with the baseline. Name one with --score or --confidence.")
    return records
