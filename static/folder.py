"""Replace an output folder as a whole, and only if we wrote it."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ..explorer.errors import UserError


def _written_names(out: Path, marker: str) -> list[str]:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return []
    try:
        return list(json.loads((out / marker).read_bytes())["written"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise UserError(f"{out} exists and was not written by this command. Choose a new or empty folder.") from error


@contextmanager
def replacing_folder(out: Path, marker: str) -> Iterator[Path]:
    """Yield an empty folder that becomes `out` if the block finishes. What others added, such as CNAME, is kept."""
    out = out.resolve()
    _written_names(out, marker)
    out.parent.mkdir(parents=True, exist_ok=True)
    building, previous, lock = (out.with_name(f".{out.name}.jspace-{role}") for role in ("new", "old", "lock"))
    with FileLock(lock):
        if previous.exists() and not out.exists():
            # The last run was killed between its two renames.
            previous.rename(out)
        for leftover in (building, previous):
            shutil.rmtree(leftover, ignore_errors=True)
        ours = _written_names(out, marker)
        building.mkdir()
        try:
            yield building
            written = sorted([marker, *(path.name for path in building.iterdir())])
            (building / marker).write_text(json.dumps({"written": written}))
            if out.exists():
                skipped = {*ours, *written}
                shutil.copytree(
                    out, building, True, lambda folder, _: skipped if Path(folder) == out else (), dirs_exist_ok=True
                )
                out.rename(previous)
            building.rename(out)
            shutil.rmtree(previous, ignore_errors=True)
        finally:
            shutil.rmtree(building, ignore_errors=True)
