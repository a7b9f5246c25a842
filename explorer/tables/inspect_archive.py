"""Inspect's .eval file: a zip with a header and one JSON file for each sample and epoch."""

import json
import re
import sys
from dataclasses import replace
from pathlib import Path

from ..errors import UserError, first_line
from ..store.records import Record
from .json_text import records_table
from .reading import MB, Reading
from .table import Table

# Each repeats the conversation, several times over.
TRANSCRIPT = ("events", "events_data", "store", "timelines")
# A sample is parsed whole, at up to ten times its size in memory.
MAX_SAMPLE = 100 * MB


def read_inspect_archive(path: Path, reading: Reading) -> Table:
    """A table with one row for each sample and epoch, in the order of Inspect's own JSON log."""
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
                if members[name].file_size > (limit := min(MAX_SAMPLE, reading.limits.memory // 10)):
                    raise reading.refusal(path.name, f"{limit // MB} MB for one sample, unpacked")
                return {key: value for key, value in json.loads(archive.read(name)).items() if key not in TRANSCRIPT}

            # A run that was killed has only its journal.
            header = load("header.json" if "header.json" in members else "_journal/start.json")
            names = [name for name in members if re.fullmatch(r"samples/.*\.json", name)]
            reading.check_shape(path.name, len(names))
            # The largest comes first, so that a refusal is quick.
            samples = sorted(map(load, sorted(names, key=lambda name: -members[name].file_size)), key=_order)
            table = records_table(enumerate(samples, start=1), len(names), path.name, reading)
    except (UserError, MemoryError):
        raise
    except Exception as error:
        # The archive, each compression method and JSON all have errors of their own.
        raise UserError(f"{path.name} is damaged or is not an Inspect log ({first_line(error)}).") from error
    return replace(table, header={"eval": header.get("eval")})


def _order(sample: Record) -> tuple[int, str]:
    """By epoch and then by id, as Inspect lists them. Ids that are strings sort as text: "1", "10", "2"."""
    return sample["epoch"], sample["id"] if isinstance(sample["id"], str) else str(sample["id"]).zfill(20)
