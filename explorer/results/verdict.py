"""A dataset's verdict (could the answer alone give the label?), and the exact split of an AUROC's pairs."""

from dataclasses import dataclass

import numpy as np

from ..audit import verdict as verdict_rules
from ..audit.shortcuts import FIXED_SHARE
from ..audit.verdict import ClassOnly, Split
from ..grading.answers import ABSTAIN, OTHER, closed_options
from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..scores.quadrants import strata_of
from ..stats.arrays import Rows
from ..stats.intervals import Interval, Ranking
from ..store.memo import memoized
from ..study.strata import BLANK, Strata, classes
from ..study.study import Group, Study

ANSWER = "answer"
MIN_SLICE_ROWS = 4
# An answer outside the options is wrong by construction. If this share of the right ones are, the matching failed.
MAX_RIGHT_BUT_OTHER = 0.05


@dataclass(frozen=True)
class Verdict:
    """Whether a dataset's answers alone could give its labels. It never looks at a score."""

    verdict: str
    truth_share: float
    answer_only: ClassOnly
    n_other: int
    fixed_slices: list[str]
    # The answer that the model gave every time, if there is one.
    sole_answer: str
    # Whether the answers are written in a way that cannot be matched with the truths.
    is_unreadable: bool


@dataclass(frozen=True)
class PairSplit:
    """A dataset's verdict, with a score's AUROC split into the pairs inside strata and those between them."""

    truth: Verdict
    split: Split
    stratum_only: ClassOnly

    @property
    def stratum_fixes_label(self) -> bool:
        return self.stratum_only.reaches(verdict_rules.FIXES_LABEL_AUROC)


@memoized
def slices(study: Study) -> Strata:
    """Each dataset's slices, with those that share a template counted as one."""
    dataset, template = study.table["dataset"], study.table["template"]
    return Strata.of(np.where(template == "", dataset, dataset + "/" + template))


def _having(strata: Strata, rows: Rows) -> Rows:
    return np.compress(~strata.matches(BLANK)[rows], rows)


def verdict_of(evaluation: Evaluation, group: Group, score: Detector | None = None) -> Verdict:
    """Return the verdict on the rows that have this score, or on all graded rows if none does."""
    rows = evaluation.scored_rows(group, score) if score else group.rows[:0]
    rows = rows if len(rows) else evaluation.scored_rows(group)
    return _verdict_of(evaluation.study, rows)


@memoized
def _verdict_of(study: Study, rows: Rows) -> Verdict:
    truths, answers, parts = classes(study, "truth"), classes(study, "answer_class"), slices(study)
    known = _having(truths, rows)
    known = known if 2 * len(known) > len(rows) else known[:0]
    classed = _having(answers, rows)
    counted = classed[~answers.matches(OTHER)[classed]]

    fixed_slices = []
    present = np.unique(parts.codes[known])
    for code in present if len(present) > 1 else ():
        inside = known[parts.codes[known] == code]
        share = verdict_rules.commonest_share(truths.codes[inside])
        if len(inside) >= MIN_SLICE_ROWS and share >= FIXED_SHARE:
            fixed_slices.append(parts.labels[code])

    datasets = classes(study, "dataset")
    names = [datasets.labels[code] for code in np.unique(datasets.codes[rows])]
    declared = set() if len(known) else {study.info(name).declared_verdict for name in names}
    distinct = {truths.labels[code] for code in np.unique(truths.codes[known])}
    if not len(known):
        is_open = declared == {"open_answers"}
    elif len(present) == 1 or not len(classed):
        is_open = ABSTAIN not in distinct and closed_options(distinct) is None
    else:
        is_open = False
    n_right, n_right_counted = (int((study.wrong[some] == 0).sum()) for some in (classed, counted))
    is_unreadable = not is_open and n_right - n_right_counted > MAX_RIGHT_BUT_OTHER * n_right
    answer_only = (
        ClassOnly()
        if is_open or is_unreadable
        else verdict_rules.class_only(study.wrong[counted], answers.codes[counted])
    )
    truth_share = verdict_rules.commonest_share(truths.codes[known])
    verdict = verdict_rules.verdict(
        study.wrong[rows],
        truth_share=truth_share,
        has_fixed_slice=bool(fixed_slices) or "contains_fixed_truth" in declared,
        is_open=is_open,
        has_classes=bool(len(counted) and len(known)) and not is_unreadable,
        answer=answer_only,
    )
    given = np.unique(answers.codes[classed])
    sole_answer = answers.labels[given[0]] if len(given) == 1 else ""
    return Verdict(
        verdict, truth_share, answer_only, len(classed) - len(counted), fixed_slices, sole_answer, is_unreadable
    )


def stratum_codes(evaluation: Evaluation, within: str, rows: Rows) -> Rows | None:
    """Return each row's stratum, which by default is its slice and its answer. None if no answer has a class."""
    if within != ANSWER:
        return strata_of(evaluation, within).codes[rows]
    answers, parts = classes(evaluation.study, "answer_class"), slices(evaluation.study)
    if not len(_having(answers, rows)):
        return None
    return parts.codes[rows] * len(answers.labels) + answers.codes[rows]


@memoized
def pair_split(evaluation: Evaluation, score: Detector, group: Group, within: str = ANSWER) -> PairSplit:
    """Return the split by this column. Its figures are NaN where there are no strata."""
    rows, truth = evaluation.scored_rows(group, score), verdict_of(evaluation, group, score)
    codes = stratum_codes(evaluation, within, rows)
    has_no_classes = truth.verdict == "open_answers" or truth.is_unreadable
    if codes is None or not len(rows) or (within == ANSWER and has_no_classes):
        return PairSplit(truth, Split(), ClassOnly())
    wrong, values = evaluation.study.wrong[rows], evaluation.values(score, group.partition)[rows]
    return PairSplit(truth, verdict_rules.split(wrong, values, codes), verdict_rules.class_only(wrong, codes))


@memoized
def within_interval(evaluation: Evaluation, score: Detector, group: Group, within: str) -> Interval:
    """Return the AUROC of the pairs inside strata, each counted once, with its bootstrap interval."""
    if np.isnan(pair_split(evaluation, score, group, within).split.within):
        return Interval()
    rows = evaluation.scored_rows(group, score)
    values, strata = evaluation.values(score, group.partition)[rows], stratum_codes(evaluation, within, rows)
    return Ranking(evaluation.study.wrong[rows], values, evaluation.study.clusters[rows], strata).interval()
