"""A readout: one run's grid as JSON, built from a stream of patches, and the ones that ship recorded.

Arrays are `[position][layer]`, so that a stream can append columns. `docs/live.md` lists the fields.
"""

import gzip
import json
from functools import cache
from pathlib import Path
from typing import Any

FORMAT, VERSION = "jspace-readout", 1
RECORDED = Path(__file__).with_name("recorded_readouts.json.gz")

Readout = dict[str, Any]
# `add` is merged in, extending lists; `set` replaces fields; `into` names a readout nested in this one.
Patch = dict[str, Any]


def apply(readout: Readout, patch: Patch) -> Readout:
    target = readout.setdefault(patch["into"], {}) if "into" in patch else readout
    _merge(target, patch.get("add", {}))
    target.update(patch.get("set", {}))
    return readout


def _merge(target: dict[str, Any], addition: dict[str, Any]) -> None:
    for key, value in addition.items():
        if isinstance(value, dict):
            _merge(target.setdefault(key, {}), value)
        elif isinstance(value, list):
            target.setdefault(key, []).extend(value)
        else:
            target[key] = value


@cache
def recorded() -> dict[str, Readout]:
    """By example name."""
    readouts: dict[str, Readout] = json.loads(gzip.decompress(RECORDED.read_bytes()))
    return readouts
