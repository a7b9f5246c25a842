"""Numbers and results as text."""

import json
import re
from math import isnan
from typing import NamedTuple

from .stats.intervals import Interval

UNDEFINED = "undefined"
# JSON text up to its next number that JSON does not allow, skipping over strings.
_UP_TO_NAN = re.compile(r'((?:[^"NI-]++|"(?:[^"\\]++|\\.)*+"|-(?!I))*+)(NaN|-?Infinity|\Z)')
# JSON allows these raw, but a terminal obeys the first and UTF-8 cannot hold the second.
_UNPRINTABLE = re.compile("[\x80-\x9f\ud800-\udfff]")


class Cell(NamedTuple):
    """A table's cell: its text, and the bounds that go with a figure, in smaller type."""

    text: str
    bounds: str = ""


def to_json(value: object) -> str:
    """Arrays become lists, and NaN becomes null."""
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=lambda array: array.tolist())
    if not text.isascii():
        text = _UNPRINTABLE.sub(lambda match: f"\\u{ord(match[0]):04x}", text)
    if "NaN" not in text and "Infinity" not in text:
        return text
    return _UP_TO_NAN.sub(lambda match: match[1] + "null" if match[2] else match[1], text)


def number(value: float, spec: str = ".3f") -> str:
    return UNDEFINED if isnan(value) else format(value, spec.replace(".", "z.")).replace("-", "\u2212")


def bounds(interval: Interval, spec: str = ".3f") -> str:
    return "no interval" if isnan(interval.low) else f"{number(interval.low, spec)} to {number(interval.high, spec)}"


def with_bounds(interval: Interval, spec: str = ".3f") -> str:
    return f"{number(interval.value, spec)} ({bounds(interval, spec)})" if interval.defined else UNDEFINED


def examples(items: list[str], limit: int = 5) -> str:
    """The first few items, and an ellipsis if there are more."""
    return ", ".join(items if len(items) <= limit else [*items[:limit], "…"])


def counted(n: int, noun: str) -> str:
    return f"1 {noun}" if n == 1 else f"{n:,} {noun}s"


def listed(items: list[str], joint: str = "and") -> str:
    return f"{', '.join(items[:-1])} {joint} {items[-1]}" if len(items) > 1 else "".join(items)
