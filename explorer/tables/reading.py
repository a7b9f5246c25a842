"""What every format shares: the limits, the choice of columns to read, and turning bytes into text."""

import codecs
import gzip
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

from ..errors import UserError, first_line
from .table import Table

MB = 2**20
# A wider table is a matrix of activations, which belongs in an array.
MAX_COLUMNS = 2_000
# The first rows, from which the layout and the cost of each column are judged.
SAMPLE_ROWS = 50
# A list longer than this is an embedding or a list of tokens, which is of no use as a column.
LONG_LIST = 32
ROWS_PER_REPORT = 5_000

Row = TypeVar("Row")


@dataclass(frozen=True)
class Limits:
    """The most that a host will read, and its advice to a user whose file is larger."""

    # The size of the file, once unpacked.
    n_bytes: int = 500 * MB
    rows: int = 1_000_000
    # The bytes in memory of the columns that are needed.
    memory: int = 2000 * MB
    # The other columns are read too, cheapest first, up to this much: any of them may explain a score.
    spare_memory: int = 250 * MB
    advice: str = "Use a sample of its rows, or drop columns."


@dataclass(frozen=True)
class Reading:
    """How to read one file: which columns, in what encoding, and within what limits. Each `check_` may refuse it."""

    # Given the first rows, the names of the columns that must be read.
    needed: Callable[[Table], Iterable[str]] = lambda sample: sample.columns
    encoding: str = ""
    limits: Limits = Limits()
    # Told how far a long file has been read.
    report: Callable[[str], None] = lambda _: None

    def reported(self, name: str, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows, with a report after every so many."""
        for count, row in enumerate(rows, start=1):
            if count % ROWS_PER_REPORT == 0:
                self.report(f"Reading {name}: {count:,} rows so far")
            yield row

    def check_size(self, name: str, n_bytes: int) -> None:
        if n_bytes > self.limits.n_bytes:
            raise self.refusal(name, f"{self.limits.n_bytes // MB} MB, unpacked")

    def check_shape(self, name: str, n_rows: int, n_columns: int = 0) -> None:
        if n_rows > self.limits.rows:
            raise self.refusal(name, f"{self.limits.rows:,} rows")
        if n_columns > MAX_COLUMNS:
            raise self.refusal(name, f"{MAX_COLUMNS:,} columns")

    def check_memory(self, name: str, n_bytes: float) -> None:
        if n_bytes > self.limits.memory:
            raise self.refusal(name, f"{self.limits.memory // MB:,} MB in memory for the columns in use")

    def refusal(self, name: str, limit: str) -> UserError:
        return UserError(f"{name} is over the limit of {limit}. {self.limits.advice}")

    def skipped(self, name: str, sample: Table, costs: Mapping[str, float]) -> dict[str, str]:
        """The columns to leave unread, each with the reason. `costs` are bytes in memory for the whole column."""
        wanted = {column.strip().casefold() for column in self.needed(sample)}
        # A field of nested JSON is named outer.inner.
        needed = {c for c in costs if any(f"{w}.".startswith(f"{c.casefold()}.") for w in wanted)}
        self.check_memory(name, sum(costs[column] for column in needed))
        room, skipped = float(self.limits.spare_memory), {}
        for column in sorted(costs.keys() - needed, key=lambda column: (costs[column], column)):
            if any(isinstance(cell, list) and len(cell) > LONG_LIST for cell in sample.columns[column]):
                skipped[column] = "it holds long lists"
            elif (room := room - costs[column]) < 0:
                skipped[column] = "it is large and was not chosen"
        return skipped


def cost_of(cell: Any) -> int:
    """About how many bytes a value takes in memory, with the pointer to it."""
    if isinstance(cell, str | bytes):
        return 8 if len(cell) < 2 else 64 + len(cell)
    if isinstance(cell, dict):
        return 64 + 32 * len(cell) + sum(map(cost_of, cell.values()))
    if isinstance(cell, list | tuple):
        return 64 + sum(map(cost_of, cell))
    return 8 if cell is None or isinstance(cell, bool) else 40


def costs_of(sample: Table, n_rows: int) -> dict[str, float]:
    """About how many bytes each column would take in memory at `n_rows`, judging by the sample."""
    return {name: n_rows * sum(map(cost_of, cells)) / max(1, len(cells)) for name, cells in sample.columns.items()}


@dataclass(frozen=True)
class TextFile:
    """A text file, perhaps gzipped, that can be read line by line as often as needed."""

    path: Path
    encoding: str
    n_characters: int
    n_lines: int
    notes: tuple[str, ...]

    @classmethod
    def open(cls, path: Path, reading: Reading) -> "TextFile":
        """The file with its encoding found and its size checked."""
        from bs4.dammit import UnicodeDammit

        try:
            with _opener(path)(path, "rb") as file:
                data = file.read(reading.limits.n_bytes + 1) if _opener(path) is gzip.open else file.read()
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise UserError(f"{path.name} is damaged or is not gzipped ({first_line(error)}).") from error
        reading.check_size(path.name, len(data))
        # It takes the first that fits: the one asked for, a byte-order mark's, UTF-8, Windows-1252.
        asked = [_codec(reading.encoding)] if reading.encoding else []
        decoded = UnicodeDammit(data or b"\n", asked, user_encodings=["utf-8", "windows-1252"])
        text, encoding = decoded.unicode_markup or "", decoded.original_encoding or ""
        if asked and len(decoded.tried_encodings) > 1:
            raise UserError(f"{path.name} is not text in {reading.encoding}.")
        is_known = asked or encoding.startswith(("utf-", "windows-1252"))
        if not is_known or decoded.contains_replacement_characters or "\0" in text[:2]:
            raise UserError(
                f"{path.name} is not text in UTF-8, UTF-16 or Windows-1252. Save it again as UTF-8. "
                "On the command line, you can name its encoding instead, as in --encoding shift_jis."
            )
        guessed = (
            f"{path.name} is not UTF-8, and was read as Windows-1252. If its text looks wrong, save it again as UTF-8. "
            "On the command line, you can give --encoding instead."
        )
        notes = (guessed,) if encoding == "windows-1252" and not asked else ()
        return cls(path, encoding, len(text), 1 + (text.count("\n") or text.count("\r")), notes)

    def lines(self) -> Iterator[str]:
        """The file's lines, with their ends as they are."""
        with _opener(self.path)(self.path, "rt", encoding=self.encoding, newline="") as file:
            yield from chain([file.readline().removeprefix("\ufeff")], file)


def _opener(path: Path) -> Any:
    return gzip.open if path.suffix.lower() == ".gz" else open


def _codec(encoding: str) -> str:
    try:
        return codecs.lookup(encoding).name
    except LookupError as error:
        raise UserError(f"There is no encoding {encoding!r}. Some are utf-8, windows-1251 and shift_jis.") from error
