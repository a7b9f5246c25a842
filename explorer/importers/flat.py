"""A flat table as a study, through the columns that the user named."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from math import gcd
from typing import Any

import numpy as np

from ..errors import UserError
from ..study.strata import BLANK, check_group_count
from ..study.study import META, QUESTION_KEY, UNDIVIDED, About, Study
from ..tables.parsing import as_text, parse_categories, parse_numbers
from ..tables.reading import MAX_COLUMNS
from ..tables.table import UNNAMED_INDEX, Column, Record, Table
from .columns import ColumnRoles
from .labels import read_labels, with_labels
from .scores import read_scores

# With fewer distinct rows than this, equal ones may be chance.
MIN_DISTINCT = 10


def flatten(table: Table) -> Table:
    """The table with its nested objects spread over columns named `outer.inner`."""
    nested = [name for name, cells in table.columns.items() if table.is_typed and _has_objects(cells)]
    columns = {name: cells for name, cells in table.columns.items() if name not in nested}
    for name in nested:
        leaves: dict[str, list[Any]] = {}
        for row, cell in enumerate(table.columns[name]):
            for key, value in _leaves(name, cell) if cell is not None else ():
                if key not in leaves:
                    leaves[key] = [None] * len(table)
                leaves[key][row] = value
            if len(columns) + len(leaves) > MAX_COLUMNS or len(leaves) * len(table) > 10**8:
                raise UserError(f"The objects in {name!r} have too many different keys to be columns. Drop that field.")
        columns |= leaves
    return replace(table, columns=columns)


def _has_objects(cells: Sequence[Any]) -> bool:
    return not isinstance(cells, np.ndarray) and dict in map(type, cells)


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield name, value
        return
    for key, inner in value.items():
        yield from _leaves(f"{name}.{key}", inner)


def first_match(columns: Iterable[str], *patterns: str) -> str:
    """The first column that matches the earliest pattern that any does, or an empty name if none does."""
    names = list(columns)
    return next((name for pattern in patterns for name in names if re.search(pattern, name, re.I)), "")


def flat_study(table: Table, roles: ColumnRoles, title: str) -> Study:
    """The study of a table with one row for each answer. Its columns with no role are kept as `meta.*`."""
    if not roles.labels:
        raise UserError(
            f"Say which column of {title} is the label. On the command line, give --wrong COL if true means a wrong "
            "answer, or --correct COL if true means a right one."
        )
    if not (roles.all_scores or roles.activations):
        raise UserError(
            "Name a score. On the command line, give --score COL if higher is likelier wrong, "
            "or --confidence COL if likelier right."
        )
    table = flatten(table)
    labels = read_labels(table, roles)
    named = {name: table[name].name for name in roles.named}
    scores = read_scores(table, roles)
    notes = list(scores.notes)

    texts = {roles.answer: as_text(table[roles.answer])} if roles.answer else {}
    for name in filter(None, [roles.truth, roles.cluster, roles.question, roles.by, *roles.slice, *roles.controls]):
        texts[name], column_notes = parse_categories(table[name])
        if named[name] not in scores.values:
            notes += column_notes
    for name in filter(None, [roles.by, *roles.slice]):
        notes += check_classes(named[name], texts[name])

    # Row labels and the labels' own columns say nothing about shortcuts, so they are kept only if they have a role.
    dropped = {UNNAMED_INDEX, *(label.own_column for label in labels)} - set(named.values())
    own = {named[name]: cells for name, cells in texts.items()} | scores.values
    kept = [name for name in table.columns if name not in dropped]
    columns: Record = {META + name: own[name] if name in own else _without_role(table[name]) for name in kept}
    filled_from = {"split_group": roles.cluster, "answer": roles.answer, "reference": roles.truth, "truth": roles.truth}
    columns |= {column: texts[name] for column, name in (filled_from | {QUESTION_KEY: roles.question}).items() if name}
    columns |= {
        "id": [f"row {number}" for number in table.row_numbers],
        "wrong": labels[0].wrong,
        "dataset": [name or BLANK for name in texts[roles.by]] if roles.by else [UNDIVIDED] * len(table),
    }
    if prompt := first_match(table.columns, r"^(question|prompt|q|query|input)$"):
        columns["prompt"] = as_text(table[prompt])
    if roles.slice:
        columns["slice"] = combined([texts[name] for name in roles.slice])
        check_group_count(" and ".join(roles.slice), len(set(columns["slice"])))
    check_group_count(roles.by, len(set(columns["dataset"])))
    if not (roles.cluster or roles.question):
        if n_asked_again := _asked_again(columns.get("prompt", [])):
            columns["split_group"] = columns["prompt"]
            notes.append(
                f"Rows repeat: {n_asked_again:,} share their {prompt} with another, so each {prompt} counts as one "
                "cluster. You can name another column for that. On the command line, give --cluster."
            )
        else:
            notes += _copies(columns, [META + name for name in scores.directions])

    named |= {text: label.name for text, label in zip(roles.labels, labels, strict=True)}
    about = About(
        "file",
        title,
        notes=notes,
        score_columns=scores.directions,
        probability_columns=scores.probabilities,
        is_cross_validated=roles.cross_validated,
        has_answers=bool(roles.answer),
        controls=[named[name] for name in roles.controls],
        columns={role: " and ".join(named[name] for name in names) for role, names in roles.by_role.items()},
    )
    return with_labels(Study.build(about, columns), labels)


def _without_role(column: Column) -> Any:
    """A column with no role is kept as text, unless it is an array of numbers already."""
    return parse_numbers(column) if isinstance(column.cells, np.ndarray) else as_text(column)


def combined(columns: list[list[str]]) -> list[str]:
    """One text for each row, which differs wherever any of these columns does."""
    if len(columns) == 1:
        return columns[0]
    return [" / ".join(text or BLANK for text in texts) for texts in zip(*columns, strict=True)]


def check_classes(column: str, texts: list[str]) -> list[str]:
    """Refuse a column of classes that is empty. Return a note if two of its values only look different."""
    if not any(texts):
        raise UserError(f"Column {column!r} is empty, so it cannot divide the rows. Fill it, or leave it out.")
    first_spelling: dict[str, str] = {}
    for text in dict.fromkeys(texts):
        other = first_spelling.setdefault(unicodedata.normalize("NFKC", text).casefold(), text)
        if other != text:
            return [
                f"In column {column!r}, {other!r} and {text!r} differ only in letter case or Unicode form, and are "
                "counted apart. If they are the same, spell them alike."
            ]
    return []


def _asked_again(prompts: Sequence[str]) -> int:
    """Return how many rows share their prompt with another. A column with only a few values is no prompt."""
    asked = Counter(filter(None, prompts))
    return sum(count for count in asked.values() if count > 1) if len(asked) >= MIN_DISTINCT else 0


def _copies(columns: Record, scores: list[str]) -> list[str]:
    """Return a note if every row seems to be there several times, which makes every interval too narrow."""
    # Rows can only be copies of each other if their scores are.
    values = [columns[name].view("int64") for name in scores[:1]]
    keys = [
        *(one.tolist() for one in values),
        *(columns[name] for name in ("dataset", "prompt", "answer") if name in columns),
    ]
    may_repeat = values and np.gcd.reduce(np.unique(values[0], return_counts=True)[1]) > 1
    copies = Counter(zip(*keys, strict=True) if may_repeat else ())
    if len(copies) < MIN_DISTINCT or (times := gcd(*copies.values())) == 1:
        return []
    return [
        f"Rows repeat: each appears {times} times, or a multiple of that. The intervals are then too narrow. "
        "Name the column in which dependent rows are equal. On the command line, that is --cluster."
    ]
