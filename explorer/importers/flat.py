"""A flat table as a study, through the columns that the user named."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from math import gcd
from typing import Any

import numpy as np

from ..errors import UserError
from ..tables.parsing import as_text, parse_categories, parse_labels, parse_numbers
from ..tables.reading import MAX_COLUMNS
from ..tables.table import Record, Table, find_column
from ..traces.strata import BLANK, check_group_count
from ..traces.study import META, UNDIVIDED, About, Study
from .columns import ColumnRoles

# With fewer distinct rows than this, equal ones may be chance.
MIN_DISTINCT = 10


def flatten(table: Table) -> Table:
    """Spread nested objects over columns named `outer.inner`."""
    nested = [name for name, cells in table.columns.items() if table.is_typed and dict in map(type, cells)]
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


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict):
        yield name, value
        return
    for key, inner in value.items():
        yield from _leaves(f"{name}.{key}", inner)


def first_match(columns: Iterable[str], *patterns: str) -> str:
    """The first column that matches the earliest pattern that any does."""
    names = list(columns)
    return next((name for pattern in patterns for name in names if re.search(pattern, name, re.I)), "")


def flat_study(table: Table, mapping: ColumnRoles, title: str) -> Study:
    if bool(mapping.wrong) == bool(mapping.correct):
        raise UserError(
            f"Say which column of {title} is the label: --wrong COL if true means a wrong answer, "
            "or --correct COL if true means a right one. Give one of the two."
        )
    if not (mapping.scores or mapping.confidences or mapping.activations):
        raise UserError("Name a score: --score COL if higher is likelier wrong, or --confidence COL if likelier right.")
    table = flatten(table)
    label, notes = table[mapping.label], list[str]()
    named = {name: table[name].name for name in mapping.named if name != mapping.on or name in mapping.controls}
    directions = score_directions(list(table.columns), mapping)
    columns: Record = {
        META + name: parse_numbers(table[name]) if name in directions else as_text(table[name])
        for name in table.columns
        if name != label.name or name in directions
    }
    for name in (mapping.truth, mapping.cluster, mapping.slice, mapping.by, *mapping.controls):
        if name and named[name] not in directions:
            columns[META + named[name]], note = parse_categories(table[name])
            notes += [note] * (bool(note) and note not in notes)

    def text(name: str) -> list[str]:
        found = columns.get(META + table[name].name)
        return found if isinstance(found, list) else as_text(table[name])

    roles = {
        "split_group": mapping.cluster,
        "slice": mapping.slice,
        "prompt": first_match(table.columns, r"^(question|prompt|q|query|input)$"),
        "answer": mapping.answer,
        "reference": mapping.truth,
        "truth": mapping.truth,
    }
    columns |= {
        "id": [f"row {number}" for number in table.row_numbers],
        "wrong": parse_labels(label, true_is_wrong=bool(mapping.wrong)),
        "grader": [f"column {label.name}"] * len(table),
        "dataset": [name or BLANK for name in text(mapping.by)] if mapping.by else [UNDIVIDED] * len(table),
        **{role: text(name) for role, name in roles.items() if name},
    }
    check_group_count(mapping.by, len(set(columns["dataset"])))
    check_group_count(mapping.slice, len(set(columns.get("slice", ()))))
    about = About(
        "file",
        title,
        notes=notes + ([] if mapping.cluster else _repeats(columns, [META + name for name in directions])),
        score_columns=directions,
        has_answers=bool(mapping.answer),
        controls=[named[name] for name in mapping.controls],
        columns={role: named.get(name, name) for role, name in mapping.roles.items()},
    )
    return Study.build(about, columns)


def _repeats(columns: Record, scores: list[str]) -> list[str]:
    """Rows that are not independent make every interval too narrow."""
    # Rows can only be copies of each other if their scores are.
    values = [columns[name].view("int64") for name in scores[:1]]
    keys = [
        *(one.tolist() for one in values),
        *(columns[name] for name in ("dataset", "prompt", "answer") if name in columns),
    ]
    may_repeat = values and np.gcd.reduce(np.unique(values[0], return_counts=True)[1]) > 1
    copies = Counter(zip(*keys, strict=True) if may_repeat else ())
    asked = Counter(zip(columns["dataset"], columns.get("prompt", ()), strict=False))
    n_asked_again = sum(count for (_, prompt), count in asked.items() if prompt and count > 1)
    if len(copies) >= MIN_DISTINCT and (times := gcd(*copies.values())) > 1:
        fact = f"Rows repeat: each appears {times} times, or a multiple of that."
    elif len(asked) >= MIN_DISTINCT and 2 * n_asked_again > len(columns["id"]):
        fact = f"Rows repeat: {n_asked_again:,} share their question with another."
    else:
        return []
    return [f"{fact} The intervals are then too narrow. Name the column that tells questions apart with --cluster."]


def score_directions(columns: list[str], mapping: ColumnRoles) -> dict[str, int]:
    scores = [find_column(columns, name) for name in mapping.scores]
    confidences = [find_column(columns, name) for name in mapping.confidences]
    if both := set(scores) & set(confidences):
        raise UserError(f"Column {min(both)!r} is named both as a score and as a confidence. Choose one.")
    return dict.fromkeys(confidences, -1) | dict.fromkeys(scores, 1)
