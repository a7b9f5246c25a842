"""A flat table as a study: which column is the label, which are scores, and a first proposal."""

import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..errors import UserError
from ..stats.arrays import Floats
from ..traces.parsing import as_text, parse_labels, parse_numbers
from ..traces.strata import BLANK, check_group_count
from ..traces.study import META, UNDIVIDED, About, Study
from ..traces.table import Column, Record, Table, find_column, records_of
from .columns import Columns


def flatten(table: Table) -> Table:
    """Spread nested objects over columns named `outer.inner`."""
    if not any(isinstance(cell, dict) for cells in table.columns.values() for cell in cells[:50]):
        return table
    return Table.of_records({number: dict(_leaves(record)) for number, record in records_of(table)})


def _leaves(record: Record, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in sorted(record.items(), key=lambda item: isinstance(item[1], dict)):
        yield from _leaves(value, f"{prefix}{key}.") if isinstance(value, dict) else [(prefix + key, value)]


def flat_study(table: Table, mapping: Columns, title: str) -> Study:
    if bool(mapping.wrong) == bool(mapping.correct):
        raise UserError(
            f"Say which column of {title} is the label: --wrong COL if true means a wrong answer, "
            "or --correct COL if true means a right one. Give one of the two."
        )
    if not mapping.scores and not mapping.confidences:
        raise UserError("Name a score: --score COL if higher is likelier wrong, or --confidence COL if likelier right.")
    table = flatten(table)
    names, label = list(table.columns), table[mapping.wrong or mapping.correct]
    directions = score_directions(names, mapping)
    roles = {
        "split_group": mapping.cluster,
        "slice": mapping.slice,
        "prompt": _best(names, r"^(question|prompt|q|query|input)$"),
        "answer": mapping.answer,
        "reference": mapping.truth,
        "truth": mapping.truth,
    }
    columns: dict[str, Any] = {
        META + name: parse_numbers(table[name]) if name in directions else as_text(table[name])
        for name in names
        if name != label.name or name in directions
    }
    columns |= {
        "id": [f"row {number}" for number in table.row_numbers],
        "wrong": parse_labels(label, true_is_wrong=bool(mapping.wrong)),
        "grader": [f"column {label.name}"] * len(table),
        "dataset": [text or BLANK for text in as_text(table[mapping.by])] if mapping.by else [UNDIVIDED] * len(table),
        **{role: as_text(table[name]) for role, name in roles.items() if name},
    }
    check_group_count(mapping.by, len(set(columns["dataset"])))
    check_group_count(mapping.slice, len(set(columns.get("slice", ()))))
    about = About("file", title, score_columns=directions, has_answers=bool(mapping.answer))
    return Study.build(about, columns)


def score_directions(columns: list[str], mapping: Columns) -> dict[str, int]:
    scores = [find_column(columns, name) for name in mapping.scores]
    confidences = [find_column(columns, name) for name in mapping.confidences]
    if both := set(scores) & set(confidences):
        raise UserError(f"Column {min(both)!r} is named both as a score and as a confidence. Choose one.")
    return dict.fromkeys(confidences, -1) | dict.fromkeys(scores, 1)


def _best(columns: list[str], *patterns: str) -> str:
    """The first column that matches the earliest pattern that any does."""
    return next((name for pattern in patterns for name in columns if re.search(pattern, name, re.I)), "")


def _readable(table: Table, parse: Callable[[Column], Floats]) -> list[str]:
    names = []
    for name in table.columns:
        try:
            if not np.isnan(parse(table[name].head(500))).all():
                names.append(name)
        except UserError:
            continue
    return names


def propose(table: Table) -> dict[str, str | list[str]]:
    """A guess from the column names, for the user to confirm. It never says which label means wrong."""
    table = flatten(table)
    labels = _readable(table, lambda column: parse_labels(column, true_is_wrong=True))
    numbers = [name for name in _readable(table, parse_numbers) if name not in labels]
    texts = [name for name in table.columns if name not in numbers]
    few = [name for name in texts if 1 < len(set(as_text(table[name]))) <= 50]
    confidence = _best(numbers, r"prob(?!e)", r"conf|p_true|margin")
    score = _best([name for name in numbers if name != confidence], r"score|risk|probe", r"uncertain|entropy|noise")
    return {
        "label": _best(labels, r"^(is_?)?(wrong|error|correct|incorrect|label)$", r"wrong|error|correct|halluc", ""),
        "scores": [score] if score else [],
        "confidences": [confidence] if confidence else [],
        "answer": _best(texts, r"^(model_)?answer$", r"^predict(ed|ion)", r"response|output|generated"),
        "truth": _best(texts, r"^(ground_)?truth$|^gold|^reference|^target$|^expected", r"^correct_(letter|answer)$"),
        "by": _best(few, r"^(source_)?dataset$|^task$|^group$|^category$|^domain$|^model$|^split$"),
    }
