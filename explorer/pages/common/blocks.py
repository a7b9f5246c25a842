"""Functions that build the blocks and spans of `shapes.py`. Each is named after what it returns."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from ...formatting import UNDEFINED as UNDEFINED
from ...formatting import bounds as bounds
from ...formatting import counted as counted
from ...formatting import number as number
from ...formatting import to_json as to_json
from ...formatting import with_bounds as with_bounds
from ...plots.figures import Link as Link
from ...stats.intervals import Interval
from ...store.jobs import Pending
from .shapes import Block as Block
from .shapes import Choice, Record, TableBlock
from .shapes import Span as Span
from .shapes import Text as Text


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
    """Return a model's token, set apart so that its edges show."""
    return {"text": text, "style": "piece", "marked": marked}


def under(text: str) -> Span:
    """Return small text that goes on a line under what precedes it."""
    return {"text": text, "style": "under"}


def interval_cell(interval: Interval, spec: str = ".3f", reason: str = "") -> list[Span]:
    """Return a figure with its bounds under it, or the reason why there is none."""
    if not interval.defined:
        return [muted(reason or "nothing to compare")]
    return [number(interval.value, spec), under(bounds(interval, spec))]


def interval_fields(name: str, interval: Interval) -> dict[str, float]:
    """Return an interval as three columns of a CSV download."""
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}


def finding(text: Text) -> Block:
    """Return the large sentence that opens a page."""
    return {"type": "text", "style": "finding", "text": text}


def paragraph(text: Text) -> Block:
    return {"type": "text", "style": "prose", "text": text}


def note(text: Text) -> Block:
    return {"type": "text", "style": "note", "text": text}


def warning(text: Text) -> Block:
    return {"type": "text", "style": "warning", "text": text}


def heading(text: Text) -> Block:
    return {"type": "heading", "text": text}


def bullets(items: Sequence[Text]) -> Block:
    return {"type": "list", "items": items}


def columns(*blocks: Block) -> Block:
    """Return blocks side by side. On a narrow screen they stack."""
    return {"type": "columns", "blocks": blocks}


def stack(*blocks: Block) -> Block:
    return {"type": "stack", "blocks": blocks}


def fold(title: str, *blocks: Block, anchor: str = "", is_open: bool = False) -> Block:
    return {"type": "fold", "title": title, "blocks": blocks, "anchor": anchor, "open": is_open}


def controls(*choices: Choice) -> Block:
    """Return a row of menus. One that offers no choice is left out."""
    return {"type": "controls", "choices": [choice for choice in choices if len(choice["options"]) > 1]}


def buttons(items: Sequence[tuple[str, Link]], current: str = "", label: str = "") -> Block:
    """Return links that look like buttons. The one labelled `current` is marked."""
    return {"type": "buttons", "items": items, "current": current, "label": label}


def stats(*items: tuple[str, str, Text]) -> Block:
    """Return a row of large figures, each given as (name, value, detail)."""
    return {"type": "stats", "items": items}


def table(
    title: str,
    header: Sequence[str],
    rows: Sequence[Sequence[Text]],
    csv: Sequence[Record] = (),
    *,
    prose: bool = False,
) -> TableBlock:
    """Return a table. `csv` holds the same results unrounded, to download. A table of `prose` is aligned left."""
    block = TableBlock(type="table", title=title, header=header, rows=rows, csv=csv)
    return block | {"prose": True} if prose else block


def download(label: str, name: str, content: str, mime: str = "text/html") -> Block:
    return {"type": "download", "label": label, "name": name, "content": content, "mime": mime}


def download_on_request(label: str, view: Link) -> Block:
    """Return a button that saves the file which that view holds. The file is made only when it is asked for."""
    return {"type": "download", "label": label, "name": "", "content": "", "mime": "", "view": view}


def waiting(message: str) -> Block:
    return {"type": "waiting", "text": message}


def is_waiting(blocks: Sequence[Block]) -> bool:
    """Return whether any of these blocks, or any block inside them, reports work that is still under way."""
    return any(block["type"] == "waiting" or is_waiting(cast(Any, block).get("blocks", ())) for block in blocks)


def when_ready(section: Callable[[], list[Block]], meanwhile: Callable[[], list[Block]] = list) -> list[Block]:
    """Return the section. While its scores are being trained, return their progress and `meanwhile` instead."""
    try:
        return section()
    except Pending as pending:
        return [waiting(str(pending)), *meanwhile()]
