"""An intervention's result in words. Tokens are named exactly, so " No" is not "No"."""

from itertools import zip_longest
from math import exp

from ...explorer.formatting import number
from ...explorer.readouts.schema import InterventionResult
from .interventions import Intervention, Steer, Swap, counts_a_rise


def _quoted(token: str) -> str:
    shown = token.replace(" ", "\u00b7").replace("\n", "\u21b5")
    return f"\u201c{shown}\u201d"


def _signed(value: float) -> str:
    return number(value, "+.2f")


def _later_change(plain: str, edited: str) -> str:
    """A clause that names the first word at which two answers differ. Empty if they have the same words."""
    pairs = (pair for pair in zip_longest(plain.split(), edited.split(), fillvalue="") if pair[0] != pair[1])
    before, after = (_quoted(word) if word else "the answer's end" for word in next(pairs, ("", "")))
    return f" but later turned {before} into {after}" if before != after else ""


def verdict(intervention: Intervention, result: InterventionResult) -> str:
    """Whether the answer changed, what the edit did, what its controls did, and whether it stands out from them."""
    plain, edited, word = result["plain"], result["edited"], _quoted(result["word"])
    names, effect = [_quoted(text) for text in result["words"]], _signed(edited["effect"])
    if isinstance(intervention, Steer):
        by = "" if names[0] == word else f" by {names[0]}"
        did = (
            f"Steering{by} moved the log probability of {word} as the first token by {effect} "
            f"(rank {plain['rank']:,} to {edited['rank']:,})."
        )
    else:
        action = f"Swapping {names[0]} for {names[1]}" if isinstance(intervention, Swap) else f"Ablating {names[0]}"
        first = f"turned {word} ({exp(plain['logprob']):.0%}) into {_quoted(edited['top'])} ({edited['top_prob']:.0%})"
        if edited["rank"] == 0:
            first = f"left {word} as the first token ({exp(plain['logprob']):.0%}, now {edited['top_prob']:.0%})"
            first += _later_change(plain["answer"], edited["answer"])
        did = f"{action} {first}, and moved the unedited answer's log probability by {effect}."
    effects = [trial["effect"] for trial in result["controls"]]
    controls = (
        f"{len(effects)} random edits of the same size moved it by {_signed(min(effects))} to {_signed(max(effects))}"
    )
    direction = "rise" if counts_a_rise(intervention) else "fall"
    ending = f"(p = {result['p_value']:.2f}). Only a {direction} counts towards p."
    if (plain["answer"], plain["top"]) == (edited["answer"], edited["top"]):
        beats = "beats" if result["stands_out"] else "does not beat"
        return f"The answer did not change. {did} {controls}, so this shift in probability {beats} them all {ending}"
    return f"{did} {controls}, so the effect {'stands' if result['stands_out'] else 'does not stand'} out {ending}"
