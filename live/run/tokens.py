"""A prompt as token ids, and the tokens that end its answer."""

from ...explorer.errors import UserError
from .engine import Model
from .protocols import Protocol
from .request import Prompt, Request


def _one_bos(model: Model, ids: list[int]) -> list[int]:
    """The ids with a doubled BOS token made single. Gemma also gets one if its tokenizer added none."""
    bos = model.vocabulary.tokenizer.bos_id
    if bos is None:
        return ids
    if ids[:2] == [bos, bos]:
        return ids[1:]
    return [bos, *ids] if model.is_gemma and ids[:1] != [bos] else ids


def encode_raw(model: Model, text: str) -> list[int]:
    """The token ids of a text, with no chat template around it."""
    return _one_bos(model, model.vocabulary.tokenizer.encode(text, add_special=True))


def _encode_chat(model: Model, prompt: Prompt, protocol: Protocol) -> list[int]:
    tokenizer = model.vocabulary.tokenizer
    exchanges = [*prompt.history, (prompt.text, prompt.prefill)]
    if not tokenizer.has_chat_template:
        lines = [f"Question: {question}\nAnswer: {answer}".rstrip() for question, answer in exchanges]
        return encode_raw(model, "\n".join(filter(None, [prompt.system, prompt.context, *lines])))
    turns = [{"role": "system", "content": prompt.system}] if prompt.system else []
    for index, (question, answer) in enumerate(exchanges):
        asked = protocol.user_turn(question, "" if index else prompt.context)
        turns += [{"role": "user", "content": asked}, {"role": "assistant", "content": answer}]
    return _one_bos(model, tokenizer.encode(tokenizer.chat(turns[:-1]) + prompt.prefill))


def encode(
    model: Model, prompt: Prompt, *, limit: int, n_new: int, protocol: Protocol = Protocol.STANDARD
) -> list[int]:
    """The token ids that the model is given for this prompt.

    Raises UserError if they are over `limit`, or leave no room for `n_new` more. A prompt is never cut.
    """
    if protocol is Protocol.ROUTER and (prompt.system or prompt.context):
        raise UserError("The router protocol has no system prompt or context. Clear them, or use another protocol.")
    ids = encode_raw(model, prompt.text) if prompt.raw else _encode_chat(model, prompt, protocol)
    if protocol.doubles_bos:
        if not model.is_gemma:
            raise UserError(f"The {protocol} protocol is for Gemma, not {model.name}. Use the standard one.")
        ids = [ids[0], *ids]
    if model.max_positions:
        limit = min(limit, model.max_positions - n_new)
    if len(ids) > limit:
        raise UserError(f"The prompt has {len(ids):,} tokens, over the limit of {limit:,}. Shorten it.")
    return ids


def prompt_ids(model: Model, request: Request) -> list[int]:
    """The token ids of a request's prompt, within that request's limits."""
    return encode(
        model, request.prompt, limit=request.max_prompt_tokens, n_new=request.n_new, protocol=request.protocol
    )


def stop_ids_for(model: Model, *, raw: bool = False) -> frozenset[int]:
    """The token ids that end an answer. A base model has no end of turn, so a line break ends its answer too."""
    if raw or model.vocabulary.tokenizer.has_chat_template:
        return model.stop_ids
    return model.stop_ids | {i for i, text in enumerate(model.vocabulary.texts) if "\n" in text}
