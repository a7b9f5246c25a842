"""A Hugging Face decoder as the lens sees it: a stack of blocks, then norm, head, scale and softcap."""

import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from inspect import signature
from typing import Any

import torch
from torch import Tensor, nn
from transformers.cache_utils import DynamicLayer, DynamicSlidingWindowLayer

from ...explorer.errors import UserError, first_line
from ..hardware import is_out_of_memory
from ..run.engine import Model, band_of
from ..run.vocabulary import Vocabulary
from .devices import sound_attention
from .tokenizer import TransformersTokenizer

BLOCK_NAMES = ("layers", "h", "blocks")
NORM_NAMES = ("norm", "ln_f", "norm_f", "final_layer_norm", "final_layernorm", "final_norm", "embedding_norm")
# We put these in place of the head's output. What the model makes of them shows its logit scale and its softcap.
TINY_LOGIT, HUGE_LOGIT = 2.0**-12, 2.0**30

# Called with a block's index and output [batch, tokens, d_model]; returns a replacement or None.
Tap = Callable[[int, Tensor], Tensor | None]


@dataclass(frozen=True)
class Behaviour:
    """What a model was measured to do. Its configuration does not say: each family names such things its own way."""

    logit_scale: float
    softcap: float | None
    cache_layers: frozenset[type]
    # The `logit_gap` between our last layer and the model's own logits.
    gap: float
    # The same for a token that is fed through the cache.
    cached_gap: float

    @property
    def caches_keys_only(self) -> bool:
        """False if the cache holds a recurrent state, which is updated in place."""
        return self.cache_layers <= {DynamicLayer, DynamicSlidingWindowLayer}


def logit_gap(ours: Tensor, theirs: Tensor) -> float:
    """The worst row's distance between two sets of logits, as a share of their spread. An offset does not count."""
    return float(((ours - theirs).std(dim=-1) / theirs.std(dim=-1)).nan_to_num(torch.inf).max())


def _finish(raw_logits: Tensor, scale: float, softcap: float | None) -> Tensor:
    logits = raw_logits.float()
    if softcap:
        return logits.mul_(scale / softcap).tanh_().mul_(softcap)
    return logits if scale == 1 else logits.mul_(scale)


def _stop_ids(model: Any, tokenizer: Any) -> frozenset[int]:
    """Every token that ends a turn. Gemma 4 lists its own in the generation config alone."""
    configured = model.generation_config.eos_token_id
    ids = configured if isinstance(configured, list) else [configured]
    return frozenset(i for i in [*ids, tokenizer.eos_token_id] if i is not None)


