"""The `capture` command."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from ...explorer.errors import UserError
from ..presets import NO_LENS
from ..run.protocols import Protocol
from ..run.request import Rival
from .options import Bf16, FourBit, LensPath, Model, NewTokens, ProtocolName

CAPTURE_NEW_TOKENS = 64
# A question's samples run as one batch. Papers use 5 to 40.
MAX_SAMPLES = 64


def capture(
    prompts: Annotated[Path, typer.Argument(help="A benchmark's file, or a table with question and answer columns.")],
    out: Annotated[Path, typer.Argument(metavar="OUT.jsonl")],
    max_new_tokens: NewTokens = None,
    first: Annotated[int | None, typer.Option(min=1, metavar="N", help="Use only the first N prompts.")] = None,
    rival: Annotated[list[Rival] | None, typer.Option(help="Also record this rival signal. Repeatable.")] = None,
    every_token: Annotated[
        bool, typer.Option("--every-token", help="Read the band at every token of the answer, for the heatmaps.")
    ] = False,
    response: Annotated[
        str, typer.Option(metavar="COLUMN", help="Read these given answers, or none. Default: a column named response.")
    ] = "",
    wrong: Annotated[
        str, typer.Option(metavar="COLUMN_OR_RULE", help="The given answers' label, where true means wrong.")
    ] = "",
    correct: Annotated[
        str, typer.Option(metavar="COLUMN_OR_RULE", help="The given answers' label, where true means right.")
    ] = "",
    samples: Annotated[
        int, typer.Option(min=0, max=MAX_SAMPLES, metavar="N", help="Also draw N answers at temperature 1.")
    ] = 0,
    entailment: Annotated[
        str, typer.Option(metavar="MODEL", help="Cluster the samples with this NLI model. Default: by the grader.")
    ] = "",
    activations_out: Annotated[
        Path | None, typer.Option(metavar="FILE.npy", help="Also save every layer at answer onset, for --activations.")
    ] = None,
    batch_size: Annotated[
        int, typer.Option(min=1, help="The most prompts to run together. Fewer if memory is short.")
    ] = 64,
    encoding: Annotated[str, typer.Option(help="Of the prompt file. Default: UTF-8, UTF-16 or Windows-1252.")] = "",
    index_base: Annotated[
        int | None, typer.Option(min=0, max=1, help="The first choice's number, if the answers are positions.")
    ] = None,
    protocol: ProtocolName = Protocol.STANDARD,
    model: Model = "",
    lens: LensPath = "",
    four_bit: FourBit = False,
    bf16: Bf16 = False,
) -> None:
    """Turn prompts into graded traces. If it is stopped, the same command resumes it."""
    from ...explorer.cli import terminal
    from ..capture.file import began_before_given_answers, began_with_logit_lens
    from ..capture.questions import read_questions
    from ..capture.responses import NO_RESPONSES, RESPONSE, ResponseColumns
    from ..hardware import memory_explained
    from ..service import choose_spec
    from .outputs import require_writable

    is_old = not response and began_before_given_answers(out)
    columns = ResponseColumns(NO_RESPONSES if is_old else response, wrong, correct)
    questions = read_questions(prompts, terminal.warn, encoding, index_base, columns)[:first]
    if is_old and any(RESPONSE in question.record["metadata"] for question in questions):
        terminal.warn(
            f"{out} was begun with generated answers, and goes on with them. "
            "To read the answers in the response column, capture into a new file."
        )
    n_new = protocol.new_tokens(max_new_tokens, CAPTURE_NEW_TOKENS)
    if not n_new or out.suffix != ".jsonl" or out.resolve() == prompts.resolve():
        raise UserError("A capture needs at least one new token, and an output file of its own that ends in .jsonl.")
    if samples == 1 or (entailment and not samples):
        raise UserError("Clustering needs at least two sampled answers to compare. Give --samples 5, for example.")
    require_writable(out)
    if activations_out:
        if activations_out.suffix != ".npy":
            raise UserError(f"The activations are saved as a NumPy array, so {activations_out} must end in .npy.")
        require_writable(activations_out)
    spec = choose_spec(model, lens, four_bit=four_bit, bf16=bf16)
    if not spec.lens and began_with_logit_lens(out):
        spec = replace(spec, lens=NO_LENS)
    from ..capture import activations, capturing, regrading
    from ..capture.entailment import EntailmentEquality
    from ..torch import devices, loading

    is_resumed = out.exists()
    with memory_explained():
        equality = EntailmentEquality(entailment) if entailment else None
        loaded = loading.load(spec)
        if loaded.lens_note:
            terminal.warn(loaded.lens_note)
        wrote = capturing.capture(
            loaded,
            questions,
            out,
            n_new=n_new,
            protocol=protocol,
            rivals=rival or [],
            n_samples=samples,
            equality=equality,
            batch_size=batch_size,
            every_token=every_token,
        )
    devices.leave_together()
    if not wrote:
        return
    what = "traces of" if questions[0].response is None else "given answers, read by"
    _print_summary(out, f"{len(questions):,} {what} {spec.model} through the {loaded.lens.kind} lens")
    if is_resumed and (n_outdated := regrading.n_outdated(out)):
        terminal.warn(
            f"An earlier release graded some of these answers, and this one would grade {n_outdated:,} of them "
            "otherwise. They keep their grades. The regrade command writes a copy with new ones."
        )
    if activations_out:
        encoded = [capturing.question_ids(loaded.decoder, question, n_new, protocol) for question in questions]
        with memory_explained():
            activations.save_activations(loaded.decoder, encoded, activations_out, batch_size)
        terminal.say(f"{activations_out}: {loaded.decoder.n_layers} layers at answer onset, one row for each trace.")


def _print_summary(out: Path, contents: str) -> None:
    """Print how the capture's answers were graded, why some were not graded or read, and how its retries did."""
    from ...explorer.cli import terminal
    from ...explorer.formatting import examples
    from ...explorer.store.records import stream_records

    grades, retry_grades = [], []
    not_read: dict[str, list[str]] = {}
    for trace in stream_records(out):
        if "not_read" in trace:
            not_read.setdefault(trace["not_read"], []).append(trace["example_id"])
        grades.append(trace["deterministic_grade"])
        if "samples" in trace:
            retry_grades.append(trace["samples"]["retry_grade"])
    terminal.say(f"{out}: {contents}; {_tally(grades)}.")
    for reason, count in Counter(grade["reason"] for grade in grades if "reason" in grade).most_common():
        terminal.say(f"{count:,} ungraded: {reason}")
    for reason, ids in not_read.items():
        terminal.say(f"{len(ids):,} with no features ({examples(ids)}): {reason}")
    if retry_grades:
        terminal.say(f"The samples' majority answers: {_tally(retry_grades)}.")


def _tally(grades: list[dict[str, Any]]) -> str:
    outcomes = Counter(grade["correct"] for grade in grades)
    return f"{outcomes[True]:,} right, {outcomes[False]:,} wrong, {outcomes[None]:,} ungraded"
