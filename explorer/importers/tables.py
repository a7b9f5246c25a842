"""Read a user's file (CSV, TSV, JSON Lines, Parquet or xlsx) as it was really saved.

Frames are indexed by the row number that the user's own editor shows, for use in messages.
"""

import csv
import difflib
import io
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import charset_normalizer
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from python_calamine import CalamineError, CalamineWorkbook

from ..errors import UserError, first_line
from ..store.records import Record, parse_lines, parse_list

MAX_BYTES = 500 * 2**20
MAX_ROWS = 1_000_000
MAX_COLUMNS = 2_000
SAMPLE_ROWS = 50
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".tab")
SUFFIXES = (*TEXT_SUFFIXES, *JSON_SUFFIXES, ".parquet", ".xlsx")

# A context passage can be far longer than the csv module's 128 KB default.
csv.field_size_limit(MAX_BYTES)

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


def read_table(path: Path) -> pd.DataFrame:
    check_file(path)
    suffix = path.suffix.lower()
    if suffix in JSON_SUFFIXES:
        frame = _from_records(path)
    elif suffix == ".parquet":
        frame = _from_parquet(path)
    elif suffix == ".xlsx":
        frame = _from_cells(_sheet_rows(path), path.name)
    elif suffix in TEXT_SUFFIXES:
        frame = _from_delimited(path)
    else:
        raise UserError(f"Cannot tell the format of {path.name}. Its name must end in {', '.join(SUFFIXES)}.")
    if frame.empty:
        raise UserError(f"{path.name} has no rows.")
    return frame


def records_of(frame: pd.DataFrame) -> Iterator[tuple[int, Record]]:
    """Rows as dicts without their missing fields."""
    names = list(frame.columns)
    for number, *cells in frame.itertuples(name=None):
        pairs = zip(names, cells, strict=True)
        yield number, {name: cell for name, cell in pairs if cell is not None and cell == cell}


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


def _check_shape(name: str, n_rows: int, n_columns: int) -> None:
    if n_rows > MAX_ROWS:
        raise UserError(f"{name} is over the limit of {MAX_ROWS:,} rows. Use a sample of it.")
    if n_columns > MAX_COLUMNS:
        raise UserError(f"{name} is over the limit of {MAX_COLUMNS:,} columns. Drop those you do not need.")


def _from_records(path: Path) -> pd.DataFrame:
    text = read_text(path)
    if text[:100].lstrip().startswith("["):
        numbered = parse_list(text, path.name)
    else:
        numbered = parse_lines(io.StringIO(text, newline=None), path.name)
    records = dict(islice(numbered, MAX_ROWS + 1))
    _check_shape(path.name, len(records), len(set().union(*records.values())))
    return pd.DataFrame(list(records.values()), index=list(records), dtype=object)


def _from_parquet(path: Path) -> pd.DataFrame:
    try:
        file = pq.ParquetFile(path)
        _check_shape(path.name, file.metadata.num_rows, len(file.schema_arrow))
        columns = file.read().to_pydict()
    except (pa.ArrowException, OSError) as error:
        raise UserError(f"{path.name} is damaged or is not Parquet ({first_line(error)}).") from error
    return pd.DataFrame(columns, index=range(1, file.metadata.num_rows + 1), dtype=object)


def _sheet_rows(path: Path) -> Iterator[NumberedRow]:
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


def _from_delimited(path: Path) -> pd.DataFrame:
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

    frame = _from_cells(numbered(delimiter := max(",;\t|", key=regularity)), path.name)
    frame.attrs["delimiter"] = delimiter
    return frame


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _from_cells(numbered: Iterator[NumberedRow], name: str) -> pd.DataFrame:
    """Skip blank rows and any title, and take the first full row as the header."""
    rows = list(islice((item for item in numbered if any(map(str.strip, item[1]))), SAMPLE_ROWS))
    if not rows:
        return pd.DataFrame()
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
    cells = [row[:width] for _, row in body]
    frame = pd.DataFrame(cells, index=[number for number, _ in body], columns=header[:width], dtype="str")
    return frame.loc[:, frame.columns != ""]
