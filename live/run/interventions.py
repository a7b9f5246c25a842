"""The ways to edit a run along words' lens directions. `live.torch.edits` carries them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from ...explorer.errors import UserError

MAX_STRENGTH = 4.0

# A word as the user typed it, or a token's id.
Word = str | int


def parse_layers(text: str) -> list[int]:
    """The sorted layer numbers in a text such as "8-12, 20". Raises UserError for anything else."""
    layers: list[int] = []
    for part in text.replace(",", " ").split():
        first, _, last = part.partition("-")
        last = last or first
        if not (first.isdecimal() and last.isdecimal() and len(last) < 4 and int(first[:9]) <= int(last)):
            raise UserError(f"Cannot read {part!r} as layers. Write them like 8-12,20.")
        layers += range(int(first), int(last) + 1)
    return sorted(set(layers))


@dataclass(frozen=True)
class _OnWord:
    word: Word

    @property
    def words(self) -> list[Word]:
        return [self.word]


@dataclass(frozen=True)
class Steer(_OnWord):
    """Add a word's direction. Here and below, empty `layers` mean the band."""

    # The whole push as a share of the residual's norm, spread evenly over the layers. Negative removes the word.
    # On SmolLM2, 0.2 moves a word's rank and leaves the answer fluent; past about 0.5 the answer breaks down.
    strength: float = 0.2
    layers: str = ""
    throughout: bool = False
    kind: Literal["steer"] = "steer"

    def __post_init__(self) -> None:
        if not abs(self.strength) <= MAX_STRENGTH:
            raise UserError(f"The steering strength must be from -{MAX_STRENGTH:g} to {MAX_STRENGTH:g}.")


@dataclass(frozen=True)
class Ablate(_OnWord):
    """Project a word's direction out of the prompt's residuals."""

    layers: str = ""
    kind: Literal["ablate"] = "ablate"


@dataclass(frozen=True)
class Swap(_OnWord):
    """Exchange the prompt's coordinates along two words' directions."""

    new: Word
    layers: str = ""
    kind: Literal["swap"] = "swap"

    @property
    def words(self) -> list[Word]:
        return [self.word, self.new]


Intervention = Steer | Ablate | Swap


def counts_a_rise(intervention: Intervention) -> bool:
    """Whether the edit is meant to raise what is measured. Only an effect in the meant direction counts towards p."""
    return isinstance(intervention, Steer) and intervention.strength >= 0


def only_intervention(
    steer: Sequence[str],
    swap: Sequence[tuple[str, str]],
    ablate: Sequence[str],
    *,
    strength: float,
    layers: str,
    throughout: bool,
) -> Intervention | None:
    """The intervention that a command's or a call's options ask for, if any."""
    parse_layers(layers)
    asked: list[Intervention] = [Steer(word, strength, layers, throughout) for word in steer]
    asked += [*(Swap(old, new, layers) for old, new in swap), *(Ablate(word, layers) for word in ablate)]
    if len(asked) > 1:
        raise UserError(f"A run takes one steer, swap or ablation, and this one has {len(asked)}. Run each alone.")
    shapes_a_steer = throughout or strength != Steer.strength
    if not asked and (layers or shapes_a_steer):
        raise UserError("The layers, the strength and throughout are settings of an edit. Name a word to edit too.")
    if not steer and shapes_a_steer:
        raise UserError("A swap or an ablation acts on the prompt only, and has no strength. Leave those settings out.")
    return asked[0] if asked else None
