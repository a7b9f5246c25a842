"""The `check` command."""

import json

import typer

from ...explorer.cli.sources import Json
from .options import Bf16, FourBit, LensPath, Model

OUTCOMES = {True: "passed", False: "FAILED", None: "skipped"}


def check(
    model: Model = "", lens: LensPath = "", four_bit: FourBit = False, bf16: Bf16 = False, as_json: Json = False
) -> None:
    """Prove that a model and its lens read correctly on this machine. Exits 1 if they do not."""
    from ...explorer.cli import terminal
    from ...explorer.cli.sources import open_catalog
    from ..hardware import memory_explained
    from ..service import choose_spec

    spec = choose_spec(model, lens, four_bit=four_bit, bf16=bf16)
    from ..lens import checking
    from ..torch import loading

    done = []
    with memory_explained():
        loaded = loading.load(spec)
        for result in checking.checks(loaded, open_catalog()):
            done.append(result)
            if not as_json:
                terminal.say(f"{OUTCOMES[result['passed']]:8}{result['name']}: {result['detail']}")
        environment = checking.environment(loaded)
    passed = all(result["passed"] is not False for result in done)
    if as_json:
        print(json.dumps({"passed": passed, "checks": done, "environment": environment}))
    else:
        terminal.say("".join(f"\n{name.replace('_', ' '):13}{value}" for name, value in environment.items()))
    if not passed:
        raise typer.Exit(1)
