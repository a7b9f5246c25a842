"""The engine's numbers against the model's own, and the lens against the model's gradients."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..run.tokens import encode_raw
from ..torch.decoder import Decoder, logit_gap
from ..torch.generation import generate
from ..torch.lens import Lens
from .jacobian import dim_batch_for, passage_jacobians

PASSAGE = (
    "The river rises in the hills to the north of the town and flows south for about forty miles before it reaches "
    "the sea. A stone bridge was built across it in the fourteenth century, and the market that grew up beside the "
    "bridge soon became the largest in the county. After the railway arrived, most of the trade moved to the coast. "
)
N_STEPS, N_PROBES, PROBE_TOKENS = 3, 8, 48


def tolerance(decoder: Decoder) -> float:
    """The largest `logit_gap` that rounding can explain between two ways of computing the same logits.

    Rounding in bf16 grows with the model's depth. A real fault gives a gap of about 1.
    """
    return 0.005 if decoder.is_fp32 else 0.2


def sample_ids(decoder: Decoder, length: int, skip: int = 0) -> list[int]:
    """The first `length` token ids of a fixed passage of prose, after leaving out its first `skip` words."""
    return encode_raw(decoder, " ".join((PASSAGE * (2 + length // 50)).split()[skip:]))[:length]


@torch.inference_mode()
def last_layer_gap(decoder: Decoder, length: int) -> float:
    """The `logit_gap` between the lens's last layer and the model's own logits, over `length` positions."""
    ids = sample_ids(decoder, length)
    step = next(generate(decoder, [ids], 1, [decoder.n_layers - 1], whole_prompt=True))
    return logit_gap(decoder.unembed(step.hidden[0, 0]), decoder.own_logits(ids))


@torch.inference_mode()
def batch_gap(decoder: Decoder, prompts: Sequence[list[int]]) -> float:
    """The `logit_gap` between a padded, cached batch and one uncached pass over each prompt alone.

    The first answer is made to end early, so that dropping a row from the cache is tested too.
    """
    fed, ours = [list(prompt) for prompt in prompts], [list[Tensor]() for _ in prompts]
    stop_ids: set[int] = set()
    for step in generate(decoder, prompts, N_STEPS, stop_ids=stop_ids):
        if not stop_ids:
            stop_ids.add(step.tokens[0] if len(set(step.tokens)) > 1 else -1)
        for row, token, logprobs in zip(step.rows, step.tokens, step.logprobs, strict=True):
            fed[row].append(token)
            ours[row].append(logprobs)
    theirs = torch.cat([decoder.own_logits(ids[:-1])[-len(steps) :] for ids, steps in zip(fed, ours, strict=True)])
    theirs[:, decoder.suppressed_ids] = -torch.inf
    allowed = theirs[0] > -torch.inf
    return logit_gap(torch.stack([row for steps in ours for row in steps])[:, allowed], theirs[:, allowed])


def can_batch(decoder: Decoder) -> bool:
    """Whether a padded batch gives the logits of single runs. Some families ignore the mask or the positions."""
    return batch_gap(decoder, [sample_ids(decoder, 12), sample_ids(decoder, 4)]) < tolerance(decoder)


def reads_last_embeddings(decoder: Decoder) -> bool:
    """Whether looking up each table's last rows gives those rows."""
    tables = (module.weight for module in decoder.body.modules() if isinstance(module, nn.Embedding))
    return all(
        torch.equal(nn.functional.embedding(torch.arange(len(t), device=t.device)[-8:], t).cpu(), t[-8:].cpu())
        for t in tables
    )


def lens_likeness(decoder: Decoder, lens: Lens) -> dict[int, float]:
    """By band layer, the cosine between the lens and this model's own matrices on one passage, along random rows.

    Those are worked out under the lens's rules, up to its target. Every model's Jacobian leans towards the identity,
    so that part is taken out of both. Noise, or another model's lens, then gives 0.
    """
    before_target = [layer for layer in sorted(lens.jacobians) if layer < lens.target % decoder.n_layers]
    layers = [layer for layer in before_target if layer in decoder.band] or before_target
    left = torch.randn(N_PROBES, decoder.d_model, generator=torch.Generator().manual_seed(0))
    ids = sample_ids(decoder, PROBE_TOKENS)
    dim_batch = dim_batch_for(decoder, PROBE_TOKENS)
    true = passage_jacobians(decoder, ids, layers, dim_batch, left, rules=lens.rules, target=lens.target)
    fitted = torch.stack([left @ lens.jacobians[layer].float().cpu() for layer in layers])

    def beyond_identity(rows: Tensor) -> Tensor:
        return (rows - left * (rows * left).sum(dim=-1, keepdim=True) / left.square().sum(-1, keepdim=True)).flatten(1)

    return dict(
        zip(layers, torch.cosine_similarity(beyond_identity(true), beyond_identity(fitted)).tolist(), strict=True)
    )
