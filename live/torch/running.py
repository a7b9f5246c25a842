"""One live run, as a stream of patches that add up to a readout (see `explorer.readouts.schema`)."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict, replace
from itertools import chain
from typing import Any, cast

import torch
from torch import Tensor

from ...explorer.errors import UserError
from ...explorer.readouts import schema as readouts
from ...explorer.readouts.schema import (
    Ending,
    GridPart,
    Header,
    LensGrid,
    Patch,
    PinnedWord,
    PromptFields,
    Stop,
    Transcript,
)
from ...explorer.study.features import FEATURES
from ..run.interventions import Intervention, Steer
from ..run.request import PinRequest, Request
from .columns import ColumnReader, PreviousReads
from .controls import compare_with_controls
from .edits import edit_for
from .features import all_features, covers_band, reads_of
from .generation import Answer, Edit, generate, record
from .lens import Lens
from .loading import Loaded
from .readout import Summary, summarise
from .tokens import encode, has_chat_template
from .vocabulary import Pin

# Prompt columns are read out and sent this many at a time.
COLUMNS_PER_PATCH = 32
# The answer's text is sent at every token, and its columns in groups: each read is a pass over the whole head.
ANSWER_COLUMNS_PER_PATCH = 8


def stop_ids_for(loaded: Loaded, *, raw: bool = False) -> frozenset[int]:
    """The token ids that end an answer. A base model has no end of turn, so a line break ends its answer too."""
    if raw or has_chat_template(loaded.decoder):
        return loaded.decoder.stop_ids
    return loaded.decoder.stop_ids | {i for i, text in enumerate(loaded.vocabulary.texts) if "\n" in text}


def _lenses(loaded: Loaded, wanted: Sequence[str]) -> list[Lens]:
    """Those of the wanted kinds that the model has, in the order wanted. If it has none of them, its own lens."""
    if list(wanted) == ["relevance"] and "relevance" not in loaded.lenses:
        raise UserError(f"{loaded.decoder.name} has no relevance lens here. Make one with fit-lens --relevance.")
    return [loaded.lenses[kind] for kind in wanted if kind in loaded.lenses] or [loaded.lens]


def _rounded(values: Tensor) -> list[Any]:
    return values.double().round(decimals=4).tolist()


def _pin_entry(loaded: Loaded, pin: Pin) -> PinnedWord:
    return {"word": pin.word, "text": loaded.vocabulary.texts[pin.id], "note": pin.note, "ranks": {}}


def _columns(reader: ColumnReader, read: Summary, pins: list[Pin], sent_ids: set[int]) -> GridPart:
    """Reads [n_positions, n_layers, ...] as part of a readout. Token texts in `sent_ids` are not sent again."""
    loaded, kind = reader.loaded, reader.lens.kind
    new_ids = set(torch.cat([read.top_ids, read.word_ids]).flatten().tolist()) - sent_ids
    sent_ids |= new_ids
    entries = {str(pin.id): _pin_entry(loaded, pin) for pin in pins}
    for index, token in enumerate(reader.pins):
        entries[str(token)]["ranks"][kind] = read.ranks[..., index].tolist()
    grid: LensGrid = {
        "entropy": _rounded(read.entropy),
        "top_ids": read.top_ids.tolist(),
        "top_probs": _rounded(read.top_probs),
        "word_ids": read.word_ids.tolist(),
        "word_probs": _rounded(read.word_probs),
    }
    vocab = {str(i): loaded.vocabulary.texts[i] for i in sorted(new_ids)}
    return {"lenses": {kind: grid}, "vocab": vocab, "pins": entries}


def run(loaded: Loaded, request: Request, previous: PreviousReads | None = None) -> Iterator[Patch]:
    """The plain run; then, if there is an intervention, the edited run and its comparison with controls.

    With `previous`, the plain run reuses the columns that it shares with the last run that was given it.
    """
    protocol, vocabulary = request.protocol, loaded.vocabulary
    n_new = protocol.new_tokens(request.max_new_tokens)
    ids = encode(loaded.decoder, request.prompt, limit=request.max_prompt_tokens, n_new=n_new, protocol=protocol)
    pins = [vocabulary.pin(word) for word in request.pins]
    if not request.intervention:
        yield from _run_once(loaded, request, ids, n_new, pins, previous=previous)
        return
    intervention, words, measured = _fitted_to_prompt(loaded, request.intervention, ids)
    edit = edit_for(loaded, intervention, ids)
    yield from _run_once(loaded, request, ids, n_new, [*pins, *words], previous=previous)
    for patch in _run_once(loaded, request, ids, n_new, [*pins, *words], edit=edit):
        yield patch | {"into": "edited"}
    stop_ids = stop_ids_for(loaded, raw=request.prompt.raw)
    yield {"set": {"intervention": compare_with_controls(loaded, intervention, edit, ids, n_new, stop_ids, measured)}}


def _fitted_to_prompt(
    loaded: Loaded, asked: Intervention, prompt: list[int]
) -> tuple[Intervention, list[Pin], int | None]:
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


def _header(loaded: Loaded, request: Request, n_prompt: int, n_new: int, pins: list[Pin]) -> Header:
    decoder = loaded.decoder
    header: Header = {
        "format": readouts.FORMAT,
        "version": readouts.VERSION,
        "model": decoder.name,
        "precision": loaded.precision,
        "lens_sha256": loaded.lens_sha256,
        "protocol": request.protocol,
        "prompt": cast(PromptFields, asdict(request.prompt)),
        "layers": loaded.lens.layers(decoder),
        "band": [decoder.band[0], decoder.band[-1]],
        "vocab_size": decoder.vocab_size,
        "n_prompt": n_prompt,
        "max_new_tokens": n_new,
        "pinned_ids": {pin.word: pin.id for pin in pins},
    }
    if loaded.lens_note:
        header["lens_note"] = loaded.lens_note
    return header


def _ending(loaded: Loaded, answer: Answer, n_new: int, *, keep_end: bool) -> Ending:
    """Why the answer ended, and its features. `answer.hidden` has every layer that the lens reads."""
    is_empty = len(answer.ids) == (1 if keep_end and answer.ended else 0)
    features = {}
    if not is_empty and covers_band(loaded):
        band = [loaded.lens.layers(loaded.decoder).index(layer) for layer in loaded.decoder.band]
        answer = replace(answer, hidden=[hidden[band] for hidden in answer.hidden])
        features = all_features(answer, reads_of(loaded, loaded.lens, [answer])[0])
    stop: Stop
    if not n_new:
        stop = "none asked"
    elif is_empty:
        stop = "at once"
    else:
        stop = "end" if answer.ended else "limit"
    return {"features": {k: v for k, v in features.items() if k in FEATURES}, "detector_inputs": features, "stop": stop}


def _run_once(
    loaded: Loaded,
    request: Request,
    ids: list[int],
    n_new: int,
    pins: list[Pin],
    *,
    edit: Edit | None = None,
    previous: PreviousReads | None = None,
) -> Iterator[Patch]:
    """The first lens's grid grows with the answer. The other lenses follow in turn, and then the ending."""
    decoder, vocabulary, layers = loaded.decoder, loaded.vocabulary, loaded.lens.layers(loaded.decoder)
    stop_ids, keep_end = stop_ids_for(loaded, raw=request.prompt.raw), request.protocol.keeps_end
    steps = generate(decoder, [ids], max(1, n_new), layers, stop_ids=stop_ids, whole_prompt=True, edit=edit)
    first_step = next(steps)
    # With nothing pinned, follow the answer's first token: its ranks come free in this pass.
    pins = pins or [Pin(vocabulary.texts[first_step.tokens[0]], first_step.tokens[0])]
    yield {"set": _header(loaded, request, len(ids), n_new, pins)}

    # The tokens that went into the model, and for each the residuals [n_layers, d_model] after it.
    answer, fed, residuals, sent_ids = Answer(), list(ids), list[Tensor](), set[int]()

    def transcript(n_read: int) -> Transcript:
        text = vocabulary.decode(answer.ids, skip_special=True).strip()
        return {"input_ids": fed[:n_read], "tokens": vocabulary.labels(fed)[:n_read], "answer": text}

    def unread_columns(reader: ColumnReader) -> Iterator[GridPart]:
        while waiting := residuals[reader.n_read :][:COLUMNS_PER_PATCH]:
            yield _columns(reader, reader.read(fed, torch.stack(waiting, dim=1)), pins, sent_ids)

    def reader_for(lens: Lens) -> ColumnReader:
        borrowed = (
            loans.enter_context(previous.borrowed(loaded, lens.kind, len(layers), request.visitor))
            if previous
            else None
        )
        return ColumnReader(loaded, lens, list(dict.fromkeys(pin.id for pin in pins)), borrowed)

    with ExitStack() as loans:
        first, *others = map(reader_for, _lenses(loaded, request.lenses))
        for n_generated, step in enumerate(chain([first_step], steps), start=1):
            if n_new:
                record([answer], step, stop_ids, keep_end=keep_end)
            residuals += step.hidden[:, 0].unbind(dim=1)
            is_last = step.tokens[0] in stop_ids or n_generated >= n_new
            if is_last or (n_generated - 1) % ANSWER_COLUMNS_PER_PATCH == 0:
                for part in unread_columns(first):
                    yield {"add": part, "set": transcript(first.n_read)}
            else:
                yield {"set": transcript(first.n_read)}
            if not is_last:
                fed.append(step.tokens[0])
        for reader in others:
            for part in unread_columns(reader):
                yield {"add": part, "set": {}}
    yield {"set": _ending(loaded, answer, n_new, keep_end=keep_end)}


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
    for kind, lens in loaded.lenses.items():
        parts = [
            summarise(decoder, lens.transport(hidden, layers), top_k=1, targets=torch.tensor([pin.id])).ranks[..., 0]
            for hidden in torch.split(step.hidden[:, 0], COLUMNS_PER_PATCH, dim=1)
        ]
        entry["ranks"][kind] = torch.cat(parts, dim=1).T.tolist()
    return {str(pin.id): entry}
