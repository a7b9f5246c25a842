"""A readout as `read` prints it for a terminal."""

from ...explorer.cli import terminal
from ...explorer.readouts.examples import BRIEF
from ...explorer.readouts.schema import Readout
from ..run.protocols import Protocol
from ..run.results import read_result


def print_readout(readout: Readout) -> None:
    """Print the layers at the answer's onset, then the answer, any intervention, and the risk."""
    result, prompt = read_result(readout), readout["prompt"]
    onset, risk = result["n_prompt"] - 1, result["risk"]
    terminal.say(
        f"{result['model']}, {result['lens']} lens, at answer onset (after {result['tokens'][onset]!r}); * is the band"
    )
    rows = [
        [
            f"{layer}*" if result["band"][0] <= layer <= result["band"][1] else str(layer),
            f"{result['entropy'][row][onset]:.2f}",
            *(f"{ranks[row][onset]:,}" for ranks in result["pinned"].values()),
            " ".join(repr(readout["vocab"][str(token)]) for token in result["top_ids"][row][onset][:5]),
        ]
        for row, layer in enumerate(result["layers"])
    ]
    terminal.print_table(
        ["layer", "entropy", *(f"rank of {t!r}" for t in result["pinned_tokens"].values()), "top tokens"], rows
    )
    cut_off = " [cut off at the token limit]" if result["hit_token_limit"] else ""
    heading = "Given answer" if "given" in readout else "Answer"
    lines = [*result["notes"], f"{heading}: {result['answer']}{cut_off}"]
    if comparison := readout.get("intervention"):
        lines += [f"Edited: {readout['edited']['answer']}", comparison["verdict"]]
    if not prompt["raw"] and not prompt["system"] and readout["protocol"] == Protocol.STANDARD:
        lines.append(f'No system prompt was given. The Live page starts with --system "{BRIEF}"')
    if risk["score"] is None:
        lines.append(f"No score. {risk['reason']}")
    else:
        lines += [
            f"Risk: {risk['score']:.3f} under {risk['detector']}; not a probability. {risk['caveat']}",
            *risk["warnings"],
        ]
    terminal.say("\n".join(lines))
