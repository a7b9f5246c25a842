"""The probes that give an answer its risk. The Live page and a trace's card both take them from here."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from ..data import STARTER_DETECTOR
from . import released
from .learners import Probe

STARTER_NAME = "the starter detector"
ROUTER_NAME = "the published workspace router"
FROZEN_NAME = "the frozen combined classifier"


@cache
def starter_detector() -> dict[str, Any]:
    """Its `probe`, the `model` and `lens_sha256` that it is for, and the study's out-of-fold `scores` and `wrong`."""
    saved: dict[str, Any] = json.loads(STARTER_DETECTOR.read_bytes())
    return saved


def starter_probe() -> Probe:
    return Probe(**starter_detector()["probe"])


def router_probe(cache: Path) -> Probe:
    return released.routers(cache, "workspace")[released.E4B]


def frozen_probe(cache: Path) -> Probe:
    return released.frozen(cache, "combined")
