"""The disk cache of slow results. Each is a few named arrays, filed under a digest of all that it was made from."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .files import replacing

Arrays = Mapping[str, Any]
UNREADABLE = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error)


def digest(description: str, *arrays: NDArray[Any]) -> str:
    """A key that changes with the description and with any of the arrays' bytes."""
    hasher = hashlib.sha256(description.encode())
    for array in arrays:
        hasher.update(np.ascontiguousarray(array).data)
    return hasher.hexdigest()[:32]


class ResultCache:
    """Named arrays by key, on disk or in memory."""

    def __init__(self, folder: Path | None = None, shipped: Path | None = None) -> None:
        """With no folder, as for a visitor's upload, results stay in memory. `shipped` is a zip to look in first."""
        self.folder, self.shipped = folder, shipped
        # The files that have been asked for so far.
        self.used: set[Path] = set()
        self._in_memory: dict[str, Arrays] = {}

    def find(self, key: str, *names: str) -> list[Any] | None:
        """The named arrays of a result, or None if it is missing or damaged."""
        if self.folder is None:
            return [self._in_memory[key][name] for name in names] if key in self._in_memory else None
        path = self.folder / f"{key}.npz"
        if self.shipped:
            with suppress(*UNREADABLE):
                return _read(_members(self.shipped)[path.name], names)
        self.used.add(path)
        with suppress(*UNREADABLE):
            return _read(path.read_bytes(), names)
        return None

    def arrays(self, key: str, compute: Callable[[], Arrays], *names: str) -> list[Any]:
        """The named arrays of a result, which is computed and stored if it is not there."""
        if (found := self.find(key, *names)) is not None:
            return found
        arrays = compute()
        if self.folder is None:
            self._in_memory[key] = arrays
        else:
            with replacing(self.folder / f"{key}.npz") as scratch:
                _write(scratch, arrays)
        return [arrays[name] for name in names]

    def json(self, key: str, compute: Callable[[], Any]) -> Any:
        """As `arrays`, for a result that JSON can hold. NaN stays NaN."""
        [text] = self.arrays(key, lambda: {"json": np.array(json.dumps(compute()).encode())}, "json")
        return json.loads(text.item())


@cache
def _members(archive: Path) -> dict[str, bytes]:
    with zipfile.ZipFile(archive) as file:
        return {name: file.read(name) for name in file.namelist()}


def _write(path: Path, arrays: Arrays) -> None:
    """As `np.savez_compressed`, whose slower setting would take a fifth as long as training the trees."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, array, allow_pickle=False)


def _read(content: bytes, names: tuple[str, ...]) -> list[Any]:
    with np.load(io.BytesIO(content)) as saved:
        return [saved[name] for name in names]
