"""Turn a prompt into token ids."""

from jinja2 import TemplateError

from ...explorer.errors import UserError, first_line
from ..run.protocols import Protocol
from ..run.request import Prompt
from .decoder import Decoder


def _one_bos(decoder: Decoder, ids: list[int]) -> list[int]:
    """The ids with a doubled BOS token made single. Gemma also gets one if its tokenizer added none."""
    bos = decoder.tokenizer.bos_token_id
    if ids[:2] == [bos, bos]:
        return ids[1:]
    return [bos, *ids] if decoder.config.model_type.startswith("gemma") and ids[:1] != [bos] else ids


def encode_raw(decoder: Decoder, text: str) -> list[int]:
    """The token ids of a text, with no chat template around it."""
    return _one_bos(decoder, decoder.tokenizer(text, verbose=False)["input_ids"])


def has_chat_template(decoder: Decoder) -> bool:
    """Whether the model was made for chat. A base model has no template."""
    return bool(decoder.tokenizer.chat_template)


def _encode_chat(decoder: Decoder, prompt: Prompt, protocol: Protocol) -> list[int]:
    exchanges = [*prompt.history, (prompt.text, prompt.prefill)]
    if not has_chat_template(decoder):
        lines = [f"Question: {question}\nAnswer: {answer}".rstrip() for question, answer in exchanges]
        return encode_raw(decoder, "\n".join(filter(None, [prompt.system, prompt.context, *lines])))
    turns = [{"role": "system", "content": prompt.system}] if prompt.system else []
    for index, (question, answer) in enumerate(exchanges):
        asked = protocol.user_turn(question, "" if index else prompt.context)
        turns += [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]
    try:
        text = decoder.tokenizer.apply_chat_template(
            turns[:-1], tokenize=False, add_generation_prompt=True, enable_thinking=False
        )
    except TemplateError as error:
        raise UserError(f"{decoder.name} refuses this chat ({first_line(error)}). Try no system prompt.") from error
    ids = decoder.tokenizer(text + prompt.prefill, add_special_tokens=False, verbose=False)["input_ids"]
    return _one_bos(decoder, ids)


def encode(
    decoder: Decoder, prompt: Prompt, *, limit: int, n_new: int, protocol: Protocol = Protocol.STANDARD
) -> list[int]:
    """The token ids that the model is given for this prompt.

    Raises UserError if they are over `limit`, or leave no room for `n_new` more. A prompt is never cut.
    """
    if protocol is Protocol.ROUTER and (prompt.system or prompt.context):
        raise UserError("The router protocol has no system prompt or context. Clear them, or use another protocol.")
    ids = encode_raw(decoder, prompt.text) if prompt.raw else _encode_chat(decoder, prompt, protocol)
    if protocol.doubles_bos:
        if not decoder.config.model_type.startswith("gemma"):
            raise UserError(f"The {protocol} protocol is for Gemma, not {decoder.name}. Use the standard one.")
        ids = [decoder.tokenizer.bos_token_id, *ids]
    limit = min(limit, getattr(decoder.config, "max_position_embeddings", limit + n_new) - n_new)
    if len(ids) > limit:
        raise UserError(f"The prompt has {len(ids):,} tokens, over the limit of {limit:,}. Shorten it.")
    return ids
