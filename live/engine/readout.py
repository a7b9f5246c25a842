"""Entropy, top tokens and ranks of many lens reads, without sorting the vocabulary.

The unembedding matmul is the cost. Rows go through it in chunks, into two reused buffers, so working
memory does not depend on the prompt's length. A rank is a count of larger logits.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from .decoder import Decoder

# Logits per chunk: 64 MB in fp32, which is 64 rows of Gemma's vocabulary.
CHUNK_LOGITS = 2**24
# On a CPU the statistics then take a few rows at a time, which stay in the processor's cache between passes.
CPU_PASS_LOGITS = 2**19
BLOCK = 128


@dataclass(frozen=True)
class Summary:
    """On the CPU, with the shape of the reads in front."""

    entropy: Tensor
    top_ids: Tensor  # [..., top_k]
    top_probs: Tensor  # [..., top_k]
    ranks: Tensor  # [..., n_targets], from 0, then the rank of the best of `best_of` if that is given
    word_ids: Tensor  # [..., top_k] among word-like tokens, if asked for
    word_probs: Tensor


def _top(logits: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """The k largest lie in the k blocks with the largest maxima, and a maximum is far cheaper than `topk`."""
    n, vocab = logits.shape
    n_blocks = vocab // BLOCK
    if n_blocks <= k:
        return logits.topk(k)
    maxima = logits[:, : n_blocks * BLOCK].view(n, n_blocks, BLOCK).amax(dim=-1)
    offsets = torch.arange(BLOCK, device=logits.device)
    candidates = (maxima.topk(k, sorted=False).indices[..., None] * BLOCK + offsets).flatten(1)
    if vocab % BLOCK:
        candidates = torch.cat([candidates, (n_blocks * BLOCK + offsets[: vocab % BLOCK]).expand(n, -1)], dim=1)
    values, best = logits.gather(1, candidates).topk(k)
    return values, candidates.gather(1, best)


def _passes(logits: Tensor, scratch: Tensor, thresholds: Tensor) -> Tensor:
    """[n, 2 + n_thresholds]: the largest probability, the mean logit, and how many logits exceed each threshold."""
    results = torch.empty(2 + thresholds.shape[1], len(logits), device=logits.device)
    for start in range(0, len(logits), len(scratch)):
        rows = slice(start, start + len(scratch))
        some = logits[rows]
        probs = torch.softmax(some, dim=-1, out=scratch[: len(some)])
        torch.amax(probs, dim=-1, out=results[0, rows])
        torch.sum(probs.mul_(some), dim=-1, out=results[1, rows])
        for index in range(thresholds.shape[1]):
            above = torch.gt(some, thresholds[rows, index, None], out=probs)
            torch.sum(above, dim=-1, out=results[2 + index, rows])
    return results.T


@torch.inference_mode()
def summarise(
    decoder: Decoder,
    moved: Tensor,
    *,
    top_k: int,
    targets: Tensor,
    best_of: list[int] | None = None,
    not_words: Tensor | None = None,
) -> Summary:
    """`moved` is [..., d_model], already transported. `targets` are token ids, broadcast to [..., n_targets]."""
    shape, head = moved.shape[:-1], decoder.head
    hidden = moved.flatten(0, -2)
    targets = targets.to(decoder.device, torch.long).expand(*shape, -1).flatten(0, -2)
    on_cpu = decoder.device.type == "cpu"
    n_rows = min(len(hidden), max(1, CHUNK_LOGITS // decoder.vocab_size))
    buffer = head.weight.new_empty(n_rows, decoder.vocab_size)
    n_scratch = max(2, CPU_PASS_LOGITS // decoder.vocab_size) if on_cpu else n_rows
    scratch = torch.empty(n_scratch, decoder.vocab_size, device=decoder.device)

    chunks = []
    for rows, wanted in zip(torch.split(hidden, n_rows), torch.split(targets, n_rows), strict=True):
        raw = torch.mm(decoder.normed(rows), head.weight.T, out=buffer[: len(rows)])
        logits = decoder.finish(raw if head.bias is None else raw.add_(head.bias))
        thresholds = logits.gather(1, wanted)
        if best_of:
            thresholds = torch.cat([thresholds, logits[:, best_of].amax(dim=1, keepdim=True)], dim=1)
        totals = _passes(logits, scratch, thresholds)
        top, top_ids = _top(logits, top_k)
        log_z = top[:, :1] - totals[:, :1].log()
        words, word_ids = (top[:, :0], top_ids[:, :0]) if not_words is None else _top(logits.add_(not_words), top_k)
        entropy = (log_z[:, 0] - totals[:, 1]).clamp(min=0)
        chunks.append((entropy, top_ids, (top - log_z).exp(), totals[:, 2:].long(), word_ids, (words - log_z).exp()))
    return Summary(*(torch.unflatten(torch.cat(parts), 0, shape).cpu() for parts in zip(*chunks, strict=True)))
