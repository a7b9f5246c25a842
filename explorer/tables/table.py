"""A user's table as it was read: columns of cells, with the row numbers that the user's own editor shows."""

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import UserError

Record = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Column:
    """A cell is text, or in a typed file any value. A missing one is None or NaN."""

    name: str
    cells: Sequence[Any]
    row_numbers: Sequence[int]
    delimiter: str = ""

    @classmethod
    def of(cls, name: str, cells: Sequence[Any]) -> "Column":
        return cls(name, cells, range(1, len(cells) + 1))


@dataclass(frozen=True, eq=False)
class Table:
    columns: Mapping[str, Sequence[Any]]
    row_numbers: Sequence[int]
    # Whether cells have types of their own, as in JSON and Parquet.
    is_typed: bool = False
    delimiter: str = ""
    # Columns of the file that are not here, each with the reason.
    unread: Mapping[str, str] = field(default_factory=dict)
    # What the user should know about how the file was read.
    notes: Sequence[str] = ()
    # What the file says about the table as a whole.
    header: Record = field(default_factory=dict)

    @classmethod
    def of_records(cls, records: Mapping[int, Record]) -> "Table":
        return cls(columns_of(list(records.values())), list(records), is_typed=True)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def __getitem__(self, name: str) -> Column:
        """The column of that name, whatever its letter case."""
        name = name if name in self.columns else find_column([*self.columns, *self.unread], name)
        if name in self.unread:
            raise UserError(f"Column {name!r} could not be read: {self.unread[name]}.")
        return Column(name, self.columns[name], self.row_numbers, self.delimiter)


def columns_of(records: Sequence[Record]) -> dict[str, list[Any]]:
    names = dict.fromkeys(name for keys in dict.fromkeys(map(tuple, records)) for name in keys)
    return {name: [record.get(name) for record in records] for name in names}


def is_missing(cell: object) -> bool:
    return cell is None or cell != cell


def records_of(table: Table) -> Iterator[tuple[int, Record]]:
    """Numbered rows as dicts, without their missing fields."""
    for number, *cells in zip(table.row_numbers, *table.columns.values(), strict=True):
        yield number, {name: cell for name, cell in zip(table.columns, cells, strict=True) if not is_missing(cell)}


def find_column(columns: Iterable[str], wanted: str) -> str:
    """The column of that name, whatever its letter case."""
    names = list(columns)
    if wanted in names:
        return wanted
    matches = [name for name in names if name.casefold() == wanted.strip().casefold()]
    if len(matches) == 1:
        return matches[0]
    near = matches or difflib.get_close_matches(wanted, names, n=5, cutoff=0.6)
    hint = f"Did you mean {', '.join(near)}?" if near else f"The header has: {', '.join(names[:30])}."
    raise UserError(f"There is no column {wanted!r}. {hint}")
