"""The pieces of a page, as plain JSON for `assets/blocks.js` to draw.

No block holds markup. Text is a string or a list of spans, and the browser sets it with `textContent`.
"""

from collections.abc import Callable, Sequence
from math import isnan
from typing import Any

import pydantic_core

from ..stats.intervals import Interval
from ..store.jobs import Pending

Block = dict[str, Any]
Link = dict[str, str]
Span = str | dict[str, Any]
Text = Span | Sequence[Span]
UNDEFINED = "undefined"


def to_json(value: object) -> str:
    """NaN becomes null."""
    return pydantic_core.to_json(value, inf_nan_mode="null", fallback=lambda array: array.tolist()).decode()


def link(text: str, to: Link) -> Span:
    return {"text": text, "link": to}


def outside_link(text: str, url: str) -> Span:
    return {"text": text, "href": url}


def strong(text: str) -> Span:
    return {"text": text, "style": "strong"}


def muted(text: str) -> Span:
    return {"text": text, "style": "muted"}


def code(text: str) -> Span:
    return {"text": text, "style": "code"}


def token(text: str, *, marked: bool = False) -> Span:
    return {"text": text, "style": "piece", "marked": marked}


def number(value: float, spec: str = ".3f") -> str:
    return UNDEFINED if isnan(value) else format(value, spec.replace(".", "z.")).replace("-", "\u2212")


def bounds(interval: Interval, spec: str = ".3f") -> str:
    return "no interval" if isnan(interval.low) else f"{number(interval.low, spec)} to {number(interval.high, spec)}"


def with_bounds(interval: Interval, spec: str = ".3f") -> str:
    return f"{number(interval.value, spec)} ({bounds(interval, spec)})" if interval.defined else UNDEFINED


def interval_cell(interval: Interval, spec: str = ".3f", reason: str = "") -> list[Span]:
    if not interval.defined:
        return [muted(f"{UNDEFINED}: {reason}" if reason else UNDEFINED)]
    return [number(interval.value, spec), {"text": bounds(interval, spec), "style": "under"}]


def interval_fields(name: str, interval: Interval) -> Block:
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'s' * (n != 1)}"


def finding(text: Text) -> Block:
    return {"type": "text", "style": "finding", "text": text}


def paragraph(text: Text) -> Block:
    return {"type": "text", "style": "prose", "text": text}


def note(text: Text) -> Block:
    return {"type": "text", "style": "note", "text": text}


def warning(text: Text) -> Block:
    return {"type": "text", "style": "warning", "text": text}


def heading(text: Text, anchor: str = "") -> Block:
    return {"type": "heading", "text": text, "anchor": anchor}


def bullets(items: Sequence[Text]) -> Block:
    return {"type": "list", "items": items}


def columns(*blocks: Block) -> Block:
    return {"type": "columns", "blocks": blocks}


def stack(*blocks: Block) -> Block:
    return {"type": "stack", "blocks": blocks}


def fold(title: str, *blocks: Block) -> Block:
    return {"type": "fold", "title": title, "blocks": blocks}


def controls(*choices: Block) -> Block:
    return {"type": "controls", "choices": [choice for choice in choices if len(choice["options"]) > 1]}


def buttons(items: Sequence[tuple[str, Link]], current: str = "", label: str = "") -> Block:
    return {"type": "buttons", "items": items, "current": current, "label": label}


def stats(*items: tuple[str, str, Text]) -> Block:
    """Large figures, each as (name, value, detail)."""
    return {"type": "stats", "items": items}


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[Text]], csv: Sequence[Block] = ()) -> Block:
    """`csv` holds the same results unrounded, one record per line of the download."""
    return {"type": "table", "title": title, "header": header, "rows": rows, "csv": csv}


def slider(name: str, label: str, value: int, frames: Sequence[Block], figures: Sequence[Block]) -> Block:
    """Frames are precomputed: each has a `value`, `blocks`, and `points` for the last trace of each figure."""
    return {"type": "slider", "name": name, "label": label, "value": value, "frames": frames, "figures": figures}


def needs_app(what: str) -> Block:
    """On the site: says that this needs Python, with a link to the app."""
    return {"type": "needsApp", "what": what}


def waiting(message: str) -> Block:
    return {"type": "waiting", "text": message}


def is_waiting(block: Block) -> bool:
    return block.get("type") == "waiting" or any(map(is_waiting, block.get("blocks", ())))


def when_ready(section: Callable[[], list[Block]]) -> list[Block]:
    """The section, or its progress while its scores are being trained."""
    try:
        return section()
    except Pending as pending:
        return [waiting(str(pending))]
