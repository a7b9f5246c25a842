"""The `capture` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ...explorer.errors import UserError
from ..request import STANDARD, Rival, new_token_limit
from .options import FourBit, LensPath, Model, NewTokens, Protocol

CAPTURE_NEW_TOKENS = 64


def capture(
    prompts: Annotated[Path, typer.Argument(help="JSON Lines, or a table with question and answer columns.")],
    out: Annotated[Path, typer.Argument(metavar="OUT.jsonl")],
    max_new_tokens: NewTokens = None,
    first: Annotated[int | None, typer.Option(min=1, metavar="N", help="Use only the first N prompts.")] = None,
    rival: Annotated[list[Rival] | None, typer.Option(help="Also record this rival signal. Repeatable.")] = None,
    batch_size: Annotated[int, typer.Option(min=1, help="The most prompts to run together.")] = 64,
    protocol: Protocol = STANDARD,
    model: Model = "",
    lens: LensPath = "",
    four_bit: FourBit = False,
) -> None:
    """Turn prompts into graded traces. If it is stopped, the same command resumes it."""
    from ...explorer.cli import terminal
    from ...explorer.store.records import stream_records
    from ..questions import read_questions
    from ..service import choose_spec, memory_explained

    questions, n_new = read_questions(prompts)[:first], new_token_limit(protocol, max_new_tokens, CAPTURE_NEW_TOKENS)
    if not n_new or out.suffix != ".jsonl" or out.resolve() == prompts.resolve():
        raise UserError("A capture needs at least one new token, and an output file of its own that ends in .jsonl.")
    spec = choose_spec(model, lens, four_bit=four_bit)
    from ..engine import capturing, loading

    with memory_explained():
        loaded = loading.load(spec)
        rivals = [str(name) for name in rival or []]
        wrote = capturing.capture(
            loaded, questions, out, n_new=n_new, protocol=protocol, rivals=rivals, batch_size=batch_size
        )
    if wrote:
        grades = [trace["deterministic_grade"] for trace in stream_records(out)]
        outcomes = Counter(grade["correct"] for grade in grades)
        counts = f"{outcomes[True]:,} right, {outcomes[False]:,} wrong, {outcomes[None]:,} ungraded"
        terminal.say(f"{out}: {len(questions):,} traces of {spec.model} through the {loaded.lens.kind} lens; {counts}.")
        for reason, count in Counter(grade["reason"] for grade in grades if "reason" in grade).most_common():
            terminal.say(f"{count:,} ungraded: {reason}")
