"""The band's reads with solarkyle/jspace's arithmetic, on which its published detectors were trained.

It applies the softcap in the model's own precision. In bf16 many logits then tie, and a token's rank is its place after
torch's `argsort` on the CPU. That sort is not stable, so no count can stand in for it. Our own reads cap in fp32 and
let ties share a rank, which is quicker and gives other features.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..run.engine import FEATURES_TOP, BandReads
from .decoder import Decoder


def _logits(decoder: Decoder, moved: Tensor) -> Tensor:
    logits: Tensor = decoder.head(decoder.normed(moved)) * decoder.behaviour.logit_scale
    if softcap := decoder.behaviour.softcap:
        logits = softcap * torch.tanh(logits / softcap)
    return logits.float().cpu()


@torch.inference_mode()
def read_as_upstream(decoder: Decoder, moved: Tensor, tokens: Sequence[int]) -> BandReads:
    """Read transported residuals [n_band_layers, n_positions, d_model], and rank one token at each position."""
    shape, hedges = (len(tokens), len(moved)), decoder.vocabulary.hedge_ids
    reads = BandReads(np.empty(shape), np.empty((*shape, FEATURES_TOP)), np.empty(shape, int), np.empty(shape, int))
    for position, token in enumerate(tokens):
        for layer, logits in enumerate(_logits(decoder, moved[:, position])):
            probs, order = logits.softmax(dim=0), logits.argsort(descending=True).numpy()
            reads.entropy[position, layer] = float(torch.special.entr(probs).sum())
            reads.top_probs[position, layer] = probs.numpy()[order[:FEATURES_TOP]]
            reads.rank[position, layer] = (order == token).argmax()
            reads.hedge_rank[position, layer] = np.isin(order, hedges).argmax()
    return reads
