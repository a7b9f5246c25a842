"""A readout: one run's grid as JSON, built from a stream of patches, and the ones that ship recorded.

Arrays are `[position][layer]`, so that a stream can append columns. `docs/live.md` lists the fields.
"""

import gzip
import json
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Final, Literal, NotRequired, TypedDict, cast

FORMAT: Final = "jspace-readout"
VERSION: Final = 1
RECORDED = Path(__file__).with_name("recorded_readouts.json.gz")

Stop = Literal["end", "limit", "at once", "none asked"]


class PromptFields(TypedDict):
    text: str
    system: str
    context: str
    prefill: str
    raw: bool


class Header(TypedDict):
    """What was run."""

    format: str
    version: int
    model: str
    precision: str
    lens_sha256: str
    protocol: str
    prompt: PromptFields
    layers: list[int]
    # The band's first and last layers.
    band: list[int]
    vocab_size: int
    n_prompt: int
    # The token that each word was pinned as.
    pinned_ids: dict[str, int]


class LensGrid(TypedDict):
    """One lens's reads. Ids and probabilities are the top ten: of all tokens, and of word-like ones."""

    entropy: list[list[float]]
    top_ids: list[list[list[int]]]
    top_probs: list[list[list[float]]]
    word_ids: list[list[list[int]]]
    word_probs: list[list[list[float]]]


class PinnedWord(TypedDict):
    word: str
    text: str
    note: str
    # By lens, over the whole vocabulary and from 0.
    ranks: dict[str, list[list[int]]]


class Columns(TypedDict):
    """The reads at some positions. `lenses` is keyed by kind, and the others by token id."""

    lenses: dict[str, LensGrid]
    vocab: dict[str, str]
    pins: dict[str, PinnedWord]


class Transcript(TypedDict):
    """The positions read so far, and the answer so far."""

    input_ids: list[int]
    tokens: list[str]
    answer: str


class Ending(TypedDict):
    features: dict[str, float]
    # The features, and those that only the published routers use.
    detector_inputs: dict[str, float]
    stop: Stop


class Trial(TypedDict):
    """One run of a comparison with controls."""

    answer: str
    logprob: float
    rank: int
    effect: float


class Comparison(TypedDict):
    """An intervention beside its random controls."""

    word: str
    id: int
    strength: float
    layers: list[int]
    throughout: bool
    plain: Trial
    steered: Trial
    controls: list[Trial]
    p_value: float
    stands_out: bool


class Run(Header, Columns, Transcript, Ending):
    """One pass over a prompt and its answer."""


class Afterword(TypedDict, total=False):
    """What is added to a run once it has ended."""

    steered: Run
    steering: Comparison
    risk: dict[str, Any]
    notes: list[Any]
    error: str


class Readout(Run, Afterword):
    """A run, with its intervention and its risk if it has them."""


class Patch(TypedDict):
    """`add` is merged in, extending lists; `set` replaces fields; `into` names the run nested in the readout."""

    into: NotRequired[Literal["steered"]]
    add: NotRequired[Columns]
    set: Header | Transcript | Ending | Afterword


def assemble(patches: Iterable[Patch]) -> Readout:
    """The readout that a whole stream of patches adds up to."""
    readout: dict[str, Any] = {}
    for patch in patches:
        target = readout.setdefault(patch["into"], {}) if "into" in patch else readout
        _merge(target, patch.get("add", {}))
        target.update(patch["set"])
    return cast(Readout, readout)


def _merge(target: dict[str, Any], addition: Mapping[str, Any]) -> None:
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
