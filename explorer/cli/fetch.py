"""The fetch command."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import UserError
from . import terminal


def fetch(
    folders: Annotated[list[Path] | None, typer.Option("--from", metavar="DIR", help="Copy from here instead.")] = None,
) -> None:
    """Fill the cache from the network, or from whichever of the files lie under DIR.

    A source that cannot be downloaded is a warning, unless no study could be had at all.
    """
    from ..published import fetch as downloads
    from ..published import named_studies
    from ..store.cache import cache_dir

    cache = cache_dir()
    problems = downloads.fetch(cache, folders or [], terminal.progress)
    fetched = []
    for name in named_studies.available(cache):
        terminal.progress(f"Reading the {name} study")
        try:
            terminal.say(f"{name}: {len(named_studies.open_study(cache, name)):,} traces")
            fetched.append(name)
        except UserError as error:
            problems.append(str(error))
    for name in (name for name in named_studies.TITLES if name not in named_studies.available(cache)):
        terminal.say(f"{name}: not in the cache")
    if problems and (folders or fetched == [named_studies.STARTER]):
        raise UserError("\n".join(problems))
    for problem in problems:
        terminal.warn(problem)
