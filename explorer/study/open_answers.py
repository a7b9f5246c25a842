"""The default controls on open answers, most of which occur once and so cannot be held fixed one by one."""

from dataclasses import replace

import numpy as np

from ..audit.shortcuts import (
    ANSWER,
    ANSWER_SIZE,
    MAX_OPTIONS,
    MIN_CLASS_ROWS,
    WORDING,
    WORDS,
    Classes,
    Control,
    Shortcuts,
)
from ..audit.wording import checksums, wording
from ..grading.answers import NUMERAL
from ..stats.arrays import Floats, Rows, factorize
from .study import QUESTION_KEY, Study

# Answers count as open if at least this share of them are too rare to be a class of their own.
OPEN_SHARE = 0.05


def sizes(side: Classes) -> Floats | None:
    """Return each answer or truth as a number, with NaN for any other. None if there are only a few numbers."""
    used, codes = np.unique(side.codes, return_inverse=True)
    texts = (side.labels[code].replace(",", "") for code in used.tolist())
    numbers = np.array([float(text) if NUMERAL.fullmatch(text) and text.count(".") < 2 else np.nan for text in texts])
    return numbers[codes] if np.count_nonzero(~np.isnan(numbers)) > MAX_OPTIONS else None


def _questions(study: Study, rows: Rows) -> Rows:
    """Return a code for each row's question, by its key or else its prompt. A row with neither stands alone."""
    texts = study.table.get(QUESTION_KEY, study.table["prompt"])[rows]
    return np.where(texts == "", len(rows) + np.arange(len(rows)), factorize(texts)[0])


def with_open_answer_controls(shortcuts: Shortcuts, study: Study, rows: Rows) -> Shortcuts:
    """Return these rows' shortcuts with the answers' length in words, size and wording. Closed answers need none."""
    if not len(rows) or shortcuts.is_rare(shortcuts.answers).mean() < OPEN_SHARE:
        return shortcuts
    answers = study.table["answer"][rows].tolist()
    added: dict[str, Control] = {WORDS: np.array([len(answer.split()) for answer in answers], float)}
    if (answer_sizes := sizes(shortcuts.answers)) is not None:
        added[ANSWER_SIZE] = answer_sizes
    tie_breaks = [checksums(study.table[column][rows].tolist()) for column in ("truth", "prompt", "split_group")]
    predicted = wording(answers, shortcuts.wrong, study.clusters[rows], _questions(study, rows), tie_breaks)
    # A common answer gets one value throughout. Its value in each fold would hold the fold's questions fixed too.
    texts = factorize(answers)[0]
    n_alike = np.bincount(texts)[texts]
    added[WORDING] = np.where(
        n_alike < MIN_CLASS_ROWS, predicted, np.bincount(texts, predicted)[texts] / n_alike
    ).round(9)
    measured_on = {**shortcuts.measured_on, **dict.fromkeys(added, ANSWER)}
    return replace(shortcuts, controls={**shortcuts.controls, **added}, measured_on=measured_on, wording=predicted)
