"""Files of solarkyle/jspace at a pinned commit, each checked by SHA-256 before it is kept or read."""

import json
import os
import shutil
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import UserError, first_line
from .cache import downloads_dir
from .files import replacing, sha256

COMMIT = "217ff6f8458327a17b7dbba049a10aa90820fa6d"
BASE_URL = f"https://raw.githubusercontent.com/solarkyle/jspace/{COMMIT}"
HERE = Path(__file__).parent
_LISTING = [line.split() for line in (HERE / "upstream.sha256").read_text().splitlines()]
HASHES = {Path(path).name: digest for digest, path in _LISTING}
REMOTE_PATHS = {Path(path).name: path for _, path in _LISTING}


@cache
def published() -> dict[str, Any]:
    """The authors' own figures. Always shown as published, never in place of computed ones."""
    figures: dict[str, Any] = json.loads((HERE / "published.json").read_text())
    return figures


def local_path(cache: Path, name: str) -> Path:
    return downloads_dir(cache) / "upstream" / name


def is_intact(cache: Path, name: str) -> bool:
    path = local_path(cache, name)
    return path.is_file() and sha256(path) == HASHES[name]


def verified_path(cache: Path, name: str) -> Path:
    if not is_intact(cache, name):
        fault = "was altered: its SHA-256 is wrong" if local_path(cache, name).exists() else "is missing"
        raise UserError(f"{name} in the cache {fault}. Run the fetch command to get it.")
    return local_path(cache, name)


def _altered(origin: str) -> UserError:
    return UserError(
        f"{origin} is cut short or altered: its SHA-256 is not the pinned one, so it was not kept. "
        "Get a fresh copy and run fetch again."
    )


def copy_in(cache: Path, source: Path) -> None:
    with replacing(local_path(cache, source.name)) as scratch:
        shutil.copyfile(source, scratch)
        if sha256(scratch) != HASHES[source.name]:
            raise _altered(str(source))


def download(cache: Path, name: str) -> None:
    import pooch

    url, path = f"{os.environ.get('JSPACE_UPSTREAM', BASE_URL)}/{REMOTE_PATHS[name]}", local_path(cache, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, HASHES[name], path.name, path.parent)
    except OSError as error:
        raise UserError(
            f"Could not download {name} ({first_line(error)}). Check the network and run fetch again, "
            "or use fetch --from DIR with a copy of the files."
        ) from error
    except ValueError as error:
        raise _altered(f"The download of {name}") from error
