"""Packages for the browser. They come through npm and pip, so that the user's own mirrors apply.

Each is pinned by its hash, and kept in the cache.
"""

import shutil
import subprocess
import tarfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ..explorer.errors import UserError, first_line
from ..explorer.store.files import sha256

SECONDS_ALLOWED = 300


@dataclass(frozen=True)
class NpmPackage:
    """One release on npm, such as "pyodide@314.0.8"."""

    release: str
    sha256: str
    # The files that the site needs: for each name on the site, the file's path in the package.
    files: dict[str, str]

    @property
    def archive(self) -> str:
        """The name under which `npm pack` saves it."""
        return self.release.removeprefix("@").replace("/", "-").replace("@", "-") + ".tgz"


def store_in(cache: Path) -> Path:
    """The cache's folder of packages."""
    (store := cache / "runtime").mkdir(parents=True, exist_ok=True)
    return store


def is_intact(path: Path, pinned: str) -> bool:
    return path.is_file() and sha256(path) == pinned


def download(command: Sequence[str], hashes: Mapping[str, str], store: Path) -> None:
    """Run a command that saves these files in its working folder. Verify them, and move them into the store."""
    with TemporaryDirectory(dir=store) as scratch:
        try:
            subprocess.run(command, cwd=scratch, capture_output=True, text=True, check=True, timeout=SECONDS_ALLOWED)
        except subprocess.SubprocessError as error:
            said = str(getattr(error, "stderr", "") or "").strip().splitlines()
            cause = next((line for line in said if "error" in line.lower()), first_line(error))
            raise UserError(f"{next(iter(hashes))} could not be downloaded ({cause[:200]})") from error
        for name, pinned in hashes.items():
            if not is_intact(Path(scratch, name), pinned):
                raise UserError(f"the download of {name} does not have the pinned hash")
            Path(scratch, name).replace(store / name)


def fetch_npm(package: NpmPackage, cache: Path) -> Path:
    """The package's archive, verified."""
    path = store_in(cache) / package.archive
    if not is_intact(path, package.sha256):
        if not (npm := shutil.which("npm")):
            raise UserError(f"{package.release} comes through npm, which is not installed")
        command = [npm, "pack", package.release, "--ignore-scripts", "--fetch-retries=0"]
        download(command, {package.archive: package.sha256}, path.parent)
    return path


def unpack_npm(package: NpmPackage, cache: Path, folder: Path) -> None:
    """Write the package's `files` into the folder."""
    names = {f"package/{path}": name for name, path in package.files.items()}
    with tarfile.open(fetch_npm(package, cache)) as archive:
        for member in archive:
            if member.name in names and (file := archive.extractfile(member)):
                (folder / names.pop(member.name)).write_bytes(file.read())
            if not names:
                break