class Decoder(Model):
    """A causal language model and its tokenizer."""

    def __init__(self, name: str, model: Any, tokenizer: Any) -> None:
        self.name = name
        self._lock = threading.Lock()
        self.model = model.eval().requires_grad_(False)
        self.tokenizer = tokenizer
        self.config = model.config.get_text_config()
        self.body = model.get_decoder()
        self.blocks = self._part(BLOCK_NAMES)
        self.norm = self._part(NORM_NAMES)
        self.head: nn.Linear = model.get_output_embeddings()
        if not isinstance(self.head, nn.Linear):
            raise self._refusal("it has no linear head")
        self.n_layers: int = len(self.blocks)
        self.vocab_size, self.d_model = self.head.weight.shape
        self.vocabulary = Vocabulary(TransformersTokenizer(name, tokenizer), self.vocab_size)
        self.stop_ids = _stop_ids(model, tokenizer)
        self.band = band_of(self.n_layers)
        self.max_positions = getattr(self.config, "max_position_embeddings", None)
        self.is_gemma = self.config.model_type.startswith("gemma")

    def _refusal(self, reason: str) -> UserError:
        return UserError(
            f"The lens cannot read {self.name}: {reason}. Use a decoder such as Gemma, Llama, Qwen, Mistral or GPT-2."
        )

    def _part(self, names: tuple[str, ...]) -> Any:
        for name in names:
            if (part := getattr(self.body, name, None)) is not None:
                return part
        raise self._refusal(f"its decoder has none of {', '.join(names)}")

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    @property
    def is_fp32(self) -> bool:
        return self.head.weight.dtype == torch.float32

    @cached_property
    def suppressed_ids(self) -> list[int]:
        return [i for i in self.model.generation_config.suppress_tokens or [] if i < self.vocab_size]

    @property
    def skips_padding(self) -> bool:
        """Whether padding may lie between tokens. It would count towards a window or a distance."""
        takes_positions = "position_ids" in signature(self.body.forward).parameters
        has_window = getattr(self.config, "window_size", None)
        return takes_positions and not has_window and self.behaviour.cache_layers == {DynamicLayer}

    @cached_property
    def behaviour(self) -> Behaviour:
        """The model's logit scale, softcap and kind of cache, measured on first use.

        Raises UserError if our reading of its last layer does not give the model's own logits.
        """
        try:
            behaviour = self._measure()
        except (AttributeError, LookupError, RuntimeError, TypeError, ValueError) as error:
            if is_out_of_memory(error):
                raise
            raise self._refusal(f"a trial pass failed ({first_line(error)})") from error
        if not behaviour.gap < (1e-3 if self.is_fp32 else 0.03):
            raise self._refusal("its last block, norm and head do not give its own logits")
        # The two routes round differently, and in bf16 that grows with depth.
        if not behaviour.cached_gap < (0.01 if self.is_fp32 else 0.5):
            raise self._refusal("generating with its cache does not give its own logits")
        return behaviour

    @torch.no_grad()
    def _measure(self) -> Behaviour:
        ids, last = torch.linspace(10, len(self.tokenizer) // 2, 6).long()[None].to(self.device), []

        def plant(_head: nn.Module, _inputs: Any, raw: Tensor) -> Tensor:
            planted = raw.to(torch.float32, copy=True)
            planted[0, 0], planted[0, 1] = TINY_LOGIT, HUGE_LOGIT
            return planted

        with self.head.register_forward_hook(plant):
            output = self._call(self.model, ids, [self.n_layers - 1], lambda _, hidden: last.append(hidden.clone()))
        logits = output.logits[0].float()
        scale, largest = (float(f"{value:.6g}") for value in (logits[0].median() / TINY_LOGIT, logits[1].median()))
        softcap = largest if largest < scale * HUGE_LOGIT / 2 else None
        ours = _finish(self.head(self.normed(last[0][0, 2:])), scale, softcap)
        # Use the cache as generation does: repeat a row, then feed one token with its mask and position.
        cache, twice = self.forward(ids[:, :-1]).cache, ids.expand(2, -1)
        cache.reorder_cache(torch.zeros(2, dtype=torch.long, device=self.device))
        mask = torch.ones_like(twice)
        inputs = {"attention_mask": mask, "position_ids": mask[:, :-1].sum(dim=1, keepdim=True), "cache": cache}
        self.forward(twice[:, -1:], [self.n_layers - 1], lambda _, hidden: last.append(hidden.clone()), **inputs)
        cached = _finish(self.head(self.normed(last[1][:, -1])), scale, softcap)
        gaps = logit_gap(ours, logits[2:]), logit_gap(cached, logits[-1:])
        return Behaviour(scale, softcap, frozenset(map(type, cache.layers)), *gaps)

    def normed(self, hidden: Tensor) -> Tensor:
        """Residuals [..., d_model] as the head receives them."""
        normed: Tensor = self.norm(hidden.to(self.device, self.head.weight.dtype))
        return normed

    def finish(self, raw_logits: Tensor) -> Tensor:
        """The head's output as the model's logits in fp32. Overwrites an fp32 argument."""
        return _finish(raw_logits, self.behaviour.logit_scale, self.behaviour.softcap)

    def unembed(self, hidden: Tensor) -> Tensor:
        """Residuals [..., d_model] of the last block as logits."""
        return self.finish(self.head(self.normed(hidden)))

    @torch.no_grad()
    def own_logits(self, ids: Sequence[int]) -> Tensor:
        """[len(ids), vocab_size] from the model's own forward pass, to compare ours with."""
        logits: Tensor = self._call(self.model, torch.tensor([ids], device=self.device), use_cache=False).logits
        return logits[0].float()

    def forward(self, ids: Tensor, layers: Iterable[int] = (), tap: Tap = lambda *_: None, **inputs: Any) -> Any:
        """Run the blocks, calling `tap` on these layers' outputs.

        `hidden_states` will not do: its last entry is post-norm. The hooks live for this one call, under a
        lock, so a cancelled run leaves none behind and no run sees another's activations.
        """
        return self._call(self.body, ids, layers, tap, **inputs)

    def _call(
        self, module: nn.Module, ids: Tensor, layers: Iterable[int] = (), tap: Tap = lambda *_: None, **inputs: Any
    ) -> Any:
        def hook(layer: int, _block: nn.Module, _inputs: Any, output: Any) -> Any:
            is_tuple = isinstance(output, tuple | list)
            replaced = tap(layer, output[0] if is_tuple else output)
            return (replaced, *output[1:]) if is_tuple and replaced is not None else replaced

        with self._lock, sound_attention(), ExitStack() as hooks:
            for layer in layers:
                hooks.enter_context(self.blocks[layer].register_forward_hook(partial(hook, layer)))
            return module(input_ids=ids, **{"use_cache": True} | inputs)
