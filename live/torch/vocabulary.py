"""Tokens as readable text, and words as tokens."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from transformers.convert_slow_tokenizer import bytes_to_unicode

from ...explorer.errors import UserError
from ..run.interventions import Word
from .decoder import Decoder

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
BYTES = {char: byte for byte, char in bytes_to_unicode().items()}  # type: ignore[no-untyped-call]


@dataclass(frozen=True)
class Pin:
    """A word as the one token that stands for it. The note says if that is only part of it."""

    word: str
    id: int
    note: str = ""


class Vocabulary:
    """A tokenizer, as the lens needs it."""

    def __init__(self, decoder: Decoder) -> None:
        self.decoder, self.tokenizer = decoder, decoder.tokenizer

    def decode(self, ids: Sequence[int], *, skip_special: bool = False) -> str:
        return str(self.tokenizer.decode(ids, skip_special_tokens=skip_special, clean_up_tokenization_spaces=False))

    def _ids(self, text: str) -> list[int]:
        return list(self.tokenizer(text, add_special_tokens=False)["input_ids"])

    @cached_property
    def texts(self) -> list[str]:
        """Every token by id. Part of a character is shown as its bytes."""
        known = min(len(self.tokenizer), self.decoder.vocab_size)
        pieces = self.tokenizer.convert_ids_to_tokens(list(range(known)))
        decoded = self.tokenizer.backend_tokenizer.decode_batch([[i] for i in range(known)], skip_special_tokens=False)
        texts = [_readable(piece or "", text) for piece, text in zip(pieces, decoded, strict=True)]
        return texts + [f"<unused {i}>" for i in range(known, self.decoder.vocab_size)]

    @cached_property
    def not_words(self) -> torch.Tensor:
        """[vocab_size]: 0 for a word-like token and -inf for any other, to add to logits."""
        is_word = torch.tensor([is_wordlike(text) for text in self.texts])
        return torch.zeros(len(is_word)).masked_fill(~is_word, -torch.inf).to(self.decoder.device)

    @cached_property
    def hedge_ids(self) -> list[int]:
        return [self._ids(word)[0] for word in HEDGES]

    def first_ids(self, words: Sequence[str]) -> list[int]:
        return sorted({self._ids(word)[0] for word in words})

    def labels(self, ids: Sequence[int]) -> list[str]:
        """One label per position. Tokens that spell a character together each show it, numbered."""
        labels: list[str] = []
        while (start := len(labels)) < len(ids):
            spans = (self.decode(ids[start : start + n]) for n in range(1, MAX_CHARACTER_BYTES + 1))
            size, text = next(((n, t) for n, t in enumerate(spans, start=1) if BROKEN not in t), (1, ""))
            labels += [f"{text} {k + 1}/{size}" for k in range(size)] if size > 1 else [self.texts[ids[start]]]
        return labels

    def starts_afresh(self, ids: Sequence[int]) -> bool:
        """Whether a word that follows these tokens has no space before it, as at the start of a chat answer."""
        return self.texts[ids[-1]][-1:].isspace() or ids[-1] in self.tokenizer.added_tokens_decoder

    def pin(self, word: Word, *, afresh: bool = False) -> Pin:
        """A bare word has a leading space, as in mid-sentence, unless `afresh`. Quotation marks mean the exact text."""
        if isinstance(word, int):
            if not 0 <= word < self.decoder.vocab_size:
                raise UserError(f"This model has no token {word}.")
            return Pin(self.texts[word], word)
        exact = len(word) > 2 and word[0] == word[-1] == '"'
        text = word[1:-1] if exact else word
        if not (text if exact else text.strip()) or len(text) > MAX_WORD_CHARACTERS:
            raise UserError(f"Type one word, of at most {MAX_WORD_CHARACTERS} characters.")
        spellings = [self._ids(form) for form in ([text] if exact or afresh or text[0] == " " else [f" {text}", text])]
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
