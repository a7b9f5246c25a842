"""A finished run: as `read --json` prints it and the `read` endpoint returns it, and as a saved file."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NotRequired, TypedDict, TypeVar

from ...explorer.errors import UserError
from ...explorer.readouts.schema import (
    FORMAT,
    GivenAnswer,
    InterventionResult,
    NoRisk,
    Patch,
    Readout,
    Risk,
    Run,
    Stop,
    assemble,
)
from ...explorer.store.files import replacing

T = TypeVar("T")


class RunResult(TypedDict):
    """One run as JSON. Its grids are `[layer][position]`, and are those of the run's first lens."""

    answer: str
    input_ids: list[int]
    tokens: list[str]
    layers: list[int]
    band: list[int]
    n_prompt: int
    model: str
    protocol: str
    stop: Stop
    features: dict[str, float]
    lens: str
    hit_token_limit: bool
    entropy: list[list[float]]
    top_ids: list[list[list[int]]]
    top_probs: list[list[list[float]]]
    pinned: dict[str, list[list[int]]]
    pinned_tokens: dict[str, str]
    notes: list[str]


class ReadResult(RunResult):
    """A run with its risk. A steer, a swap or an ablation adds `edited` and `intervention`."""

    given: NotRequired[GivenAnswer]
    risk: NotRequired[Risk | NoRisk]
    edited: NotRequired[RunResult]
    intervention: NotRequired[InterventionResult]


def collect(patches: Iterable[Patch]) -> Readout:
    """The whole readout. Raises the run's error, if it met one."""
    readout = assemble(patches)
    if "error" in readout:
        raise UserError(readout["error"])
    return readout


def _by_layer(by_position: list[list[T]]) -> list[list[T]]:
    return [list(layer) for layer in zip(*by_position, strict=True)]


def _run_result(run: Run) -> ReadResult:
    kind, grid = next(iter(run["lenses"].items()))
    pins = {word: run["pins"][str(token)] for word, token in run["pinned_ids"].items()}
    return {
        "answer": run["answer"],
        "input_ids": run["input_ids"],
        "tokens": run["tokens"],
        "layers": run["layers"],
        "band": run["band"],
        "n_prompt": run["n_prompt"],
        "model": run["model"],
        "protocol": run["protocol"],
        "stop": run["stop"],
        "features": run["features"],
        "lens": kind,
        "hit_token_limit": run["stop"] == "limit",
        "entropy": _by_layer(grid["entropy"]),
        "top_ids": _by_layer(grid["top_ids"]),
        "top_probs": _by_layer(grid["top_probs"]),
        "pinned": {word: _by_layer(pin["ranks"][kind]) for word, pin in pins.items()},
        "pinned_tokens": {word: pin["text"] for word, pin in pins.items()},
        "notes": [note for note in (run.get("lens_note"), *(pin["note"] for pin in pins.values())) if note],
    }


def read_result(readout: Readout) -> ReadResult:
    """The readout as `read --json` prints it: grids by layer and then position, and pinned ranks by word."""
    result = _run_result(readout)
    if "given" in readout:
        result["given"] = readout["given"]
    if "risk" in readout:
        result["risk"] = readout["risk"]
    if comparison := readout.get("intervention"):
        result["edited"], result["intervention"] = _run_result(readout["edited"]), comparison
    return result


def require_replaceable(path: Path) -> None:
    """Refuse a path that holds anything but a saved readout."""
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    try:
        # A model's weights or a capture must not be read whole only to be refused.
        with path.open("rb") as file:
            is_readout = FORMAT.encode() in file.read(1000) and json.loads(path.read_bytes())["format"] == FORMAT
    except (ValueError, LookupError, TypeError, IsADirectoryError):
        is_readout = False
    if not is_readout:
        raise UserError(f"{path} exists and is not a saved readout, so it is left as it is. Choose another file.")


def save_readout(readout: Readout, path: Path) -> None:
    """Write a file that the Live page can open."""
    require_replaceable(path)
    with replacing(path) as scratch:
        scratch.write_text(json.dumps(readout, separators=(",", ":")), encoding="utf-8")
