"""One run on any engine, as a stream of patches that add up to a readout (see `explorer.readouts.schema`)."""

from collections.abc import AsyncGenerator, AsyncIterator, Sequence
from contextlib import ExitStack
from dataclasses import asdict
from typing import cast

import numpy as np

from ...explorer.errors import UserError
from ...explorer.readouts import schema
from ...explorer.readouts.schema import Ending, GridPart, Header, Patch, PinnedWord, PromptFields, Stop, Transcript
from ...explorer.study.features import FEATURES
from .engine import Columns, Engine, Pass
from .features import all_features, covers_band, read_indices, read_records
from .replaying import END, replay
from .request import PinRequest, Request
from .tokens import prompt_ids, stop_ids_for
from .vocabulary import Pin

# The answer's text is sent at every token, and its columns in groups: each read is a pass over the whole head.
ANSWER_COLUMNS_PER_PATCH = 8


def _lens_kinds(engine: Engine, wanted: Sequence[str]) -> list[str]:
    """Those of the wanted kinds that the model has, in the order wanted. If it has none of them, its own lens."""
    if list(wanted) == ["relevance"] and "relevance" not in engine.lenses.kinds:
        raise UserError(
            f"{engine.model.name} has no relevance lens here. On the command line, fit-lens --relevance makes one."
        )
    return [kind for kind in wanted if kind in engine.lenses.kinds] or engine.lenses.kinds[:1]


def _pin_entry(engine: Engine, pin: Pin) -> PinnedWord:
    return {"word": pin.word, "text": engine.model.vocabulary.texts[pin.id], "note": pin.note, "ranks": {}}


def _header(
    engine: Engine, request: Request, n_prompt: int, pins: list[Pin], given: schema.GivenAnswer | None
) -> Header:
    model = engine.model
    header: Header = {
        "format": schema.FORMAT,
        "version": schema.VERSION,
        "model": model.name,
        "precision": engine.precision,
        "lens_sha256": engine.lenses.sha256,
        "protocol": request.protocol,
        "prompt": cast(PromptFields, asdict(request.prompt)),
        "layers": engine.lenses.layers,
        "band": [model.band[0], model.band[-1]],
        "vocab_size": model.vocabulary.size,
        "n_prompt": n_prompt,
        "max_new_tokens": request.n_new,
        "pinned_ids": {pin.word: pin.id for pin in pins},
    }
    if engine.lenses.note:
        header["lens_note"] = engine.lenses.note
    if given:
        header["given"] = given
    return header


class _Grids:
    """A run's grids as they are sent. It remembers how far each lens has read, and which tokens' texts have gone."""

    def __init__(self, engine: Engine, model_pass: Pass, pins: list[Pin]) -> None:
        self._engine, self._pass, self._pins = engine, model_pass, pins
        self._pinned_ids = list(dict.fromkeys(pin.id for pin in pins))
        self._sent_ids: set[int] = set()
        self.n_read = dict.fromkeys(engine.lenses.kinds, 0)

    async def read_to(self, kind: str, end: int) -> AsyncIterator[GridPart]:
        """This lens's unread columns before position `end`, a few at a time."""
        while (start := self.n_read[kind]) < end:
            positions = range(start, min(end, start + self._engine.columns_per_read))
            columns = await self._pass.columns(kind, positions, self._pinned_ids)
            self.n_read[kind] = positions.stop
            yield self._part(kind, columns)

    def _part(self, kind: str, columns: Columns) -> GridPart:
        new_ids = set(np.append(columns.top_ids, columns.word_ids).tolist()) - self._sent_ids
        self._sent_ids |= new_ids
        pins = {str(pin.id): _pin_entry(self._engine, pin) for pin in self._pins}
        for index, token in enumerate(self._pinned_ids):
            pins[str(token)]["ranks"][kind] = columns.ranks[..., index].tolist()
        grid: schema.LensGrid = {
            "entropy": columns.entropy.round(4).tolist(),
            "top_ids": columns.top_ids.tolist(),
            "top_probs": columns.top_probs.round(4).tolist(),
            "word_ids": columns.word_ids.tolist(),
            "word_probs": columns.word_probs.round(4).tolist(),
        }
        texts = self._engine.model.vocabulary.texts
        return {"lenses": {kind: grid}, "vocab": {str(i): texts[i] for i in sorted(new_ids)}, "pins": pins}


async def _features(model_pass: Pass, n_prompt: int, answer: list[int], logprobs: list[float]) -> dict[str, float]:
    """An answer's features. Each of its tokens is read at the position that produced it."""
    indices = read_indices(len(answer))
    reads = await model_pass.band_reads([n_prompt - 1 + i for i in indices], [answer[i] for i in indices])
    return all_features(logprobs, read_records(reads, len(answer)))


