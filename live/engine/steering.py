"""Push a word's lens direction into the residual stream, always beside random directions of the same norm."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ...explorer.errors import UserError
from ...explorer.traces.readouts import Comparison, Trial
from ..request import Steering
from .generation import Answer, Push, generate, record
from .loading import Loaded

# With 19, a word that beats them all has p = 0.05.
N_CONTROLS = 19
# The plain run, the word and the controls make three equal batches, so that rounding treats them alike.
BATCH = 7


def steered_layers(loaded: Loaded, steering: Steering) -> list[int]:
    readable = loaded.lens.layers(loaded.decoder)
    layers = steering.layers or [layer for layer in loaded.decoder.band if layer in readable] or readable
    if missing := [layer for layer in layers if layer not in readable]:
        raise UserError(f"The lens cannot steer layer {missing[0]}. It has layers {readable[0]} to {readable[-1]}.")
    return layers


@torch.inference_mode()
def word_directions(loaded: Loaded, token: int, layers: Sequence[int]) -> dict[int, Tensor]:
    """For each layer, the unit vector that most raises the token's lens logit: J^T times its unembedding."""
    decoder = loaded.decoder
    basis = torch.eye(decoder.d_model, device=decoder.device)
    # The final norm's linear part, whichever kind of norm it is.
    gain = decoder.normed(basis).float() - decoder.normed(-basis).float()
    final = gain @ decoder.head.weight[token].float()
    jacobians = loaded.lens.jacobians
    pulled = {layer: final @ jacobians[layer].float() if layer in jacobians else final for layer in layers}
    return {layer: direction / direction.norm() for layer, direction in pulled.items()}


def word_push(loaded: Loaded, token: int, steering: Steering) -> Push:
    directions = word_directions(loaded, token, steered_layers(loaded, steering))
    each = steering.strength / len(directions)
    return Push({layer: each * d[None] for layer, d in directions.items()}, steering.throughout)


def compare_with_controls(
    loaded: Loaded, ids: list[int], token: int, steering: Steering, n_new: int, stop_ids: frozenset[int]
) -> Comparison:
    """The effect is the change in the word's log probability as the answer's first token."""
    decoder, word = loaded.decoder, word_push(loaded, token, steering).directions
    # A word's directions are much alike from layer to layer and add up, so each control keeps one direction too.
    noise = torch.stack(
        [torch.randn(decoder.d_model, generator=torch.Generator().manual_seed(s)) for s in range(N_CONTROLS)]
    )
    noise = torch.nn.functional.normalize(noise, dim=1).to(decoder.device)
    directions = {layer: torch.cat([torch.zeros_like(d), d, d.norm() * noise]) for layer, d in word.items()}

    runs: list[Trial] = []
    for start in range(0, N_CONTROLS + 2, BATCH):
        push = Push({layer: d[start : start + BATCH] for layer, d in directions.items()}, steering.throughout)
        answers, first = [Answer() for _ in range(BATCH)], None
        for step in generate(decoder, [ids] * BATCH, max(1, n_new), stop_ids=stop_ids, push=push):
            first = step.logprobs if first is None else first
            record(answers, step, stop_ids)
        for answer, logprobs in zip(answers, first if first is not None else (), strict=True):
            text = loaded.vocabulary.decode(answer.ids[:n_new], skip_special=True).strip()
            logprob, rank = float(logprobs[token]), int((logprobs > logprobs[token]).sum())
            effect = logprob - runs[0]["logprob"] if runs else 0.0
            runs.append({"answer": text, "logprob": logprob, "rank": rank, "effect": effect})
    plain, steered, *controls = runs
    sign = -1 if steering.strength < 0 else 1
    n_as_large = sum(sign * run["effect"] >= sign * steered["effect"] - 1e-4 for run in controls)
    return {
        "word": loaded.vocabulary.texts[token],
        "id": token,
        "strength": steering.strength,
        "layers": list(word),
        "throughout": steering.throughout,
        "plain": plain,
        "steered": steered,
        "controls": controls,
        "p_value": (1 + n_as_large) / (1 + N_CONTROLS),
        "stands_out": n_as_large == 0 and sign * steered["effect"] > 0,
    }
