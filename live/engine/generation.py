"""Greedy generation with a KV cache, capturing block outputs in the same pass."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from .decoder import Decoder, Tap


@dataclass(frozen=True)
class Push:
    """Steering: add `directions[layer][row]`, times the residual's norm, to these blocks' outputs."""

    directions: dict[int, Tensor]  # layer -> [batch, d_model], already scaled by the strength
    throughout: bool
    # Where the prompt ends, if an answer already given is being fed along with it.
    n_prompt: int | None = None


@dataclass(frozen=True)
class Step:
    rows: list[int]  # the prompts still being answered
    tokens: list[int]
    logprobs: Tensor  # [len(rows), vocab_size]
    hidden: Tensor  # [n_layers, len(rows), n_positions, d_model], for the positions just fed


@dataclass
class Answer:
    ids: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)
    # For each token, the residuals [n_layers, d_model] at the position that emitted it.
    hidden: list[Tensor] = field(default_factory=list)
    ended: bool = False


@torch.inference_mode()
def generate(
    decoder: Decoder,
    prompts: Sequence[Sequence[int]],
    max_new_tokens: int,
    layers: Sequence[int] = (),
    *,
    stop_ids: frozenset[int] | None = None,
    whole_prompt: bool = False,
    push: Push | None = None,
) -> Iterator[Step]:
    """One step per new token. The first holds every prompt position if `whole_prompt`, else the last."""
    stop_ids = decoder.stop_ids if stop_ids is None else stop_ids
    rows = list(range(len(prompts)))
    ids, mask, cache = _prepare(decoder, prompts, share_prefix=push is None and not whole_prompt)
    for index in range(max_new_tokens):
        kept: dict[int, Tensor] = {}
        pushes = push.directions if push and (index == 0 or push.throughout) else {}
        positions = (mask.cumsum(dim=1) - 1).clamp(min=0)[:, -ids.shape[1] :]
        # The first position is an attention sink with a huge norm; pushing it wrecks the whole run.
        pushed = positions > 0
        if push and push.n_prompt and not push.throughout:
            pushed &= positions < push.n_prompt
        tap = _tap(kept, {layer: d[rows] for layer, d in pushes.items()}, pushed, whole_prompt)
        output = decoder.forward(ids, {*layers, *pushes}, tap, attention_mask=mask, position_ids=positions, cache=cache)
        cache = output.cache
        logits = decoder.finish(decoder.head(output.last_hidden_state[:, -1]))
        logits[:, decoder.suppressed_ids] = -torch.inf
        tokens = logits.argmax(dim=-1)
        hidden = torch.stack([kept[layer] for layer in layers]) if layers else torch.empty(0, len(rows), 1, 0)
        step = Step(rows, tokens.tolist(), logits.log_softmax(dim=-1), hidden)
        yield step

        going = [i for i, token in enumerate(step.tokens) if token not in stop_ids]
        if not going:
            return
        if len(going) < len(rows):
            cache.batch_select_indices(torch.tensor(going, device=decoder.device))
        rows, ids = [rows[i] for i in going], tokens[going, None]
        mask = torch.cat([mask[going], torch.ones_like(ids)], dim=1)


def _tap(kept: dict[int, Tensor], pushes: dict[int, Tensor], pushed: Tensor, every_position: bool) -> Tap:
    def tap(layer: int, hidden: Tensor) -> Tensor:
        if layer in pushes:
            size = hidden.float().norm(dim=-1, keepdim=True) * pushed[..., None]
            hidden = hidden + (size * pushes[layer][:, None]).to(hidden.dtype)
        kept[layer] = hidden if every_position else hidden[:, -1:].clone()
        return hidden

    return tap


def _prepare(decoder: Decoder, prompts: Sequence[Sequence[int]], *, share_prefix: bool) -> tuple[Tensor, Tensor, Any]:
    """Pad on the left. Tokens that all prompts open with, such as the system prompt, are run once."""
    longest, shortest = max(map(len, prompts)), min(map(len, prompts))
    # Padding after a shared prefix would count towards a sliding window.
    can_share = share_prefix and len(prompts) > 1 and (longest == shortest or not decoder.has_sliding_window)
    differing = (i for i in range(shortest) if len({prompt[i] for prompt in prompts}) > 1)
    n_shared = next(differing, shortest - 1) if can_share else 0
    cache = None
    if n_shared:
        cache = decoder.forward(torch.tensor([prompts[0][:n_shared]], device=decoder.device)).cache
        cache.batch_repeat_interleave(len(prompts))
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
