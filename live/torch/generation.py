"""Generation with a KV cache, capturing block outputs in the same pass."""

from abc import ABC, abstractmethod
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import torch
from torch import Tensor

from .decoder import Decoder
from .devices import how_many_fit

# Larger batches gain little, and a CPU that runs out of memory gives no second chance.
MAX_BATCH_TOKENS = 8192
# An edit's variants: no change, the change itself, and then its controls.
PLAIN, EDITED = 0, 1


@dataclass(frozen=True)
class Edit(ABC):
    """Something to add to some blocks' outputs."""

    by_layer: dict[int, Tensor]

    @abstractmethod
    def change(self, layer: int, hidden: Tensor, variants: list[int], positions: Tensor) -> Tensor:
        """What to add to `hidden` [batch, tokens, d_model]. Each row has a variant, and each token a position."""


@dataclass(frozen=True)
class Step:
    """One new token for each answer that has not ended."""

    rows: list[int]  # the indexes of those answers
    tokens: list[int]
    logprobs: Tensor  # [len(rows), vocab_size]
    hidden: Tensor  # [n_layers, len(rows), n_positions, d_model], for the positions just fed


@dataclass
class Answer:
    """One prompt's steps, gathered by `record`."""

    ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    # For each token, the residuals [n_layers, d_model] at the position that emitted it.
    hidden: list[Tensor] = field(default_factory=list)
    ended: bool = False


def batch_tokens(decoder: Decoder, length: int) -> int:
    """How many padded tokens, in rows of this length, the free memory can take at once."""
    # Per token: keys, values and a kept residual at each layer; one block's workings; its attention scores in fp32.
    values = decoder.d_model * (3 * decoder.n_layers + 24) * decoder.head.weight.element_size()
    scores = 12 * getattr(decoder.config, "num_attention_heads", 1) * length
    return how_many_fit(decoder.device, values + scores, MAX_BATCH_TOKENS)


def draw_tokens(logprobs: Tensor, uniforms: Tensor) -> Tensor:
    """For each row of `logprobs`, the token at which its number in [0, 1) falls in the cumulative distribution."""
    cumulative = logprobs.exp().cumsum(dim=-1)
    # Rounding leaves the total a little off 1. Scaling by it keeps every draw on a token that is possible.
    targets = (1 - uniforms[:, None]).to(cumulative.device) * cumulative[:, -1:]
    return (cumulative < targets).sum(dim=-1)


@torch.inference_mode()
def generate(
    decoder: Decoder,
    prompts: Sequence[Sequence[int]],
    max_new_tokens: int,
    layers: Sequence[int] = (),
    *,
    stop_ids: Container[int] | None = None,
    whole_prompt: bool = False,
    edit: Edit | None = None,
    variants: Sequence[int] = (EDITED,),
    uniforms: Tensor | None = None,
) -> Iterator[Step]:
    """One step per new token. The first holds every prompt position if `whole_prompt`, else the last.

    With an edit, each prompt gets one of its `variants`. Decoding is greedy, unless `uniforms` gives the random numbers
    to sample with, as [n_prompts, answers_per_prompt, max_new_tokens]. Those answers are numbered prompt by prompt,
    and the first step's `hidden` has one row for each prompt.
    """
    stop_ids = decoder.stop_ids if stop_ids is None else stop_ids
    rows, edited = list(range(len(prompts))), edit.by_layer if edit else {}
    most_shared = 0 if edit or whole_prompt else min(map(len, prompts)) - 1
    ids, mask, cache = prepare(decoder, prompts, most_shared=most_shared)
    kept: dict[int, Tensor] = {}

    def tap(rows: list[int], positions: Tensor, layer: int, hidden: Tensor) -> Tensor:
        if edit and layer in edited:
            hidden = hidden + edit.change(layer, hidden, [variants[row] for row in rows], positions).to(hidden.dtype)
        if layer in layers:
            kept[layer] = hidden if whole_prompt else hidden[:, -1:].clone()
        return hidden

    for n_generated in range(max_new_tokens):
        positions = (mask.cumsum(dim=1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        inputs = {"attention_mask": mask, "position_ids": positions, "cache": cache}
        output = decoder.forward(ids, {*layers, *edited}, partial(tap, rows, positions), **inputs)
        cache = output.cache
        logits = decoder.finish(decoder.head(output.last_hidden_state[:, -1].to(decoder.head.weight.dtype)))
        logits[:, decoder.suppressed_ids] = -torch.inf
        hidden = torch.stack([kept.pop(layer) for layer in layers]) if layers else torch.empty(0, len(rows), 1, 0)
        logprobs, cache_rows = logits.log_softmax(dim=-1), list(range(len(rows)))
        if uniforms is None:
            tokens = logprobs.argmax(dim=-1)
        else:
            if n_generated == 0:
                cache_rows = [row for row in cache_rows for _ in range(uniforms.shape[1])]
                logprobs, rows = logprobs[cache_rows], list(range(len(cache_rows)))
            tokens = draw_tokens(logprobs, uniforms.flatten(0, 1)[rows, n_generated])
        step = Step(rows, tokens.tolist(), logprobs, hidden)
        yield step

        going = [i for i, token in enumerate(step.tokens) if token not in stop_ids]
        if not going:
            return
        cache_rows = [cache_rows[i] for i in going]
        if cache_rows != list(range(len(mask))):
            # Beam search needs this of every kind of cache, recurrent ones too.
            cache.reorder_cache(torch.tensor(cache_rows, device=decoder.device))
        rows, ids = [rows[i] for i in going], tokens[going, None]
        mask = torch.cat([mask[cache_rows], torch.ones_like(ids)], dim=1)


def prepare(decoder: Decoder, prompts: Sequence[Sequence[int]], *, most_shared: int) -> tuple[Tensor, Tensor, Any]:
    """The ids to feed, padded on the left, their mask, and the cache to start from.

    Up to `most_shared` tokens that all the prompts open with, such as the system prompt, are run once, and are then
    in that cache.
    """
    longest, shortest = max(map(len, prompts)), min(map(len, prompts))
    can_share = len(prompts) > 1 and decoder.behaviour.caches_keys_only
    can_share = can_share and (longest == shortest or decoder.skips_padding)
    differing = (i for i in range(most_shared) if len({prompt[i] for prompt in prompts}) > 1)
    n_shared = next(differing, most_shared) if can_share else 0
    cache = None
    if n_shared:
        cache = decoder.forward(torch.tensor([prompts[0][:n_shared]], device=decoder.device)).cache
        cache.reorder_cache(torch.zeros(len(prompts), dtype=torch.long, device=decoder.device))
    ids = [[0] * (longest - len(p)) + list(p[n_shared:]) for p in prompts]
    mask = [[1] * n_shared + [0] * (longest - len(p)) + [1] * (len(p) - n_shared) for p in prompts]
    return torch.tensor(ids, device=decoder.device), torch.tensor(mask, device=decoder.device), cache


def record(answers: Sequence[Answer], step: Step, stop_ids: frozenset[int], *, keep_end: bool = False) -> None:
    """Add a step to its answers. The end token is left out of an answer unless `keep_end`."""
    chosen = step.logprobs[range(len(step.rows)), step.tokens].tolist()
    for i, (row, token) in enumerate(zip(step.rows, step.tokens, strict=True)):
        answer = answers[row]
        answer.ended = token in stop_ids
        if keep_end or not answer.ended:
            answer.ids.append(token)
            answer.logprobs.append(chosen[i])
            answer.hidden.append(step.hidden[:, i, -1])
