"""The lens estimator for one passage.

Row i of J_l: put a gradient of 1 on dimension i of the last block's output at every valid position,
backpropagate to block l's output, and average over the valid positions (16 to the last but one).

Cost: d_model backward passes, `dim_batch` at a time. Attention is causal, so the last token cannot
matter and no gradient flows through the first 16: they go into the KV cache without a graph.
"""

from collections.abc import Sequence
from contextlib import nullcontext

import torch
from torch import Tensor

from ..torch.decoder import Decoder
from ..torch.devices import how_many_fit
from ..torch.lens import Rules
from .relevance import relevance_rules

# The first positions act as attention sinks, and jacobian-lens leaves them out.
SKIPPED_POSITIONS = 16
MIN_PASSAGE_TOKENS = SKIPPED_POSITIONS + 2
MAX_DIM_BATCH = 16


def dim_batch_for(decoder: Decoder, n_tokens: int) -> int:
    """How many rows of the Jacobian one backward pass can compute within the free memory."""
    # Autograd keeps about 40 residuals' worth at each block and position.
    graph = 40 * decoder.d_model * decoder.n_layers * n_tokens * decoder.head.weight.element_size()
    return how_many_fit(decoder.device, graph, MAX_DIM_BATCH)


def passage_jacobians(
    decoder: Decoder,
    ids: Sequence[int],
    layers: Sequence[int],
    dim_batch: int,
    left: Tensor | None = None,
    *,
    rules: Rules = "jacobian",
    target: int = -1,
) -> Tensor:
    """J for one passage, as [len(layers), d_model, d_model] in fp32 on the CPU; or `left` [n, d_model] times J.

    `target` is the block that J leads to.
    """
    left = torch.eye(decoder.d_model) if left is None else left
    last, dim_batch = target % decoder.n_layers, min(dim_batch, len(left))
    tokens = torch.tensor(ids, device=decoder.device).expand(dim_batch, -1)
    n_valid = len(ids) - SKIPPED_POSITIONS - 1
    outputs: dict[int, Tensor] = {}

    def keep(layer: int, hidden: Tensor) -> None:
        outputs[layer] = hidden.requires_grad_()

    if decoder.behaviour.caches_keys_only:
        with torch.no_grad():
            inputs = {"cache": decoder.forward(tokens[:, :SKIPPED_POSITIONS]).cache}
        tokens = tokens[:, SKIPPED_POSITIONS:]
    else:
        inputs = {"use_cache": False}
    with torch.enable_grad(), relevance_rules(decoder) if rules == "relevance" else nullcontext():
        decoder.forward(tokens[:, :-1], [*layers, last], keep, **inputs)

    products = torch.empty(len(layers), len(left), decoder.d_model)
    for start in range(0, len(left), dim_batch):
        rows = left[start : start + dim_batch]
        seed = torch.zeros_like(outputs[last])
        seed[: len(rows), -n_valid:] = rows[:, None].to(seed)
        gradients = torch.autograd.grad(outputs[last], [outputs[i] for i in layers], seed, retain_graph=True)
        means = [gradient[: len(rows), -n_valid:].float().mean(dim=1) for gradient in gradients]
        products[:, start : start + len(rows)] = torch.stack(means).cpu()
    return products
