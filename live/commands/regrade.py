"""The `regrade` command."""

from pathlib import Path
from typing import Annotated

import typer

from ...explorer.errors import UserError

OUTCOMES = {True: "right", False: "wrong", None: "ungraded"}


def regrade(
    traces: Annotated[Path, typer.Argument(metavar="CAPTURE.jsonl", exists=True, dir_okay=False)],
    out: Annotated[Path, typer.Argument(metavar="OUT.jsonl")],
) -> None:
    """Copy a capture, with its answers graded again by this release. It needs no model."""
    from ...explorer.cli import terminal
    from ..capture import regrading
    from .outputs import require_writable

    if out.exists() or out.suffix != ".jsonl":
        raise UserError("The copy needs a new file that ends in .jsonl, so that no earlier grade is lost.")
    require_writable(out)
    changes = regrading.regrade(traces, out)
    terminal.say(f"{out}: {changes.total():,} of the grades changed.")
    for (before, after), count in changes.most_common():
        terminal.say(f"{count:,} from {OUTCOMES[before]} to {OUTCOMES[after]}")
