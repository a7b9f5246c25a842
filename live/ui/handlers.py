"""The Live page's handlers. Only the function given to `on_gpu` touches the model."""

import html
import logging
import operator
import re
import threading
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any

import gradio as gr
from cachetools import LRUCache
from pydantic import TypeAdapter, ValidationError

from ...explorer.catalog import Catalog
from ...explorer.errors import UserError, for_a_page
from ...explorer.formatting import to_json
from ...explorer.readouts.schema import Patch, assemble
from ..detectors import assess, detector_for
from ..hardware import on_zero_gpu, share_the_processor
from ..run.request import PAGE_LENSES, PinRequest, Request
from ..service import LiveService

PIN_SECONDS = 15
MAX_TICKET = 64


@dataclass(frozen=True)
class Call:
    """What the page's script asks of a model. `study` names the study whose trace a run repeats."""

    request: Request | PinRequest
    model: str = ""
    study: str = ""


CALL = TypeAdapter(Call)


def gpu_seconds(_model: str, request: Request | PinRequest) -> int:
    """The seconds to ask ZeroGPU for, at an estimated 8 tokens a second. It checks them against the quota first."""
    if isinstance(request, PinRequest):
        return PIN_SECONDS
    n_runs = 5 if request.intervention else 1
    return min(80, 10 + n_runs * request.n_new // 8)


def on_gpu(function: Callable[..., Any]) -> Callable[..., Any]:
    """On ZeroGPU, the function as the `spaces` package runs it: in a forked worker, if the visitor has the quota."""
    if not on_zero_gpu():
        return function
    import spaces

    wrapped: Callable[..., Any] = spaces.GPU(duration=gpu_seconds)(function)
    return wrapped


def _parse(text: str) -> Call:
    try:
        return CALL.validate_json(text)
    except ValidationError as error:
        causes = (problem.get("ctx", {}).get("error") for problem in error.errors())
        ours = next((cause for cause in causes if isinstance(cause, UserError)), None)
        raise ours or UserError("A setting is not valid. Check the numbers, or reload the page.") from error


class Handlers:
    """Runs and pins, as streams of text for the page's script."""

    def __init__(self, service: LiveService, catalog: Catalog) -> None:
        # This must come before LightGBM loads, and a visitor may cause that before any run loads the model.
        share_the_processor()
        # The model gets one thread. Gradio moves a run between dozens, and torch keeps buffers in each that it meets.
        call = operator.call if on_zero_gpu() else ThreadPool(1).apply

        def patches(model: str, request: Request | PinRequest) -> Iterator[Patch]:
            step = partial(next, service.patches(model, request), None)
            while (patch := call(step)) is not None:
                yield patch

        self.service, self.catalog, self._on_gpu = service, catalog, on_gpu(patches)
        # A stop may arrive before its run has left the queue.
        self._stopped: LRUCache[str, bool] = LRUCache(1000)
        self._stopping = threading.Lock()
        if on_zero_gpu():
            # A worker's loads are lost when it ends, so everything is loaded before the first fork.
            for model in service.models:
                _ = service.loaded(model).not_words

    def patches(self, model: str, request: Request | PinRequest) -> Iterator[Patch]:
        """Every use of the model goes through here, so that a refusal for quota always becomes a message."""
        sent = []
        try:
            for patch in self._on_gpu(model, request):
                if "error" in patch.get("set", {}):
                    patch["set"]["error"] = for_a_page(patch["set"]["error"])
                sent.append(patch)
                yield patch
        except gr.Error as error:
            text = html.unescape(re.sub(r"<[^>]*>", "", error.message))
            raise UserError(f"{error.title}: {text}") from error
        if isinstance(request, Request) and "error" not in (readout := assemble(sent)):
            yield {"set": {"risk": assess(detector_for(self.service.spec(model)), readout, self.catalog)}}

    def stop(self, ticket: str) -> None:
        """End this call at its next patch.

        Gradio's own cancelling will not do. It reports the cancelled event as a failure, late and under no name,
        which the page cannot tell from a failure of the next run.
        """
        with self._stopping:
            self._stopped[ticket[:MAX_TICKET]] = True

    def stream(self, ticket: str, call: str, visitor: str) -> Iterator[str]:
        """A line with the ticket, a line per patch, and an empty line at the end.

        Each yield is all that was sent so far. Gradio transmits only the new part, and a skipped update loses nothing.
        """
        text = f"{ticket[:MAX_TICKET]}\n"
        yield text
        try:
            with closing(self._answer(call, visitor)) as patches:
                while ticket[:MAX_TICKET] not in self._stopped and (patch := next(patches, None)):
                    text += to_json(patch) + "\n"
                    yield text
        except UserError as error:
            text += to_json({"set": {"error": for_a_page(error)}}) + "\n"
        except Exception:
            logging.getLogger(__name__).exception("A live run failed.")
            text += to_json({"set": {"error": "The run failed before it finished. Try again."}}) + "\n"
        yield text + "\n"

    def _answer(self, text: str, visitor: str) -> Generator[Patch, None, None]:
        call, models = _parse(text), self.service.models
        request = call.request
        model = next((name for name in models if name.lower() == call.model.lower()), models[0])
        if isinstance(request, Request):
            request = replace(
                request, lenses=PAGE_LENSES, max_prompt_tokens=self.service.max_prompt_tokens, visitor=visitor
            )
            for name in models if call.study else ():
                if (made := detector_for(self.service.spec(name))) and made.study == call.study:
                    model, request = name, replace(request, protocol=made.protocol, max_new_tokens=made.new_tokens)
        yield from self.patches(model, request)
