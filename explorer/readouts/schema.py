"""A readout: one run's grid as JSON, built from a stream of patches, and the ones that ship recorded.

Arrays are `[position][layer]`, so that a stream can append columns. `docs/live.md` lists the fields.
"""

import gzip
import json
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any, Final, Literal, NotRequired, TypedDict, cast

from ..data import RECORDED

FORMAT: Final = "jspace-readout"
# Version 3 added given answers. A readout of version 2 is otherwise the same.
VERSION: Final = 3

Stop = Literal["end", "limit", "at once", "none asked"]


class PromptFields(TypedDict):
    text: str
    system: str
    context: str
    prefill: str
    raw: bool
    # The earlier turns, each a question and its answer.
    history: list[list[str]]


class GivenAnswer(TypedDict):
    """What is known of an answer that was given, and not generated."""

    # One for each of its tokens.
    logprobs: list[float]
    # Whether the model would have given this very answer.
    is_own: bool


class Header(TypedDict):
    """What was run."""

    format: str
    version: int
    model: str
    precision: str
    lens_sha256: str
    # Whose lens it is, if it was found by the model's name.
    lens_note: NotRequired[str]
    protocol: str
    prompt: PromptFields
    layers: list[int]
    # The band's first and last layers.
    band: list[int]
    vocab_size: int
    n_prompt: int
    max_new_tokens: int
    # The token that each word was pinned as.
    pinned_ids: dict[str, int]
    given: NotRequired[GivenAnswer]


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


class GridPart(TypedDict):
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
    """One run of a comparison. `logprob` and `rank` are those of the comparison's word, as the first token."""

    answer: str
    logprob: float
    rank: int
    effect: float
    # The first token that the run gave. Version 1 did not keep it.
    top: NotRequired[str]
    top_prob: NotRequired[float]


class InterventionFields(TypedDict):
    """Enough to repeat an intervention. A word is text or a token's id."""

    kind: Literal["steer", "swap", "ablate"]
    word: str | int
    layers: str
    new: NotRequired[str | int]
    strength: NotRequired[float]
    throughout: NotRequired[bool]


class InterventionResult(TypedDict):
    """An intervention beside its random controls."""

    asked: InterventionFields
    # The tokens whose directions were used, and the layers edited.
    words: list[str]
    layers: list[int]
    # The first token that is followed: the steered word's, or else the unedited answer's.
    word: str
    id: int
    plain: Trial
    edited: Trial
    controls: list[Trial]
    p_value: float
    stands_out: bool
    verdict: str


class RiskDriver(TypedDict):
    label: str
    value: float
    push: float


class Standing(TypedDict):
    """Where a score falls in the detector's study. `right` and `wrong` are shares in equal bins from 0 to 1."""

    text: str
    right: list[float]
    wrong: list[float]


class Risk(TypedDict):
    score: float
    detector: str
    drivers: list[RiskDriver]
    warnings: list[str]
    caveat: str
    standing: NotRequired[Standing]


class NoRisk(TypedDict):
    score: None
    reason: str


class ViewSettings(TypedDict):
    """What the page was showing. `offset` counts positions from the answer's onset, and `row` indexes `layers`."""

    lens: str
    colour: str
    pin: str
    words_only: bool
    offset: int
    row: int
    # The selected grid, if it is not the first: its pane, and its lens when the lenses are side by side.
    pane: NotRequired[int]
    pane_lens: NotRequired[str]
    # Present if the chat template and the system prompt are unfolded.
    shows_template: NotRequired[bool]
    # Present until the reader selects a cell.
    hides_detail: NotRequired[bool]
    # What shades the running text: "entropy", which is the default, or "surprise".
    shading: NotRequired[str]


class Origin(TypedDict):
    """The trace that a run repeats."""

    id: str
    answer: str
    reference: str
    outcome: str
    # The score that the study's page had chosen, and the risk under the Live page's detector, each with its name.
    score: str
    risk: NotRequired[str]
    # Whether the run has the study's model, lens and settings, in a sentence.
    likeness: NotRequired[str]


class Run(Header, GridPart, Transcript, Ending):
    """One pass over a prompt and its answer."""


class Additions(TypedDict, total=False):
    """What a run may gain once it has ended."""

    risk: Risk | NoRisk
    edited: Run
    intervention: InterventionResult
    # Another prompt's readout, shown beside this one.
    compared: "Readout"
    origin: Origin
    view: ViewSettings
    error: str


class Readout(Run, Additions):
    """A run, with its intervention and its risk if it has them."""


class Patch(TypedDict):
    """`add` is merged in, extending lists; `set` replaces fields; `into` names the run nested in the readout."""

    into: NotRequired[Literal["edited"]]
    add: NotRequired[GridPart]
    set: Header | Transcript | Ending | Additions


class Offer(TypedDict):
    """What a host's model can be asked for, and the defaults of the Live page's forms."""

    models: list[str]
    about: str
    protocols: list[str]
    system: str
    newTokens: int
    maxNewTokens: int
    # A steer's default strength. None if this host runs no edits.
    strength: float | None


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
    """The readouts that ship with the app, by the name of their example."""
    readouts: dict[str, Readout] = json.loads(gzip.decompress(RECORDED.read_bytes()))
    return readouts
