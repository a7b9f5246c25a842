"""A finished run as `read --json` prints it and the `read` endpoint returns it."""

from collections.abc import Iterable
from typing import Any, cast

from ..explorer.errors import UserError
from ..explorer.traces.readouts import Patch, Readout, assemble


def collect(patches: Iterable[Patch]) -> Readout:
    readout = assemble(patches)
    if "error" in readout:
        raise UserError(readout["error"])
    return readout


def _by_layer(by_position: list[list[Any]]) -> list[list[Any]]:
    return [list(layer) for layer in zip(*by_position, strict=True)]


def read_result(readout: Readout) -> dict[str, Any]:
    """Grids are `[layer][position]`, for the readout's first lens."""
    kind, grid = next(iter(readout["lenses"].items()))
    pins = {word: readout["pins"][str(token)] for word, token in readout["pinned_ids"].items()}
    copied = ("answer", "input_ids", "tokens", "layers", "band", "n_prompt", "model", "protocol", "stop", "features")
    result = {key: dict(readout)[key] for key in copied} | {
        "lens": kind,
        "hit_token_limit": readout["stop"] == "limit",
        **{key: _by_layer(grid[key]) for key in ("entropy", "top_ids", "top_probs")},
        "pinned": {word: _by_layer(pin["ranks"][kind]) for word, pin in pins.items()},
        "pinned_tokens": {word: pin["text"] for word, pin in pins.items()},
        "notes": [pin["note"] for pin in pins.values() if pin["note"]],
    }
    if "steered" in readout:
        result |= {"steered": read_result(cast(Readout, readout["steered"])), "steering": readout["steering"]}
    return result
