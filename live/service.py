"""The models that the operator configured, loaded on first use. Visitors can name no other.

`patches` and `pin` are the GPU work. They take and return plain data and keep nothing between calls,
because ZeroGPU runs them in a forked worker. Failures travel as data too, since its exceptions lose their text.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from ..explorer.errors import UserError
from ..explorer.traces.readouts import Patch
from .presets import ModelSpec, spec_for, with_options
from .request import MAX_NEW_TOKENS, MAX_PROMPT_TOKENS, Request

if TYPE_CHECKING:
    from .engine.loading import Loaded

INSTALL = 'Live runs need torch and transformers. In a checkout, run: pip install ".[live]"'


def is_installed() -> bool:
    return all(find_spec(name) for name in ("torch", "transformers", "accelerate"))


def choose_spec(model: str = "", lens: str = "", *, four_bit: bool = False) -> ModelSpec:
    """With no model named, the best that fits this machine."""
    if not is_installed():
        raise UserError(INSTALL)
    if model:
        return spec_for(model, lens, four_bit=four_bit)
    from .engine.loading import default_spec

    return with_options(default_spec(), lens, four_bit=four_bit)


@contextmanager
def memory_explained() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not any(
            text in str(error) for text in ("out of memory", "allocate memory")
        ):
            raise
        raise UserError(
            "The model ran out of memory. Try a shorter prompt, a smaller batch or model, or --four-bit."
        ) from error


@dataclass
class LiveService:
    # Model names as given to --model. An empty name means the best that fits.
    models: Sequence[str] = ("",)
    lenses: Sequence[str] = ()
    four_bit: bool = False
    max_prompt_tokens: int = MAX_PROMPT_TOKENS
    _loaded: dict[str, "Loaded"] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def spec(self, model: str) -> ModelSpec:
        if model not in self.models:
            raise UserError("That model is not one of those configured here.")
        lens = dict(zip(self.models, self.lenses, strict=False)).get(model, "")
        return self._loaded[model].spec if model in self._loaded else choose_spec(model, lens, four_bit=self.four_bit)

    def loaded(self, model: str) -> "Loaded":
        spec = self.spec(model)
        from .engine.loading import load

        with self._lock, memory_explained():
            if model not in self._loaded:
                self._loaded[model] = load(spec)
            return self._loaded[model]

    def patches(self, model: str, request: Request) -> Iterator[Patch]:
        try:
            loaded = self.loaded(model)
            from .engine.running import run

            with memory_explained():
                yield from run(loaded, request)
        except UserError as error:
            yield {"set": {"error": str(error)}}

    def pin(self, model: str, shown: dict[str, Any], word: str | int) -> dict[str, Any]:
        try:
            loaded = self.loaded(model)
            from .engine.running import ranks_for

            with memory_explained():
                return ranks_for(loaded, shown, word, self.max_prompt_tokens + MAX_NEW_TOKENS)
        except UserError as error:
            return {"error": str(error)}
