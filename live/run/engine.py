"""What a run needs of a model. The server's engine is in `live.torch.engine`, and the browser's in `static.live`.

Token ids go in, and entropies, top tokens, log probabilities and ranks come out. Logits never leave an engine.
The methods that compute are coroutines, because the browser's engine answers later.
"""

from collections.abc import AsyncGenerator, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import NamedTuple, Protocol, TypeVar

from ...explorer.stats.arrays import Floats, Rows
from .vocabulary import Vocabulary

T = TypeVar("T")

# How many of the likeliest tokens a cell of the grid holds, and how many the features use.
GRID_TOP, FEATURES_TOP = 10, 20


def band_of(n_layers: int) -> range:
    """The middle half of a model's blocks, which the study calls the workspace."""
    return range(int(0.25 * n_layers), int(0.75 * n_layers))


@dataclass(eq=False)
class Model:
    """What can be known of a model without running it."""

    name: str
    vocabulary: Vocabulary
    band: range
    # Every token that ends a turn.
    stop_ids: frozenset[int]
    # The most tokens that a prompt and its answer may have together, if the model has such a limit.
    max_positions: int | None = None
    is_gemma: bool = False


@dataclass(frozen=True)
class Lenses:
    """The lenses that an engine reads through. `layers`, `sha256` and `note` describe the main one."""

    # The main lens comes first. The features always use it.
    kinds: list[str]
    layers: list[int]
    sha256: str = ""
    note: str = ""


class Columns(NamedTuple):
    """One lens's reads of some positions. In a run each array begins [n_positions, n_layers]. Ranks count from 0."""

    entropy: Floats
    top_ids: Rows  # [..., GRID_TOP]
    top_probs: Floats
    word_ids: Rows  # [..., GRID_TOP], among the tokens that `Vocabulary.is_word` marks
    word_probs: Floats
    ranks: Rows  # [..., n_pins]


class BandReads(NamedTuple):
    """What the features are computed from. Each array begins [n_positions, n_band_layers]."""

    entropy: Floats
    top_probs: Floats  # [..., FEATURES_TOP]
    # The rank of the token that was asked about at that position.
    rank: Rows
    # The best rank among `Vocabulary.hedge_ids`.
    hedge_rank: Rows


class Pass(Protocol):
    """One pass of the model over a text. It keeps the residuals of every position that it has run."""

    async def step(self) -> tuple[int, float]:
        """The likeliest next token, and its log probability.

        The first step runs all the tokens that the pass was started on. Each later one runs the token that the step
        before it returned.
        """

    async def columns(self, lens: str, positions: range, pins: list[int]) -> Columns:
        """Read every layer at these positions. A lens's positions are asked for in order, always with the same pins."""

    async def band_reads(self, positions: Sequence[int], tokens: Sequence[int]) -> BandReads:
        """Read the band through the main lens, and rank one token at each position."""

    async def logprobs(self, positions: Sequence[int], tokens: Sequence[int]) -> tuple[list[float], list[int]]:
        """At each position, the model's log probability that this token comes next, and its likeliest next token."""


class Engine(Protocol):
    """A model with its lenses."""

    model: Model
    lenses: Lenses
    precision: str
    # How many columns to ask for at a time. More are quicker in all, and fewer show progress sooner.
    columns_per_read: int

    def start(self, ids: list[int]) -> AbstractContextManager[Pass]:
        """A pass over these tokens, which has run none of them yet."""


def without_waiting(items: AsyncGenerator[T, None]) -> Iterator[T]:
    """The items of a run whose engine always answers at once. It needs no event loop, so it works in a notebook too."""
    try:
        while True:
            next_item = items.asend(None)
            try:
                next_item.send(None)
            except StopIteration as ready:
                yield ready.value
            except StopAsyncIteration:
                return
            else:
                next_item.throw(RuntimeError("This engine answers later, so its run must be awaited."))
    finally:
        with suppress(StopIteration):
            items.aclose().send(None)
