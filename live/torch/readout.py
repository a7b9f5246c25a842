"""Entropy, top tokens and ranks of many lens reads, without sorting the vocabulary.

The unembedding matmul is the cost. Rows go through it in chunks, so working
memory does not depend on the prompt's length. A rank is a count of larger logits.
"""

import threading
from collections.abc import Callable, Sequence
from functools import partial

import torch
from torch import Tensor, nn

from ..run.engine import Columns
from .decoder import Decoder
from .devices import onednn_linear, prefers_onednn

# Logits per chunk: 64 MB in fp32, which is 64 rows of Gemma's vocabulary.
CHUNK_LOGITS = 2**24
# MKL repacks the head for every chunk. More than this costs a first run more in fresh pages than it saves.
CPU_CHUNK_LOGITS = 2**25
# oneDNN makes its own output. The allocator reuses one of this size, where a larger one would get fresh pages.
REUSED_LOGITS, MIN_CHUNK_ROWS = 2**22 + 2**21, 64
# On a CPU the statistics then take a few rows at a time, which stay in the processor's cache between passes.
CPU_PASS_LOGITS = 2**19
BLOCK = 128
# Within this of 0, logits need no shift before `exp`: their weighted sum cannot overflow fp32.
SAFE_LOGIT = 60

_this_thread = threading.local()


def _block_maxima(logits: Tensor, out: Tensor | None = None) -> Tensor:
    """The largest of every BLOCK logits, [n, vocab // BLOCK]. The last `vocab % BLOCK` logits are in no block."""
    return torch.amax(logits.unfold(1, BLOCK, BLOCK), dim=-1, out=out)


