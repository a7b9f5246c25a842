"""A user's labels. Each is a column, or a rule that compares a column with a number, another column or a list.

A rule, such as `Factuality<1`, `said!=gold` or `grade in A,B`, is parsed and never evaluated as code.
"""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from ..errors import UserError
from ..formatting import counted, examples
from ..stats.arrays import Floats
from ..study.study import LABEL, Study
from ..tables.parsing import NUMBER, as_text, parse_categories, parse_labels, parse_numbers
from ..tables.table import Column, Table
from .columns import ColumnRoles

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le,
    ">=": operator.ge,
    "<": operator.lt,
    ">": operator.gt,
}
COMPARISONS |= {"!=": operator.ne, "==": operator.eq, "=": operator.eq}
_SIGN = re.compile("|".join([*COMPARISONS, " in "]))


@dataclass(frozen=True, eq=False)
class Label:
    """One grader's verdict on every row."""

    name: str
    # 1 for a wrong answer, 0 for a right one, NaN where there is no verdict.
    wrong: Floats
    # Where it comes from, in a few words.
    grader: str
    # The column that only restates this label, if there is one. It is no candidate for a shortcut.
    own_column: str = ""
    notes: tuple[str, ...] = ()


def _readings(text: str) -> list[tuple[str, str, str]]:
    """Each way to split a rule into its left side, sign and right side. A column's name may itself hold a sign."""
    splits = ((text[: sign.start()].strip(), sign[0], text[sign.end() :].strip()) for sign in _SIGN.finditer(text))
    return [(left, sign, right) for left, sign, right in splits if left and right]


def label_columns(roles: ColumnRoles) -> list[str]:
    """Every name that the labels might use as a column, for choosing what to read from a file."""
    sides = (side for text in roles.labels for left, _, right in _readings(text) for side in (left, right))
    return [*roles.labels, *sides]


def has_labels(table: Table, roles: ColumnRoles) -> bool:
    """Whether each label starts with a column of this table."""
    return all(table.has(text) or any(table.has(left) for left, *_ in _readings(text)) for text in roles.labels)


def read_labels(table: Table, roles: ColumnRoles) -> list[Label]:
    """The labels that `roles` names, with the main one first."""
    labels = [_read_label(table, text, true_is_wrong=True) for text in roles.wrong]
    labels += [_read_label(table, text, true_is_wrong=False) for text in roles.correct]
    names = [label.name for label in labels]
    if twice := [name for name in names if names.count(name) > 1]:
        raise UserError(f"The label {twice[0]!r} is named twice. Give it once, as wrong or as correct.")
    return labels


def with_labels(study: Study, labels: list[Label]) -> Study:
    """The study with these labels in place of any that it had."""
    table = {name: values for name, values in study.table.items() if not name.startswith(LABEL)}
    table |= {"wrong": labels[0].wrong, "grader": np.full(len(study), labels[0].grader, object)}
    if len(labels) > 1:
        table |= {LABEL + label.name: label.wrong for label in labels}
    notes = list(dict.fromkeys([*study.about.notes, *(note for label in labels for note in label.notes)]))
    graders = {label.name: label.grader for label in labels}
    return Study(replace(study.about, labels=graders, label_problem="", notes=notes), table)


def _read_label(table: Table, text: str, *, true_is_wrong: bool) -> Label:
    readings = _readings(text)
    if table.has(text) or not readings:
        column = table[text]
        wrong = parse_labels(column, true_is_wrong=true_is_wrong)
        return Label(column.name, wrong, f"column {column.name}", column.name)

    left, sign, right = next((reading for reading in readings if table.has(reading[0])), readings[0])
    column, own_column, notes = table[left], "", list[str]()
    if sign not in COMPARISONS:
        holds, own_column = is_among(column, [value.strip() for value in right.split(",")]), column.name
    elif NUMBER.fullmatch(right.lower()):
        if table.has(right):
            raise UserError(f"In the rule {text!r}, {right} is both a number and a column. Rename that column.")
        holds, own_column = _compare_numbers(parse_numbers(column), sign, np.array(float(right))), column.name
    elif not table.has(right):
        raise UserError(
            f"The rule {text!r} must compare {column.name} with a number, such as 0.5, or with a column, "
            f"but there is no column {right!r}. For a value that is text, write: {column.name} in {right}"
        )
    elif COMPARISONS[sign] in (operator.eq, operator.ne):
        holds, notes = _compare_texts(column, sign, table[right])
    else:
        holds = _compare_numbers(parse_numbers(column), sign, parse_numbers(table[right]))
    return Label(text, holds if true_is_wrong else 1 - holds, f"the rule {text}", own_column, tuple(notes))


def is_among(column: Column, values: list[str]) -> Floats:
    """1 where the cell is one of the values, 0 where it is another, and NaN where it is empty."""
    texts = as_text(column)
    if absent := set(values) - set(texts):
        raise UserError(f"Column {column.name!r} never has {min(absent)!r}. It has {examples(sorted(set(texts)))}.")
    return np.array([text in values if text else np.nan for text in texts], dtype=float)


def _compare_numbers(left: Floats, sign: str, right: Floats) -> Floats:
    """1 where the comparison holds, 0 where it does not, and NaN where a side is missing."""
    return np.where(np.isnan(left) | np.isnan(right), np.nan, COMPARISONS[sign](left, right))


def _compare_texts(left: Column, sign: str, right: Column) -> tuple[Floats, list[str]]:
    """As `_compare_numbers`, for equality of any values, with notes on what the user may not have meant."""
    (left_texts, left_notes), (right_texts, right_notes) = parse_categories(left), parse_categories(right)
    values = {text: _value_of(text) for text in {*left_texts, *right_texts}}
    pairs = list(zip(left_texts, right_texts, strict=True))
    holds = np.array([COMPARISONS[sign](values[a], values[b]) if a and b else np.nan for a, b in pairs], dtype=float)
    notes = [*left_notes, *right_notes]
    if n_blank := sum(bool(a) != bool(b) for a, b in pairs):
        notes.append(f"{left.name} or {right.name} is empty in {counted(n_blank, 'row')}, left without a label.")
    if n_alike := sum(values[a] != values[b] and a.casefold() == b.casefold() for a, b in pairs):
        notes.append(
            f"In {counted(n_alike, 'row')}, {left.name} and {right.name} differ only in letter case. "
            "The rule counts them as different."
        )
    return holds, notes


def _value_of(text: str) -> Decimal | str:
    """A column with gaps is often saved with 7.0 for 7, and with 1 for true. Decimal keeps long numbers exact."""
    word = {"true": "1", "false": "0"}.get(text.lower(), text)
    return Decimal(word) if re.fullmatch(r"[-+]?\d+(\.\d+)?", word) else text
