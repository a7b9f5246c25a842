"""A readout as `read` prints it for a terminal."""

from typing import Any

from ...explorer.cli import terminal
from ...explorer.traces.readouts import Readout
from ..risk import steering_summary


def print_readout(readout: Readout, result: dict[str, Any]) -> None:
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
