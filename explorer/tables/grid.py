"""Rows of text cells, from delimited text or a sheet, as a table: find the header, then keep the columns wanted."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from ..errors import UserError
from .reading import SAMPLE_ROWS, Reading, costs_of
from .table import UNNAMED_INDEX, Table

NumberedRow = tuple[int, list[str]]
_VALUE = re.compile(r"\s*(?:[-+]?(?:\d++[.,]?\d*+|\.\d+)(?:e[-+]?\d+)?%?|true|false)\s*", re.I)


def grid_table(numbered: Iterable[NumberedRow], n_rows: int, name: str, reading: Reading, delimiter: str = "") -> Table:
    """The table in these rows, less blank rows and any title. `n_rows` is an estimate, for judging memory."""
    rows = (item for item in numbered if any(map(str.strip, item[1])))
    if not (first := list(islice(rows, SAMPLE_ROWS))):
        return Table({}, [])
    reading.check_shape(name, 0, max(len(row) for _, row in first))
    start = _header_position([row for _, row in first])
    (number, header), body = first[start], first[start + 1 :]
    header = [cell.strip() for cell in header]
    if _is_data(header, [row for _, row in body]):
        raise UserError(
            f"{name} has no header: row {number} already holds values. Add a first row that names the columns."
        )
    if not header[0] and UNNAMED_INDEX not in header and body and all(row[0].strip() for _, row in body):
        header[0] = UNNAMED_INDEX
    if twice := [cell for cell, count in Counter(header).items() if cell and count > 1]:
        raise UserError(f"{name}, row {number}, is the header, but has {twice[0]!r} twice. Rename one.")
    sample = _collect(iter(body), header, name, reading)
    skipped = reading.skipped(name, sample, costs_of(sample, n_rows))
    table = _collect(chain(body, rows), header, name, reading, skipped)
    return Table(table.columns, table.row_numbers, delimiter=delimiter, unread=skipped)


def _header_position(rows: Sequence[list[str]]) -> int:
    """The first full row. A title fills far fewer cells, but a header may leave an index column unnamed."""
    counts = Counter(index for row in rows for index, cell in enumerate(row) if cell.strip())
    # Notes beside the table do not make it wider.
    end = 1 + max((index for index, count in counts.items() if 2 * count >= len(rows)), default=max(counts))
    filled = [sum(bool(cell.strip()) for cell in row[:end]) for row in rows]
    usual = Counter(map(len, reversed(rows))).most_common(1)[0][0]
    enough = min(usual, max(filled) - (max(filled) > 3))
    return next(i for i, row in enumerate(rows) if filled[i] and filled[i] + (not row[0].strip()) >= enough)


def _is_data(header: list[str], body: list[list[str]]) -> bool:
    """Whether it has a value on top of every column of values. pandas names columns 0, 1, 2."""
    columns = [[cell for cell in cells if cell.strip()] for cells in zip(*body, strict=False)]
    tops = [top for top, cells in zip(header, columns, strict=False) if cells and all(map(_VALUE.fullmatch, cells))]
    names = [cell for cell in header if cell]
    return bool(tops) and all(map(_VALUE.fullmatch, tops)) and names != list(map(str, range(len(names))))


def _collect(
    rows: Iterator[NumberedRow], header: list[str], name: str, reading: Reading, skipped: Iterable[str] = ()
) -> Table:
    width, left_out = max(i for i, cell in enumerate(header) if cell) + 1, {"", *skipped}
    columns: dict[int, list[str]] = {index: [] for index, title in enumerate(header) if title not in left_out}
    numbers: list[int] = []
    rows = reading.reported(name, rows)
    while batch := list(islice(rows, 1 + 20_000 // len(header))):
        for number, row in batch:
            if len(row) != len(header) and (len(row) < width or any(map(str.strip, row[len(header) :]))):
                raise UserError(
                    f"{name}, row {number}, has {len(row)} cells where the header has {width}. "
                    "Check it for a missing cell, or for a separator that needs quotation marks."
                )
        numbers += [number for number, _ in batch]
        reading.check_shape(name, len(numbers))
        for index, cells in columns.items():
            cells += [row[index] for _, row in batch]
    return Table({header[index]: cells for index, cells in columns.items()}, numbers)
