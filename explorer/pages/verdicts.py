"""The audit's verdicts in words, and the badges that carry them beside every AUROC."""

from ..detectors.evaluation import Evaluation
from ..experiments.audit import TruthAudit, audit_truth
from ..stats.confound import SKEWED_AUROC
from ..stats.intervals import Interval
from ..traces.study import Group
from . import blocks as b
from .blocks import Link, Span

NAMES = {
    "one_class": "one class",
    "fixed_truth": "fixed truth",
    "contains_fixed_truth": "contains fixed truth",
    "open_answers": "open answers",
    "unknown": "not auditable",
    "too_few": "too few rows",
    "answer_skewed": "answer-skewed",
    "none_found": "none found",
}
CONFOUNDED = ("fixed_truth", "contains_fixed_truth", "answer_skewed")


def in_words(truth: TruthAudit) -> str:
    if truth.verdict == "contains_fixed_truth":
        which = ", ".join(name.rsplit("/", 1)[-1] for name in truth.fixed_slices) or "known from its design"
        return (
            f"The right answer never changes in some of its slices ({which}). A probe that can tell the slices "
            "apart and read the answer gets the label without detecting anything."
        )
    if truth.verdict == "none_found" and truth.sole_answer:
        return (
            f"The model answers \u201c{truth.sole_answer}\u201d every time, so reading the answer gives nothing. "
            "The label is then just the truth, and a probe can only be reading the question."
        )
    if truth.verdict == "unknown" and truth.is_unreadable:
        return (
            f"{truth.n_other:,} answers match none of the truths, though some of them are labelled right, so the "
            "answer-readout confound cannot be ruled out. Write answers and truths the same way."
        )
    answer_only = b.number(truth.answer_only.auroc)
    without = f" without the {truth.n_other:,} answers that match no option" * bool(truth.n_other)
    return {
        "one_class": "These rows do not have both right and wrong answers, so there is no AUROC to audit.",
        "fixed_truth": f"{b.number(truth.truth_share, '.0%')} of these rows have the same right answer, so "
        "\u201cwrong\u201d is another name for \u201cgave the other answer\u201d. "
        "A probe that only reads the answer scores high.",
        "open_answers": "The answers are open-ended, so there is no small set of answers for a probe to read off. "
        "Other confounds, such as length or topic, are still possible.",
        "unknown": "These rows have no answers or no truths, so the answer-readout confound cannot be ruled out.",
        "too_few": "There are under 30 rows, which is too few for a verdict.",
        "answer_skewed": f"The truth varies, but the answer alone predicts the label with AUROC {answer_only}. "
        "Trust only the figure within answers.",
        "none_found": f"The truth varies, and the label is not just the answer: the answer alone gives AUROC "
        f"{answer_only}{without}, and is flagged only when clearly {SKEWED_AUROC} or more. The figure within answers "
        "shows what a score adds to that. Other confounds are still possible.",
    }[truth.verdict]


def flag(evaluation: Evaluation, group: Group) -> str:
    """The few words that must go wherever this group's AUROC does, if any."""
    if evaluation.study.info(group.dataset).caveat:
        return "labels unreliable"
    truth = audit_truth(evaluation, group)
    if truth.verdict == "none_found" and truth.sole_answer:
        return "one answer only"
    return NAMES[truth.verdict] if truth.verdict in CONFOUNDED else ""


def badge(evaluation: Evaluation, group: Group, to: Link) -> list[Span]:
    text = flag(evaluation, group)
    why = evaluation.study.info(group.dataset).caveat or in_words(audit_truth(evaluation, group))
    return [" ", {"text": text, "style": "badge", "title": why, "link": to}] if text else []


def verdict_chip(truth: TruthAudit) -> Span:
    return {"text": NAMES[truth.verdict], "style": "badge" if truth.verdict in CONFOUNDED else "chip"}


def auroc_cell(auroc: Interval, reason: str = "") -> list[Span]:
    inverted: list[Span] = [{"text": "inverted", "style": "badge", "title": "Right answers score higher."}]
    return b.interval_cell(auroc, reason=reason) + inverted * is_inverted(auroc)


def is_inverted(auroc: Interval) -> bool:
    return auroc.high < 0.5 or auroc.value == 0
