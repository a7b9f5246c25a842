"""Read a user's file as it was really saved.

Text formats need only pure Python. The others' libraries are imported when one is read.
"""

from collections.abc import Callable
from pathlib import Path

from ..errors import UserError
from .delimited import read_delimited
from .inspect_archive import read_inspect_archive
from .json_text import read_json
from .parquet import read_parquet
from .reading import Reading, TextFile
from .table import Table
from .workbook import read_workbook

Reader = Callable[[Path, Reading], Table]
# These may also be gzipped.
TEXT_READERS: dict[str, Reader] = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab"), read_delimited),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json),
}
READERS = TEXT_READERS | {".parquet": read_parquet, ".xlsx": read_workbook, ".eval": read_inspect_archive}
EVERY_COLUMN = Reading()


def suffix_of(name: str) -> str:
    """That of its format: .csv for results.csv.gz."""
    inner = Path(name.lower().removesuffix(".gz")).suffix
    return inner if inner in TEXT_READERS else Path(name).suffix.lower()


def _check_file(path: Path, reading: Reading) -> None:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    # Of a Parquet file only some columns are read.
    reading.check_size(path.name, path.stat().st_size * (suffix_of(path.name) != ".parquet"))


def read_text(path: Path) -> str:
    _check_file(path, EVERY_COLUMN)
    return "".join(TextFile.open(path, EVERY_COLUMN).lines())


def read_table(path: Path, reading: Reading = EVERY_COLUMN) -> Table:
    if not path.is_dir():
        _check_file(path, reading)
    reader = read_parquet if path.is_dir() else READERS.get(suffix_of(path.name))
    if reader is None:
        raise UserError(f"Cannot tell the format of {path.name}. Its name must end in {', '.join(READERS)}.")
    try:
        table = reader(path, reading)
    except MemoryError as error:
        raise UserError(f"{path.name} does not fit in the memory at hand. {reading.limits.advice}") from error
    if not len(table) or not (table.columns or table.unread):
        raise UserError(f"{path.name} has no rows.")
    return table
