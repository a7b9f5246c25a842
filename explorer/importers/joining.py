"""Add a second table's columns to a source's rows, by the columns that name a row."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..formatting import counted, examples
from ..stats.arrays import Rows, rows_by
from ..tables.parsing import as_text, parse_numbers
from ..tables.table import Column, Table
from .columns import ColumnRoles
from .labels import label_columns

# A log has several rows for one id. A table that has these columns too is matched on them as well.
SUBKEYS = ("epoch", "filter")
Key = tuple[str, ...]


def keys_of(columns: Sequence[Sequence[Any]]) -> list[Key]:
    """Each row's cells in these columns, as text. A spreadsheet may have turned the id 7 into 7.0."""
    texts = (as_text(Column.of("", cells)) for cells in columns)
    return list(
        zip(*([t.removesuffix(".0") if t[:-2].isdecimal() else t for t in cells] for cells in texts), strict=True)
    )


def _examples(keys: Sequence[Key]) -> str:
    return examples(["/".join(part[:40] for part in key) or "(blank)" for key in keys[:6]])


def columns_to_add(
    source: Table, extra: Table, roles: ColumnRoles, ids: Sequence[Any] | None, questions: Rows | None = None
) -> Table:
    """The columns of `extra` that `source` lacks, with a row for each of its rows. The notes say what did not match.

    A column of `roles.on` is matched with the source's column of that name. One that the source lacks is matched with
    `ids`. Where the source's `questions` are known, an id that stands for two of them is refused.
    """
    title = Path(roles.join).name
    unmatched = [name for name in roles.on if not source.has(name)]
    if len(unmatched) > 1 or (unmatched and ids is None):
        raise UserError(f"To join on {unmatched[-1]!r}, the source needs a column of that name too, or one named id.")
    on = {extra[name].name: source[name].cells if source.has(name) else ids or () for name in roles.on}
    on |= {name: source.columns[name] for name in SUBKEYS if name in source.columns and name in extra.columns}
    # Scores are parsed here, where a message can still name the row of the joined file.
    scores = [extra[name] for name in roles.all_scores if extra.has(name)]
    columns = {**extra.columns, **{column.name: parse_numbers(column).tolist() for column in scores}}
    columns = {name: cells for name, cells in columns.items() if name not in on}

    ours = keys_of(list(on.values()))
    if questions is not None:
        _check_one_question_each(ours, questions)
    rows, notes = _match(ours, keys_of([extra.columns[name] for name in on]), columns, " and ".join(on), title)
    added = {name: [None if row is None else cells[row] for row in rows] for name, cells in columns.items()}
    for name in (*roles.named, *label_columns(roles)):
        if source.has(name) and extra.has(name) and extra[name].name in added:
            pairs = zip(keys_of([source[name].cells]), keys_of([added[extra[name].name]]), rows, strict=True)
            if any(own != other for own, other, row in pairs if row is not None):
                raise UserError(f"The source and {title} both have a column {name!r}, and they differ. Rename one.")
    return replace(
        extra,
        columns={name: cells for name, cells in added.items() if not source.has(name)},
        row_numbers=[f"{0 if row is None else extra.row_numbers[row]} of {title}" for row in rows],
        notes=[*extra.notes, *notes],
    )


def _check_one_question_each(keys: list[Key], questions: Rows) -> None:
    if shared := [key for key, rows in rows_by(keys).items() if len(set(questions[rows].tolist())) > 1]:
        raise UserError(
            f"Ids repeat in the source: {len(shared):,} of them ({_examples(shared)}) each stand for several "
            "questions. Also match on a column that tells those apart, such as the subject. "
            "On the command line, give --on again."
        )


def _match(
    ours: list[Key], theirs: list[Key], columns: Mapping[str, Sequence[Any]], on: str, title: str
) -> tuple[list[int | None], list[str]]:
    """For each of our keys, the row of the joined table that has it, or None. And notes on what did not match."""
    rows_with = {key: rows.tolist() for key, rows in rows_by(theirs).items() if any(key)}
    known = dict.fromkeys(ours)
    if known.keys().isdisjoint(rows_with):
        raise UserError(
            f"No id in column {on!r} of {title} ({_examples(list(dict.fromkeys(theirs)))}) "
            f"is an id of the source ({_examples(list(known))})."
        )

    def disagree(rows: list[int]) -> bool:
        return any(len({repr(cells[row]) for row in rows}) > 1 for cells in columns.values())

    repeated = {key: disagree(rows) for key, rows in rows_with.items() if len(rows) > 1}
    rows = [rows_with[key][0] if key in rows_with and not repeated.get(key) else None for key in ours]
    matched = [row for row in rows if row is not None]
    if not matched:
        raise UserError(
            f"Nothing was joined: every id in column {on!r} repeats in {title}, with different values. "
            "Also match on a column that tells those rows apart. On the command line, give --on again."
        )
    notes = [f"Joined {title} to {len(matched):,} of {counted(len(rows), 'row')}."]
    if len(set(matched)) < len(matched):
        notes.append(f"Ids repeat in the source, so those rows share only {counted(len(set(matched)), 'row')} of it.")
    for what, keys in {
        f"Ids of the source that are not in {title}": [key for key in known if key not in rows_with],
        f"Ids in {title} that match no row": [key for key in dict.fromkeys(theirs) if key not in known],
        f"Ids repeated in {title} with different values, and so left out": [k for k in repeated if repeated[k]],
        f"Ids repeated in {title} with the same values": [key for key in repeated if not repeated[key]],
    }.items():
        if keys:
            notes.append(f"{what}: {len(keys):,} ({_examples(keys)}).")
    return rows, notes
