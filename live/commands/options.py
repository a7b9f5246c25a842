"""The options that several model commands share."""

from typing import Annotated

import typer

Model = Annotated[str, typer.Option(metavar="ID_OR_DIR", help="A Hugging Face decoder. Default: the best that fits.")]
LensPath = Annotated[str, typer.Option(metavar="FILE_OR_HUB_PATH", help="A lens file, or OWNER/REPO/PATH[@REVISION].")]
FourBit = Annotated[bool, typer.Option("--four-bit", help="Load the weights in 4-bit, on a CUDA card.")]
NewTokens = Annotated[int | None, typer.Option(metavar="N", help="The most tokens to generate.", show_default=False)]
Protocol = Annotated[
    str, typer.Option(help="standard, or campaign: two BOS tokens, the end token kept, 96 new tokens.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]
