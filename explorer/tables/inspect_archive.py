"""Inspect's .eval file: a zip with a header and one JSON file for each sample and epoch."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

from ..errors import UserError, first_line
from ..store.records import Record
from .json_text import records_table
from .reading import Reading
from .table import Table

# Each repeats the conversation, several times over.
TRANSCRIPT = ("events", "events_data", "store", "timelines")


def read_inspect_archive(path: Path, reading: Reading) -> Table:
    # Its members are compressed with Zstandard.
    if sys.version_info >= (3, 14):
        import zipfile

    else:
        from backports.zstd import zipfile

    try:
        with zipfile.ZipFile(path) as archive:
            members = {member.filename: member for member in archive.infolist()}
            reading.check_size(path.name, sum(member.file_size for member in members.values()))

            def load(name: str) -> Record:
                return {key: value for key, value in json.loads(archive.read(name)).items() if key not in TRANSCRIPT}

            # A run that was killed has only its journal.
            header = load("header.json" if "header.json" in members else "_journal/start.json")
            names = sorted((name for name in members if re.fullmatch(r"samples/.*\.json", name)), key=_order)
            table = records_table(enumerate(map(load, names), start=1), len(names), path.name, reading)
    except (UserError, MemoryError):
        raise
    except Exception as error:
        # The archive, each compression method and JSON all have errors of their own.
        raise UserError(f"{path.name} is damaged or is not an Inspect log ({first_line(error)}).") from error
    return replace(table, header={"eval": header.get("eval")})


def _order(name: str) -> tuple[str, str]:
    """By epoch and then by id, as Inspect lists them."""
    sample, _, epoch = name.removeprefix("samples/").removesuffix(".json").rpartition("_epoch_")
    return epoch.zfill(20), sample.zfill(20) if sample.isdecimal() else sample
