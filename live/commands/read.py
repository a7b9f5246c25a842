"""The `read` command."""

from pathlib import Path
from typing import Annotated

import typer

from ..request import STANDARD, Prompt, Request, Steering, parse_layers
from .options import FourBit, Json, LensPath, Model, NewTokens, Protocol


def read(
    prompt: str,
    raw: Annotated[bool, typer.Option("--raw", help="Continue the text as it is, with no chat template.")] = False,
    system: Annotated[str, typer.Option(help="The system prompt.")] = "",
    context: Annotated[str, typer.Option(help="A passage to put before the question.")] = "",
    prefill: Annotated[str, typer.Option(help="The start of the answer.")] = "",
    max_new_tokens: NewTokens = None,
    pin: Annotated[list[str] | None, typer.Option(metavar="WORD", help="Follow this word's rank. Repeatable.")] = None,
    logit_lens: Annotated[bool, typer.Option("--logit-lens", help="Show the logit lens instead.")] = False,
    steer: Annotated[str, typer.Option(metavar="WORD", help="Also run with this word's direction added.")] = "",
    strength: Annotated[
        float, typer.Option(help="A share of the residual's norm, spread over the layers. Negative removes.")
    ] = Steering.strength,
    steer_layers: Annotated[str, typer.Option(metavar="LAYERS", help="Such as 8-12,20. Default: the band.")] = "",
    throughout: Annotated[
        bool, typer.Option("--throughout", help="Steer the answer too, not only the prompt.")
    ] = False,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a readout that the Live page can open.")
    ] = None,
    protocol: Protocol = STANDARD,
    model: Model = "",
    lens: LensPath = "",
    four_bit: FourBit = False,
    as_json: Json = False,
) -> None:
    """Run one prompt, and read what each layer is disposed to say."""
    from ...explorer.cli.sources import open_catalog
    from ...explorer.pages.blocks import to_json
    from ...explorer.store.files import replacing
    from ..results import collect, read_result
    from ..risk import assess
    from ..service import LiveService
    from .printing import print_readout

    steering = Steering(steer, strength, parse_layers(steer_layers), throughout) if steer else None
    lenses = ("logit",) if logit_lens else ("jacobian", "logit") if save else ("jacobian",)
    request = Request(
        Prompt(prompt, system, context, prefill, raw), max_new_tokens, pin or [], protocol, steering, lenses
    )
    service = LiveService([model], [lens], four_bit)
    readout = collect(service.patches(model, request))
    if save:
        with replacing(save) as scratch:
            scratch.write_text(to_json(readout), encoding="utf-8")
    result = read_result(readout) | {"risk": assess(service.spec(model), readout, open_catalog())[0]}
    if as_json:
        print(to_json(result))
    else:
        print_readout(readout, result)
