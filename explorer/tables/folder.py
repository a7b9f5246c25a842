"""Several text files with the same columns, as one table."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import UserError
from ..formatting import counted, examples
from ..store.files import sha256
from .reading import SAMPLE_ROWS, Reading, costs_of
from .table import FILE_COLUMN, Table


def read_parts(paths: Sequence[Path], name: str, reading: Reading, read: Callable[[Path, Reading], Table]) -> Table:
    """The files' rows in turn, with each one's file in `FILE_COLUMN`. A copy of a file is counted once."""
    reading.check_size(name, sum(path.stat().st_size for path in paths))
    share = replace(reading, limits=replace(reading.limits, spare_memory=reading.limits.spare_memory // len(paths)))
    parts: dict[str, Table] = {}
    first_with: dict[str, str] = {}
    notes, n_bytes = [], 0.0
    for path in paths:
        if (original := first_with.setdefault(sha256(path), path.name)) != path.name:
            n_repeated = counted(len(parts[original]), "repeated row")
            notes.append(f"{path.name} is a copy of {original}, so its {n_repeated} are counted once.")
            continue
        part = parts[path.name] = read(path, share)
        _check_columns(parts, path.name)
        sample = replace(part, columns={column: cells[:SAMPLE_ROWS] for column, cells in part.columns.items()})
        n_bytes += sum(costs_of(sample, len(part)).values())
        reading.check_memory(name, n_bytes - reading.limits.spare_memory)
        reading.check_shape(name, sum(map(len, parts.values())))

    first = next(iter(parts.values()))
    unread = {column: reason for part in parts.values() for column, reason in part.unread.items()}
    names = [column for column in first.columns if column not in unread]
    columns: dict[str, list[Any]] = {c: [cell for part in parts.values() for cell in part.columns[c]] for c in names}
    columns.setdefault(FILE_COLUMN, [file for file, part in parts.items() for _ in part.row_numbers])
    return replace(
        first,
        columns=columns,
        row_numbers=[f"{number} of {file}" for file, part in parts.items() for number in part.row_numbers],
        # Numbers are read most cautiously where the delimiter is a semicolon.
        delimiter=";" if any(part.delimiter == ";" for part in parts.values()) else first.delimiter,
        unread=unread,
        notes=[*(note for part in parts.values() for note in part.notes), *notes, *_overlap(parts, names)],
    )


def _check_columns(parts: dict[str, Table], latest: str) -> None:
    first = next(iter(parts))
    ours, theirs = ({*parts[file].columns, *parts[file].unread} for file in (first, latest))
    if ours != theirs:
        raise UserError(
            f"{first} and {latest} have different columns ({examples(sorted(ours ^ theirs))}), so they are not parts "
            "of one table. Name one file, or move the others away."
        )
    if parts[first].header != parts[latest].header:
        raise UserError(f"{first} and {latest} are logs of different runs. Name one of them.")


def _overlap(parts: dict[str, Table], names: list[str]) -> list[str]:
    """A note if files share rows. Where a file repeats rows of its own, equal rows may be chance, and get none."""
    n_files_with = Counter[int]()
    for part in parts.values():
        rows = {hash(repr(cells)) for cells in zip(*(part.columns[name] for name in names), strict=True)}
        if len(rows) < len(part):
            return []
        n_files_with.update(rows)
    if n_extra := n_files_with.total() - len(n_files_with):
        return [
            f"An earlier file already has {counted(n_extra, 'row')} of a later one, equal in every column. "
            "They are counted each time. If they are the same answers, remove them."
        ]
    return []
