"""The options that several model commands share."""

from typing import Annotated

import typer

from ..run.protocols import Protocol

Model = Annotated[str, typer.Option(metavar="ID_OR_DIR", help="A Hugging Face decoder. Default: the best that fits.")]
LensPath = Annotated[
    str,
    typer.Option(
        metavar="FILE_OR_HUB_PATH",
        help="A lens file, OWNER/REPO/PATH[@REVISION], or none. Default: a published one, if any.",
    ),
]
FourBit = Annotated[bool, typer.Option("--four-bit", help="Load the weights in 4-bit, on a CUDA card.")]
NewTokens = Annotated[int | None, typer.Option(metavar="N", help="The most tokens to generate.", show_default=False)]
ProtocolName = Annotated[
    Protocol,
    typer.Option(help="campaign and router repeat how the 12B classifiers' and the E4B router's data was made."),
]
Bf16 = Annotated[bool, typer.Option("--bf16", help="Use bf16 on a CPU too: half the memory, and often slower.")]
