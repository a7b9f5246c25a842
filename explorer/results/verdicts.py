"""A dataset's verdict in words. It is a note on the data: a score's finding leads."""

from ..audit.verdict import SKEWED_AUROC
from ..formatting import number
from .verdict import Verdict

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


def in_words(truth: Verdict) -> str:
    """Return a sentence or two on what the verdict means for this dataset."""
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
    answer_only = number(truth.answer_only.auroc)
    without = f" without the {truth.n_other:,} answers that match no option" if truth.n_other else ""
    return {
        "one_class": "These rows do not have both right and wrong answers, so there is no AUROC to audit.",
        "fixed_truth": f"{number(truth.truth_share, '.0%')} of these rows have the same right answer, so "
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
