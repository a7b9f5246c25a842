"""The named studies: which are at hand, and their Parquet tables, rebuilt from the downloads when stale."""

import hashlib
import logging
from pathlib import Path

import numpy as np

from ..data import STARTER_GRIDS, STARTER_PATH
from ..errors import UserError
from ..store.cache import derived_dir
from ..study.grids import CAPTURE, GRID
from ..study.study import Study
from . import atlas, campaign, campaign_files, cross_model, frank, upstream

STARTER = "starter"
# In order of preference for the default. The starter study is always at hand, so those after it are never the default.
TITLES = {campaign.NAME: campaign.TITLE, cross_model.NAME: cross_model.TITLE, STARTER: "SmolLM2 starter study"}
TITLES |= {frank.NAME: frank.TITLE, atlas.NAME: atlas.TITLE}
# Raise it when an importer's result changes, so that the tables are rebuilt and the trained scores are kept.
TABLES_VERSION = 5


def _sources(cache: Path, name: str) -> list[object]:
    """What a study would be built from now. Empty if its files are not in the cache."""
    if name == campaign.NAME:
        manifest = campaign_files.Manifest.read(cache)
        return [sorted(manifest.hashes.items()), manifest.from_hub] if manifest.hashes else []
    if name == cross_model.NAME:
        return [*cross_model.files_at_hand(cache)]
    files = frank.FILES if name == frank.NAME else atlas.FILES
    return [*files] if upstream.cached_names(cache).issuperset(files) else []


def version_of(cache: Path, name: str) -> str | None:
    """A key that changes with the study's source files, or None if there are none."""
    if name == STARTER:
        return "shipped"
    sources = _sources(cache, name)
    return hashlib.sha256(repr([TABLES_VERSION, sources]).encode()).hexdigest()[:16] if sources else None


def available(cache: Path) -> list[str]:
    """The names of the studies whose files are at hand, with the default first."""
    return [name for name in TITLES if version_of(cache, name)]


def table_path(cache: Path, name: str) -> Path:
    """Where the study's Parquet table lies, as of its present files."""
    return derived_dir(cache) / f"{name}-{version_of(cache, name)}.parquet"


def open_study(cache: Path, name: str) -> Study:
    """The study of that name, from its Parquet table. That is built first if it is stale or damaged."""
    if name not in TITLES:
        raise UserError(f"There is no study named {name!r}. The studies are {', '.join(TITLES)}.")
    if version_of(cache, name) is None:
        raise UserError(f"The {name} study is not in the cache. Run the fetch command.")
    if name == STARTER:
        return _starter()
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


def _starter() -> Study:
    """The shipped study, with the grids that ship beside it."""
    import pyarrow.parquet as pq

    study = Study.load(STARTER_PATH)
    with pq.ParquetFile(STARTER_GRIDS) as file:
        grids = file.read().to_pydict()
    if grids["id"] != study.table["id"].tolist():
        raise ValueError(f"{STARTER_GRIDS.name} belongs to another build of the starter study.")
    return Study(study.about, study.table | {name: np.array(grids[name], object) for name in (GRID, CAPTURE)})


def _build(cache: Path, name: str) -> Study:
    if name != campaign.NAME:
        return {cross_model.NAME: cross_model.build, frank.NAME: frank.build, atlas.NAME: atlas.build}[name](cache)
    manifest = campaign_files.Manifest.read(cache)
    if damaged := manifest.damaged(cache):
        raise UserError(f"The cached {damaged[0]} is damaged or missing. Run the fetch command to get it again.")
    return campaign.build(campaign_files.folder(cache), manifest.raw_files, from_hub=manifest.from_hub)
