"""Where downloads and derived tables live."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# Raise it when the layout of a derived table or a cached fit changes. Downloads are kept and reread.
FORMAT_VERSION = 2


def cache_dir() -> Path:
    """JSPACE_CACHE if it is set, or a checkout's data_cache, or else the user's cache folder."""
    import platformdirs

    if override := os.environ.get("JSPACE_CACHE"):
        return Path(override).expanduser()
    in_checkout = ROOT / "data_cache"
    return in_checkout if in_checkout.is_dir() else platformdirs.user_cache_path("jspace-explorer")


def downloads_dir(cache: Path) -> Path:
    """The folder of verified originals."""
    return cache / "downloads"


def derived_dir(cache: Path) -> Path:
    """The folder of tables and trained scores, which can all be rebuilt."""
    return cache / f"derived-v{FORMAT_VERSION}"
