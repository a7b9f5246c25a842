"""The outcome of comparing a final answer with one reference."""

from collections.abc import Iterable
from typing import NamedTuple


class Match(NamedTuple):
    """`correct` is None if it is unclear, and `doubt` then says why."""

    correct: bool | None
    doubt: str = ""


def best_of(matches: Iterable[Match]) -> Match:
    """Right if any of them is right, and wrong only if all of them are wrong."""
    return max(matches, key=lambda match: (False, None, True).index(match.correct))
