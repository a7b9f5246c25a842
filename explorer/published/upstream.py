"""Other people's files on GitHub, each from a pinned commit and checked by SHA-256 before it is kept or read."""

import json
import os
import shutil
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ..errors import UserError, first_line
from ..store.cache import downloads_dir
from ..store.files import replacing, sha256

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Repository:
    """A GitHub repository at one commit."""

    name: str
    commit: str
    # What its files are, for a progress message.
    content: str
    # The file beside this module that lists the hash and path of each file to fetch.
    listing: str
    # Where its files lie in a mirror, which JSPACE_UPSTREAM may name.
    mirror_folder: str = ""

    @cached_property
    def files(self) -> dict[str, tuple[str, str]]:
        """Each file's SHA-256 and its path in the repository, by its name."""
        lines = (line.split(maxsplit=1) for line in (HERE / self.listing).read_text().splitlines())
        return {Path(path).name: (digest, path) for digest, path in lines}

    @property
    def url(self) -> str:
        return f"https://github.com/{self.name}/tree/{self.commit}"

    def url_of(self, name: str) -> str:
        """Where to download the file of that name."""
        path = quote(self.files[name][1])
        if mirror := os.environ.get("JSPACE_UPSTREAM"):
            return f"{mirror}/{self.mirror_folder}{path}"
        return f"https://raw.githubusercontent.com/{self.name}/{self.commit}/{path}"


JSPACE = Repository(
    "solarkyle/jspace",
    "217ff6f8458327a17b7dbba049a10aa90820fa6d",
    "the cross-model traces and classifiers",
    "upstream.sha256",
)
FRANK = Repository("artidoro/frank", "80a88fb12cc0bfc17ff6ee2c5ebb0c4f4dd8a5f4", "FRANK", "frank.sha256", "frank/")
ATLAS = Repository(
    "synthiumjp/metacognitive-profile-atlas",
    "ca3118061d1e1811cae2358cbee68056133985b3",
    "the atlas",
    "atlas.sha256",
    "atlas/",
)
REPOSITORIES = (JSPACE, FRANK, ATLAS)
# No two files have the same name, so they share one folder of the cache.
HASHES = {name: digest for repository in REPOSITORIES for name, (digest, _) in repository.files.items()}


@cache
def published() -> dict[str, Any]:
    """The figures that solarkyle published. Always shown as published, never in place of computed ones."""
    figures: dict[str, Any] = json.loads((HERE / "published.json").read_text())
    return figures


def local_path(cache: Path, name: str) -> Path:
    """Where the file lies in the cache, once it has been fetched."""
    return downloads_dir(cache) / "upstream" / name


def cached_names(cache: Path) -> set[str]:
    """The names of the files that have been fetched. Every page asks, so this lists the folder only once."""
    folder = local_path(cache, "")
    return HASHES.keys() & os.listdir(folder) if folder.is_dir() else set()  # noqa: PTH208


def is_intact(cache: Path, name: str) -> bool:
    """Whether the file is in the cache with its pinned hash."""
    path = local_path(cache, name)
    return path.is_file() and sha256(path) == HASHES[name]


def verified_path(cache: Path, name: str) -> Path:
    """The path of a cached file, after checking its hash."""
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
    """Copy a local file into the cache, if it has the hash that is pinned for its name."""
    with replacing(local_path(cache, source.name)) as scratch:
        shutil.copyfile(source, scratch)
        if sha256(scratch) != HASHES[source.name]:
            raise _altered(str(source))


def download(cache: Path, name: str) -> None:
    """Download a file into the cache, if it arrives with its pinned hash."""
    import pooch

    url, path = next(one.url_of(name) for one in REPOSITORIES if name in one.files), local_path(cache, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    try:
        pooch.retrieve(url, HASHES[name], path.name, path.parent)
    except OSError as error:
        raise UserError(
            f"Could not download {name} ({first_line(error)}). Check the network and run fetch again. "
            "On the command line, fetch --from DIR takes a copy of the files."
        ) from error
    except ValueError as error:
        raise _altered(f"The download of {name}") from error
