"""What `report`, `audit` and `compare` give as JSON: some keys of each row, and what is too long for a row."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any, TypedDict

from ..errors import UserError
from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..stats import thresholds
from ..study.study import Group
from .audits import audit, leads
from .rows import result_rows
from .schema import BaselineFields, ResultRow, ScoreFields, WorthFields
from .selection import Selection
from .worth import curve_of, guarantee_of

Record = dict[str, Any]


class OperatingPoint(TypedDict):
    """A threshold in the score's own units, and what it does on the rows that set it."""

    kind: str
    target: float
    threshold: float | None
    flag_if: str
    share_flagged: float
    errors_caught: float
    false_alarm_rate: float
    # What a guaranteed rate counts once: "answers" or "clusters". None for a budget, which promises nothing.
    promise_counts: str | None


def _keys(row: Mapping[str, Any], *parts: type) -> Record:
    return {key: row[key] for part in parts for key in part.__annotations__}


def _rows(selection: Selection, baseline: str = "") -> Iterator[tuple[ResultRow, Evaluation, Detector, Group]]:
    for own in selection.under_each_label():
        for row, (_, score, group) in zip(result_rows(own, baseline), own, strict=True):
            yield row, own.evaluation, score, group


def _operating_points(
    evaluation: Evaluation, score: Detector, group: Group, budget: float, false_alarms: float
) -> list[OperatingPoint]:
    """Return the point that flags this share of all answers, and one that holds this false-alarm rate on new ones."""
    if not evaluation.estimate(score, group).auroc.defined:
        return []
    curve, sign = curve_of(evaluation, score, group), ">" if score.direction > 0 else "<"

    def point(
        kind: str, target: float, cut: float | None, rule: str, flagged: tuple[int, int], unit: str | None
    ) -> OperatingPoint:
        return {
            "kind": kind,
            "target": target,
            "threshold": None if cut is None else score.direction * cut + 0.0,
            "flag_if": rule,
            "share_flagged": sum(flagged) / int(curve.flagged[-1]),
            "errors_caught": flagged[0] / int(curve.caught[-1]),
            "false_alarm_rate": flagged[1] / int(curve.false_alarms[-1]),
            "promise_counts": unit,
        }

    at, safe = (
        curve.at_budget(budget),
        guarantee_of(evaluation, score, group, thresholds.for_false_alarm_rate, false_alarms),
    )
    in_budget = int(curve.caught[at]), int(curve.false_alarms[at])
    above = (0, 0) if safe.threshold is None else curve.flagged_above(safe.threshold)
    return [
        point("budget", budget, float(curve.thresholds[at]), f"{sign}=", in_budget, None),
        point("false_alarm_rate", false_alarms, safe.threshold, sign, above, safe.counts),
    ]


def report_records(selection: Selection, budget: float = 0.2, false_alarms: float = 0.05) -> list[Record]:
    return [
        _keys(row, ScoreFields, WorthFields)
        | {"operating_points": _operating_points(evaluation, score, group, budget, false_alarms)}
        for row, evaluation, score, group in _rows(selection)
    ]


def audit_records(selection: Selection, baseline: str = "") -> list[Record]:
    """Return the whole rows, each with its checks and its leads."""
    return [
        {
            **row,
            "checks": list(map(asdict, audit(evaluation, score, group, selection.added).checks)),
            "leads": list(map(asdict, leads(evaluation, score, group, selection.added))),
        }
        for row, evaluation, score, group in _rows(selection, baseline)
    ]


def comparison(row: ResultRow) -> Record:
    """Return a row as a comparison, in which `n`, `ci_low` and `ci_high` are those of the difference."""
    names = {"group": row["group"], "score": row["score"], "label": row["label"]}
    difference = {"n": row["n_compared"], "ci_low": row["difference_ci_low"], "ci_high": row["difference_ci_high"]}
    return names | difference | _keys(row, BaselineFields)


def compare_records(selection: Selection, baseline: str) -> list[Record]:
    if records := [comparison(row) for row, *_ in _rows(selection, baseline) if "baseline" in row]:
        return records
    raise UserError(
        "There is no other score to compare with the baseline. On the command line, add --score or --confidence."
    )
