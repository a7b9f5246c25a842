"""Read a user's file as it was really saved.

Text formats need only pure Python. The others' libraries are imported when one is read.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..errors import UserError
from ..formatting import examples
from .delimited import read_delimited
from .folder import read_parts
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
# A folder's table is its files of the first of these formats that it has. A log's summary, in .json, comes last.
PART_SUFFIXES = (".parquet", ".jsonl", ".ndjson", ".csv", ".tsv", ".json")
LFS_POINTER = b"version https://git-lfs."


def suffix_of(name: str) -> str:
    """The suffix that gives a file's format: .csv for results.csv.gz."""
    inner = Path(name.lower().removesuffix(".gz")).suffix
    return inner if inner in TEXT_READERS else Path(name).suffix.lower()


def _check_file(path: Path, reading: Reading) -> None:
    if not path.is_file():
        raise UserError(f"There is no file {path}.")
    # Of a Parquet file only some columns are read, so its size says little.
    if suffix_of(path.name) != ".parquet":
        reading.check_size(path.name, path.stat().st_size)
    with path.open("rb") as file:
        if file.read(len(LFS_POINTER)) == LFS_POINTER:
            raise UserError(f"{path.name} is a Git LFS pointer, not the file itself. Get that with: git lfs pull")


def read_text(path: Path) -> str:
    """A text file's content, decoded and limited in size as a table's is."""
    _check_file(path, EVERY_COLUMN)
    return "".join(TextFile.open(path, EVERY_COLUMN).lines())


def read_table(path: Path, reading: Reading = EVERY_COLUMN) -> Table:
    """The table in a file, or in a folder of files with the same columns. It has at least one row."""
    try:
        table = _read_folder(path, reading) if path.is_dir() else _read_file(path, reading)
    except MemoryError as error:
        raise UserError(f"{path.name} does not fit in the memory at hand. {reading.limits.advice}") from error
    if not len(table) or not (table.columns or table.unread):
        raise UserError(f"{path.name} has no rows.")
    return table


def _read_file(path: Path, reading: Reading) -> Table:
    _check_file(path, reading)
    if (reader := READERS.get(suffix_of(path.name))) is None:
        raise UserError(f"Cannot tell the format of {path.name}. Its name must end in {', '.join(READERS)}.")
    return reader(path, reading)


def _read_folder(folder: Path, reading: Reading) -> Table:
    files = sorted(path for path in folder.iterdir() if path.is_file() and not path.name.startswith("."))
    for suffix in PART_SUFFIXES:
        if parts := [path for path in files if suffix_of(path.name) == suffix]:
            break
    else:
        problem = f"{folder.name} is a folder with no {', '.join(PART_SUFFIXES)} files of its own."
        raise UserError(f"{problem} Subfolders are not read. Name a file, or the folder that holds the files.")
    if suffix == ".parquet":
        table = read_parquet(folder, reading)
    else:
        table = read_parts(parts, folder.name, reading, read_table)
    if others := [path.name for path in files if path not in parts and suffix_of(path.name) in READERS]:
        note = f"Only the {suffix} files of {folder.name} were read, and not {examples(others)}."
        return replace(table, notes=[note, *table.notes])
    return table
