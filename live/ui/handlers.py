"""The Live page's handlers. Only the two functions given to `on_gpu` touch the model."""

import json
import operator
import os
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.pool import ThreadPool
from typing import Any
from uuid import uuid4

from ...explorer.catalog import Catalog
from ...explorer.errors import UserError
from ...explorer.pages.blocks import to_json
from ...explorer.traces.readouts import Patch, assemble
from ..request import Request, new_token_limit
from ..results import collect, read_result
from ..risk import assess
from ..service import LiveService

PIN_SECONDS = 15


def on_zero_gpu() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def gpu_seconds(_model: str, request: Request) -> int:
    """ZeroGPU checks this against the visitor's quota up front. It is an estimate: about 8 tokens a second."""
    n_runs = 5 if request.steering else 1
    return min(80, 10 + n_runs * new_token_limit(request.protocol, request.max_new_tokens) // 8)


def on_gpu(function: Callable[..., Any], duration: int | Callable[..., int]) -> Callable[..., Any]:
    if not on_zero_gpu():
        return function
    import spaces

    wrapped: Callable[..., Any] = spaces.GPU(duration=duration)(function)
    return wrapped


class Handlers:
    def __init__(self, service: LiveService, catalog: Catalog) -> None:
        # The model gets one thread. Gradio moves a run between dozens, and torch keeps buffers in each that it meets.
        call = operator.call if on_zero_gpu() else ThreadPool(1).apply

        def patches(model: str, request: Request) -> Iterator[Patch]:
            step = partial(next, service.patches(model, request), None)
            while (patch := call(step)) is not None:
                yield patch

        def pin(model: str, shown: dict[str, Any], word: str | int) -> dict[str, Any]:
            return call(partial(service.pin, model, shown, word))

        self.service, self.catalog = service, catalog
        self._patches, self._pin = on_gpu(patches, gpu_seconds), on_gpu(pin, PIN_SECONDS)
        if on_zero_gpu():
            # A worker's loads are lost when it ends, so everything is loaded before the first fork.
            for model in service.models:
                _ = service.loaded(model).vocabulary.not_words

    def stream(self, model: str, make_request: Callable[[], Request]) -> Iterator[str]:
        """All that was sent so far, each time. Gradio transmits only the new part; a skipped update loses nothing."""
        text, patches = f"{uuid4().hex}\n", list[Patch]()
        yield text
        try:
            for patch in self._patches(model, make_request()):
                text += to_json(patch) + "\n"
                patches.append(patch)
                yield text
            if "error" not in (readout := assemble(patches)):
                risk, notes = assess(self.service.spec(model), readout, self.catalog)
                yield text + to_json({"set": {"risk": risk, "notes": notes}}) + "\n"
        except UserError as error:
            yield text + to_json({"set": {"error": str(error)}}) + "\n"

    def pin(self, request: str) -> str:
        asked = json.loads(request)
        shown = asked["shown"]
        model = next(
            (name for name in self.service.models if name.lower() == shown["model"].lower()), self.service.models[0]
        )
        return to_json({"ticket": asked["ticket"], **self._pin(model, shown, asked["word"])})

    def read(self, model: str, request: Request) -> dict[str, Any]:
        readout = collect(self._patches(model, request))
        result = read_result(readout) | {"risk": assess(self.service.spec(model), readout, self.catalog)[0]}
        plain: dict[str, Any] = json.loads(to_json(result))
        return plain
