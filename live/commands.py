"""The commands that need a model: read, capture and fit-lens. Input is checked before torch is imported."""

from collections import Counter
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from ..explorer.cli import terminal
from ..explorer.cli.commands import Json, open_catalog
from ..explorer.errors import UserError
from ..explorer.pages.blocks import to_json
from ..explorer.store.files import replacing
from ..explorer.store.records import stream_records
from ..explorer.traces.readouts import Readout
from .corpus import read_corpus
from .questions import read_questions
from .request import STANDARD, Prompt, Request, Steering, new_token_limit, parse_layers
from .results import collect, read_result
from .risk import assess, steering_summary
from .service import LiveService, choose_spec, memory_explained

Model = Annotated[str, typer.Option(metavar="ID_OR_DIR", help="A Hugging Face decoder. Default: the best that fits.")]
LensPath = Annotated[str, typer.Option(metavar="FILE_OR_HUB_PATH", help="A lens file, or OWNER/REPO/PATH[@REVISION].")]
FourBit = Annotated[bool, typer.Option("--four-bit", help="Load the weights in 4-bit, on a CUDA card.")]
NewTokens = Annotated[int | None, typer.Option(metavar="N", help="The most tokens to generate.", show_default=False)]
Protocol = Annotated[
    str, typer.Option(help="standard, or campaign: two BOS tokens, the end token kept, 96 new tokens.")
]
CAPTURE_NEW_TOKENS = 64


class Rival(StrEnum):
    LOGIT_LENS = "logit-lens"
    P_TRUE = "p-true"
    HIDDEN = "hidden"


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
        _print_readout(readout, result)


def _print_readout(readout: Readout, result: dict[str, Any]) -> None:
    onset, risk = result["n_prompt"] - 1, result["risk"]
    terminal.say(
        f"{result['model']}, {result['lens']} lens, at answer onset (after {result['tokens'][onset]!r}); * is the band"
    )
    rows = [
        [
            f"{layer}{'*' * (result['band'][0] <= layer <= result['band'][1])}",
            f"{result['entropy'][row][onset]:.2f}",
            *(f"{ranks[row][onset]:,}" for ranks in result["pinned"].values()),
            " ".join(repr(readout["vocab"][str(token)]) for token in result["top_ids"][row][onset][:5]),
        ]
        for row, layer in enumerate(result["layers"])
    ]
    terminal.print_table(
        ["layer", "entropy", *(f"rank of {t!r}" for t in result["pinned_tokens"].values()), "top tokens"], rows
    )
    lines = [
        *result["notes"],
        f"Answer: {result['answer']}" + " [cut off at the token limit]" * result["hit_token_limit"],
    ]
    if "steering" in result:
        lines += [f"Steered: {result['steered']['answer']}", steering_summary(result["steering"])]
    if risk["score"] is None:
        lines.append(f"No score. {risk['reason']}")
    else:
        lines += [
            f"Risk: {risk['score']:.3f} under {risk['detector']}; a rank, not a probability. {risk['caveat']}",
            *risk["warnings"],
        ]
    terminal.say("\n".join(lines))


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
    questions, n_new = read_questions(prompts)[:first], new_token_limit(protocol, max_new_tokens, CAPTURE_NEW_TOKENS)
    if not n_new or out.suffix != ".jsonl" or out.resolve() == prompts.resolve():
        raise UserError("A capture needs at least one new token, and an output file of its own that ends in .jsonl.")
    spec = choose_spec(model, lens, four_bit=four_bit)
    from .engine import capturing, loading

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


def fit_lens(
    out: Annotated[Path, typer.Argument(metavar="OUT.pt")],
    corpus: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Default: upstream's 100 WikiText passages.")
    ] = None,
    passages: Annotated[int | None, typer.Option(min=1, metavar="N", help="Use only the first N.")] = None,
    tokens: Annotated[int, typer.Option(min=18, metavar="N", help="Tokens per passage.")] = 128,
    layers: Annotated[str, typer.Option(help="Such as 8-12,20. Default: all.")] = "",
    dim_batch: Annotated[int, typer.Option(min=1, help="Rows of the Jacobian per backward pass.")] = 16,
    model: Model = "",
    four_bit: FourBit = False,
) -> None:
    """Fit a Jacobian lens. If it is stopped, the same command resumes it."""
    texts, wanted = read_corpus(corpus)[:passages], parse_layers(layers)
    spec = choose_spec(model, four_bit=four_bit)
    from .engine import fitting, loading

    with memory_explained():
        n_used = fitting.fit_lens(
            loading.load_decoder(spec), texts, out, n_tokens=tokens, dim_batch=dim_batch, layers=wanted
        )
    if n_used:
        terminal.say(f"{out}: a lens for {spec.model}, from {n_used} of {len(texts)} passages.")


COMMANDS = (read, capture, fit_lens)
