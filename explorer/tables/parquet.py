"""A Parquet file, or a folder of its parts. Only the columns wanted are unpacked, and a repeated text only once."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError, first_line
from .reading import SAMPLE_ROWS, Reading, costs_of
from .table import Table


def read_parquet(path: Path, reading: Reading) -> Table:
    """A typed table, from one file or from a folder's parts."""
    import pyarrow as pa

    files = path.glob("[!.]*") if path.is_dir() else [path]
    parts = sorted((f for f in files if f.suffix.lower() == ".parquet"), key=lambda part: (len(part.name), part.name))
    try:
        return _read(parts, path.name, reading)
    except MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise UserError(f"{path.name} is damaged or is not Parquet ({first_line(error)}).") from error


def _read(parts: Sequence[Path], name: str, reading: Reading) -> Table:
    import pyarrow.parquet as pq

    footers = [pq.read_metadata(part) for part in parts]
    schema = footers[0].schema.to_arrow_schema()
    if any(set(footer.schema.to_arrow_schema().names) != set(schema.names) for footer in footers):
        raise UserError(f"The parts of {name} have different columns. Name one of them.")
    n_rows = sum(footer.num_rows for footer in footers)
    reading.check_shape(name, n_rows, len(schema))
    stored, shared = _stored_sizes(footers, schema.names)

    def opened(part: Path) -> Any:
        return pq.ParquetFile(part, read_dictionary=shared, buffer_size=2**20, pre_buffer=False)

    # A column that is too large even for a look can only be skipped or refused.
    visible = [column for column in schema.names if stored[column] <= reading.limits.memory]
    with opened(max(zip(parts, footers, strict=True), key=lambda pair: pair[1].num_rows)[0]) as file:
        first = next(file.iter_batches(SAMPLE_ROWS, columns=visible, use_threads=False), None)
    if not n_rows:
        return Table({}, [])
    cells = dict.fromkeys(schema.names, ()) | (first.to_pydict() if first else {})
    sample = Table(cells, range(len(first or ())), is_typed=True)
    seen = costs_of(sample, n_rows) | dict.fromkeys(shared, 0)
    skipped = reading.skipped(name, sample, {column: max(stored[column], seen[column]) for column in schema.names})

    columns: dict[str, list[Any]] = {column: [] for column in schema.names if column not in skipped}
    for part in parts:
        with opened(part) as file:
            for group in range(file.num_row_groups):
                for column, found in columns.items():
                    for chunk in file.read_row_group(group, [column], use_threads=False)[column].chunks:
                        found += _cells(chunk)
    return Table(columns, range(1, n_rows + 1), is_typed=True, unread=skipped)


def _stored_sizes(footers: Sequence[Any], names: Sequence[str]) -> tuple[Counter[str], list[str]]:
    """Each column's bytes in memory as far as the footers show, and the text columns that are stored as codes."""
    sizes, texts, delta_coded = Counter[str](), set[str](), set[str]()
    for footer in footers:
        for group in map(footer.row_group, range(footer.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                path = chunk.path_in_schema
                column = path if path in names else next(name for name in names if path.startswith(f"{name}."))
                # While it is converted, a column is held twice.
                sizes[column] += 2 * chunk.total_uncompressed_size + 48 * chunk.num_values
                if chunk.physical_type == "BYTE_ARRAY" and path == column:
                    (delta_coded if "DELTA" in "".join(chunk.encodings) else texts).add(column)
    return sizes, sorted(texts - delta_coded)


def _cells(chunk: Any) -> list[Any]:
    if not hasattr(chunk, "dictionary"):
        return list(chunk.to_pylist())
    values = np.array([*chunk.dictionary.to_pylist(), None], dtype=object)
    return list(values[chunk.indices.cast("int64").fill_null(len(values) - 1).to_numpy()])
