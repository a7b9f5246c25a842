"""Writing files so that a killed process never leaves half of one behind."""

import glob
import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from ..errors import UserError


def output_file(path: Path) -> Path:
    """The file that writing to `path` changes: itself, or the target of a link. A pipe or a folder is refused."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is a folder, a pipe or a device. Name an ordinary file to write.")
    return path.resolve()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` only if the block finishes. A file that exists keeps its mode."""
    target = output_file(path)
    scratch = target.with_name(f".{target.name}.{uuid4().hex}.part")
    with _errors_naming(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        scratch.touch()
    try:
        # The mode comes first, so that a private file's new content is never open to others.
        if target.exists():
            scratch.chmod(target.stat().st_mode | 0o200)
        yield scratch
        with _errors_naming(path):
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


@contextmanager
def only_writer(path: Path) -> Iterator[None]:
    """Refuse a second command on this output, and clear the scratch files that a killed one left."""
    from filelock import FileLock, Timeout

    target = output_file(path)
    lock_path = target.with_name(target.name + ".lock")
    with _errors_naming(path):
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(lock_path).acquire(timeout=0)
        except Timeout as error:
            raise UserError(f"Another command is writing {path}. Wait for it, or choose another file.") from error
    with lock:
        try:
            for leftover in target.parent.glob(f".{glob.escape(target.name)}.*.part"):
                leftover.unlink()
            yield
        finally:
            # Windows cannot delete a file that is open. There filelock deletes it on release.
            with suppress(PermissionError):
                lock_path.unlink(missing_ok=True)


@contextmanager
def _errors_naming(path: Path) -> Iterator[None]:
    """An `OSError` then names the user's file, and not a scratch file or a lock that they have never heard of."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def sha256(path: Path) -> str:
    """The SHA-256 of a file's bytes, in hexadecimal."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
