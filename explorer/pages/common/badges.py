"""The audit's finding, as it goes beside an AUROC on any page."""

from ...detectors.base import Detector
from ...detectors.evaluation import Evaluation
from ...experiments.audit import audit
from ...plots import palette
from ...plots.figures import Flag
from ...stats.audit import Finding
from ...stats.intervals import Interval
from ...traces.study import Group
from .. import findings
from . import blocks as b
from .blocks import Link, Span

UNRELIABLE = "labels unreliable"
MARKS = {Finding.SURVIVES: ("\u2713 ", palette.COMBINED), Finding.NO_SIGNAL: ("", palette.MUTED)}


def badge(evaluation: Evaluation, score: Detector, group: Group, to: Link | None = None) -> list[Span]:
    """Labels that cannot be trusted outrank any finding."""
    if caveat := evaluation.study.info(group.dataset).caveat:
        return [" ", {"text": UNRELIABLE, "style": "badge", "title": caveat}]
    result = audit(evaluation, score, group)
    return [" ", findings.badge(result, to)] if result.plain.defined else []


def flag(evaluation: Evaluation, score: Detector, group: Group) -> Flag:
    """The same, for a chart."""
    if evaluation.study.info(group.dataset).caveat:
        return Flag(f"\u26a0 {UNRELIABLE}")
    result = audit(evaluation, score, group)
    mark, colour = MARKS.get(result.finding, ("\u26a0 ", palette.WRONG))
    return Flag(mark + findings.label(result), colour)


def audited_cell(evaluation: Evaluation, score: Detector, group: Group, to: Link | None = None) -> list[Span]:
    estimate = evaluation.estimate(score, group)
    if not estimate.auroc.defined:
        return b.interval_cell(estimate.auroc, reason=estimate.reason)
    return b.interval_cell(estimate.auroc) + badge(evaluation, score, group, to)[1:]


def auroc_cell(auroc: Interval, reason: str = "") -> list[Span]:
    """For an AUROC that is itself part of an audit."""
    inverted: list[Span] = [{"text": "inverted", "style": "badge", "title": "Right answers score higher."}]
    return b.interval_cell(auroc, reason=reason) + inverted * findings.is_inverted(auroc)
