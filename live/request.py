"""What a live run is asked to do. Plain data, so that it can be pickled to a GPU worker."""

from dataclasses import dataclass, field
from enum import StrEnum

from ..explorer.errors import UserError

MAX_PROMPT_TOKENS = 2048
MAX_NEW_TOKENS = 256
MAX_PINS = 8
MAX_STRENGTH = 4.0
DEFAULT_NEW_TOKENS = 32
# Refused before tokenizing, so that a huge paste is turned away at once.
MAX_PROMPT_CHARACTERS = 100_000

# The settings under which the frozen classifiers' training data was captured:
# two BOS tokens, the end token counted in the answer, and 96 new tokens.
CAMPAIGN, STANDARD = "campaign", "standard"
CAMPAIGN_NEW_TOKENS = 96


class Rival(StrEnum):
    """A signal that a capture can record beside the lens's."""

    LOGIT_LENS = "logit-lens"
    P_TRUE = "p-true"
    HIDDEN = "hidden"


def new_token_limit(protocol: str, wanted: int | None, default: int = DEFAULT_NEW_TOKENS) -> int:
    if protocol not in (STANDARD, CAMPAIGN):
        raise UserError(f"There is no protocol {protocol!r}. Use {STANDARD} or {CAMPAIGN}.")
    if protocol == CAMPAIGN and wanted not in (None, CAMPAIGN_NEW_TOKENS):
        raise UserError(f"The campaign's protocol fixes {CAMPAIGN_NEW_TOKENS} new tokens. Leave that setting out.")
    if wanted is not None and not 0 <= wanted <= MAX_NEW_TOKENS:
        raise UserError(f"The number of new tokens must be from 0 to {MAX_NEW_TOKENS}.")
    return CAMPAIGN_NEW_TOKENS if protocol == CAMPAIGN else default if wanted is None else wanted


@dataclass(frozen=True)
class Prompt:
    text: str
    system: str = ""
    context: str = ""
    # The start of the answer, which the model then continues.
    prefill: str = ""
    raw: bool = False

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise UserError("The prompt is empty. Type a question or some text.")
        if len(self.text + self.system + self.context + self.prefill) > MAX_PROMPT_CHARACTERS:
            raise UserError(f"The prompt is over the limit of {MAX_PROMPT_CHARACTERS:,} characters. Shorten it.")
        if self.raw and (self.system or self.context or self.prefill):
            raise UserError("Raw text has no system prompt, context or prefilled answer. Clear them, or use chat.")


@dataclass(frozen=True)
class Steering:
    word: str
    # The whole push as a share of the residual's norm, spread evenly over the layers. Negative removes the word.
    # On SmolLM2, 0.2 moves a word's rank and leaves the answer fluent; past about 0.5 the answer breaks down.
    strength: float = 0.2
    # Empty means the band.
    layers: list[int] = field(default_factory=list)
    throughout: bool = False

    def __post_init__(self) -> None:
        if not abs(self.strength) <= MAX_STRENGTH:
            raise UserError(f"The steering strength must be from -{MAX_STRENGTH:g} to {MAX_STRENGTH:g}.")


@dataclass(frozen=True)
class Request:
    prompt: Prompt
    max_new_tokens: int | None = None
    pins: list[str] = field(default_factory=list)
    protocol: str = STANDARD
    steering: Steering | None = None
    lenses: tuple[str, ...] = ("jacobian", "logit")
    max_prompt_tokens: int = MAX_PROMPT_TOKENS

    def __post_init__(self) -> None:
        new_token_limit(self.protocol, self.max_new_tokens)
        if len(self.pins) > MAX_PINS:
            raise UserError(f"At most {MAX_PINS} words can be pinned in one run.")


def parse_layers(text: str) -> list[int]:
    """Read a list such as "8-12, 20"."""
    layers: list[int] = []
    for part in text.replace(",", " ").split():
        first, _, last = part.partition("-")
        last = last or first
        if not (first.isdecimal() and last.isdecimal() and len(last) < 4 and int(first[:9]) <= int(last)):
            raise UserError(f"Cannot read {part!r} as layers. Write them like 8-12,20.")
        layers += range(int(first), int(last) + 1)
    return sorted(set(layers))
