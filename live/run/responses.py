"""A given answer as tokens. It comes from any source, and the model reads it as if it had written it.

A text can be spelled in several ways, and the features depend on the spelling. The tokenizer's is used, unless the
text is the model's own greedy answer under the same token limit: that is read in the tokens that the model writes.
"""

from collections.abc import Sequence

from ...explorer.errors import UserError
from .engine import Model
from .request import EMPTY_RESPONSE, MAX_PROMPT_CHARACTERS
from .vocabulary import BROKEN, Vocabulary

# An answer that opens with one of these follows the prompt with no space.
CLOSING_MARKS = ".,;:!?)]}"


def _continuation(vocabulary: Vocabulary, prompt: Sequence[int], text: str) -> list[int]:
    """The text's tokens where they follow the prompt. Alone, some tokenizers would put a space before it."""
    if not vocabulary.starts_afresh(prompt) and text[0] not in CLOSING_MARKS:
        text = f" {text}"
    last = vocabulary.texts[prompt[-1]]
    before, joined = vocabulary.tokenizer.encode(last), vocabulary.tokenizer.encode(last + text)
    return joined[len(before) :] if joined[: len(before)] == before else vocabulary.tokenizer.encode(text)


def response_ids(model: Model, prompt: Sequence[int], response: str, limit: int) -> list[int]:
    """The token ids of an answer to this prompt, without a token that ends the turn.

    Raises UserError if it is empty, has more than `limit` tokens, or holds a special token. It is never cut.
    """
    vocabulary, text = model.vocabulary, response.strip()
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise UserError(f"The given answer is over the limit of {limit:,} tokens. Shorten it.")
    ids = _continuation(vocabulary, prompt, text) if text else []
    special = [i for i in ids if _is_special(model, i)]
    if special and special[-1] == ids[-1] and ids[-1] in model.stop_ids:
        ids, special = ids[:-1], special[:-1]
    if special:
        raise UserError(f"The given answer contains {vocabulary.texts[special[0]]}, a special token. Remove it.")
    if not ids:
        raise UserError(EMPTY_RESPONSE)
    if model.max_positions:
        limit = min(limit, model.max_positions - len(prompt))
    if len(ids) > limit:
        raise UserError(f"The given answer is over the limit of {limit:,} tokens. Shorten it.")
    return ids


def _is_special(model: Model, token: int) -> bool:
    """An added token may also be plain text, such as a run of spaces."""
    tokenizer = model.vocabulary.tokenizer
    return token in model.stop_ids or (
        token in tokenizer.added_ids and not tokenizer.decode([token], skip_special=True)
    )


def could_become(vocabulary: Vocabulary, ids: Sequence[int], text: str) -> bool:
    """Whether an answer that opens with these tokens could have this text when it ends."""
    written = vocabulary.tokenizer.decode(ids, skip_special=True).lstrip()
    return text.startswith(written.rstrip(BROKEN)) or written.rstrip() == text


def may_spell_otherwise(
    vocabulary: Vocabulary, ids: Sequence[int], likeliest: Sequence[int], stop_ids: frozenset[int]
) -> bool:
    """Whether the model might write this same text in other tokens. Only generating can settle that.

    `likeliest` has the model's own choice in place of each token, and then its choice after the last.
    """
    parting = next((n for n, token in enumerate(ids) if token != likeliest[n]), len(ids))
    if likeliest[parting] in stop_ids:
        return False
    return could_become(vocabulary, [*ids[:parting], likeliest[parting]], vocabulary.answer_text(ids))
