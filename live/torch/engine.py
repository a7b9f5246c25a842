"""A loaded model as the engine of a run. See `live.run.engine` for what each method gives."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager

import torch
from torch import Tensor

from ..run.engine import FEATURES_TOP, BandReads, Columns, Lenses, Model
from ..run.protocols import MAX_NEW_TOKENS, Protocol
from .columns import ColumnReader, PreviousReads
from .generation import Edit, generate
from .lens import Lens
from .loading import Loaded
from .readout import next_token_logprobs, summarise
from .upstream_reads import read_as_upstream


def read_band(loaded: Loaded, lens: Lens, hidden: Tensor, tokens: Sequence[int], protocol: Protocol) -> BandReads:
    """Read the band's residuals [n_band_layers, n_positions, d_model], and rank one token at each position."""
    moved = lens.transport(hidden, loaded.decoder.band)
    if protocol is not Protocol.STANDARD:
        return read_as_upstream(loaded.decoder, moved, tokens)
    targets, hedges = torch.tensor(tokens)[:, None], loaded.vocabulary.hedge_ids
    summary = summarise(loaded.decoder, moved, top_k=FEATURES_TOP, targets=targets, best_of=hedges)
    rank, hedge_rank = summary.ranks.T
    return BandReads(summary.entropy.T, summary.top_probs.swapaxes(0, 1), rank, hedge_rank)


class TorchEngine:
    """With `edit`, every pass is edited. With `previous`, a pass reuses the columns that `visitor` may."""

    columns_per_read = 32

    def __init__(
        self,
        loaded: Loaded,
        *,
        protocol: Protocol = Protocol.STANDARD,
        edit: Edit | None = None,
        previous: PreviousReads | None = None,
        visitor: str = "",
    ) -> None:
        self.loaded, self.edit, self.previous, self.visitor = loaded, edit, previous, visitor
        self.protocol = protocol
        self.model: Model = loaded.decoder
        self.precision = loaded.precision
        layers = loaded.lens.layers(loaded.decoder)
        self.lenses = Lenses(list(loaded.lenses), layers, loaded.lens_sha256, loaded.lens_note)

    @contextmanager
    def start(self, ids: list[int]) -> Iterator["_TorchPass"]:
        with ExitStack() as borrowed_reads:
            yield _TorchPass(self, ids, borrowed_reads)


class _TorchPass:
    def __init__(self, engine: TorchEngine, ids: list[int], borrowed_reads: ExitStack) -> None:
        self._engine, self._loaded, self._layers = engine, engine.loaded, engine.lenses.layers
        self._borrowed_reads = borrowed_reads
        # The run decides when the answer has ended, so these steps stop at no token.
        self._steps = generate(
            self._loaded.decoder, [ids], MAX_NEW_TOKENS, self._layers, stop_ids=(), whole_prompt=True, edit=engine.edit
        )
        self._ids = list(ids)
        # For each position that has been run, the residuals [n_layers, d_model].
        self._residuals: list[Tensor] = []
        self._readers: dict[str, ColumnReader] = {}

    async def step(self) -> tuple[int, float]:
        step = next(self._steps)
        [token] = step.tokens
        self._residuals += step.hidden[:, 0].unbind(dim=1)
        self._ids.append(token)
        return token, float(step.logprobs[0, token])

    def _hidden(self, positions: Sequence[int]) -> Tensor:
        return torch.stack([self._residuals[position] for position in positions], dim=1)

    def _reader(self, lens: str) -> ColumnReader:
        if previous := self._engine.previous:
            return self._borrowed_reads.enter_context(previous.borrowed(self._loaded, lens, self._engine.visitor))
        return ColumnReader(self._loaded, lens)

    async def columns(self, lens: str, positions: range, pins: list[int]) -> Columns:
        if lens not in self._readers:
            self._readers[lens] = self._reader(lens)
        return self._readers[lens].read(self._ids[: len(self._residuals)], positions, self._hidden(positions), pins)

    async def band_reads(self, positions: Sequence[int], tokens: Sequence[int]) -> BandReads:
        band = [self._layers.index(layer) for layer in self._loaded.decoder.band]
        return read_band(self._loaded, self._loaded.lens, self._hidden(positions)[band], tokens, self._engine.protocol)

    async def logprobs(self, positions: Sequence[int], tokens: Sequence[int]) -> tuple[list[float], list[int]]:
        return next_token_logprobs(self._loaded.decoder, self._hidden(positions)[-1], tokens)
