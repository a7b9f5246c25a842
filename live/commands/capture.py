"""The `capture` command."""

from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from ...explorer.errors import UserError
from ..protocols import Protocol
from ..request import Rival
from .options import Bf16, FourBit, LensPath, Model, NewTokens, ProtocolName

CAPTURE_NEW_TOKENS = 64


def capture(
    prompts: Annotated[Path, typer.Argument(help="A benchmark's file, or a table with question and answer columns.")],
    out: Annotated[Path, typer.Argument(metavar="OUT.jsonl")],
    max_new_tokens: NewTokens = None,
    first: Annotated[int | None, typer.Option(min=1, metavar="N", help="Use only the first N prompts.")] = None,
    rival: Annotated[list[Rival] | None, typer.Option(help="Also record this rival signal. Repeatable.")] = None,
    batch_size: Annotated[
        int, typer.Option(min=1, help="The most prompts to run together. Fewer if memory is short.")
    ] = 64,
    encoding: Annotated[str, typer.Option(help="Of the prompt file. Default: UTF-8, UTF-16 or Windows-1252.")] = "",
    protocol: ProtocolName = Protocol.STANDARD,
    model: Model = "",
    lens: LensPath = "",
    four_bit: FourBit = False,
    bf16: Bf16 = False,
) -> None:
    """Turn prompts into graded traces. If it is stopped, the same command resumes it."""
    from ...explorer.cli import terminal
    from ...explorer.store.records import stream_records
    from ..hardware import memory_explained
    from ..questions import read_questions
    from ..service import choose_spec

    questions = read_questions(prompts, terminal.warn, encoding)[:first]
    n_new = protocol.new_tokens(max_new_tokens, CAPTURE_NEW_TOKENS)
    if not n_new or out.suffix != ".jsonl" or out.resolve() == prompts.resolve():
        raise UserError("A capture needs at least one new token, and an output file of its own that ends in .jsonl.")
    spec = choose_spec(model, lens, four_bit=four_bit, bf16=bf16)
    from ..engine import capturing, devices, loading

    with memory_explained():
        loaded = loading.load(spec)
        wrote = capturing.capture(
            loaded, questions, out, n_new=n_new, protocol=protocol, rivals=rival or [], batch_size=batch_size
        )
    devices.leave_together()
    if wrote:
        grades = [trace["deterministic_grade"] for trace in stream_records(out)]
        outcomes = Counter(grade["correct"] for grade in grades)
        counts = f"{outcomes[True]:,} right, {outcomes[False]:,} wrong, {outcomes[None]:,} ungraded"
        terminal.say(f"{out}: {len(questions):,} traces of {spec.model} through the {loaded.lens.kind} lens; {counts}.")
        for reason, count in Counter(grade["reason"] for grade in grades if "reason" in grade).most_common():
            terminal.say(f"{count:,} ungraded: {reason}")
