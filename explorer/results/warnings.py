"""What is wrong with a dataset: could the answer alone give the label? This never looks at a score."""

from dataclasses import dataclass

import numpy as np

from ..audit.shortcuts import FIXED_SHARE, Shortcuts
from ..grading.answers import OTHER
from ..stats.arrays import Rows, factorize
from ..stats.classes import class_only_auroc
from ..store.memo import memoized
from ..study.shortcuts import answers_and_truths, slices_of
from ..study.study import Study

ONE_CLASS, FIXED_TRUTH, CONTAINS_FIXED_TRUTH = "one_class", "fixed_truth", "contains_fixed_truth"
ANSWER_SKEWED = "answer_skewed"
# These levels are conventions of ours.
SKEWED_AUROC, SIGNIFICANCE, MIN_SLICE_ROWS = 0.7, 0.05, 4
# An answer outside the options is wrong by construction. If this share of the right ones are, the matching failed.
MAX_RIGHT_BUT_OTHER = 0.05


@dataclass(frozen=True)
class DatasetFacts:
    """The figures behind a dataset's warnings, and each warning's sentence by its name."""

    truth_share: float
    answer_only_auroc: float
    answer_only_p: float
    # The answers that match no option, which the answer-only figure leaves out.
    n_other: int
    warnings: dict[str, str]


def _answer_only(study: Study, rows: Rows) -> tuple[float, float, int]:
    """Return the AUROC of the answer's class alone, its p-value, and the number of answers that match no option."""
    rows = rows[study.table["answer_class"][rows] != ""]
    classes, wrong = study.table["answer_class"][rows], study.wrong[rows] == 1
    is_other = classes == OTHER
    if (is_other & ~wrong).sum() > MAX_RIGHT_BUT_OTHER * (~wrong).sum():
        return np.nan, np.nan, int(is_other.sum())
    return *class_only_auroc(wrong[~is_other], factorize(classes[~is_other])[0]), int(is_other.sum())


def _fixed_slices(study: Study, rows: Rows) -> list[str]:
    """Return the names of the slices of these rows in which the truth never changes."""
    slices, (answers, truths) = slices_of(study)[rows], (side[rows] for side in answers_and_truths(study))
    is_fixed = Shortcuts(study.wrong[rows] == 1, slices, answers, truths).has_fixed_truth
    sizes = np.bincount(slices.codes, is_fixed & ~truths.is_blank)
    return [slices.labels[code].rsplit("/", 1)[-1] for code in np.flatnonzero(sizes >= MIN_SLICE_ROWS)]


@memoized
def dataset_facts(study: Study, rows: Rows) -> DatasetFacts:
    """Return the facts about these graded rows."""
    truths = answers_and_truths(study)[1][rows]
    known = truths.codes[~truths.is_blank]
    has_truths = 2 * len(known) > len(rows)
    share = float(np.bincount(known).max() / len(known)) if has_truths else np.nan
    answer_only, p, n_other = _answer_only(study, rows)
    if has_truths:
        fixed = _fixed_slices(study, rows)
    else:
        fixed = [name for name in study.datasets_in(rows) if study.info(name).has_fixed_truth]

    warnings = {}
    if len(np.unique(study.wrong[rows])) < 2:
        warnings[ONE_CLASS] = "These rows do not have both right and wrong answers, so there is no AUROC."
    if share >= FIXED_SHARE:
        warnings[FIXED_TRUTH] = (
            f"{share:.0%} of these rows have the same right answer, so \u201cwrong\u201d is another name for "
            "\u201cgave the other answer\u201d. A probe that only reads the answer scores high."
        )
    elif fixed:
        warnings[CONTAINS_FIXED_TRUTH] = (
            f"The right answer never changes in some of these tasks ({', '.join(fixed)}). A probe that tells the "
            "tasks apart and reads the answer gets the label without detecting anything."
        )
    if answer_only >= SKEWED_AUROC and p < SIGNIFICANCE:
        warnings[ANSWER_SKEWED] = f"The answer alone predicts the label, with AUROC {answer_only:.2f}."
    return DatasetFacts(share, answer_only, p, n_other, warnings)
