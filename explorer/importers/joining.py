"""Add a second table's columns to a source's rows, by id."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from ..errors import UserError
from ..formatting import counted
from ..stats.arrays import rows_by
from ..tables.parsing import as_text
from ..tables.table import Column, Table

# A log has several rows for one id. A table that has these columns too is matched on them as well.
SUBKEYS = ("epoch", "filter")


def _keys(columns: Sequence[Sequence[Any]]) -> list[tuple[str, ...]]:
    """A spreadsheet may have turned the id 7 into 7.0."""
    texts = (as_text(Column.of("", cells)) for cells in columns)
    return list(
        zip(*([t.removesuffix(".0") if t[:-2].isdecimal() else t for t in cells] for cells in texts), strict=True)
    )


def _examples(keys: Sequence[tuple[str, ...]]) -> str:
    return ", ".join("/".join(key)[:40] or "(blank)" for key in keys[:5]) + ", …" * (len(keys) > 5)


def aligned(extra: Table, title: str, on: str, ids: Sequence[Any], subkeys: Mapping[str, Any]) -> Table:
    """`extra` with one row for each of `ids`, empty where it has none. Its notes say what did not match."""
    shared = [name for name in SUBKEYS if name in subkeys and name in extra.columns]
    key = extra[on]
    ours = _keys([ids, *(subkeys[name] for name in shared)])
    theirs = rows_by(_keys([key.cells, *(extra.columns[name] for name in shared)]))
    columns = {name: cells for name, cells in extra.columns.items() if name != key.name and name not in shared}

    def disagree(rows: Sequence[int]) -> bool:
        return len(rows) > 1 and any(len({repr(cells[row]) for row in rows}) > 1 for cells in columns.values())

    known = set(ours)
    repeated = [one for one, rows in theirs.items() if len(rows) > 1]
    source = {one: int(rows[0]) for one, rows in theirs.items() if one[0] and not disagree(rows.tolist())}
    if known.isdisjoint(one for one in theirs if one[0]):
        raise UserError(
            f"No id in column {key.name!r} of {title} ({_examples(list(theirs))}) "
            f"is an id of the source ({_examples(list(dict.fromkeys(ours)))})."
        )
    rows = [source.get(one) for one in ours]
    notes = [*extra.notes, f"Joined {title} to {len(rows) - rows.count(None):,} of {counted(len(rows), 'row')}."]
    for what, keys in {
        f"Ids of the source that are not in {title}": [one for one in dict.fromkeys(ours) if one not in theirs],
        f"Ids in {title} that match no row": [one for one in theirs if one not in known],
        f"Ids repeated in {title} with different values, and so left out": [k for k in repeated if k not in source],
        f"Ids repeated in {title} with the same values": [one for one in repeated if one in source],
    }.items():
        notes += [f"{what}: {len(keys):,} ({_examples(keys)})."] * bool(keys)
    return replace(
        extra,
        columns={name: [None if row is None else cells[row] for row in rows] for name, cells in columns.items()},
        row_numbers=[0 if row is None else extra.row_numbers[row] for row in rows],
        notes=tuple(notes),
    )
