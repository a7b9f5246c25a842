"""A run's lens reads, one column for each position, with the opening columns taken from the previous run.

Attention is causal, so two runs that open with the same tokens have the same reads there: the chat template, the
system prompt and a conversation's earlier turns. Only reads are reused. The model itself always runs on the whole
prompt, so an answer, its features and its risk never depend on what was run before.

A run's speed shows how much it reused. So from another visitor's run it takes only the page's own opening, which
nobody typed.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from ...explorer.errors import UserError
from ...explorer.readouts.examples import BRIEF
from ..run.engine import GRID_TOP
from ..run.request import MAX_PROMPT_TOKENS, Prompt
from ..run.tokens import encode
from .lens import Lens
from .loading import Loaded
from .readout import Summary, summarise

# A new pin needs a column's logits, so each lens keeps those of its opening columns: 27 of them on SmolLM2, which
# is more than its chat template has. A later column is reused only if the pins are among the previous run's.
KEPT_LOGITS_BYTES = 160 * 10**6


def _n_same(one: list[int], other: list[int]) -> int:
    """How many tokens two runs open with alike."""
    differing = (i for i, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs)
    return next(differing, min(len(one), len(other)))


@dataclass
class _Previous:
    """What one lens read in the last run. `columns[i]` is the read after `ids[i]`, with the ranks of `pins`."""

    logits: Tensor  # [n_kept_columns, n_layers, vocab_size], filled as far as `ids` go
    ids: list[int] = field(default_factory=list)
    pins: list[int] = field(default_factory=list)
    columns: list[Summary] = field(default_factory=list)
    visitor: str = ""

    def keep_only(self, opening: list[int]) -> None:
        """Forget all but the columns of `opening`, and the pins. If the run opened otherwise, forget everything."""
        n_kept = len(opening) if self.ids[: len(opening)] == opening else 0
        self.ids, self.columns, self.pins = self.ids[:n_kept], self.columns[:n_kept], []

    def start_again(self, prompt: list[int], pins: list[int]) -> None:
        """Keep the columns that hold for this prompt, and give them the ranks of these pins."""
        n_same = _n_same(self.ids, prompt)
        if set(pins) <= set(self.pins):
            ranks = [column.ranks[:, [self.pins.index(pin) for pin in pins]] for column in self.columns[:n_same]]
        else:
            ranks = [
                torch.stack([(logits > logits[:, pin, None]).sum(dim=1, dtype=torch.int32) for pin in pins], 1).long()
                for logits in self.logits[:n_same]
            ]
        self.columns = [replace(column, ranks=rank) for column, rank in zip(self.columns, ranks, strict=False)]
        self.ids, self.pins = prompt[: len(self.columns)], pins


def page_opening(loaded: Loaded) -> list[int]:
    """The tokens before a question on the Live page: the chat template, with the page's default system prompt."""
    try:
        one, other = (encode(loaded.decoder, Prompt(text, BRIEF), limit=MAX_PROMPT_TOKENS, n_new=0) for text in "A1")
    except UserError:
        # Some chat templates refuse a system prompt.
        return []
    return one[: _n_same(one, other)]


class PreviousReads:
    """The last run's reads for one loaded model. It holds one run for each lens, so its memory is bounded."""

    def __init__(self, shared_opening: list[int]) -> None:
        self._shared_opening = shared_opening
        self._by_lens: dict[str, _Previous] = {}

    @contextmanager
    def borrowed(self, loaded: Loaded, kind: str, n_layers: int, visitor: str) -> Iterator[_Previous]:
        """A run has them to itself until it ends or is cancelled. A simultaneous run starts from nothing."""
        previous = self._by_lens.pop(kind, None)
        if previous is None:
            vocab_size = loaded.decoder.vocab_size
            n_columns = KEPT_LOGITS_BYTES // (n_layers * vocab_size * torch.float32.itemsize)
            previous = _Previous(torch.empty(n_columns, n_layers, vocab_size))
        if previous.visitor != visitor:
            previous.keep_only(self._shared_opening)
            previous.visitor = visitor
        try:
            yield previous
        finally:
            self._by_lens[kind] = previous


class ColumnReader:
    """Reads one run's positions, in order, through one lens."""

    def __init__(self, loaded: Loaded, lens: Lens, pins: list[int], previous: _Previous | None = None) -> None:
        self.loaded, self.lens, self.pins = loaded, lens, pins
        self.layers = loaded.lens.layers(loaded.decoder)
        self._so_far = previous or _Previous(torch.empty(0, len(self.layers), loaded.decoder.vocab_size))
        self.n_read = 0

    def read(self, ids: Sequence[int], hidden: Tensor) -> Summary:
        """The next positions, as [n_positions, n_layers, ...].

        `ids` are all the run's tokens so far, and `hidden` is [n_layers, n_positions, d_model].
        """
        so_far, start, end = self._so_far, self.n_read, self.n_read + hidden.shape[1]
        if start == 0:
            so_far.start_again(list(ids), self.pins)
        if (n_known := len(so_far.columns)) < end:
            fresh = summarise(
                self.loaded.decoder,
                self.lens.transport(hidden[:, n_known - start :], self.layers).transpose(0, 1),
                top_k=GRID_TOP,
                targets=torch.tensor(self.pins),
                not_words=self.loaded.not_words,
                logits_out=so_far.logits[n_known:end].flatten(0, 1),
            )
            so_far.columns += [Summary(*column) for column in zip(*vars(fresh).values(), strict=True)]
            so_far.ids = list(ids[:end])
        self.n_read = end
        parts = zip(*(vars(column).values() for column in so_far.columns[start:end]), strict=True)
        return Summary(*map(torch.stack, parts))
