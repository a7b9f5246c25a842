"""Read a column that the audit is to hold fixed: as numbers if it has them, and else as classes."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..audit.shortcuts import MAX_OPTIONS, Classes, Control
from ..errors import UserError
from ..stats.arrays import Floats, factorize
from ..tables.parsing import MISSING, NUMBER, parse_numbers
from ..tables.table import Column

# Digits with the marks that people put between them, whether or not they make a number.
_NUMERALS = re.compile(r"[-+\u2212]?[\d.,'\u2019\s/:-]*\d[\d.,\s]*%?")
_DATE = re.compile(r"\d{4}([-/])\d\d(\1\d\d([T ].*)?)?")
# As Python, pandas and spreadsheets write a duration, or a number with a unit of time.
_CLOCK = re.compile(r"(?:(-?\d+) days?,? \+?)?(\d+):(\d\d)(?::(\d\d))?(\.\d+)?")
_SECONDS_IN = {"ms": 1e-3, "s": 1, "sec": 1, "min": 60, "h": 3600}
_WITH_UNIT = re.compile(rf"(\d+\.?\d*) ?({'|'.join(_SECONDS_IN)})")
# A name such as id, qid, user_id, "item ID" or templateId.
_ID = re.compile(r"(?i:(^|[\W_])(q|u|uu|doc)?ids?$)|[a-z]I[dD]s?$")


def names_an_id(column: str) -> bool:
    """Return whether a column's name says that its values are labels, even if they are made of digits."""
    return _ID.search(column) is not None


def classes_of(texts: Sequence[str] | NDArray[Any]) -> Classes:
    return Classes(*factorize(texts))


def _seconds(text: str) -> float:
    """Return a date or a duration in seconds, or NaN if the text is neither."""
    if match := _WITH_UNIT.fullmatch(text):
        return float(match[1]) * _SECONDS_IN[match[2]]
    if match := _CLOCK.fullmatch(text):
        return float(np.dot([float(part or 0) for part in match.groups()], [86_400, 3600, 60, 1, 1]))
    if match := _DATE.fullmatch(text):
        with suppress(ValueError):
            moment = datetime.fromisoformat(text.replace("/", "-") + ("" if match[2] else "-01"))
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    return np.nan


def _times(column: Column, classes: Classes) -> Floats:
    seconds = np.array([_seconds(label) for label in classes.labels])
    is_bad = np.isnan(seconds) & np.array([label.casefold() not in MISSING for label in classes.labels])
    if is_bad.any():
        at = int(np.argmax(is_bad[classes.codes]))
        raise UserError(
            f"Column {column.name!r} has {column.cells[at][:80]!r} in row {column.row_numbers[at]}, which is not a "
            "date or a duration like the others. Correct it, or leave it empty."
        )
    return seconds[classes.codes]


def read_control(column: Column) -> Control:
    """Return a column of text as numbers, with dates and durations in seconds, or as classes.

    A column of many numbers is read as strictly as a score. As classes, its values would hold nothing fixed.
    """
    classes = classes_of(column.cells)
    sample = [label for label in classes.labels[:200] if label.casefold() not in MISSING]
    if 2 * sum(not np.isnan(_seconds(label)) for label in sample) > len(sample):
        return _times(column, classes)
    if 2 * sum(bool(NUMBER.fullmatch(label.lower()) or _NUMERALS.fullmatch(label)) for label in sample) > len(sample):
        try:
            return parse_numbers(column)
        except UserError:
            # A few values, such as the age groups 18-25 and 26-40, are held fixed exactly as classes.
            if len(sample) > MAX_OPTIONS:
                raise
    return classes
