"""One live run, as a stream of patches that add up to a readout (see `explorer.readouts.schema`)."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any, cast

import torch
from torch import Tensor

from ...explorer.errors import UserError
from ...explorer.readouts import schema as readouts
from ...explorer.readouts.schema import Columns, Header, Patch, PinnedWord, PromptFields, Stop, Transcript
from ...explorer.traces.features import FEATURES
from ..interventions import Intervention, Steer
from ..request import PinRequest, Request
from .controls import compare_with_controls
from .edits import edit_for
from .features import all_features, covers_band, reads_of
from .generation import Answer, Edit, generate, record
from .lens import LOGIT_LENS, Lens
from .loading import Loaded
from .readout import summarise
from .tokens import encode, has_chat_template
from .vocabulary import Pin

TOP_K = 10
# Prompt columns are read out and sent this many at a time.
COLUMNS_PER_PATCH = 32


def stop_ids_for(loaded: Loaded, *, raw: bool = False) -> frozenset[int]:
    """A base model has no end of turn, so its answer to a question ends with the line."""
    if raw or has_chat_template(loaded.decoder):
        return loaded.decoder.stop_ids
    return loaded.decoder.stop_ids | {i for i, text in enumerate(loaded.vocabulary.texts) if "\n" in text}


def _lenses(loaded: Loaded, wanted: Sequence[str]) -> dict[str, Lens]:
    available = {lens.kind: lens for lens in (loaded.lens, LOGIT_LENS)}
    return {kind: lens for kind, lens in available.items() if kind in wanted} or available


def _by_position(values: Tensor, digits: int | None = None) -> list[Any]:
    values = values.transpose(0, 1)
    return (values if digits is None else values.double().round(decimals=digits)).tolist()


def _pin_entry(loaded: Loaded, pin: Pin) -> PinnedWord:
    return {"word": pin.word, "text": loaded.vocabulary.texts[pin.id], "note": pin.note, "ranks": {}}


def columns(loaded: Loaded, lenses: dict[str, Lens], layers: list[int], hidden: Tensor, pins: list[Pin]) -> Columns:
    """The part of a readout for residuals [n_layers, n_positions, d_model]."""
    vocabulary = loaded.vocabulary
    pin_ids = list(dict.fromkeys(pin.id for pin in pins))
    part: Columns = {"lenses": {}, "vocab": {}, "pins": {str(pin.id): _pin_entry(loaded, pin) for pin in pins}}
    for kind, lens in lenses.items():
        moved = lens.transport(hidden, layers)
        read = summarise(
            loaded.decoder, moved, top_k=TOP_K, targets=torch.tensor(pin_ids), not_words=vocabulary.not_words
        )
        part["lenses"][kind] = {
            "entropy": _by_position(read.entropy, 4),
            "top_ids": _by_position(read.top_ids),
            "top_probs": _by_position(read.top_probs, 4),
            "word_ids": _by_position(read.word_ids),
            "word_probs": _by_position(read.word_probs, 4),
        }
        part["vocab"] |= {
            str(i): vocabulary.texts[i] for i in torch.cat([read.top_ids, read.word_ids]).flatten().tolist()
        }
        for index, token in enumerate(pin_ids):
            part["pins"][str(token)]["ranks"][kind] = _by_position(read.ranks[..., index])
    return part


def run(loaded: Loaded, request: Request) -> Iterator[Patch]:
    """The plain run; then, if there is an intervention, the edited run and its comparison with controls."""
    protocol, vocabulary = request.protocol, loaded.vocabulary
    n_new = protocol.new_tokens(request.max_new_tokens)
    ids = encode(loaded.decoder, request.prompt, limit=request.max_prompt_tokens, n_new=n_new, protocol=protocol)
    pins = [vocabulary.pin(word) for word in request.pins]
    if not request.intervention:
        yield from _run_once(loaded, request, ids, n_new, pins)
        return
    intervention, words, measured = _in_place(loaded, request.intervention, ids)
    edit = edit_for(loaded, intervention, ids)
    yield from _run_once(loaded, request, ids, n_new, [*pins, *words])
    for patch in _run_once(loaded, request, ids, n_new, [*pins, *words], edit):
        yield patch | {"into": "edited"}
    stop_ids = stop_ids_for(loaded, raw=request.prompt.raw)
    yield {"set": {"intervention": compare_with_controls(loaded, intervention, edit, ids, n_new, stop_ids, measured)}}


def _in_place(loaded: Loaded, asked: Intervention, prompt: list[int]) -> tuple[Intervention, list[Pin], int | None]:
    """The intervention to run, the words to pin for it, and the token to measure if it is a steer.

    That token is the one with which the word would begin after this prompt: "No" in chat, " No" in mid-sentence.
    """
    vocabulary = loaded.vocabulary
    words = [vocabulary.pin(word) for word in asked.words]
    if not isinstance(asked, Steer):
        return asked, words, None
    measured = vocabulary.pin(asked.word, afresh=vocabulary.starts_afresh(prompt))
    # Part of a word has little of its meaning, so the push then takes the word's mid-sentence token.
    pushed = words[0] if measured.note else measured
    pins = [measured] if pushed.id == measured.id else [replace(pushed, word=vocabulary.texts[pushed.id]), measured]
    return replace(asked, word=pushed.id), pins, measured.id


def _run_once(
    loaded: Loaded, request: Request, ids: list[int], n_new: int, pins: list[Pin], edit: Edit | None = None
) -> Iterator[Patch]:
    decoder, vocabulary = loaded.decoder, loaded.vocabulary
    lenses, layers = _lenses(loaded, request.lenses), loaded.lens.layers(decoder)
    stop_ids, keep_end = stop_ids_for(loaded, raw=request.prompt.raw), request.protocol.keeps_end
    header: Header = {
        "format": readouts.FORMAT,
        "version": readouts.VERSION,
        "model": decoder.name,
        "precision": loaded.precision,
        "lens_sha256": loaded.lens_sha256,
        "protocol": request.protocol,
        "prompt": cast(PromptFields, asdict(request.prompt)),
        "layers": layers,
        "band": [decoder.band[0], decoder.band[-1]],
        "vocab_size": decoder.vocab_size,
        "n_prompt": len(ids),
        "max_new_tokens": n_new,
        "pinned_ids": {},
    }
    answer, fed, sent = Answer(), list(ids), set[str]()
    steps = generate(decoder, [ids], max(1, n_new), layers, stop_ids=stop_ids, whole_prompt=True, edit=edit)
    for index, step in enumerate(steps):
        if index == 0:
            # With nothing pinned, follow the answer's first token: its ranks come free in this pass.
            pins = pins or [Pin(vocabulary.texts[step.tokens[0]], step.tokens[0])]
            yield {"set": header | {"pinned_ids": {pin.word: pin.id for pin in pins}}}
        if n_new:
            record([answer], step, stop_ids, keep_end=keep_end)
        text = vocabulary.decode(answer.ids, skip_special=True)
        n_read = len(fed) - step.hidden.shape[2]
        for hidden in torch.split(step.hidden[:, 0], COLUMNS_PER_PATCH, dim=1):
            part = columns(loaded, lenses, layers, hidden, pins)
            part["vocab"] = {key: word for key, word in part["vocab"].items() if key not in sent}
            sent |= part["vocab"].keys()
            n_read += hidden.shape[1]
            shown: Transcript = {
                "input_ids": fed[:n_read],
                "tokens": vocabulary.labels(fed)[:n_read],
                "answer": text.strip(),
            }
            yield {"add": part, "set": shown}
        fed.append(step.tokens[0])

    is_empty = len(answer.ids) == int(keep_end and answer.ended)
    features = {}
    if not is_empty and covers_band(loaded):
        band = [layers.index(layer) for layer in decoder.band]
        answer.hidden = [hidden[band] for hidden in answer.hidden]
        features = all_features(answer, reads_of(loaded, loaded.lens, [answer])[0])
    stop: Stop = "none asked" if not n_new else "at once" if is_empty else "end" if answer.ended else "limit"
    yield {
        "set": {
            "features": {k: v for k, v in features.items() if k in FEATURES},
            "detector_inputs": features,
            "stop": stop,
        }
    }


def ranks_for(loaded: Loaded, request: PinRequest, max_tokens: int) -> dict[str, PinnedWord]:
    """Pin a word on a readout by one forward pass over its tokens. Nothing is generated, or kept between calls."""
    decoder, ids = loaded.decoder, request.input_ids
    if (request.model, request.lens_sha256) != (decoder.name, loaded.lens_sha256):
        raise UserError("This readout was made with another model or lens, so only its stored words can be pinned.")
    if not 0 < request.n_prompt <= len(ids) <= max_tokens or not all(0 <= i < decoder.vocab_size for i in ids):
        raise UserError("This readout's tokens do not fit this model or its limits.")
    pin = loaded.vocabulary.pin(request.word)
    layers, entry = loaded.lens.layers(decoder), _pin_entry(loaded, pin)
    edit = edit_for(loaded, request.intervention, ids[: request.n_prompt]) if request.intervention else None
    step = next(generate(decoder, [ids], 1, layers, whole_prompt=True, edit=edit))
    for kind, lens in _lenses(loaded, ()).items():
        parts = [
            summarise(decoder, lens.transport(hidden, layers), top_k=1, targets=torch.tensor([pin.id])).ranks[..., 0]
            for hidden in torch.split(step.hidden[:, 0], COLUMNS_PER_PATCH, dim=1)
        ]
        entry["ranks"][kind] = _by_position(torch.cat(parts, dim=1))
    return {str(pin.id): entry}
