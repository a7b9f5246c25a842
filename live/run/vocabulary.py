"""Tokens as readable text, and words as tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ...explorer.errors import UserError
from .interventions import Word

BROKEN = "\ufffd"
MAX_CHARACTER_BYTES = 4
MAX_WORD_CHARACTERS = 100
HEDGES = (
    " guess",
    " maybe",
    " unsure",
    " unknown",
    " perhaps",
    " possibly",
    " unclear",
    " uncertain",
    "?",
    " hmm",
    " Hmm",
    " probably",
)
# A byte-level tokenizer spells a visible Latin-1 byte as itself, and the others in order from U+0100.
_VISIBLE_BYTES = [byte for byte in range(256) if chr(byte).isprintable() and not chr(byte).isspace()]
_OTHER_BYTES = [byte for byte in range(256) if byte not in _VISIBLE_BYTES]
BYTES = {chr(byte): byte for byte in _VISIBLE_BYTES} | {chr(256 + i): byte for i, byte in enumerate(_OTHER_BYTES)}


class Tokenizer(Protocol):
    """A model's own tokenizer and chat template."""

    bos_id: int | None
    # The tokens that were added to the vocabulary, such as the template's markers.
    added_ids: frozenset[int]
    # False for a base model.
    has_chat_template: bool

    def encode(self, text: str, *, add_special: bool = False) -> list[int]: ...

    def decode(self, ids: Sequence[int], *, skip_special: bool = False) -> str: ...

    def chat(self, turns: list[dict[str, str]]) -> str:
        """The turns in the chat template, up to where the answer begins. Raises UserError if it refuses them."""

    def tokens(self) -> list[tuple[str, str]]:
        """For every id in order, the token as the vocabulary spells it, and its text when it is decoded alone."""


@dataclass(frozen=True)
class Pin:
    """A word as the one token that stands for it. The note says if that is only part of it."""

    word: str
    id: int
    note: str = ""


class Vocabulary:
    """A tokenizer, as the lens needs it."""

    def __init__(self, tokenizer: Tokenizer, size: int) -> None:
        """`size` is the number of logits, which may be more than the tokenizer has tokens."""
        self.tokenizer, self.size = tokenizer, size

    def answer_text(self, ids: Sequence[int]) -> str:
        """An answer as it is shown and graded: without special tokens, or the white space around it."""
        return self.tokenizer.decode(ids, skip_special=True).strip()

    @cached_property
    def texts(self) -> list[str]:
        """Every token by id. Part of a character is shown as its bytes."""
        texts = [_readable(piece, text) for piece, text in self.tokenizer.tokens()[: self.size]]
        return texts + [f"<unused {i}>" for i in range(len(texts), self.size)]

    @cached_property
    def is_word(self) -> NDArray[np.bool_]:
        """For every token by id, whether it is word-like."""
        return np.array([is_wordlike(text) for text in self.texts])

    @cached_property
    def hedge_ids(self) -> list[int]:
        return [self.tokenizer.encode(word)[0] for word in HEDGES]

    def first_ids(self, words: Sequence[str]) -> list[int]:
        return sorted({self.tokenizer.encode(word)[0] for word in words})

    def labels(self, ids: Sequence[int]) -> list[str]:
        """One label per position. Tokens that spell a character together each show it, numbered."""
        labels: list[str] = []
        while (start := len(labels)) < len(ids):
            spans = (self.tokenizer.decode(ids[start : start + n]) for n in range(1, MAX_CHARACTER_BYTES + 1))
            size, text = next(((n, t) for n, t in enumerate(spans, start=1) if BROKEN not in t), (1, ""))
            labels += [f"{text} {k + 1}/{size}" for k in range(size)] if size > 1 else [self.texts[ids[start]]]
        return labels

    def starts_afresh(self, ids: Sequence[int]) -> bool:
        """Whether a word that follows these tokens has no space before it, as at the start of a chat answer."""
        return self.texts[ids[-1]][-1:].isspace() or ids[-1] in self.tokenizer.added_ids

    def pin(self, word: Word, *, afresh: bool = False) -> Pin:
        """A bare word has a leading space, as in mid-sentence, unless `afresh`. Quotation marks mean the exact text."""
        if isinstance(word, int):
            if not 0 <= word < self.size:
                raise UserError(f"This model has no token {word}.")
            return Pin(self.texts[word], word)
        exact = len(word) > 2 and word[0] == word[-1] == '"'
        text = word[1:-1] if exact else word
        if not (text if exact else text.strip()) or len(text) > MAX_WORD_CHARACTERS:
            raise UserError(f"Type one word, of at most {MAX_WORD_CHARACTERS} characters.")
        spellings = [
            self.tokenizer.encode(form)
            for form in ([text] if exact or afresh or text[0] == " " else [f" {text}", text])
        ]
        for ids in spellings:
            if len(ids) == 1:
                return Pin(word, ids[0])
        ids = min(spellings, key=len)
        first = next((i for i in ids if self.texts[i].strip()), ids[0])
        return Pin(
            word,
            first,
            f"\u201c{text}\u201d is {len(ids)} tokens; tracking its first, \u201c{self.texts[first]}\u201d.",
        )


def _readable(piece: str, text: str) -> str:
    if BROKEN in text:
        is_byte_level = all(char in BYTES for char in piece) and not piece.startswith("<0x")
        return bytes(BYTES[char] for char in piece).decode(errors="backslashreplace") if is_byte_level else piece
    # SentencePiece drops the leading space of a token that is decoded alone.
    return f" {text}" if piece.startswith("\u2581") and not text.startswith(" ") else text


def is_wordlike(text: str) -> bool:
    """Letters only, and the start of a word: after a space, capitalised, or in a script without case."""
    word = text.removeprefix(" ")
    return word.isalpha() and (len(word) > 1 or not word.isascii()) and (word != text or not word[0].islower())
