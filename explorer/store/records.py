"""Read JSON records, with errors that name the line."""

import gzip
import json
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..errors import UserError, first_line

Record = dict[str, Any]


def parse_lines(
    lines: Iterable[str | bytes], name: str, parse: Callable[[str | bytes], Any] = json.loads
) -> Iterator[tuple[int, Record]]:
    """Each record with its line number."""
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        try:
            record = parse(line)
        except (ValueError, RecursionError) as error:
            raise UserError(
                f"{name}, line {number}, is not one JSON object ({first_line(error)}). "
                "The file may be cut short; it needs one whole record on each line."
            ) from error
        if not isinstance(record, dict):
            raise UserError(f"{name}, line {number}, is not a JSON object. Put one record on each line.")
        yield number, record


def stream_records(path: Path) -> Iterator[Record]:
    """The records of a downloaded file, without holding the file in memory."""
    import pyarrow.parquet as pq
    from pydantic_core import from_json

    if path.suffix == ".parquet":
        for batch in pq.ParquetFile(path).iter_batches(1024):
            yield from batch.to_pylist()
        return
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb", buffering=2**20) as lines:
        for _, record in parse_lines(lines, path.name, from_json):
            yield record
