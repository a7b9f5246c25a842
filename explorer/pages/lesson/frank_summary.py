"""The findings on FRANK's four factuality metrics, which ship so that the Lesson needs no download."""

import json
from functools import cache
from typing import TypedDict

from ...audit import METHOD_VERSION
from ...data import FRANK_SUMMARY
from ...results.audits import audit
from ...scores.evaluation import Evaluation

METRICS = ("Dep Entail", "FactCC", "QAGS", "FEQA")


class MetricSummary(TypedDict):
    # Each is an AUROC, then its lower and its upper bound.
    plain: list[float]
    adjusted: list[float]
    finding: str


class FrankSummary(TypedDict):
    method_version: int
    credit: str
    n: int
    metrics: dict[str, MetricSummary]


def summarise(evaluation: Evaluation) -> FrankSummary:
    """Audit the four metrics afresh, and return the figures rounded as they are shipped."""
    study, metrics = evaluation.study, {}
    for name in METRICS:
        result = audit(evaluation, evaluation.scores[name], study.datasets[0])
        plain, adjusted = ([round(x, 4) for x in (i.value, i.low, i.high)] for i in (result.plain, result.adjusted))
        metrics[name] = MetricSummary(plain=plain, adjusted=adjusted, finding=result.finding.value)
    return {"method_version": METHOD_VERSION, "credit": study.about.credit, "n": len(study), "metrics": metrics}


@cache
def shipped() -> FrankSummary:
    summary: FrankSummary = json.loads(FRANK_SUMMARY.read_text(encoding="utf-8"))
    return summary
