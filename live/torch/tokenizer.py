"""A tokenizer of the transformers library, as a `Vocabulary` needs it."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import transformers
from jinja2 import TemplateError
from transformers.utils.hub import cached_file

from ...explorer.errors import UserError, first_line


def load_tokenizer(model: str, revision: str | None) -> Any:
    """The model's tokenizer, which splits text as its own `tokenizer.json` says.

    transformers rebuilds a byte-level tokenizer from its class, and so drops any further step, such as SmolLM2's
    splitting of digits.
    """
    tokenizer: Any = transformers.AutoTokenizer.from_pretrained(model, revision=revision)
    backend = tokenizer.backend_tokenizer
    if type(backend.decoder).__name__ == "ByteLevel":
        # An older model has only a vocabulary and its merges.
        with suppress(OSError):
            published = backend.from_file(cached_file(model, "tokenizer.json", revision=revision))
            backend.normalizer, backend.pre_tokenizer = published.normalizer, published.pre_tokenizer
    return tokenizer


class TransformersTokenizer:
    """See `Tokenizer` in `live.run.vocabulary` for what each method gives."""

    def __init__(self, model_name: str, tokenizer: Any) -> None:
        self._model_name, self._tokenizer = model_name, tokenizer
        self.bos_id: int | None = tokenizer.bos_token_id
        self.added_ids = frozenset[int](tokenizer.added_tokens_decoder)
        self.has_chat_template = bool(tokenizer.chat_template)

    def encode(self, text: str, *, add_special: bool = False) -> list[int]:
        return list(self._tokenizer(text, add_special_tokens=add_special, verbose=False)["input_ids"])

    def decode(self, ids: Sequence[int], *, skip_special: bool = False) -> str:
        return str(self._tokenizer.decode(ids, skip_special_tokens=skip_special, clean_up_tokenization_spaces=False))

    def chat(self, turns: list[dict[str, str]]) -> str:
        try:
            text = self._tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except TemplateError as error:
            problem = first_line(error)
            raise UserError(f"{self._model_name} refuses this chat ({problem}). Try no system prompt.") from error
        return str(text)

    def tokens(self) -> list[tuple[str, str]]:
        ids = list(range(len(self._tokenizer)))
        pieces = self._tokenizer.convert_ids_to_tokens(ids)
        texts = self._tokenizer.backend_tokenizer.decode_batch([[i] for i in ids], skip_special_tokens=False)
        return [(piece or "", text) for piece, text in zip(pieces, texts, strict=True)]
