"""The Confounds page's section on the data alone: how the answers and the truths go together."""

import numpy as np

from ...grading.answers import plain
from ...results.rows import facts_of
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...study.strata import BLANK, classes
from ...study.study import Group
from ..common import blocks as b
from ..common.blocks import Block, Link, Text

# With more truths than this, only those with at least this share of the rows get a column.
MAX_TRUTHS, MIN_TRUTH_SHARE = 20, 0.05


def answers_fold(evaluation: Evaluation, score: Detector, group: Group, traces: Link) -> list[Block]:
    """Return the table of answers by truths. Open answers have none."""
    study, facts = evaluation.study, facts_of(evaluation, score, group)
    answers, truths, rows = (
        classes(study, "answer_class"),
        classes(study, "truth"),
        evaluation.scored_rows(group, score),
    )
    n_scored, rows = len(rows), rows[~answers.matches(BLANK)[rows]]
    truth_codes, sizes = np.unique(truths.codes[rows], return_counts=True)
    if len(truth_codes) > MAX_TRUTHS:
        truth_codes = truth_codes[sizes >= MIN_TRUTH_SHARE * len(rows)]
    if not len(truth_codes):
        return []
    # A class has lost its case and punctuation, so it is shown as the references write it.
    written = {plain(text): text for text in dict.fromkeys(study.table["reference"][rows])}
    table, csv = [], []
    for answer_code in np.unique(answers.codes[rows]):
        answer = answers.labels[answer_code]
        cells: list[Text] = [written.get(answer, answer)]
        for truth_code in truth_codes:
            cell = rows[(answers.codes[rows] == answer_code) & (truths.codes[rows] == truth_code)]
            truth, n_wrong = truths.labels[truth_code], int(study.wrong[cell].sum())
            count = b.link(f"{len(cell):,}", traces | {"answer": answer, "truth": truth})
            cells.append([count, b.under(f"{n_wrong:,} wrong")] if len(cell) else b.muted("0"))
            csv.append({"answer": answer, "truth": truth, "n": len(cell), "n_wrong": n_wrong})
        table.append(cells)
    header = [
        "Answer given",
        *(f"Truth: {written.get(truths.labels[code], truths.labels[code])}" for code in truth_codes),
    ]
    notes = []
    if not np.isnan(facts.answer_only_auroc):
        notes.append(f"Knowing only the answer gives AUROC {facts.answer_only_auroc:.3f} on these rows. ")
    if (n_shown := int(np.isin(truths.codes[rows], truth_codes).sum())) < n_scored:
        notes.append(f"The table has {n_shown:,} of {n_scored:,} rows: the rest have open answers or rare truths.")
    return [
        b.fold("Could the answer alone give the label?", b.note(notes), b.table("Answer by truth", header, table, csv))
    ]
