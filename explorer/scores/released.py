"""The scorers that the study's authors released: the frozen classifiers and the routers."""

import json
from functools import lru_cache
from pathlib import Path

from ..published import upstream
from ..study.features import FAMILIES, ROUTER_NAMES
from .learners import Probe

FROZEN_META = "frozen_meta.json"
FROZEN_FILES = {family: f"lgbm_stage1_{family}.txt" for family in FAMILIES}
FILES = (FROZEN_META, *FROZEN_FILES.values())
ROUTERS = "workspace_routers_all5.json"
E4B = "gemma-4-e4b-it"


def is_cached(cache: Path, *names: str) -> bool:
    """Whether all these files have been fetched."""
    return upstream.cached_names(cache).issuperset(names)


@lru_cache(maxsize=3)
def frozen(cache: Path, family: str) -> Probe:
    """The frozen classifier of a family. One whose SHA-256 is not the preregistered one is refused."""
    meta = json.loads(upstream.verified_path(cache, FROZEN_META).read_bytes())["families"][family]
    trees = upstream.verified_path(cache, FROZEN_FILES[family]).read_text()
    return Probe(meta["feature_names"], meta["scaler_mean"], meta["scaler_scale"], trees=trees)


@lru_cache(maxsize=8)
def routers(cache: Path, family: str, weights_of: str = "") -> dict[str, Probe]:
    """Each model's router. With `weights_of`, that model's weights go with each model's own standardisation."""
    released = json.loads(upstream.verified_path(cache, ROUTERS).read_bytes())
    probes = {}
    for model, stats in released["norm_stats"].items():
        router = released["routers"][weights_of or model]["workspace_only" if family == "workspace" else family]
        probes[model] = Probe(
            features=[ROUTER_NAMES.get(name, name) for name in router["features"]],
            mean=[stats[name][0] for name in router["features"]],
            # A feature that never varied has a published spread of 0.
            scale=[stats[name][1] or 1.0 for name in router["features"]],
            weights=router["weights"],
            bias=router["bias"],
        )
    return probes
