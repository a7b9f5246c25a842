"""The scripts of this folder as the engine of a run, under Pyodide. `live.run.engine` says what each method gives."""

import json
from collections.abc import Sequence
from contextlib import nullcontext
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyodide.ffi import to_js

from ...live.run.engine import FEATURES_TOP, GRID_TOP, BandReads, Columns, Lenses, Model, band_of
from ...live.run.vocabulary import Vocabulary
from .shapes import ModelManifest


class ScriptTokenizer:
    """The object that `openTokenizer` in tokenizer.js gives."""

    def __init__(self, script: Any) -> None:
        self._script = script
        self.bos_id: int | None = script.bosId
        self.added_ids = frozenset[int](script.addedIds)
        self.has_chat_template = True

    def encode(self, text: str, *, add_special: bool = False) -> list[int]:
        return list(self._script.encode(text, add_special).to_py())

    def decode(self, ids: Sequence[int], *, skip_special: bool = False) -> str:
        return str(self._script.decode(to_js(ids), skip_special))

    def chat(self, turns: list[dict[str, str]]) -> str:
        return str(self._script.chat(json.dumps(turns)))

    def tokens(self) -> list[tuple[str, str]]:
        return [(piece, text) for piece, text in json.loads(self._script.tokens())]


class BrowserEngine:
    """`script` is the object that `openEngine` in engine.js gives."""

    precision = "float32"
    columns_per_read = 8

    def __init__(self, manifest: ModelManifest, script: Any, tokenizer: Any) -> None:
        sizes = manifest["architecture"]
        vocabulary = Vocabulary(ScriptTokenizer(tokenizer), sizes["vocab_size"])
        stop_ids = frozenset(manifest["stop_ids"])
        self.model = Model(manifest["name"], vocabulary, band_of(sizes["n_layers"]), stop_ids)
        layers = list(range(sizes["n_layers"]))
        self.lenses = Lenses([*manifest["fitted_lenses"], "logit"], layers, manifest["lens_sha256"])
        self._script = script
        script.markWords(to_js(vocabulary.is_word.tolist()))

    def start(self, ids: list[int]) -> nullcontext["_BrowserPass"]:
        return nullcontext(_BrowserPass(self, self._script.start(to_js(ids))))


class _BrowserPass:
    def __init__(self, engine: BrowserEngine, script: Any) -> None:
        self._engine, self._script = engine, script

    async def step(self) -> tuple[int, float]:
        token, logprob = await self._script.step()
        return token, logprob

    async def _read(
        self, lens: str, positions: Sequence[int], layers: Sequence[int], ranked: list[list[list[int]]], top_k: int
    ) -> dict[str, NDArray[Any]]:
        """The head graph's outputs, each [n_positions, n_layers, n]. `ranked` has groups of ids for each position."""
        outputs = await self._script.read(lens, to_js(list(positions)), to_js(list(layers)), to_js(ranked), top_k)
        return {
            name: np.array(values, np.float64).reshape(len(positions), len(layers), -1)
            for name, values in outputs.to_py().items()
        }

    async def columns(self, lens: str, positions: range, pins: list[int]) -> Columns:
        ranked = [[[pin] for pin in pins] for _ in positions]
        read = await self._read(lens, positions, self._engine.lenses.layers, ranked, GRID_TOP)
        return Columns(
            entropy=read["entropy"][..., 0],
            top_ids=read["top_ids"].astype(np.intp),
            top_probs=np.exp(read["top_log_p"]),
            word_ids=read["word_ids"].astype(np.intp),
            word_probs=np.exp(read["word_log_p"]),
            ranks=read["ranks"].astype(np.intp),
        )

    async def band_reads(self, positions: Sequence[int], tokens: Sequence[int]) -> BandReads:
        model, main_lens = self._engine.model, self._engine.lenses.kinds[0]
        hedges = model.vocabulary.hedge_ids
        # A position's groups must be of one size, so the token is repeated.
        ranked = [[[token] * len(hedges), hedges] for token in tokens]
        read = await self._read(main_lens, positions, model.band, ranked, FEATURES_TOP)
        ranks = read["ranks"].astype(np.intp)
        return BandReads(read["entropy"][..., 0], np.exp(read["top_log_p"]), ranks[..., 0], ranks[..., 1])

    async def logprobs(self, positions: Sequence[int], tokens: Sequence[int]) -> tuple[list[float], list[int]]:
        read = await self._read("logit", positions, self._engine.lenses.layers[-1:], [[[token]] for token in tokens], 1)
        return read["ranked_log_p"][:, 0, 0].tolist(), read["top_ids"][:, 0, 0].astype(int).tolist()
