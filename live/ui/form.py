"""The Live page's form, and the named endpoint `read`."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import gradio as gr
from gradio.events import api

from ...explorer.errors import UserError
from ...explorer.traces.examples import BRIEF, EXAMPLES, Example
from ...explorer.ui.forms import PRIVATE, api_error, hidden_text, message
from .. import request as limits
from ..presets import GEMMA_12B, GEMMA_E4B, SMOLLM2, spec_for
from ..request import CAMPAIGN, STANDARD, Prompt, Request, Steering, parse_layers
from ..service import INSTALL
from .handlers import Handlers

CHAT, RAW = "Chat", "Raw text"
PROMPT_ONLY, THROUGHOUT = "The prompt only", "The answer too"
# All model calls wait in one line, apart from the offline pages.
MODEL_QUEUE: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 1}
UNSEEN: dict[str, Any] = {"show_progress": "hidden", **PRIVATE}


def not_installed(_: gr.HTML) -> None:
    with gr.Column(elem_id="j-live", elem_classes="j-form"):
        message(f"These readouts are recorded. {INSTALL}", "warning")


def _about(handlers: Handlers) -> str:
    service = handlers.service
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
        f" {m} has no Jacobian lens, so it gets the logit lens." for m in lensless
    )


def live_form(handlers: Handlers, page: gr.HTML) -> None:
    service = handlers.service
    with gr.Column(elem_id="j-live", elem_classes="j-form"):
        message(_about(handlers), "note")
        with gr.Row(elem_classes="j-ask"):
            prompt = gr.Textbox(
                "",
                label="Prompt",
                placeholder="Ask a question, or choose an example",
                max_lines=8,
                scale=8,
                min_width=260,
            )
            run = gr.Button("Run", variant="primary", min_width=90)
            stop = gr.Button("Stop", min_width=90)
        with gr.Row(elem_classes="j-examples"):
            examples = {gr.Button(example.title, size="sm", min_width=150): example for example in EXAMPLES.values()}
        with gr.Accordion("Settings and steering", open=False):
            with gr.Row():
                choices = [(name or "Best that fits", name) for name in service.models]
                model = gr.Dropdown(choices, value=service.models[0], label="Model", visible=len(choices) > 1)
                mode = gr.Radio([CHAT, RAW], value=CHAT, label="Format")
                protocol = gr.Radio(
                    [STANDARD, CAMPAIGN],
                    value=STANDARD,
                    label="Protocol",
                    info="12B's frozen score needs the campaign's: two BOS tokens, end token kept, 96 new tokens.",
                )
                n_new = gr.Slider(0, limits.MAX_NEW_TOKENS, limits.DEFAULT_NEW_TOKENS, step=1, label="New tokens")
            with gr.Row():
                system, context = gr.Textbox(BRIEF, label="System prompt"), gr.Textbox("", label="Context", max_lines=6)
                prefill, pins = (
                    gr.Textbox("", label="Start of the answer"),
                    gr.Textbox("", label="Words to pin, with commas between"),
                )
            with gr.Row():
                word = gr.Textbox("", label="Word to steer by")
                strength = gr.Slider(
                    -1, 1, Steering.strength, step=0.01, label="Strength", info="Negative removes the word."
                )
                layers = gr.Textbox("", label="Layers to steer", placeholder="The band; or 8-12,20")
                reach = gr.Radio([PROMPT_ONLY, THROUGHOUT], value=PROMPT_ONLY, label="Steer")
    stream, pinned = hidden_text(), hidden_text()

    def request_from(form: dict[Any, Any]) -> Request:
        chat = [form[box] for box in (system, context, prefill)] if form[mode] == CHAT else ["", "", ""]
        steering = None
        if form[word].strip():
            steering = Steering(
                form[word].strip(), form[strength], parse_layers(form[layers]), form[reach] == THROUGHOUT
            )
        return Request(
            Prompt(form[prompt], chat[0], chat[1], chat[2], raw=form[mode] == RAW),
            max_new_tokens=None if form[protocol] == CAMPAIGN else int(form[n_new]),
            pins=[pin.strip() for pin in form[pins].split(",") if pin.strip()],
            protocol=form[protocol],
            steering=steering,
            max_prompt_tokens=service.max_prompt_tokens,
        )

    def run_prompt(form: dict[Any, Any]) -> Iterator[str]:
        yield from handlers.stream(form[model], partial(request_from, form))

    def use_example(example: Example) -> tuple[str, ...]:
        return example.prompt, BRIEF, "", "", ", ".join(example.pins), RAW if example.raw else CHAT

    def bring_trace(event: gr.EventData) -> tuple[str, ...]:
        return str(event.prompt), str(event.system), str(event.context), "", "", CHAT

    def pin_word(event: gr.EventData) -> str:
        return handlers.pin(event.request)

    filled = [prompt, system, context, prefill, pins, mode]
    inputs = {*filled, model, protocol, n_new, word, strength, layers, reach}
    running = gr.on([run.click, prompt.submit], run_prompt, inputs, stream, **MODEL_QUEUE, **UNSEEN)
    stream.change(None, stream, js="(text) => JSpace.feedRun(text)", **PRIVATE)
    stop.click(None, cancels=[running], js="() => JSpace.stopRun('Stopped.')", **PRIVATE)
    running.failure(None, js="() => JSpace.stopRun('The run failed before it finished. Try again.')", **PRIVATE)
    for button, example in examples.items():
        button.click(partial(use_example, example), None, filled, queue=False, **UNSEEN)
    page.bring(bring_trace, None, filled, queue=False, **UNSEEN)
    page.pin(pin_word, None, pinned, trigger_mode="multiple", **MODEL_QUEUE, **UNSEEN)
    pinned.change(None, pinned, js="(text) => JSpace.pinned(text)", **PRIVATE)
    _add_read_endpoint(handlers)


def _add_read_endpoint(handlers: Handlers) -> None:
    service = handlers.service

    def read(
        prompt: str,
        raw: bool = False,
        max_new_tokens: int = limits.DEFAULT_NEW_TOKENS,
        pins: list[str] | None = None,
        logit_lens: bool = False,
        system: str = "",
        model: str = "",
    ) -> dict[str, Any]:
        """One live readout, as `read --json` prints it."""
        try:
            lenses = ("logit",) if logit_lens else ("jacobian",)
            request = Request(
                Prompt(prompt, system, raw=raw),
                max_new_tokens,
                pins or [],
                lenses=lenses,
                max_prompt_tokens=service.max_prompt_tokens,
            )
            return handlers.read(model or service.models[0], request)
        except UserError as error:
            raise api_error(error) from error

    api(read, api_name="read", **MODEL_QUEUE)
