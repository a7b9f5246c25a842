"""Interventions as changes to the residual stream. Each comes with seeded random controls of the same size.

A word's direction at block l is its unembedding row, times the final norm's weight, times the lens's matrix J_l.
Position 0 is left alone: it is an attention sink with a huge norm, and editing it wrecks the whole run.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ...explorer.errors import UserError
from ..run.interventions import Intervention, Steer, Swap, parse_layers
from .generation import Edit
from .loading import Loaded

# With 19, an edit that beats them all has p = 0.05.
N_CONTROLS = 19
# Variant 0 changes nothing, variant 1 is the edit, and the rest are its controls. A batch has one in each row.
N_VARIANTS = 2 + N_CONTROLS


@dataclass(frozen=True)
class Push(Edit):
    """A steer. `by_layer` holds each variant's direction [N_VARIANTS, d_model], as a share of the residual's norm."""

    # The first position that is not pushed.
    end: float

    def change(self, layer: int, hidden: Tensor, variants: list[int], positions: Tensor) -> Tensor:
        size: Tensor = hidden.float().norm(dim=-1) * ((positions > 0) & (positions < self.end))
        return size[..., None] * self.by_layer[layer][variants, None]


@dataclass(frozen=True)
class Shift(Edit):
    """A swap or an ablation. `by_layer` holds the change at each position of the prompt, [n_prompt, d_model].

    A control shuffles the dimensions and flips their signs at random. That keeps the size of the change at
    every layer and position, and the angles between those changes, so that they add up as the real ones do.
    """

    orders: Tensor  # [N_VARIANTS, d_model]
    signs: Tensor

    def change(self, layer: int, hidden: Tensor, variants: list[int], positions: Tensor) -> Tensor:
        shifts = self.by_layer[layer]
        # Past the prompt, take position 0's shift, which is zero.
        here = shifts[positions * (positions < len(shifts))]
        return here.gather(-1, self.orders[variants, None].expand_as(here)) * self.signs[variants, None]


def _layers(loaded: Loaded, wanted: str) -> list[int]:
    readable = loaded.lens.layers(loaded.decoder)
    layers = parse_layers(wanted) or [layer for layer in loaded.decoder.band if layer in readable] or readable
    if missing := [layer for layer in layers if layer not in readable]:
        raise UserError(f"The lens cannot edit layer {missing[0]}. Its layers are {', '.join(map(str, readable))}.")
    return layers


def word_directions(loaded: Loaded, tokens: list[int], layers: Sequence[int]) -> dict[int, Tensor]:
    """Return by layer, as [len(tokens), d_model], the direction that most raises each token's lens logit.

    They are not of unit length. The last block and the logit lens have no matrix, which counts as the identity.
    """
    decoder, jacobians = loaded.decoder, loaded.lens.jacobians
    basis = torch.eye(decoder.d_model, device=decoder.device)
    # The final norm's linear part, whichever kind of norm it is.
    gain = decoder.normed(basis).float() - decoder.normed(-basis).float()
    final = decoder.head.weight[tokens].float() @ gain.T
    return {layer: final @ jacobians[layer].float() if layer in jacobians else final for layer in layers}


@torch.inference_mode()
def edit_for(loaded: Loaded, intervention: Intervention, prompt: list[int]) -> Edit:
    """The edit that carries out an intervention on this prompt."""
    tokens = [loaded.vocabulary.pin(word).id for word in intervention.words]
    if len(set(tokens)) < len(tokens):
        raise UserError(
            f"Both words begin with the token {loaded.vocabulary.texts[tokens[0]]!r}. Swap two that differ."
        )
    directions = word_directions(loaded, tokens, _layers(loaded, intervention.layers))
    if isinstance(intervention, Steer):
        return _push(loaded, directions, intervention, len(prompt))
    return _shift(loaded, directions, prompt, exchange=isinstance(intervention, Swap))


def _seeds() -> list[torch.Generator]:
    return [torch.Generator().manual_seed(seed) for seed in range(N_CONTROLS)]


def _push(loaded: Loaded, directions: dict[int, Tensor], steer: Steer, n_prompt: int) -> Push:
    # A word's directions are much alike from layer to layer and add up, so each control keeps one direction too.
    noise = torch.stack([torch.randn(loaded.decoder.d_model, generator=seed) for seed in _seeds()])
    noise = torch.nn.functional.normalize(noise, dim=1).to(loaded.decoder.device)
    each = steer.strength / len(directions)
    by_layer = {layer: torch.cat([0 * d, each * d / d.norm(), abs(each) * noise]) for layer, d in directions.items()}
    return Push(by_layer, torch.inf if steer.throughout else n_prompt)


def _shift(loaded: Loaded, directions: dict[int, Tensor], prompt: list[int], *, exchange: bool) -> Shift:
    """Set the coordinates along the directions to zero, or to the clean run's, exchanged.

    Exchanging the current ones at every layer would partly undo itself.
    """
    decoder, width = loaded.decoder, loaded.decoder.d_model
    ids = torch.tensor([prompt], device=decoder.device)
    # MPS has no pseudo-inverse.
    duals = {layer: torch.linalg.pinv(d.cpu()).to(decoder.device) for layer, d in directions.items()}
    wanted: dict[int, Tensor] = {}
    shifts: dict[int, Tensor] = {}

    def note_clean(layer: int, hidden: Tensor) -> None:
        wanted[layer] = (hidden[0].float() @ duals[layer]).flip(-1)

    def edit(layer: int, hidden: Tensor) -> Tensor:
        shifts[layer] = (wanted.get(layer, 0) - hidden[0].float() @ duals[layer]) @ directions[layer]
        shifts[layer][0] = 0
        return hidden + shifts[layer].to(hidden.dtype)

    if exchange:
        decoder.forward(ids, directions, note_clean)
    decoder.forward(ids, directions, edit)
    seeds = _seeds()
    orders = torch.stack([*[torch.arange(width)] * 2, *(torch.randperm(width, generator=seed) for seed in seeds)])
    flips = (torch.randn(width, generator=seed).sign() for seed in seeds)
    signs = torch.stack([torch.zeros(width), torch.ones(width), *flips])
    return Shift(shifts, orders.to(decoder.device), signs.to(decoder.device))
