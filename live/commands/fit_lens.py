"""The `fit-lens` command."""

from pathlib import Path
from typing import Annotated

import typer

from ..run.interventions import parse_layers
from .options import FourBit, Model


def fit_lens(
    out: Annotated[Path, typer.Argument(metavar="OUT.pt")],
    corpus: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: upstream's 100 WikiText passages.")
    ] = None,
    passages: Annotated[int | None, typer.Option(min=1, metavar="N", help="Use only the first N.")] = None,
    tokens: Annotated[int, typer.Option(min=18, metavar="N", help="Tokens per passage.")] = 128,
    layers: Annotated[str, typer.Option(help="Such as 8-12,20. Default: all.")] = "",
    dim_batch: Annotated[
        int | None, typer.Option(min=1, help="Rows of the Jacobian per backward pass. Default: as memory allows.")
    ] = None,
    relevance: Annotated[
        bool, typer.Option("--relevance", help="Fit under the relevance rules. For Llama, Qwen and Gemma models.")
    ] = False,
    model: Model = "",
    four_bit: FourBit = False,
) -> None:
    """Fit a Jacobian lens. If it is stopped, the same command resumes it."""
    from ...explorer.cli import terminal
    from ..hardware import memory_explained
    from ..lens.corpus import read_corpus
    from ..service import choose_spec
    from .outputs import require_writable

    texts, wanted = read_corpus(corpus)[:passages], parse_layers(layers)
    require_writable(out)
    spec = choose_spec(model, four_bit=four_bit)
    from ..lens import fitting
    from ..torch import devices, loading
    from ..torch.lens import Rules, require_replaceable

    rules: Rules = "relevance" if relevance else "jacobian"
    require_replaceable(out)
    with memory_explained():
        n_used = fitting.fit_lens(
            loading.load_decoder(spec), texts, out, n_tokens=tokens, dim_batch=dim_batch, layers=wanted, rules=rules
        )
    devices.leave_together()
    if n_used:
        terminal.say(f"{out}: a {rules} lens for {spec.model}, from {n_used} of {len(texts)} passages.")
