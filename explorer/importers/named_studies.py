"""The named studies: which are at hand, and their Parquet tables, rebuilt from the downloads when stale."""

import hashlib
import logging
from pathlib import Path

from ..errors import UserError
from ..store import campaign_files, upstream
from ..store.cache import derived_dir
from ..traces.study import Study
from . import campaign, cross_model

STARTER = "starter"
STARTER_PATH = Path(__file__).with_name("starter.parquet")
STARTER_SCORES = STARTER_PATH.with_name("starter_scores.zip")
# In order of preference for the default.
TITLES = {campaign.NAME: campaign.TITLE, cross_model.NAME: cross_model.TITLE, STARTER: "SmolLM2 starter study"}


def _cross_model_files(cache: Path) -> list[str]:
    present = [name for name in cross_model.FILES if upstream.local_path(cache, name).is_file()]
    return present if any("_shape_" not in name for name in present) else []


def version_of(cache: Path, name: str) -> str | None:
    """A key that changes with the study's source files, or None if there are none."""
    if name == STARTER:
        return "shipped"
    if name == campaign.NAME:
        manifest = campaign_files.Manifest.read(cache)
        sources: object = manifest.hashes and (sorted(manifest.hashes.items()), manifest.from_hub)
    else:
        sources = _cross_model_files(cache)
    return hashlib.sha256(repr(sources).encode()).hexdigest()[:16] if sources else None


def available(cache: Path) -> list[str]:
    return [name for name in TITLES if version_of(cache, name)]


def table_path(cache: Path, name: str) -> Path:
    return derived_dir(cache) / f"{name}-{version_of(cache, name)}.parquet"


def open_study(cache: Path, name: str) -> Study:
    if name not in TITLES:
        raise UserError(f"There is no study named {name!r}. The studies are {', '.join(TITLES)}.")
    if version_of(cache, name) is None:
        raise UserError(f"The {name} study is not in the cache. Run the fetch command, or fetch --from DIR.")
    if name == STARTER:
        return Study.load(STARTER_PATH)
    import pyarrow as pa
    from filelock import FileLock

    path = table_path(cache, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f"{name}.lock")):
        if path.exists():
            try:
                return Study.load(path)
            except (pa.ArrowException, OSError, KeyError, TypeError, ValueError):
                logging.getLogger(__name__).warning("%s is damaged; rebuilding it from the downloads.", path)
        study = _build(cache, name)
        for stale in path.parent.glob(f"*{name}-*.parquet*"):
            stale.unlink()
        study.save(path)
        return study


def _build(cache: Path, name: str) -> Study:
    if name == cross_model.NAME:
        return cross_model.build(cache, _cross_model_files(cache))
    manifest = campaign_files.Manifest.read(cache)
    if damaged := manifest.damaged(cache):
        raise UserError(f"The cached {damaged[0]} is damaged or missing. Run the fetch command to get it again.")
    return campaign.build(campaign_files.folder(cache), manifest.raw_files, from_hub=manifest.from_hub)
