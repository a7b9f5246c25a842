"""The relevance rules: a backward pass that holds three things constant. The forward pass is unchanged.

    an RMSNorm on the residual stream   y = w * x / rms(x)   rms(x) is held constant
    an activation, SiLU or GELU         y = z * g(z)         the gate g(z) is held constant
    a gated MLP's product               p = a * b            half of p is held constant

Attention, the norms inside it, and the gate on Gemma 4's per-layer inputs keep their true gradients. The rules are
RelP's (arXiv:2508.21258), as the R-lens and safety-research/jpp_lens apply them.
A lens that is fitted under them is an ordinary lens file.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from ...explorer.errors import UserError
from ..torch.decoder import Decoder

# The classes whose source was read and found to have the forms above. Any other is refused.
_FAMILIES = ("Llama", "Qwen2", "Qwen3", "Qwen3_5", "Gemma", "Gemma2", "Gemma3")
NORMS = {f"{family}RMSNorm" for family in (*_FAMILIES, "Gemma4", "Gemma4Unified")}
GATED_MLPS = {f"{family}MLP" for family in (*_FAMILIES, "Gemma4Text", "Gemma4UnifiedText")}
ACTIVATIONS = {"SiLU", "SiLUActivation", "GELUActivation", "GELUTanh"}
# The parts of a block that keep their true gradients. A block's own `act_fn` is the gate on its per-layer input.
UNCHANGED_PARTS = ("self_attn", "linear_attn", "act_fn")


def _with_slope(value: Tensor, source: Tensor, slope: Tensor | float) -> Tensor:
    """Return exactly `value`, with `slope` as its elementwise derivative with respect to `source`."""
    return value.detach() + ((source - source.detach()) * slope).to(value.dtype)


def _hold_scale(norm: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    [x] = inputs
    epsilon = norm.variance_epsilon if hasattr(norm, "variance_epsilon") else norm.eps
    # Some families scale by w and others by 1 + w. A large constant input comes back as whichever it is.
    weight = norm.forward(x.new_full(x.shape[-1:], 1024)).float()
    scale = (x.detach().float().square().mean(dim=-1, keepdim=True) + epsilon).rsqrt()
    return _with_slope(output, x, weight * scale)


def _hold_gate(_activation: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    [z] = inputs
    # SiLU's gate and GELU's are both one half at zero.
    gate = torch.where(z == 0, 0.5, output / z).detach()
    return _with_slope(output, z, gate)


def _hold_half(_down_projection: nn.Module, inputs: tuple[Tensor]) -> Tensor:
    [product] = inputs
    return _with_slope(product, product, 0.5)


@contextmanager
def relevance_rules(decoder: Decoder) -> Iterator[None]:
    """Apply the rules to every graph that is recorded inside the block. Raises UserError for an unknown model."""
    with ExitStack() as hooks:

        def apply_to(part: Any) -> None:
            kind = type(part).__name__
            if kind in NORMS:
                hooks.enter_context(part.register_forward_hook(_hold_scale))
            elif kind in ACTIVATIONS:
                hooks.enter_context(part.register_forward_hook(_hold_gate))
            elif kind in GATED_MLPS:
                apply_to(part.act_fn)
                hooks.enter_context(part.down_proj.register_forward_pre_hook(_hold_half))
            elif not isinstance(part, nn.Linear):
                raise UserError(
                    f"The relevance rules do not cover {decoder.name}: its blocks have a {kind}. "
                    "They cover Llama, Qwen and Gemma models without experts."
                )

        for block in decoder.blocks:
            for name, part in block.named_children():
                if name not in UNCHANGED_PARTS:
                    apply_to(part)
        yield
