"""Printing for the commands. Results go to standard output, and everything else to standard error."""

import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from rich.console import Console
from rich.table import Table

from ..printable import printable

# Whatever the locale, a pipe or a file gets UTF-8, and a terminal what it can show.
if isinstance(sys.stdout, io.TextIOWrapper):
    sys.stdout.reconfigure(encoding=sys.stdout.encoding if sys.stdout.isatty() else "utf-8", errors="replace")
# Markup is off, so that a column named [red] prints as itself.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


Step = TypeVar("Step")
# While a bar is shown, messages go beside it.
_beside_bar: list[Callable[[str], None]] = []


def with_bar(steps: Sequence[Step], unit: str) -> Iterator[Step]:
    """Yield the steps, with a progress bar if standard error is a terminal."""
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

    progress("")
    note = TextColumn("{task.description}", markup=False)
    columns = BarColumn(20), MofNCompleteColumn(), unit, TimeElapsedColumn(), note
    with Progress(*columns, console=err, transient=True, disable=not err.is_terminal) as bar:
        task = bar.add_task("")
        _beside_bar.append(lambda message: bar.update(task, description=message))
        try:
            yield from bar.track(steps, task_id=task)
        finally:
            _beside_bar.pop()


def progress(message: str) -> None:
    """On a terminal each message replaces the last. A log gets none, and stays readable."""
    if _beside_bar:
        _beside_bar[-1](printable(message))
    elif err.is_terminal:
        print(f"\r\x1b[K{printable(message)[: err.width - 1]}\r", end="", file=err.file, flush=True)


def say(text: str) -> None:
    """Print a result on standard output."""
    progress("")
    out.print(printable(text), soft_wrap=True)


def warn(text: str) -> None:
    """Print a note on standard error."""
    progress("")
    err.print(printable(text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(box=None, pad_edge=False)
    for name in header:
        table.add_column(printable(name), overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    progress("")
    (out if out.is_terminal else Console(markup=False, highlight=False, emoji=False, width=400)).print(table)