async def run(engine: Engine, request: Request, more_pins: Sequence[Pin] = ()) -> AsyncGenerator[Patch, None]:
    """Answer greedily or take the given answer, and read every layer at every token. It makes no intervention.

    The first lens's grid grows with the answer, unless the request wants the answer first. Then come the ending, so
    that a slow engine's risk need not wait, and the other lenses in turn.
    """
    model, vocabulary, n_new = engine.model, engine.model.vocabulary, request.n_new
    prompt = prompt_ids(model, request)
    pins = [*map(vocabulary.pin, request.pins), *more_pins]
    first_lens, *other_lenses = _lens_kinds(engine, request.lenses)
    stop_ids = stop_ids_for(model, raw=request.prompt.raw)
    # `fed` holds the tokens that have gone into the model: the prompt, and all of the answer but its last token.
    fed, answer, logprobs = list(prompt), list[int](), list[float]()

    with ExitStack() as passes:
        given = None
        if request.response is None:
            model_pass = passes.enter_context(engine.start(prompt))
            step = model_pass.step
        else:
            replayed = await replay(engine, passes, request, prompt, request.response)
            model_pass, step = replayed.model_pass, replayed.step
            # A line break does not end a given answer, as it would a base model's own.
            n_new, stop_ids, given = replayed.n_steps, model.stop_ids | {END}, replayed.given
        token, logprob = await step()
        # With nothing pinned, follow the answer's first token.
        pins = pins or [Pin(vocabulary.texts[token], token)]
        grids = _Grids(engine, model_pass, pins)
        yield {"set": _header(engine, request, len(prompt), pins, given)}

        def transcript() -> Transcript:
            n_read, text = grids.n_read[first_lens], vocabulary.answer_text(answer)
            return {"input_ids": fed[:n_read], "tokens": vocabulary.labels(fed)[:n_read], "answer": text}

        while True:
            has_ended, n_steps = token in stop_ids, len(fed) - len(prompt) + 1
            if n_new and (request.protocol.keeps_end or not has_ended):
                answer.append(token)
                logprobs.append(logprob)
            yield {"set": transcript()}
            is_last = has_ended or n_steps >= n_new
            if is_last or (not request.answer_first and (n_steps - 1) % ANSWER_COLUMNS_PER_PATCH == 0):
                async for part in grids.read_to(first_lens, len(fed)):
                    yield {"add": part, "set": transcript()}
            if is_last:
                break
            fed.append(token)
            token, logprob = await step()

        stop = _stop(n_new, n_steps, has_ended=has_ended)
        features: dict[str, float] = {}
        if stop in ("end", "limit") and covers_band(model, engine.lenses.layers):
            features = await _features(model_pass, len(prompt), answer, logprobs)
        of_the_study = {name: value for name, value in features.items() if name in FEATURES}
        yield {"set": Ending(features=of_the_study, detector_inputs=features, stop=stop)}

        for kind in other_lenses:
            async for part in grids.read_to(kind, len(fed)):
                yield {"add": part, "set": {}}


def _stop(n_new: int, n_steps: int, *, has_ended: bool) -> Stop:
    """Why the answer ended."""
    if not n_new:
        return "none asked"
    if not has_ended:
        return "limit"
    return "at once" if n_steps == 1 else "end"


def require_same_model(engine: Engine, request: PinRequest, max_tokens: int) -> None:
    """Refuse to pin a word on a readout that this engine could not have made."""
    ids, vocab_size = request.input_ids, engine.model.vocabulary.size
    if (request.model, request.lens_sha256) != (engine.model.name, engine.lenses.sha256):
        raise UserError("This readout was made with another model or lens, so only its stored words can be pinned.")
    if not 0 < request.n_prompt <= len(ids) <= max_tokens or not all(0 <= i < vocab_size for i in ids):
        raise UserError("This readout's tokens do not fit this model or its limits.")


async def pin_later(engine: Engine, request: PinRequest) -> AsyncGenerator[Patch, None]:
    """The one patch that pins a word on a readout, by one more pass over its tokens. See `require_same_model`."""
    pin, n_tokens = engine.model.vocabulary.pin(request.word), len(request.input_ids)
    entry = _pin_entry(engine, pin)
    with engine.start(request.input_ids) as model_pass:
        await model_pass.step()
        for kind in engine.lenses.kinds:
            entry["ranks"][kind] = []
            for start in range(0, n_tokens, engine.columns_per_read):
                positions = range(start, min(n_tokens, start + engine.columns_per_read))
                columns = await model_pass.columns(kind, positions, [pin.id])
                entry["ranks"][kind] += columns.ranks[..., 0].tolist()
    yield {"add": {"lenses": {}, "vocab": {}, "pins": {str(pin.id): entry}}, "set": {}}
