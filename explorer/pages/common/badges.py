"""The audit's finding, as it goes beside an AUROC on any page."""

from ...audit.findings import Audit, Finding
from ...plots import palette
from ...plots.figures import Flag
from ...results import sentences
from ...results.audits import audit
from ...results.cautions import cautions
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...study.study import Group
from .blocks import Link, Span
from .shapes import StyledText

MARKS = {Finding.SURVIVES: ("\u2713 ", palette.COMBINED), Finding.NO_SIGNAL: ("", palette.MUTED)}


def on_a_page(sentence: str) -> str:
    """Return a sentence of the results, with the form's way of saying a thing in place of a flag."""
    return sentence.replace(sentences.SAY_UNTRAINED, "there is a box to tick under Your file")


def chip(finding: Finding, text: str = "") -> StyledText:
    """Return a finding's name, or other text, in that finding's colour."""
    if finding is Finding.SURVIVES:
        return {"text": text or sentences.NAMES[finding], "style": "good"}
    return {"text": text or sentences.NAMES[finding], "style": "chip" if finding is Finding.NO_SIGNAL else "badge"}


def finding_badge(result: Audit, to: Link | None = None) -> StyledText:
    """Return the finding with its cause, and its whole sentence as a tooltip."""
    span = chip(result.finding, sentences.label(result)) | {"title": on_a_page(sentences.sentence(result))}
    return span | {"link": to} if to else span


def warning_badges(evaluation: Evaluation, group: Group, result: Audit) -> list[Span]:
    """Return a badge for each reason not to take this finding at its word, with a space before each."""
    badges: list[Span] = []
    for caution in cautions(evaluation.study, group, result):
        badges += [" ", {"text": caution.name, "style": "badge", "title": caution.text}]
    return badges


def badge(
    evaluation: Evaluation, score: Detector, group: Group, to: Link | None = None, added: tuple[str, ...] = ()
) -> list[Span]:
    """Return the finding and its warnings, with a space before each. Unreliable labels leave no finding to show."""
    result = audit(evaluation, score, group, added)
    if not result.plain.defined or evaluation.study.info(group.dataset).caveat:
        return warning_badges(evaluation, group, result)
    return [" ", finding_badge(result, to), *warning_badges(evaluation, group, result)]


def flag(evaluation: Evaluation, score: Detector, group: Group) -> Flag:
    """Return the same in a few words, for a chart. A score that survives with a warning is not shown in green."""
    result = audit(evaluation, score, group)
    warnings = [caution.name for caution in cautions(evaluation.study, group, result)]
    if evaluation.study.info(group.dataset).caveat:
        return Flag(f"\u26a0 {warnings[0]}")
    if warnings and result.finding is Finding.SURVIVES:
        return Flag(f"\u26a0 survives; {warnings[0]}")
    mark, colour = MARKS.get(result.finding, ("\u26a0 ", palette.WRONG))
    return Flag(mark + sentences.label(result), colour)
