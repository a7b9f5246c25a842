"""What a model is asked to do. Plain data, so that it can be pickled to a GPU worker."""

from dataclasses import dataclass, field
from enum import StrEnum

from ...explorer.errors import UserError
from .interventions import Intervention, Word
from .protocols import Protocol

MAX_PROMPT_TOKENS = 2048
# The longest given answer in a capture. A run takes one no longer than it could generate.
MAX_RESPONSE_TOKENS = 1024
EMPTY_RESPONSE = "The given answer is empty, so there is nothing to read."
MAX_PINS = 8
# The Live page opens on the first of these that the model has, so that one is sent first.
PAGE_LENSES = ("relevance", "jacobian", "logit")
# Refused before tokenizing, so that a huge paste is turned away at once.
MAX_PROMPT_CHARACTERS = 100_000


class Rival(StrEnum):
    """A signal that a capture can record beside the lens's."""

    LOGIT_LENS = "logit-lens"
    P_TRUE = "p-true"
    HIDDEN = "hidden"


@dataclass(frozen=True)
class Prompt:
    """A question in chat, or raw text to continue."""

    text: str
    system: str = ""
    # A passage that goes before the first question.
    context: str = ""
    # The start of the answer, which the model then continues.
    prefill: str = ""
    raw: bool = False
    # The earlier turns, each a question and its answer.
    history: tuple[tuple[str, str], ...] = ()

    def __post_init__(self) -> None:
        texts = [self.text, self.system, self.context, self.prefill, *(text for turn in self.history for text in turn)]
        if not all(isinstance(text, str) for text in texts) or any(len(turn) != 2 for turn in self.history):
            raise UserError("Each part of a prompt must be text, and each earlier turn a question and an answer.")
        if not self.text.strip():
            raise UserError("The prompt is empty. Type a question or some text.")
        if sum(map(len, texts)) > MAX_PROMPT_CHARACTERS:
            raise UserError(f"The prompt is over the limit of {MAX_PROMPT_CHARACTERS:,} characters. Shorten it.")
        if self.raw and (self.system or self.context or self.prefill or self.history):
            raise UserError(
                "Raw text has no system prompt, context, earlier turns or prefilled answer. Clear them, or use chat."
            )


def shown_lens(*, logit: bool, relevance: bool) -> str:
    """The kind of lens that a command's or a call's two options ask for."""
    if logit and relevance:
        raise UserError("Ask for the logit lens or the relevance lens, not both.")
    if relevance:
        return "relevance"
    return "logit" if logit else "jacobian"


@dataclass(frozen=True)
class Request:
    """One live run."""

    prompt: Prompt
    max_new_tokens: int | None = None
    pins: list[Word] = field(default_factory=list)
    protocol: Protocol = Protocol.STANDARD
    intervention: Intervention | None = None
    # The kinds of lens to read through, as far as the model has them. The first is sent first.
    lenses: tuple[str, ...] = ("jacobian", "relevance", "logit")
    max_prompt_tokens: int = MAX_PROMPT_TOKENS
    # Who asks, on a shared server. What a visitor typed is reused only in their own next run.
    visitor: str = ""
    # True to read no column until the answer is whole, for an engine whose columns are slow.
    answer_first: bool = False
    # An answer to read, in place of generating one.
    response: str | None = None

    def __post_init__(self) -> None:
        self.protocol.new_tokens(self.max_new_tokens)
        if len(self.pins) > MAX_PINS:
            raise UserError(f"At most {MAX_PINS} words can be pinned in one run.")
        if self.response is None:
            return
        if not isinstance(self.response, str):
            raise UserError("A given answer must be text.")
        if not self.response.strip():
            raise UserError(EMPTY_RESPONSE)
        if self.prompt.prefill:
            raise UserError("Give either the start of the answer or the whole of it, not both.")
        if self.intervention:
            raise UserError("An edit changes what the model answers, so it needs a generated answer, not a given one.")

    @property
    def n_new(self) -> int:
        """The most tokens to generate."""
        return self.protocol.new_tokens(self.max_new_tokens)


@dataclass(frozen=True)
class PinRequest:
    """A word to rank on a run that has ended, and what identifies that run."""

    word: Word
    model: str
    lens_sha256: str
    input_ids: list[int]
    n_prompt: int
    intervention: Intervention | None = None
