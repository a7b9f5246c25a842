"""A user's table as it was read: columns of cells, with the row numbers that the user's own editor shows."""

import difflib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..errors import UserError

Record = dict[str, Any]
# A row as a message names it: 12, or "12 of part-2.csv", or its label in a DataFrame's index.
RowNumber = int | str
# The name that pandas gives to a first column with no header, which is how it and R save their row labels.
UNNAMED_INDEX = "Unnamed: 0"
# The column that says which file of a folder a row comes from.
FILE_COLUMN = "source_file"


@dataclass(frozen=True, eq=False)
class Column:
    """A cell is text, or in a typed file any value. A missing one is None or NaN."""

    name: str
    cells: Sequence[Any]
    row_numbers: Sequence[RowNumber]
    delimiter: str = ""

    @classmethod
    def of(cls, name: str, cells: Sequence[Any]) -> "Column":
        """A column whose rows are numbered from 1."""
        return cls(name, cells, range(1, len(cells) + 1))


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length by name, as a reader found them. `table[name]` gives a `Column`."""

    columns: Mapping[str, Sequence[Any]]
    row_numbers: Sequence[RowNumber]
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
        """A typed table from records, which are keyed by their row numbers."""
        return cls(columns_of(list(records.values())), list(records), is_typed=True)

    def __len__(self) -> int:
        return len(self.row_numbers)

    def has(self, name: str) -> bool:
        """Whether the file has a column of that name, whatever its letter case."""
        return bool(_matching([*self.columns, *self.unread], name))

    def __getitem__(self, name: str) -> Column:
        """The column of that name, whatever its letter case."""
        name = name if name in self.columns else find_column([*self.columns, *self.unread], name)
        if name in self.unread:
            raise UserError(f"Column {name!r} could not be read: {self.unread[name]}.")
        return Column(name, self.columns[name], self.row_numbers, self.delimiter)


def columns_of(records: Sequence[Record]) -> dict[str, list[Any]]:
    """The records as columns, with None where a record lacks a field."""
    names = dict.fromkeys(name for keys in dict.fromkeys(map(tuple, records)) for name in keys)
    columns: dict[str, list[Any]] = {name: [] for name in names}
    # A few records at a time stay in the processor's cache while each of their fields is read.
    for start in range(0, len(records), 128):
        some = records[start : start + 128]
        for name, column in columns.items():
            column += [record.get(name) for record in some]
    return columns


def is_missing(cell: object) -> bool:
    """Whether a typed cell is None or NaN."""
    return cell is None or cell != cell


def records_of(table: Table) -> Iterator[tuple[RowNumber, Record]]:
    """Numbered rows as dicts, without their missing fields."""
    for number, *cells in zip(table.row_numbers, *table.columns.values(), strict=True):
        yield number, {name: cell for name, cell in zip(table.columns, cells, strict=True) if not is_missing(cell)}


def _matching(names: list[str], wanted: str) -> list[str]:
    wanted = wanted.strip().casefold()
    matches = [name for name in names if name.casefold() == wanted]
    if not matches and wanted == "index" and UNNAMED_INDEX in names:
        return [UNNAMED_INDEX]
    return matches


def find_column(columns: Iterable[str], wanted: str) -> str:
    """The name among `columns` that `wanted` means, whatever its letter case. If none, an error with suggestions."""
    names = list(columns)
    if wanted in names:
        return wanted
    matches = _matching(names, wanted)
    if len(matches) == 1:
        return matches[0]
    near = matches or difflib.get_close_matches(wanted, names, n=5, cutoff=0.6)
    hint = f"Did you mean {', '.join(near)}?" if near else f"The header has: {', '.join(names[:30])}."
    raise UserError(f"There is no column {wanted!r}. {hint}")
