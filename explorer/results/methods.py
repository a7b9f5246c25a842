"""The methods paragraph: what was done to these rows, in words fit for a paper."""

from collections.abc import Sequence

from ... import __version__
from ..audit import METHOD_VERSION
from ..audit.exact import BIN_ROWS
from ..audit.findings import Audit
from ..audit.shortcuts import BALANCED, TOGETHER, WORDING, Classes
from ..stats.intervals import MIN_PER_CLASS, MIN_PER_CLASS_CROSS_VALIDATED
from .sentences import held_in_all


def _needs_score_interval(audit: Audit) -> bool:
    wrong, fewest = audit.shortcuts.wrong, MIN_PER_CLASS_CROSS_VALIDATED if audit.is_cross_validated else MIN_PER_CLASS
    return audit.plain.defined and (audit.plain.value in (0, 1) or min(wrong.sum(), (~wrong).sum()) < fewest)


def methods(audits: Sequence[Audit], *, is_compared: bool = False) -> str:
    """Return a paragraph that describes only the steps which these audits took."""
    held = held_in_all(audits)
    voters = {check.name for audit in audits for check in audit.checks if check.decides}
    is_clustered = any(audit.clusters is not None for audit in audits)
    variance = "DeLong's variance, summed by cluster (Obuchowski 1997)" if is_clustered else "DeLong's variance"
    parts = [
        f"Scores were audited with J-space Explorer {__version__} (audit method {METHOD_VERSION}).",
        "The AUROC takes a wrong answer as the positive class, and counts ties as half.",
        f"Its 95% interval uses {variance}, on the logit scale.",
    ]
    if any(map(_needs_score_interval, audits)):
        parts.append("Where the AUROC was 0 or 1, or a class had few rows, Newcombe's score interval was used.")
    if any(audit.is_cross_validated for audit in audits):
        parts.append("For scores that may be cross-validated, every variance was at least doubled.")
    if is_compared:
        parts.append(
            "Differences from the baseline are paired. An adjusted difference puts both scores through the same "
            "check, and its p-value is corrected by Holm's method."
        )
    if not held:
        return " ".join([*parts, "Nothing was held fixed, so no shortcut was ruled out."])
    parts.append(f"We held {held} fixed, by computing the AUROC within strata, with van Elteren's weights.")
    controls = (audit.shortcuts.controls[name] for audit in audits for name in audit.shortcuts.control_codes)
    if not all(isinstance(control, Classes) for control in controls):
        parts.append(f"The strata of a number were its own values, or else bins of about {BIN_ROWS} rows.")
    if any(WORDING in audit.shortcuts.control_codes for audit in audits):
        parts.append(
            "The wording is the out-of-fold prediction of the label from the answer's text alone, by ridge regression "
            "on its pieces of one to three characters."
        )
    if BALANCED in voters:
        parts.append(
            "To hold the answer and the truth fixed at once, each kind of error was compared with right answers that "
            "gave the same answer, and averaged with its mirror image."
        )
    if TOGETHER in voters:
        parts.append(
            "To hold them all fixed together, we removed what a kernel ridge regression on them predicts from both the "
            "label and the score's normal ranks, regressed one residual on the other (Robinson 1988; Shah and Peters "
            "2020), and expressed the result as an AUROC."
        )
    if any(audit.is_sampled for audit in audits):
        parts.append("That regression used a seeded sample of the rows, which favoured the rarer outcome.")
    if is_clustered:
        parts.append("These intervals allow for the clusters.")
    if len(voters) > 1:
        parts.append(
            "The adjusted AUROC is that of the check with the lowest lower bound, among those whose standard error "
            "under the null was at most twice that of the regression."
        )
    return " ".join([*parts, "A score survives if its plain and adjusted intervals both lie above 0.5."])
