"""Get the campaign's files into the cache. Only those listed in the manifest, written last, are ever read."""

import json
import shutil
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from itertools import islice
from pathlib import Path

from ..errors import UserError, first_line
from ..store.cache import downloads_dir
from ..store.files import replacing, sha256
from ..store.records import Record, stream_records

REPO = "solarkyle/jspace-hallucination-campaign"
REVISION = "b176b283b82f5b7fa786bc0c67842299cadf1803"
FEATURE_TABLES = {"stage1": "stage1_features.jsonl", "stage2": "stage2_features.jsonl"}
NOT_TRACES = (".md", ".png", ".jpg", ".svg", ".pdf", ".py", ".pt", ".safetensors", ".npz", ".csv", ".gitattributes")
MAX_RECORD_BYTES = 2**24


def folder(cache: Path) -> Path:
    """Where the campaign's files lie in the cache."""
    return downloads_dir(cache) / "campaign"


@dataclass
class Manifest:
    """The campaign's files in the cache, with the SHA-256 of each. It is `complete` once it has raw traces too."""

    hashes: dict[str, str] = field(default_factory=dict)
    from_hub: bool = True
    complete: bool = False

    @classmethod
    def read(cls, cache: Path) -> "Manifest":
        """The cache's manifest, or an empty one if it is missing or damaged."""
        try:
            return cls(**json.loads((folder(cache) / "manifest.json").read_bytes()))
        except (FileNotFoundError, ValueError, TypeError):
            return cls()

    def write(self, cache: Path) -> None:
        with replacing(folder(cache) / "manifest.json") as scratch:
            scratch.write_text(json.dumps(asdict(self), sort_keys=True))

    @property
    def raw_files(self) -> list[str]:
        return [name for name in self.hashes if name not in FEATURE_TABLES.values()]

    def damaged(self, cache: Path) -> list[str]:
        """The listed files that are missing or altered."""
        paths = {name: folder(cache) / name for name in self.hashes}
        return [name for name, path in paths.items() if not path.is_file() or sha256(path) != self.hashes[name]]


def _first_traces(path: Path) -> list[Record]:
    """The file's first records if they are raw traces. Their published file names are not known."""
    if path.suffix not in (".gz", ".parquet"):
        with path.open("rb") as file:
            if b'"example_id"' not in file.readline(MAX_RECORD_BYTES):
                return []
    try:
        records = list(islice(stream_records(path), 3))
    except (UserError, OSError, ValueError, EOFError):
        return []
    return [record for record in records if {"example_id", "answer"} <= record.keys()]


def _ids(path: Path) -> set[str]:
    """Reading to the end also proves that the file is not cut off in mid-record."""
    return {record.get("example_id", "") for record in stream_records(path)}


def copy_in(cache: Path, files: list[Path], report: Callable[[str], None]) -> int:
    """Copy the feature tables and their raw traces from among these files, and return how many were copied."""
    tables = {path.name: path for path in files if path.name in FEATURE_TABLES.values()}
    manifest = Manifest(from_hub=False) if len(tables) == len(FEATURE_TABLES) else Manifest.read(cache)
    if tables and not manifest.hashes and len(tables) < len(FEATURE_TABLES):
        raise UserError(f"The campaign needs both {' and '.join(FEATURE_TABLES.values())}, and only one was found.")
    if not tables and not manifest.hashes:
        return 0
    known = set().union(*(_ids(tables.get(name, folder(cache) / name)) for name in FEATURE_TABLES.values()))
    candidates = [path for path in files if not path.name.endswith(NOT_TRACES) and _first_traces(path)]
    raw_files = [path for path in candidates if _ids(path) & known]
    hashes = {path: sha256(path) for path in (*tables.values(), *raw_files)}
    traces = {f"raw/{hashes[path][:8]}-{path.name}": path for path in raw_files}
    for name, path in (tables | traces).items():
        report(f"Copying {path.name}")
        with replacing(folder(cache) / name) as scratch:
            shutil.copyfile(path, scratch)
        manifest.hashes[name] = hashes[path]
        manifest.from_hub = False
    manifest.complete = bool(manifest.raw_files)
    manifest.write(cache)
    return len(tables) + len(traces)


def download(cache: Path, report: Callable[[str], None]) -> None:
    """Download the campaign from the Hugging Face Hub, unless the cache has all of it intact."""
    import httpx2
    from huggingface_hub import constants, get_session, hf_hub_download, list_repo_files

    manifest = Manifest.read(cache)
    damaged = manifest.damaged(cache)
    if manifest.complete and not damaged:
        return

    def get(name: str) -> Path:
        again = name in damaged or (name in manifest.hashes and not manifest.from_hub)
        path = hf_hub_download(
            REPO, name, repo_type="dataset", revision=REVISION, local_dir=folder(cache), force_download=again
        )
        return Path(path)

    def checked_hash(path: Path) -> str:
        try:
            _ids(path)
        except UserError:
            path.unlink()
            raise
        return sha256(path)

    try:
        # Without a network this fails at once, where the calls below would retry for half a minute.
        get_session().head(constants.ENDPOINT, timeout=10)
        listing = list_repo_files(REPO, repo_type="dataset", revision=REVISION)
        fresh = Manifest()
        for name in FEATURE_TABLES.values():
            report(f"Downloading the campaign's {name}")
            fresh.hashes[name] = checked_hash(get(name))
        fresh.write(cache)
        others = [name for name in listing if name not in fresh.hashes and not name.endswith(NOT_TRACES)]
        for number, name in enumerate(others, start=1):
            report(f"Downloading the campaign's raw traces, file {number} of {len(others)}")
            if _first_traces(path := get(name)):
                fresh.hashes[name] = checked_hash(path)
    except (OSError, httpx2.HTTPError) as error:
        raise UserError(
            f"Could not download the campaign from the Hugging Face Hub ({first_line(error)}). "
            "Check the network and run fetch again. On the command line, fetch --from DIR takes a copy of its files."
        ) from error
    fresh.complete = True
    fresh.write(cache)
