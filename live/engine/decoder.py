"""A Hugging Face decoder as the lens sees it: a stack of blocks, then norm, head and softcap."""

import threading
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from functools import cached_property, partial
from typing import Any

import torch
from torch import Tensor, nn

from ...explorer.errors import UserError

BLOCK_NAMES = ("layers", "h")
NORM_NAMES = ("norm", "ln_f", "final_layer_norm", "final_layernorm")

# Called with a block's index and output [batch, tokens, d_model]; returns a replacement or None.
Tap = Callable[[int, Tensor], Tensor | None]


class Decoder:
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
        self.softcap: float | None = getattr(self.config, "final_logit_softcapping", None)
        self.n_layers: int = len(self.blocks)
        self.vocab_size, self.d_model = self.head.weight.shape
        # Cohere multiplies its logits by a constant and Granite divides them.
        self.logit_scale: float = (getattr(self.config, "logit_scale", None) or 1.0) / (
            getattr(self.config, "logits_scaling", None) or 1.0
        )

    def _part(self, names: tuple[str, ...]) -> Any:
        for name in names:
            if (part := getattr(self.body, name, None)) is not None:
                return part
        raise UserError(
            f"{self.name} is laid out in a way the lens cannot read: its decoder has none of "
            f"{', '.join(names)}. Use a decoder such as Gemma, Llama, Qwen, Mistral or GPT-2."
        )

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    @property
    def band(self) -> range:
        """The middle half of the blocks, which the study calls the workspace."""
        return range(int(0.25 * self.n_layers), int(0.75 * self.n_layers))

    @cached_property
    def stop_ids(self) -> frozenset[int]:
        """Every token that ends a turn. Gemma 4 lists its own in the generation config alone."""
        configured = self.model.generation_config.eos_token_id
        ids = configured if isinstance(configured, list) else [configured]
        return frozenset(i for i in [*ids, self.tokenizer.eos_token_id] if i is not None)

    @cached_property
    def suppressed_ids(self) -> list[int]:
        return [i for i in self.model.generation_config.suppress_tokens or [] if i < self.vocab_size]

    @property
    def has_sliding_window(self) -> bool:
        return bool(getattr(self.config, "sliding_window", None) or getattr(self.config, "window_size", None))

    def normed(self, hidden: Tensor) -> Tensor:
        """Residuals [..., d_model] as the head receives them."""
        normed: Tensor = self.norm(hidden.to(self.device, self.head.weight.dtype))
        return normed

    def finish(self, raw_logits: Tensor) -> Tensor:
        """The head's output as the model's logits in fp32. Overwrites an fp32 argument."""
        logits = raw_logits.float()
        if self.logit_scale != 1.0:
            logits.mul_(self.logit_scale)
        if self.softcap:
            logits.div_(self.softcap).tanh_().mul_(self.softcap)
        return logits

    def unembed(self, hidden: Tensor) -> Tensor:
        return self.finish(self.head(self.normed(hidden)))

    def forward(self, ids: Tensor, layers: Iterable[int] = (), tap: Tap = lambda *_: None, **inputs: Any) -> Any:
        """Run the blocks, calling `tap` on these layers' outputs.

        `hidden_states` will not do: its last entry is post-norm. The hooks live for this one call, under a
        lock, so a cancelled run leaves none behind and no run sees another's activations.
        """

        def hook(layer: int, _block: nn.Module, _inputs: Any, output: Any) -> Any:
            is_tuple = isinstance(output, tuple)
            replaced = tap(layer, output[0] if is_tuple else output)
            return (replaced, *output[1:]) if is_tuple and replaced is not None else replaced

        with self._lock, ExitStack() as hooks:
            for layer in layers:
                hooks.enter_context(self.blocks[layer].register_forward_hook(partial(hook, layer)))
            return self.body(input_ids=ids, use_cache=True, **inputs)
