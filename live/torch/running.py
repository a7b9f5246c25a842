"""The server's runs: `live.run.running` on the torch engine, and the interventions, which only this engine has."""

from collections.abc import Iterator
from dataclasses import replace

from ...explorer.readouts.schema import Patch
from ..run import running
from ..run.engine import without_waiting
from ..run.interventions import Intervention, Steer
from ..run.request import PinRequest, Request
from ..run.tokens import prompt_ids, stop_ids_for
from ..run.vocabulary import Pin
from .columns import PreviousReads
from .controls import compare_with_controls
from .edits import edit_for
from .engine import TorchEngine
from .loading import Loaded


def run(loaded: Loaded, request: Request, previous: PreviousReads | None = None) -> Iterator[Patch]:
    """The plain run; then, if there is an intervention, the edited run and its comparison with controls.

    With `previous`, the plain run reuses the columns that it shares with the last run that was given it.
    """
    plain = TorchEngine(loaded, protocol=request.protocol, previous=previous, visitor=request.visitor)
    if not request.intervention:
        yield from without_waiting(running.run(plain, request))
        return
    ids, stop_ids = prompt_ids(loaded.decoder, request), stop_ids_for(loaded.decoder, raw=request.prompt.raw)
    intervention, words, measured = _fitted_to_prompt(loaded, request.intervention, ids)
    edit = edit_for(loaded, intervention, ids)
    yield from without_waiting(running.run(plain, request, words))
    edited = TorchEngine(loaded, protocol=request.protocol, edit=edit)
    for patch in without_waiting(running.run(edited, request, words)):
        yield patch | {"into": "edited"}
    comparison = compare_with_controls(loaded, intervention, edit, ids, request.n_new, stop_ids, measured)
    yield {"set": {"intervention": comparison}}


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


def pin_later(loaded: Loaded, request: PinRequest, max_tokens: int) -> Iterator[Patch]:
    """The one patch that pins a word on a readout, edited or not. Nothing is generated, or kept between calls."""
    running.require_same_model(TorchEngine(loaded), request, max_tokens)
    prompt = request.input_ids[: request.n_prompt]
    edit = edit_for(loaded, request.intervention, prompt) if request.intervention else None
    return without_waiting(running.pin_later(TorchEngine(loaded, edit=edit), request))
