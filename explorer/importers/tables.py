"""Read a user's file (CSV, TSV, JSON Lines, Parquet or xlsx) as it was really saved.

Parquet and xlsx are the only formats that need a compiled library, which is imported when one is read.
"""

import csv
import io
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path

import charset_normalizer

from ..errors import UserError, first_line
from ..store.records import parse_lines, parse_list
from ..traces.table import Table

MAX_BYTES = 500 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
SAMPLE_ROWS = 50
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
SUFFIXES = (*TEXT_SUFFIXES, *JSON_SUFFIXES, ".parquet", ".xlsx")

_READERS_LOCK, _limits = threading.Lock(), list[int]()

NumberedRow = tuple[int, list[str]]


def read_text(path: Path) -> str:
    check_file(path)
    match = charset_normalizer.from_path(path, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if match is None:
        raise UserError(f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8.")
    return str(match)


def check_file(path: Path) -> None:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    if path.stat().st_size > MAX_BYTES:
        raise UserError(f"{path.name} is over the limit of {MAX_BYTES // 2**20} MB. Split it, or drop columns.")


def read_table(path: Path) -> Table:
    check_file(path)
    suffix = path.suffix.lower()
    if suffix in JSON_SUFFIXES:
        table = _from_records(path)
    elif suffix == ".parquet":
        table = _from_parquet(path)
    elif suffix == ".xlsx":
        table = _from_cells(_sheet_rows(path), path.name)
    elif suffix in TEXT_SUFFIXES:
        table = _from_delimited(path)
    else:
        raise UserError(f"Cannot tell the format of {path.name}. Its name must end in {', '.join(SUFFIXES)}.")
    if not len(table) or not table.columns:
        raise UserError(f"{path.name} has no rows.")
    return table


def _check_shape(name: str, n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS:
        raise UserError(f"{name} is over the limit of {MAX_ROWS:,} rows. Use a sample of it.")
    if n_columns > MAX_COLUMNS:
        raise UserError(f"{name} is over the limit of {MAX_COLUMNS:,} columns. Drop those you do not need.")


def _from_records(path: Path) -> Table:
    text = read_text(path)
    if text[:100].lstrip().startswith("["):
        numbered = parse_list(text, path.name)
    else:
        numbered = parse_lines(io.StringIO(text, newline=None), path.name)
    records = dict(islice(numbered, MAX_ROWS + 1))
    _check_shape(path.name, len(records), len(set().union(*records.values())))
    return Table.of_records(records)


def _from_parquet(path: Path) -> Table:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(path)
        _check_shape(path.name, file.metadata.num_rows, len(file.schema_arrow))
        columns = file.read().to_pydict()
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path.name} is damaged or is not Parquet ({first_line(error)}).") from error
    return Table(columns, range(1, file.metadata.num_rows + 1), is_typed=True)


def _sheet_rows(path: Path) -> Iterator[NumberedRow]:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        book = CalamineWorkbook.from_path(path)
        sheets = [sheet for sheet in map(book.get_sheet_by_name, book.sheet_names) if sheet.height > 1]
    except CalamineError as error:
        raise UserError(f"{path.name} is damaged or is not an xlsx workbook ({first_line(error)}).") from error
    if len(sheets) > 1:
        names = ", ".join(sheet.name for sheet in sheets)
        raise UserError(f"{path.name} has several sheets with data ({names}). Save the one you mean by itself.")
    for sheet in sheets:
        _check_shape(path.name, sheet.height - 1, sheet.width)
        for number, row in enumerate(sheet.to_python(skip_empty_area=False), start=1):
            yield number, [str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell) for cell in row]


def _from_delimited(path: Path) -> Table:
    text = io.StringIO(read_text(path), newline="")

    def rows(delimiter: str, *, strict: bool) -> Iterator[list[str]]:
        text.seek(0)
        return csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)

    def regularity(delimiter: str) -> tuple[int, int]:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):
            widths.update(len(row) for row in islice(rows(delimiter, strict=False), SAMPLE_ROWS) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    def numbered(delimiter: str) -> Iterator[NumberedRow]:
        number = 1
        try:
            for row in rows(delimiter, strict=True):
                # Tab-separated files are often written without quoting, and a stray mark then swallows rows.
                if delimiter == "\t" and any("\n" in cell and "\t" in cell for cell in row):
                    raise csv.Error("it runs on into the next rows")
                yield number, row
                number += 1
        except csv.Error as error:
            raise UserError(f"{path.name}, row {number}, has a quotation mark out of place ({error}).") from error

    with _long_cells_allowed():
        delimiter = max(",;\t|", key=regularity)
        return _from_cells(numbered(delimiter), path.name, delimiter)


@contextmanager
def _long_cells_allowed() -> Iterator[None]:
    """A passage can pass the csv module's limit of 128 KB. That limit is global, so the last reader puts it back."""
    with _READERS_LOCK:
        _limits.append(csv.field_size_limit(MAX_BYTES))
    try:
        yield
    finally:
        with _READERS_LOCK:
            csv.field_size_limit(_limits.pop())


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _from_cells(numbered: Iterator[NumberedRow], name: str, delimiter: str = "") -> Table:
    """Skip blank rows and any title, and take the first full row as the header."""
    rows = list(islice((item for item in numbered if any(map(str.strip, item[1]))), SAMPLE_ROWS))
    if not rows:
        return Table({}, [])
    widest = max(_filled(row) for _, row in rows)
    usual = Counter(len(row) for _, row in reversed(rows)).most_common(1)[0][0]
    # A header may leave an index column unnamed; a title fills far fewer cells.
    enough = min(usual, widest - (widest > 3))
    start = next(i for i, (_, row) in enumerate(rows) if _filled(row) + (not row[0].strip()) >= enough)
    header = [cell.strip() for cell in rows[start][1]]
    _check_shape(name, 0, len(header))
    if twice := [cell for cell, count in Counter(header).items() if cell and count > 1]:
        raise UserError(f"{name}, row {rows[start][0]}, is the header, but has {twice[0]!r} twice. Rename one.")
    rows += islice((item for item in numbered if any(map(str.strip, item[1]))), MAX_ROWS + 1)
    body = rows[start + 1 :]
    _check_shape(name, len(body), len(header))
    width = max(i for i, cell in enumerate(header) if cell) + 1
    for number, row in body:
        if len(row) < width or any(map(str.strip, row[len(header) :])):
            raise UserError(
                f"{name}, row {number}, has {len(row)} cells where the header has {width}. "
                "Check it for a missing cell, or for a separator that needs quotation marks."
            )
    columns = {title: [row[index] for _, row in body] for index, title in enumerate(header) if title}
    return Table(columns, [number for number, _ in body], delimiter=delimiter)
