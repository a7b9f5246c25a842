"""The events behind the Live page, whose controls are drawn by its script, and the named endpoint `read`."""

import json
from collections.abc import Iterator
from secrets import token_hex
from typing import Any

import gradio as gr
from gradio.events import api

from ...explorer.formatting import to_json
from ...explorer.readouts.examples import BRIEF
from ...explorer.readouts.schema import Offer
from ...explorer.ui.endpoints import refusing_by_message
from ..presets import GEMMA_12B, GEMMA_E4B, SMOLLM2, spec_for
from ..run.interventions import Steer
from ..run.protocols import DEFAULT_NEW_TOKENS, MAX_NEW_TOKENS, Protocol
from ..run.request import Prompt, Request
from ..run.results import collect, read_result
from ..service import LiveService
from .handlers import Handlers

# All model calls wait in one line, apart from the offline pages.
MODEL_QUEUE: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 1}
# Keeps an internal handler out of the public API.
PRIVATE: dict[str, Any] = {"api_visibility": "private"}
FROM_SCRIPT: dict[str, Any] = {"show_progress": "hidden", "trigger_mode": "multiple", **PRIVATE}


def _about(service: LiveService) -> str:
    limit = f"Prompts may have up to {service.max_prompt_tokens:,} tokens."
    if not service.models[0]:
        gemmas = f"{GEMMA_12B.model} or {GEMMA_E4B.model}"
        return (
            f"With a GPU this runs {gemmas}, whichever fits. "
            f"Without one it runs {SMOLLM2.model}, a far smaller model, with our own lens. {limit}"
        )
    lenses = dict(zip(service.models, service.lenses, strict=False))
    lensless = [model for model in service.models if not spec_for(model, lenses.get(model, "")).lens]
    return f"This runs {' or '.join(service.models)}. {limit}" + "".join(
        f" {model} gets a published lens if one is found, and otherwise the logit lens." for model in lensless
    )


def offer_of(service: LiveService) -> Offer:
    """What the page's script may ask of these models."""
    return {
        "models": list(service.models),
        "about": _about(service),
        "protocols": list(Protocol),
        "system": BRIEF,
        "newTokens": DEFAULT_NEW_TOKENS,
        "maxNewTokens": MAX_NEW_TOKENS,
        "strength": Steer.strength,
    }


def add_events(handlers: Handlers, page: gr.HTML) -> None:
    """Add the events to the component that hosts the script."""
    # It carries a call's patches to the script.
    stream = gr.Textbox(visible=False)

    def call_model(event: gr.EventData, request: gr.Request) -> Iterator[str]:
        yield from handlers.stream(str(event.ticket), str(event.call), request.session_hash or token_hex())

    def stop_model(event: gr.EventData) -> None:
        handlers.stop(str(event.ticket))

    calling = page.call(call_model, None, stream, **MODEL_QUEUE, **FROM_SCRIPT)
    calling.failure(None, js="() => JSpace.failCall()", **PRIVATE)
    stream.change(None, stream, js="(text) => JSpace.feedCall(text)", **PRIVATE)
    page.halt(stop_model, queue=False, **FROM_SCRIPT)
    _add_read_endpoint(handlers)


def _add_read_endpoint(handlers: Handlers) -> None:
    service = handlers.service

    def read(
        prompt: str,
        raw: bool = False,
        max_new_tokens: int = DEFAULT_NEW_TOKENS,
        pins: list[str] | None = None,
        logit_lens: bool = False,
        system: str = "",
        model: str = "",
        response: str | None = None,
    ) -> dict[str, Any]:
        """One live readout, as `read --json` prints it."""
        with refusing_by_message():
            request = Request(
                Prompt(prompt, system, raw=raw),
                max_new_tokens,
                [*(pins or [])],
                lenses=("logit",) if logit_lens else ("jacobian",),
                max_prompt_tokens=service.max_prompt_tokens,
                # Every call of the endpoint counts as a new visitor.
                visitor=token_hex(),
                response=response,
            )
            readout = collect(handlers.patches(model or service.models[0], request))
        plain: dict[str, Any] = json.loads(to_json(read_result(readout)))
        return plain

    api(read, api_name="read", **MODEL_QUEUE)
