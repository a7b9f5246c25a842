"""The `read` command."""

from pathlib import Path
from typing import Annotated

import typer

from ...explorer.cli.sources import Json
from ...explorer.errors import UserError
from ...explorer.readouts.examples import BRIEF
from ..run.interventions import Steer, only_intervention
from ..run.protocols import Protocol
from ..run.request import Prompt, Request, shown_lens
from .options import Bf16, FourBit, LensPath, Model, NewTokens, ProtocolName

Texts = list[str] | None


def read(
    prompt: str,
    raw: Annotated[bool, typer.Option("--raw", help="Continue the text as it is, with no chat template.")] = False,
    system: Annotated[str, typer.Option(help=f"The system prompt. Default: none; the page starts with: {BRIEF}")] = "",
    context: Annotated[str, typer.Option(help="A passage to put before the question.")] = "",
    prefill: Annotated[str, typer.Option(help="The start of the answer.")] = "",
    response: Annotated[
        str | None, typer.Option(metavar="TEXT", help="Read this answer, in place of generating one.")
    ] = None,
    turn: Annotated[
        Texts, typer.Option(metavar="TEXT", help="An earlier question, then its answer. Repeatable.")
    ] = None,
    max_new_tokens: NewTokens = None,
    pin: Annotated[Texts, typer.Option(metavar="WORD", help="Follow this word's rank. Repeatable.")] = None,
    logit_lens: Annotated[bool, typer.Option("--logit-lens", help="Show the logit lens instead.")] = False,
    relevance_lens: Annotated[
        bool, typer.Option("--relevance-lens", help="Show the relevance lens instead, if the model comes with one.")
    ] = False,
    swap: Annotated[
        tuple[str, str] | None, typer.Option(metavar="OLD NEW", help="Also run with these two words exchanged.")
    ] = None,
    ablate: Annotated[Texts, typer.Option(metavar="WORD", help="Also run with this word's direction removed.")] = None,
    steer: Annotated[Texts, typer.Option(metavar="WORD", help="Also run with this word's direction added.")] = None,
    strength: Annotated[
        float, typer.Option(help="Of a steer: a share of the residual's norm, spread over the layers.")
    ] = Steer.strength,
    layers: Annotated[str, typer.Option(help="Those to edit, such as 8-12,20. Default: the band.")] = "",
    throughout: Annotated[
        bool, typer.Option("--throughout", help="Steer the answer too, not only the prompt.")
    ] = False,
    save: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a readout that the Live page can open.")
    ] = None,
    protocol: ProtocolName = Protocol.STANDARD,
    model: Model = "",
    lens: LensPath = "",
    four_bit: FourBit = False,
    bf16: Bf16 = False,
    as_json: Json = False,
) -> None:
    """Run one prompt, and read what each layer is disposed to say."""
    from ...explorer.cli.sources import open_catalog
    from ...explorer.formatting import to_json
    from ..detectors import assess, detector_for
    from ..run.results import collect, read_result, require_replaceable, save_readout
    from ..service import LiveService
    from .outputs import require_writable
    from .printing import print_readout

    turns = turn or []
    if len(turns) % 2:
        raise UserError("Give --turn twice for each earlier turn: its question, then its answer.")
    history = tuple(zip(turns[::2], turns[1::2], strict=True))
    swaps = [swap] if swap else []
    steers = [word for word in steer or [] if word]
    intervention = only_intervention(
        steers, swaps, ablate or [], strength=strength, layers=layers, throughout=throughout
    )
    service = LiveService([model], [lens], four_bit, bf16=bf16)
    lenses: tuple[str, ...] = (shown_lens(logit=logit_lens, relevance=relevance_lens),)
    if save and lenses == ("jacobian",):
        lenses = Request.lenses
    asked = Prompt(prompt, system, context, prefill, raw, history)
    request = Request(asked, max_new_tokens, [*(pin or [])], protocol, intervention, lenses, response=response)
    if save:
        require_writable(save)
        require_replaceable(save)
    readout = collect(service.patches(model, request))
    readout["risk"] = assess(detector_for(service.spec(model)), readout, open_catalog())
    if save:
        save_readout(readout, save)
    if as_json:
        print(to_json(read_result(readout)))
    else:
        print_readout(readout)
