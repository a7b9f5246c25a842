"""The lens estimator for one passage.

Row i of J_l: put a gradient of 1 on dimension i of the last block's output at every valid position,
backpropagate to block l's output, and average over the valid positions (16 to the last but one).

Cost: d_model backward passes, `dim_batch` at a time. Attention is causal, so the last token cannot
matter and no gradient flows through the first 16: they go into the KV cache without a graph.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from .decoder import Decoder

# The first positions act as attention sinks, and jacobian-lens leaves them out.
SKIPPED_POSITIONS = 16
MIN_PASSAGE_TOKENS = SKIPPED_POSITIONS + 2


def passage_jacobians(decoder: Decoder, ids: Sequence[int], layers: Sequence[int], dim_batch: int) -> Tensor:
    """J for one passage, as [len(layers), d_model, d_model] in fp32 on the CPU."""
    d_model, last = decoder.d_model, decoder.n_layers - 1
    dim_batch = min(dim_batch, d_model)
    tokens = torch.tensor(ids, device=decoder.device).expand(dim_batch, -1)
    outputs: dict[int, Tensor] = {}

    def keep(layer: int, hidden: Tensor) -> None:
        outputs[layer] = hidden.requires_grad_()

    with torch.no_grad():
        start_of_text = decoder.forward(tokens[:, :SKIPPED_POSITIONS])
    with torch.enable_grad():
        decoder.forward(tokens[:, SKIPPED_POSITIONS:-1], [*layers, last], keep, cache=start_of_text.cache)

    jacobians = torch.empty(len(layers), d_model, d_model)
    for start in range(0, d_model, dim_batch):
        n_rows = min(dim_batch, d_model - start)
        copies = torch.arange(n_rows, device=decoder.device)
        seed = torch.zeros_like(outputs[last])
        seed[copies, :, start + copies] = 1
        gradients = torch.autograd.grad(outputs[last], [outputs[i] for i in layers], seed, retain_graph=True)
        rows = [gradient[:n_rows].float().mean(dim=1) for gradient in gradients]
        jacobians[:, start : start + n_rows] = torch.stack(rows).cpu()
    return jacobians