def _top(logits: Tensor, maxima: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Each row's k largest logits and their ids, as `topk` gives them.

    They lie in the k blocks with the largest maxima, and a maximum is far cheaper than `topk` on the whole row.
    """
    (n, vocab), n_blocks = logits.shape, maxima.shape[1]
    if n_blocks <= k:
        return logits.topk(k)
    offsets = torch.arange(BLOCK, device=logits.device)
    candidates = (maxima.topk(k, sorted=False).indices[..., None] * BLOCK + offsets).flatten(1)
    if vocab % BLOCK:
        candidates = torch.cat([candidates, (n_blocks * BLOCK + offsets[: vocab % BLOCK]).expand(n, -1)], dim=1)
    values, best = logits.gather(1, candidates).topk(k)
    return values, candidates.gather(1, best)


def _passes(logits: Tensor, scratch: Tensor, thresholds: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    """For each row: its block maxima, log Z, its entropy, and how many logits exceed each threshold."""
    n, vocab = logits.shape
    maxima, counts = logits.new_empty(n, vocab // BLOCK), logits.new_empty(thresholds.shape[1], n)
    shifts, totals, weighted = logits.new_zeros(3, n)
    for start in range(0, n, len(scratch)):
        rows = slice(start, start + len(scratch))
        some = logits[rows]
        work = scratch[: len(some)]
        largest = _block_maxima(some, out=maxima[rows]).amax(dim=1)
        if vocab % BLOCK or largest.abs().max() > SAFE_LOGIT:
            torch.sub(some, torch.amax(some, dim=1, out=shifts[rows])[:, None], out=work).exp_()
        else:
            torch.exp(some, out=work)
        torch.sum(work, dim=1, out=totals[rows])
        torch.sum(work.mul_(some), dim=1, out=weighted[rows])
        for index, count in enumerate(counts):
            torch.sum(torch.gt(some, thresholds[rows, index, None], out=work), dim=1, out=count[rows])
    log_z = totals.log() + shifts
    return maxima, log_z[:, None], (log_z - weighted / totals).clamp(min=0), counts.T.long()


def _buffer(like: Tensor, n_values: int) -> Tensor:
    """Uninitialised room for `n_values`. On a CPU fresh memory is slow, so each thread reuses its last buffer."""
    if like.device.type != "cpu":
        return like.new_empty(n_values)
    kept: Tensor | None = getattr(_this_thread, "buffer", None)
    if kept is None or kept.dtype != like.dtype or len(kept) < n_values:
        kept = _this_thread.buffer = like.new_empty(n_values)
    return kept[:n_values]


def _unembedding(head: nn.Linear, n_reads: int) -> tuple[int, Callable[[Tensor], Tensor]]:
    """How many normed rows to take at a time, and the function from those to raw logits."""
    vocab = len(head.weight)
    n_logits = CPU_CHUNK_LOGITS if head.weight.is_cpu else CHUNK_LOGITS
    n_rows = min(n_reads, max(1, n_logits // vocab))
    if prefers_onednn(head.weight):
        n_rows = min(n_rows, max(MIN_CHUNK_ROWS, REUSED_LOGITS // vocab))
        return n_rows, partial(onednn_linear, weight=head.weight, bias=head.bias)
    buffer = _buffer(head.weight, n_rows * vocab).view(n_rows, -1)

    def into_buffer(rows: Tensor) -> Tensor:
        raw = torch.mm(rows, head.weight.T, out=buffer[: len(rows)])
        return raw if head.bias is None else raw.add_(head.bias)

    return n_rows, into_buffer


@torch.inference_mode()
def summarise(
    decoder: Decoder,
    moved: Tensor,
    *,
    top_k: int,
    targets: Tensor,
    best_of: list[int] | None = None,
    not_words: Tensor | None = None,
    logits_out: Tensor | None = None,
) -> Columns:
    """Summarise the reads of `moved` [..., d_model], residuals that a lens has already transported.

    `targets` are the token ids to rank, broadcast to [..., n_targets], and `best_of` adds one more rank: the best of
    those tokens'. The top words are found only with `not_words`, which is `Loaded.not_words`.
    `logits_out` [n, vocab_size] receives the logits of the first n reads.
    """
    shape, hidden = moved.shape[:-1], moved.flatten(0, -2)
    targets = targets.to(decoder.device, torch.long).expand(*shape, -1).flatten(0, -2)
    on_cpu = decoder.device.type == "cpu"
    n_rows, unembed = _unembedding(decoder.head, len(hidden))
    n_scratch = max(2, CPU_PASS_LOGITS // decoder.vocab_size) if on_cpu else n_rows
    scratch = torch.empty(n_scratch, decoder.vocab_size, device=decoder.device)

    chunks: list[tuple[Tensor, ...]] = []
    for rows, wanted in zip(torch.split(hidden, n_rows), torch.split(targets, n_rows), strict=True):
        logits = decoder.finish(unembed(decoder.normed(rows)))
        if logits_out is not None and len(kept := logits_out[len(chunks) * n_rows :][:n_rows]):
            kept.copy_(logits[: len(kept)])
        thresholds = logits.gather(1, wanted)
        if best_of:
            thresholds = torch.cat([thresholds, logits[:, best_of].amax(dim=1, keepdim=True)], dim=1)
        maxima, log_z, entropy, ranks = _passes(logits, scratch, thresholds)
        top, top_ids = _top(logits, maxima, top_k)
        words, word_ids = top[:, :0], top_ids[:, :0]
        if not_words is not None:
            words, word_ids = _top(logits, _block_maxima(logits.add_(not_words)), top_k)
        chunks.append((entropy, top_ids, (top - log_z).exp(), word_ids, (words - log_z).exp(), ranks))
    fields = (torch.unflatten(torch.cat(parts), 0, shape).cpu() for parts in zip(*chunks, strict=True))
    return Columns(*((field.double() if field.is_floating_point() else field).numpy() for field in fields))


@torch.inference_mode()
def next_token_logprobs(decoder: Decoder, outputs: Tensor, tokens: Sequence[int]) -> tuple[list[float], list[int]]:
    """After each of the last block's `outputs` [n, d_model]: one token's log probability, and the likeliest token."""
    n_rows, unembed = _unembedding(decoder.head, len(outputs))
    wanted = torch.tensor(tokens, device=decoder.device)[:, None]
    logprobs: list[float] = []
    likeliest: list[int] = []
    for rows, own in zip(torch.split(outputs, n_rows), torch.split(wanted, n_rows), strict=True):
        logits = decoder.finish(unembed(decoder.normed(rows)))
        # Generating never picks a suppressed token, but a given answer may hold one.
        chosen = logits.gather(1, own)
        logits[:, decoder.suppressed_ids] = -torch.inf
        likeliest += _top(logits, _block_maxima(logits), 1)[1][:, 0].tolist()
        logprobs += logits.scatter_(1, own, chosen).log_softmax(dim=1).gather(1, own)[:, 0].tolist()
    return logprobs, likeliest
