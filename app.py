"""J-space Explorer. `python app.py` serves the app, and `python app.py --help` lists the commands."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

# Each command imports what it needs when it runs, so that the others do not pay for it.
from jspace_explorer.explorer.cli import fetch, reproduce, results, terminal
from jspace_explorer.explorer.cli.flags import StrictCommand, StrictGroup
from jspace_explorer.explorer.cli.sources import takes_columns
from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.importers.columns import ColumnRoles
from jspace_explorer.live import commands as model_commands
from jspace_explorer.live.commands.options import FourBit
from jspace_explorer.static import commands as publishing

# How long a page waits for scores before it shows their progress instead.
PATIENCE_SECONDS = 0.4

cli = typer.Typer(cls=StrictGroup, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
for command in (
    *(fetch.fetch, results.report, results.audit, results.compare, reproduce.reproduce),
    *model_commands.COMMANDS,
    *(publishing.export, publishing.space),
):
    cli.command(cls=StrictCommand)(command)


@cli.callback(invoke_without_command=True)
@takes_columns
def serve(
    context: typer.Context,
    columns: ColumnRoles,
    host: Annotated[str | None, typer.Option(help="Default: 127.0.0.1.")] = None,
    port: Annotated[int | None, typer.Option(min=1, max=65535, help="Default: the first free one from 7860.")] = None,
    offline: Annotated[bool, typer.Option("--offline", help="Download nothing; use what is cached.")] = False,
    file: Annotated[Path | None, typer.Option("--open", metavar="FILE", help="Show this file as a study.")] = None,
    model: Annotated[
        list[str] | None, typer.Option(envvar="JSPACE_MODELS", help="Offer this model. Repeatable.")
    ] = None,
    lens: Annotated[list[str] | None, typer.Option(help="The lens of each --model, in the same order.")] = None,
    four_bit: FourBit = False,
    max_prompt_tokens: Annotated[int, typer.Option(min=1, envvar="JSPACE_MAX_PROMPT_TOKENS")] = 1024,
) -> None:
    """Does an internal signal detect a model's errors, or only seem to? With no command, serves the app."""
    if context.invoked_subcommand:
        if columns != ColumnRoles():
            raise UserError(f"The flags that name columns go after the command: {context.invoked_subcommand} SOURCE …")
        return
    if offline:
        os.environ["HF_HUB_OFFLINE"] = "1"
    from jspace_explorer.explorer.catalog import Catalog
    from jspace_explorer.explorer.store.cache import cache_dir
    from jspace_explorer.live.service import INSTALL, LiveService, is_installed

    catalog = Catalog(cache_dir(), patience=PATIENCE_SECONDS)
    shared = {"file": catalog.open_source(str(file.absolute()), columns)} if file else {}
    if len(lens or []) > len(model or [""]):
        raise UserError("There are more lenses than models. Give one --lens for each --model, in the same order.")
    service = LiveService(model or [""], lens or [], four_bit, max_prompt_tokens)
    # Gradio takes seconds to import, so it comes after all that can be refused.
    from jspace_explorer.explorer.ui import server
    from jspace_explorer.live.ui.events import add_events, offer_of
    from jspace_explorer.live.ui.handlers import Handlers

    if is_installed():
        app = server.build(catalog, shared, offer_of(service), partial(add_events, Handlers(service, catalog)))
    else:
        app = server.build(catalog, shared, f"These readouts are recorded. {INSTALL}")
    if not offline:
        catalog.fetch_in_background()
    try:
        server.launch(app, host, port)
    finally:
        catalog.jobs.stop()


def main() -> None:
    # NumPy's idle threads otherwise spin for 2^26 cycles after it loads, and after every product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "18")
    try:
        cli()
    except UserError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename or 'A file'} could not be read or written: {error.strerror or error}."
    terminal.warn(f"Error: {message}")
    sys.exit(1)


if __name__ == "__main__":
    main()
