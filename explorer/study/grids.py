"""A trace's grid: the band's entropy at those tokens of its answer that its study recorded.

Each token is read at the position that produced it. A study keeps a grid, and the settings of a capture, as JSON text.
"""

import json
from collections.abc import Mapping
from typing import Any, NotRequired, TypedDict

import numpy as np

# The columns of a study that hold each trace's grid, and the settings that it was captured with.
GRID, CAPTURE = "grid", "capture"


class Grid(TypedDict):
    """Each list has one entry for each token that was read. The inner lists go up the band's layers."""

    entropy: list[list[float]]
    # The campaign's traces, and captures of version 1, do not have their tokens' texts.
    tokens: NotRequired[list[str]]
    # If only some tokens were read: their places in the answer, from 0.
    positions: NotRequired[list[int]]
    # If every token was read: the likeliest word-like token of each cell, and each token's own log probability.
    words: NotRequired[list[list[str]]]
    logprobs: NotRequired[list[float]]


def as_json(value: object) -> str:
    """A grid, or a capture's settings, as a study's cell holds them."""
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def grid_of(trace: Mapping[str, Any]) -> Grid | None:
    """The grid of a record in the campaign's trace layout: of every token if it has that, or else of its reads."""
    if trace.get(GRID):
        grid: Grid = trace[GRID]
        if len({len(grid["entropy"]), len(grid["tokens"]), len(grid["words"]), len(grid["logprobs"])}) > 1:
            raise ValueError("the parts of its grid differ in length")
        return grid
    # A short answer's three reads are not all at different tokens.
    reads = {read.get("token_index"): read for read in trace.get("prefix_workspace_features") or []}
    if not reads or None in reads or not all(read.get("layer_entropies") for read in reads.values()):
        return None
    entropy = np.array([read["layer_entropies"] for read in reads.values()]).round(2).tolist()
    grid = Grid(entropy=entropy, positions=list(reads))
    if all("token" in read for read in reads.values()):
        grid["tokens"] = [read["token"] for read in reads.values()]
    return grid
