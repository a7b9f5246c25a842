"""CSV and its relatives, as spreadsheets, pandas and R write them."""

import csv
import re
import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import UserError
from .grid import NumberedRow, grid_table
from .reading import SAMPLE_ROWS, Reading, TextFile
from .table import Table

_READERS_LOCK, _limits = threading.Lock(), list[int]()


class _Misquoted(UserError):
    pass


def read_delimited(path: Path, reading: Reading) -> Table:
    """A table of text cells. The delimiter is the one that gives the most rows of equal width."""
    file = TextFile.open(path, reading)
    with _long_cells_allowed():
        delimiter = max(",;\t|", key=lambda candidate: _regularity(file, candidate))
        try:
            return _read(file, reading, delimiter)
        except _Misquoted as error:
            # R's write.table escapes a quotation mark with a backslash, and much tab-separated text has no quoting.
            options = {"escapechar": "\\"} if _quotes_text(file, delimiter) else {"quoting": csv.QUOTE_NONE}
            if delimiter == "\t" or "escapechar" in options:
                with suppress(UserError):
                    return _read(file, reading, delimiter, **options)
            raise UserError(str(error)) from error


def _regularity(file: TextFile, delimiter: str) -> tuple[int, int]:
    widths: Counter[int] = Counter()
    with suppress(csv.Error):
        rows = csv.reader(islice(file.lines(), 100 * SAMPLE_ROWS), delimiter=delimiter, skipinitialspace=True)
        widths.update(len(row) for row in islice(rows, SAMPLE_ROWS) if len(row) > 1)
    return max(((count, width) for width, count in widths.items() if count > 1), default=(0, 0))


def _quotes_text(file: TextFile, delimiter: str) -> bool:
    """R does, starting with every name in the header."""
    return all(re.fullmatch(r'"[^"]*"', name) for name in next(file.lines()).strip().split(delimiter))


def _read(file: TextFile, reading: Reading, delimiter: str, **options: Any) -> Table:
    name, quotes_text = file.path.name, _quotes_text(file, delimiter)

    def rows(lines: Iterable[str]) -> Iterator[NumberedRow]:
        number = 0
        try:
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True, **options)
            for number, row in enumerate(reader, start=1):
                # With no quoting, a stray mark would swallow rows.
                if delimiter == "\t" and any("\n" in cell and "\t" in cell for cell in row):
                    raise _Misquoted(f"{name}, row {number}, has a quotation mark that runs on into the next rows.")
                yield number, row
        except csv.Error as error:
            raise _Misquoted(f"{name}, row {number + 1}, has a quotation mark out of place ({error}).") from error

    n_rows = file.n_lines
    if n_rows > reading.limits.rows + SAMPLE_ROWS:
        # Counting is several times as quick as keeping.
        filled = (1 for _, row in rows(file.lines()) if any(row))
        n_rows = sum(islice(filled, reading.limits.rows + SAMPLE_ROWS + 1))
        reading.check_shape(name, n_rows - SAMPLE_ROWS)
    elif sample := list(islice(rows(file.lines()), SAMPLE_ROWS)):
        # A cell may have several lines.
        n_rows = n_rows * len(sample) // sum(1 + "".join(row).count("\n") for _, row in sample)
    numbered = _with_row_names(rows(_without_bare_na(file.lines(), delimiter))) if quotes_text else rows(file.lines())
    return replace(grid_table(numbered, n_rows, name, reading, delimiter), notes=file.notes)


def _without_bare_na(lines: Iterable[str], delimiter: str) -> Iterator[str]:
    """Where text is quoted, an NA that is not is a missing value."""
    bare, is_inside = re.compile(rf"(?<![^{delimiter}])NA(?![^{delimiter}\r\n])"), False
    for line in lines:
        if "NA" in line:
            parts = line.split('"')
            parts[is_inside::2] = [bare.sub("", part) for part in parts[is_inside::2]]
            line = '"'.join(parts)
        is_inside ^= line.count('"') % 2 == 1
        yield line


def _with_row_names(rows: Iterator[NumberedRow]) -> Iterator[NumberedRow]:
    """R's write.table starts each row with its name, and has no header cell for those."""
    first = list(islice(rows, SAMPLE_ROWS))
    header, body = first[0][1], [row for _, row in first[1:] if row]
    is_short = all(len(row) == len(header) + 1 for row in body) and any(row[-1] for row in body)
    if is_short and len({row[0] for row in body}) == len(body):
        header.insert(0, "")
    return chain(first, rows)


@contextmanager
def _long_cells_allowed() -> Iterator[None]:
    """A passage can pass the csv module's limit of 128 KB. That limit is global, so the last reader puts it back."""
    with _READERS_LOCK:
        _limits.append(csv.field_size_limit(2**31 - 1))
    try:
        yield
    finally:
        with _READERS_LOCK:
            csv.field_size_limit(_limits.pop())
