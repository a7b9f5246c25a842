"""A run's lens reads, one column for each position, with the opening columns taken from the previous run.

Attention is causal, so two runs that open with the same tokens have the same reads there: the chat template, the
system prompt and a conversation's earlier turns. Only reads are reused. The model itself always runs on the whole
prompt, so an answer, its features and its risk never depend on what was run before.

A run's speed shows how much it reused. So from another visitor's run it takes only the page's own opening, which
nobody typed.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from math import prod

import numpy as np
import torch
from torch import Tensor

from ...explorer.errors import UserError
from ...explorer.readouts.examples import BRIEF
from ..run.engine import GRID_TOP, Columns
from ..run.request import MAX_PROMPT_TOKENS, Prompt
from ..run.tokens import encode
from .loading import Loaded
from .readout import summarise

# A new pin needs a column's logits, so each lens keeps those of its opening columns: 27 of them on SmolLM2, which
# is more than its chat template has. A later column is reused only if the pins are among the previous run's.
KEPT_LOGITS_BYTES = 160 * 10**6


def _n_same(one: list[int], other: list[int]) -> int:
    """How many tokens two runs open with alike."""
    differing = (i for i, (ours, theirs) in enumerate(zip(one, other, strict=False)) if ours != theirs)
    return next(differing, min(len(one), len(other)))


class ColumnReader:
    """Reads a run's positions, in order, through one lens. It keeps what it read, for the next run that it serves."""

    def __init__(self, loaded: Loaded, kind: str, kept_logits_bytes: int = 0) -> None:
        self._loaded, self._lens, self._layers = loaded, loaded.lenses[kind], loaded.lens.layers(loaded.decoder)
        shape = len(self._layers), loaded.decoder.vocab_size
        # [n_kept_columns, n_layers, vocab_size], filled as far as the columns go.
        self._logits = torch.empty(kept_logits_bytes // (prod(shape) * torch.float32.itemsize), *shape)
        # `_columns[i]` is the read after `_ids[i]`, with the ranks of `_pins`.
        self._ids: list[int] = []
        self._pins: list[int] = []
        self._columns: list[Columns] = []
        self.visitor = ""

    def keep_only(self, opening: list[int]) -> None:
        """Forget all but the columns of `opening`, and the pins. If the run opened otherwise, forget everything."""
        n_kept = len(opening) if self._ids[: len(opening)] == opening else 0
        self._ids, self._columns, self._pins = self._ids[:n_kept], self._columns[:n_kept], []

    def _start_again(self, prompt: list[int], pins: list[int]) -> None:
        """Keep the columns that hold for this prompt, and give them the ranks of these pins."""
        n_same = _n_same(self._ids, prompt)
        if set(pins) <= set(self._pins):
            ranks = [column.ranks[:, [self._pins.index(pin) for pin in pins]] for column in self._columns[:n_same]]
        else:
            ranks = [
                np.stack([(logits > logits[:, pin, None]).sum(dim=1, dtype=torch.int32).numpy() for pin in pins], 1)
                for logits in self._logits[:n_same]
            ]
        self._columns = [column._replace(ranks=rank) for column, rank in zip(self._columns, ranks, strict=False)]
        self._ids, self._pins = prompt[: len(self._columns)], pins

    def read(self, ids: list[int], positions: range, hidden: Tensor, pins: list[int]) -> Columns:
        """`ids` are all the run's tokens so far, and `hidden` is [n_layers, n_positions, d_model]."""
        start, end = positions.start, positions.stop
        if start == 0:
            self._start_again(ids, pins)
        if (n_known := len(self._columns)) < end:
            fresh = summarise(
                self._loaded.decoder,
                self._lens.transport(hidden[:, n_known - start :], self._layers).transpose(0, 1),
                top_k=GRID_TOP,
                targets=torch.tensor(pins),
                not_words=self._loaded.not_words,
                logits_out=self._logits[n_known:end].flatten(0, 1),
            )
            self._columns += [Columns(*column) for column in zip(*fresh, strict=True)]
            self._ids = ids[:end]
        return Columns(*map(np.stack, zip(*self._columns[start:end], strict=True)))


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
        self._by_lens: dict[str, ColumnReader] = {}

    @contextmanager
    def borrowed(self, loaded: Loaded, kind: str, visitor: str) -> Iterator[ColumnReader]:
        """A run has the reader to itself until it ends or is cancelled. A simultaneous run starts from nothing."""
        reader = self._by_lens.pop(kind, None) or ColumnReader(loaded, kind, KEPT_LOGITS_BYTES)
        if reader.visitor != visitor:
            reader.keep_only(self._shared_opening)
            reader.visitor = visitor
        try:
            yield reader
        finally:
            self._by_lens[kind] = reader
