"""The models that the operator configured, loaded on first use. Visitors can name no other.

`patches` is the GPU work. It takes and returns plain data and needs nothing from an earlier call,
because ZeroGPU runs it in a forked worker. Failures travel as data too, since its exceptions lose their text.
"""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING

from ..explorer.errors import UserError
from ..explorer.readouts.schema import Patch
from .hardware import memory_explained
from .presets import ModelSpec, spec_for, with_lens
from .run.protocols import MAX_NEW_TOKENS
from .run.request import MAX_PROMPT_TOKENS, PinRequest, Request

if TYPE_CHECKING:
    from .torch.columns import PreviousReads
    from .torch.loading import Loaded

INSTALL = 'Live runs need torch and transformers. In a checkout, run: pip install ".[live]"'


def is_installed() -> bool:
    """Whether the libraries that a live run needs are here."""
    return all(find_spec(name) for name in ("torch", "transformers", "accelerate"))


def choose_spec(model: str = "", lens: str = "", *, four_bit: bool = False, bf16: bool = False) -> ModelSpec:
    """What to load for a command's options. With no model named, it is the best preset that fits this machine."""
    if not is_installed():
        raise UserError(INSTALL)
    if model:
        spec = spec_for(model)
    else:
        from .torch.loading import default_spec

        spec = default_spec()
    return replace(with_lens(spec, lens), four_bit=four_bit or spec.four_bit, bf16=bf16)


@dataclass
class LiveService:
    """The models on offer."""

    # Model names as given to --model. An empty name means the best that fits.
    models: Sequence[str] = ("",)
    lenses: Sequence[str] = ()
    four_bit: bool = False
    max_prompt_tokens: int = MAX_PROMPT_TOKENS
    bf16: bool = False
    _loaded: dict[str, "Loaded"] = field(default_factory=dict)
    _previous_reads: dict[str, "PreviousReads"] = field(default_factory=dict)
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def spec(self, model: str) -> ModelSpec:
        """The model, lens and precision that this name stands for. Raises UserError for a name that is not on offer."""
        if model not in self.models:
            raise UserError("That model is not one of those configured here.")
        lens = dict(zip(self.models, self.lenses, strict=False)).get(model, "")
        if model in self._loaded:
            return self._loaded[model].spec
        return choose_spec(model, lens, four_bit=self.four_bit, bf16=self.bf16)

    def loaded(self, model: str) -> "Loaded":
        """The model, loaded on the first call."""
        spec = self.spec(model)
        from .torch.columns import PreviousReads, page_opening
        from .torch.loading import load

        with self._lock, memory_explained():
            if model not in self._loaded:
                self._loaded[model] = load(spec)
                # On an accelerator the reads take little of a run's time, and memory is dearer.
                if self._loaded[model].decoder.device.type == "cpu":
                    self._previous_reads[model] = PreviousReads(page_opening(self._loaded[model]))
            return self._loaded[model]

    def patches(self, model: str, request: Request | PinRequest) -> Iterator[Patch]:
        """One run, or the one patch that pins a word on a run."""
        try:
            loaded = self.loaded(model)
            from .torch.running import pin_later, run

            with memory_explained():
                if isinstance(request, Request):
                    yield from run(loaded, request, self._previous_reads.get(model))
                else:
                    yield from pin_later(loaded, request, self.max_prompt_tokens + MAX_NEW_TOKENS)
        except UserError as error:
            yield {"set": {"error": str(error)}}
