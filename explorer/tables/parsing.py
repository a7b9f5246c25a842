"""Turn a column of typed cells into labels, numbers or text. What is ambiguous is refused."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache

import numpy as np

from ..errors import UserError
from ..formatting import counted
from ..stats.arrays import Floats, factorize
from .table import Column, is_missing

MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "none", "-", "\u2013", "\u2014", "<na>"}
TRUE = {"true", "t", "yes", "y", "1", "1.0", "1,0", "1.00", "1,00", "wahr", "vrai"}
FALSE = {"false", "f", "no", "n", "0", "0.0", "0,0", "0.00", "0,00", "falsch", "faux"}
# These say for themselves which is wrong.
OUTCOMES = {"wrong": 1.0, "incorrect": 1.0, "right": 0.0, "correct": 0.0}
LARGEST = np.finfo(float).max
# A sum of float32 probabilities can pass 1 by about this much.
ROUNDING = 1e-6


NUMBER = re.compile(r"[-+]?((\d++(\.\d*+)?|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)", re.ASCII)
COMMA_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?")
DOT_GROUPS = re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?")
WHOLE = re.compile(r"[-+]?\d+")
# A space or an apostrophe may only set off groups of three digits.
GROUP_MARK = re.compile(r"(?<=\d)[ '\u2019\u00a0\u202f](?=\d{3}(?!\d))|\s(?=%$)|(?<=^[-+])\s")
# How R, pandas and spreadsheets write a missing value.
GAPS = {"NA", "NaN", "nan", "<NA>", "#N/A", "NULL", "null"}


def as_text(column: Column) -> list[str]:
    """Each cell as stripped text, which is empty where it is missing. An answer of "None" or "NA" is text."""
    if isinstance(column.cells, np.ndarray):
        column = replace(column, cells=column.cells.tolist())
    if set(map(type, column.cells)) <= {str} and sum(map(len, column.cells)) < 200 * len(column.cells):
        return list(map(str.strip, column.cells))
    # Rows that share one long passage must go on sharing it.
    stripped = cache(str.strip)
    return [stripped(cell) if type(cell) is str else "" if is_missing(cell) else str(cell) for cell in column.cells]


def parse_categories(column: Column) -> tuple[list[str], list[str]]:
    """Text that puts rows into classes, and a note on how a value such as NA was read, if it has one."""
    texts = as_text(column)
    # A no-break space looks like any other.
    if spaced := {text: " ".join(text.split()) for text in set(texts) if "\u00a0" in text}:
        texts = [spaced.get(text, text) for text in texts]
    values = set(texts) - {""}
    if not (gaps := values & GAPS):
        return texts, []
    found = f"In column {column.name!r}, {min(gaps)} was read as"
    if all(text.casefold() in ("true", "false", "yes", "no") or NUMBER.fullmatch(text) for text in values - gaps):
        return ["" if text in gaps else text for text in texts], [f"{found} a missing value."]
    return texts, [f"{found} text, a value like any other. If it means missing, leave those cells empty."]


def _refusal(column: Column, at: int, problem: str) -> UserError:
    cell, row = str(column.cells[at])[:80], column.row_numbers[at]
    return UserError(f"Column {column.name!r} has {cell!r} in row {row}, {problem}")


def parse_labels(column: Column, *, true_is_wrong: bool) -> Floats:
    """1 for a wrong answer, 0 for a right one, NaN where there is no label."""
    meanings = dict.fromkeys(TRUE, float(true_is_wrong)) | dict.fromkeys(FALSE, float(not true_is_wrong))
    meanings |= OUTCOMES | dict.fromkeys(MISSING, np.nan)
    codes, texts = factorize(as_text(column))
    for code, text in enumerate(texts):
        if text.casefold() not in meanings:
            problem = "but a label must be 1/0, true/false or yes/no. Correct it, or leave it empty."
            if NUMBER.fullmatch(text):
                problem += f" To compare the column with a number, give a rule, such as '{column.name}<1'."
            raise _refusal(column, int(np.argmax(codes == code)), problem)
    return np.array([meanings[text.casefold()] for text in texts], dtype=float)[codes]


def parse_numbers(column: Column) -> Floats:
    """Floats, NaN where missing. Accepts decimal commas, grouped digits and percentages."""
    # An infinite score still has a rank, and JSON has no way to write it.
    if isinstance(column.cells, np.ndarray) and column.cells.dtype != object:
        return column.cells.astype(float).clip(-LARGEST, LARGEST)
    if column.delimiter != ";":
        with suppress(ValueError, TypeError, OverflowError):
            if not any(isinstance(cell, str) and "_" in cell for cell in column.cells):
                cells = ("nan" if cell is None or cell == "" else cell for cell in column.cells)
                return np.fromiter(map(float, cells), float, len(column.cells)).clip(-LARGEST, LARGEST)
    return _parse_written(column).clip(-LARGEST, LARGEST)


def parse_probabilities(column: Column) -> tuple[Floats, list[str]]:
    """Chances from 0 to 1, NaN where missing, and a note if the column was taken to be in percent."""
    values = parse_numbers(column)
    known = values[~np.isnan(values)]
    # A few values over 1 are mistakes, and a column that never passes 10 is more likely a rating than a percentage.
    is_percent = len(known) > 0 and known.max() > 10 and np.median(known[known != 0]) > 1
    chances = values / 100 if is_percent else values
    if (is_outside := np.abs(chances - 0.5) > 0.5 + ROUNDING).any():
        problem = "but a probability must be from 0 to 1 throughout, or in percent throughout. Give it as a confidence."
        raise _refusal(column, int(is_outside.argmax()), problem)
    if not is_percent:
        return chances.clip(0, 1), []
    note = f"Column {column.name!r} was read as percentages."
    if n_small := int(((known > 0) & (known < 1)).sum()):
        note += f" That includes {counted(n_small, 'value')} below 1, taken as less than 1%."
    return chances.clip(0, 1), [note]


def _parse_written(column: Column) -> Floats:
    words = dict.fromkeys(MISSING, "nan") | {"true": "1", "false": "0"}
    texts = [words.get(text, text).replace("\u2212", "-") for text in map(str.casefold, as_text(column))]
    texts = [GROUP_MARK.sub("", text) for text in texts]
    is_percent = np.array([text.endswith("%") for text in texts], dtype=bool)
    texts = [text.removesuffix("%") for text in texts]

    def refuse_any(is_bad: Callable[[str], object], problem: str) -> None:
        if (at := next((i for i, text in enumerate(texts) if is_bad(text)), None)) is not None:
            raise _refusal(column, at, problem)

    commas = [text for text in texts if "," in text]
    if not all(map(COMMA_GROUPS.fullmatch, commas)):
        problem = "but other rows use a decimal comma. Use one style throughout."
        refuse_any(lambda text: "." in text and not DOT_GROUPS.fullmatch(text), problem)
        texts = [text.replace(".", "").replace(",", ".") for text in texts]
    elif commas and any("." in text or text.count(",") > 1 for text in texts):
        texts = [text.replace(",", "") for text in texts]
    elif commas:
        refuse_any(lambda text: "," in text, "where the comma may mark decimals or thousands. Write it without one.")
    elif column.delimiter == ";":
        # Files with semicolons mostly come from places where a dot groups thousands.
        others = [text for text in texts if text != "nan" and not DOT_GROUPS.fullmatch(text)]
        if others and all(map(WHOLE.fullmatch, others)):
            refuse_any(DOT_GROUPS.fullmatch, "where the dot may mark decimals or thousands. Write 1200, or 1,2.")
    refuse_any(lambda text: not NUMBER.fullmatch(text), "which is not a number. Correct it, or leave it empty.")
    values = np.array(texts, dtype=float)
    return np.where(is_percent, values / 100, values)
