"""Fill the cache, from the network or from local folders."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock

from ..errors import UserError
from ..store.cache import downloads_dir
from . import campaign_files, upstream


@contextmanager
def _noting(problems: list[str]) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        problems.append(str(error))


def fetch(cache: Path, folders: Sequence[Path], report: Callable[[str], None]) -> list[str]:
    """Get all that can be had, and return a message for each thing that could not."""
    for folder in folders:
        if not folder.is_dir():
            raise UserError(f"There is no folder {folder}.")
    downloads_dir(cache).mkdir(parents=True, exist_ok=True)
    with FileLock(downloads_dir(cache) / "fetch.lock"):
        for leftover in downloads_dir(cache).rglob(".*.part"):
            leftover.unlink()
        return _from_folders(cache, folders, report) if folders else _from_network(cache, report)


def _from_network(cache: Path, report: Callable[[str], None]) -> list[str]:
    problems: list[str] = []
    for repository in upstream.REPOSITORIES:
        with _noting(problems):
            missing = [name for name in repository.files if not upstream.is_intact(cache, name)]
            for number, name in enumerate(missing, start=1):
                report(f"Downloading {repository.content}, file {number} of {len(missing)}")
                upstream.download(cache, name)
    with _noting(problems):
        campaign_files.download(cache, report)
    return problems


def _from_folders(cache: Path, folders: Sequence[Path], report: Callable[[str], None]) -> list[str]:
    files = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file())
    pinned = [path for path in files if path.name in upstream.HASHES]
    problems: list[str] = []
    for path in pinned:
        with _noting(problems):
            if not upstream.is_intact(cache, path.name):
                report(f"Copying {path.name}")
                upstream.copy_in(cache, path)
    with _noting(problems):
        if not campaign_files.copy_in(cache, files, report) and not pinned:
            raise UserError(
                f"None of the study's files lie under {', '.join(map(str, folders))}. "
                "Look for names such as stage1_features.jsonl or uncertainty_trivia_gemma-4-12b-it.jsonl."
            )
    return problems
