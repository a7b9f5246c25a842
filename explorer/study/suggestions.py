"""Which of a source's columns to suggest as the slice, where the user has held nothing fixed."""

import re

import numpy as np

from ..stats.arrays import Flags, Floats, factorize
from ..store.memo import memoized
from ..tables.parsing import FALSE, NUMBER, TRUE, as_text
from ..tables.table import Column
from .strata import MAX_GROUPS, source_columns
from .study import META, Study

MAX_SUGGESTIONS = 4
# A column that explains this share of the label's variance is another way of writing it.
RESTATES_LABEL = 0.8
_LENGTH = re.compile(r"length|(^|[_ .])len($|[_ .])|(n|num)_(\w+_)?(tokens|words|chars)|^tokens$|token_count", re.I)
_CODED_CLASS = re.compile(r"level|difficulty|year|type|kind|class|categ|task|subject|system|model|lang", re.I)


@memoized
def likely_shortcuts(study: Study) -> list[str]:
    """The source's columns that are worth holding fixed and are not yet, likeliest first.

    They are the columns of classes in which the error rate differs, within the present datasets and slices, and then
    those named like a length. No score is looked at, so choosing from them cannot favour one.
    """
    about, graded = study.about, ~np.isnan(study.wrong)
    held = [study.table[name] for name in ("dataset", "slice", META + about.slice_column) if name in study.table]
    cells = factorize(zip(*(column[graded].tolist() for column in held), strict=True))[0]
    wrong = study.wrong[graded]
    residuals = wrong - (np.bincount(cells, wrong) / np.bincount(cells))[cells]
    taken = {*about.score_columns, *about.controls, *about.columns.values()}
    names = [name for name in source_columns(study) if name not in taken]
    shares = {name: _share_explained(study, name, graded, residuals) for name in names}
    classes = sorted((name for name in names if 0 < shares[name] < RESTATES_LABEL), key=lambda name: -shares[name])
    return list(dict.fromkeys(classes + [name for name in names if _LENGTH.search(name)]))[:MAX_SUGGESTIONS]


def _share_explained(study: Study, name: str, graded: Flags, residuals: Floats) -> float:
    """The share of the label's variance that lies between a column's classes, or 0 if it may be chance."""
    codes, values = factorize(as_text(Column.of(name, study.table[META + name][graded].tolist())))
    if not 1 < len(values) <= MAX_GROUPS or not residuals.any():
        return 0.0
    # Numbers and flags are as often parts of the label, or rival scores, as they are classes.
    is_numeric = all(NUMBER.fullmatch(value.lower()) or value.lower() in (*TRUE, *FALSE, "") for value in values)
    if is_numeric and not _CODED_CLASS.search(name):
        return 0.0
    share = float((np.bincount(codes, residuals) ** 2 / np.bincount(codes)).sum() / (residuals**2).sum())
    # By chance, rows times share is chi-squared. It must be three standard deviations above that one's mean.
    freedom = len(values) - 1
    return share if len(codes) * share > freedom + 3 * np.sqrt(2 * freedom) else 0.0
