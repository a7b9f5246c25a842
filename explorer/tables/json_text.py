"""JSON Lines, and JSON documents in the shapes that scripts and pandas give a table."""

import json
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

from ..errors import UserError, first_line
from ..store.records import Record, parse_lines
from .reading import MB, SAMPLE_ROWS, Reading, TextFile, costs_of
from .table import Table

# One document is parsed whole, at up to ten times its size in memory.
MAX_DOCUMENT = 200 * MB
USUAL_KEYS = ("samples", "results", "data", "rows", "records", "predictions", "examples")


def read_json(path: Path, reading: Reading) -> Table:
    """A typed table, from JSON Lines or from one JSON document."""
    file = TextFile.open(path, reading)
    first = [line.strip() for line in islice(filter(str.strip, file.lines()), 2)]
    says_lines = ".json" not in map(str.lower, path.suffixes[-2:]) and not "".join(first[:1]).startswith("[")
    if says_lines or not first or (len(first) == 2 and first[0].endswith("}") and first[1].startswith("{")):
        n_rows = file.n_lines if file.n_lines <= reading.limits.rows else sum(map(bool, map(str.strip, file.lines())))
        table = records_table(parse_lines(file.lines(), path.name), n_rows, path.name, reading)
    else:
        table = _document_table(file, reading)
    return replace(table, notes=file.notes)


def records_table(numbered: Iterable[tuple[int, Record]], n_rows: int, name: str, reading: Reading) -> Table:
    """A typed table from records with their row numbers, less the columns that `reading` leaves unread."""
    reading.check_shape(name, n_rows)
    records = iter(numbered)
    first = list(islice(records, SAMPLE_ROWS))
    reading.check_shape(name, 0, len({key for _, record in first for key in record}))
    sample = Table.of_records(dict(first))
    try:
        skipped = reading.skipped(name, sample, costs_of(sample, n_rows))
    except RecursionError as error:
        raise UserError(f"{name} is nested too deeply to be a table.") from error
    columns: dict[str, list[Any]] = {}
    numbers: list[int] = []
    for number, record in reading.reported(name, chain(first, records)):
        if not record.keys() <= columns.keys():
            columns |= {key: [None] * len(numbers) for key in record if key not in columns and key not in skipped}
            reading.check_shape(name, 0, len(columns))
            reading.check_memory(name, 8 * len(columns) * n_rows)
        for key, cells in columns.items():
            cells.append(record.get(key))
        numbers.append(number)
    return Table(columns, numbers, is_typed=True, unread=skipped)


def _document_table(file: TextFile, reading: Reading) -> Table:
    name = file.path.name
    if file.n_characters > min(MAX_DOCUMENT, reading.limits.memory // 10):
        limit = min(MAX_DOCUMENT, reading.limits.memory // 10) // MB
        raise UserError(f"{name} is over the limit of {limit} MB for one JSON document. Save it as JSON Lines.")
    try:
        document = json.loads("".join(file.lines()))
    except (ValueError, RecursionError) as error:
        raise UserError(f"{name} is not JSON, or is cut short ({first_line(error)}).") from error
    header = document if isinstance(document, dict) else {}
    records = _records_in(document, name) if header else document
    if not isinstance(records, list):
        raise UserError(f"{name} holds no list of records.")
    if bad := next((n for n, record in enumerate(records, start=1) if not isinstance(record, dict)), None):
        raise UserError(f"Item {bad} of {name} is not a JSON object.")
    table = records_table(enumerate(records, start=1), len(records), name, reading)
    return replace(table, header={key: value for key, value in header.items() if key == "eval"})


def _records_in(document: Record, name: str) -> list[Any]:
    values = list(document.values())
    names, rows = document.get("columns"), document.get("data")
    if (
        isinstance(names, list)
        and isinstance(rows, list)
        and all(type(r) is list and len(r) == len(names) for r in rows)
    ):
        return [dict(zip(map(str, names), row, strict=True)) for row in rows]
    if all(isinstance(value, dict) for value in values) and "eval" not in document:
        inner = list(dict.fromkeys(key for value in values for key in value))
        # pandas's default has one object for each column; its orient="index" has one for each row.
        if all(map(str.isdecimal, document)) or (len(values) > len(inner) and not all(map(str.isdecimal, inner))):
            return [{"id": key} | record for key, record in document.items()]
        if all(len(value) == len(inner) for value in values):
            return [{column: cells[key] for column, cells in document.items()} for key in inner]
    if len(values) > 1 and all(isinstance(value, list) and len(value) == len(values[0]) for value in values):
        return [dict(zip(document, cells, strict=True)) for cells in zip(*values, strict=True)]
    lists = [key for key, value in document.items() if isinstance(value, list) and value and isinstance(value[0], dict)]
    usual = [key for key in lists if key in USUAL_KEYS]
    if len(chosen := usual or lists) > 1:
        raise UserError(
            f"{name} has several lists of records ({', '.join(chosen[:5])}). Save the one you mean by itself."
        )
    if not chosen and document.keys() & {"eval", "n-samples"}:
        raise UserError(f"{name} is an evaluation's summary, with no samples. Open its log of samples instead.")
    return list(document[chosen[0]]) if chosen else [document]
