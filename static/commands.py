"""The commands that publish: export and space."""

from pathlib import Path
from typing import Annotated

import typer

from ..explorer.cli import terminal
from ..explorer.cli.sources import open_catalog, takes_columns
from ..explorer.errors import UserError
from ..explorer.importers.columns import ColumnRoles

OutDir = Annotated[Path, typer.Argument(metavar="OUT_DIR")]


@takes_columns
def export(
    out: OutDir,
    columns: ColumnRoles,
    study: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE", help="A study or a file. Repeatable. Default: all cached.")
    ] = None,
    app_url: Annotated[str, typer.Option(help="Where the app runs, for pages that need Python.")] = "",
    base_url: Annotated[str, typer.Option(help="Where the site will be served, for link previews.")] = "",
    with_model: Annotated[
        bool, typer.Option("--with-model", help="Put the model's weights in the site, so that it needs no network.")
    ] = False,
) -> None:
    """Write the explorer as a static site. The starter study always goes along, because the Lesson uses it."""
    from ..explorer.pages.common.request import PageRequest
    from ..explorer.published import named_studies
    from ..explorer.scores.evaluation import Evaluation
    from .site import write_site

    if any(url and not url.startswith(("https://", "http://")) for url in (app_url, base_url)):
        raise UserError("--app-url and --base-url must start with https:// or http://.")
    catalog = open_catalog()
    names: list[str] = []
    own: dict[str, Evaluation] = {}
    for source in study or catalog.titles():
        if source in named_studies.TITLES:
            catalog.open(source)
            names.append(source)
        else:
            names.append(f"file-{len(own) + 1}")
            own[names[-1]] = catalog.open_source(source, columns)
    request = PageRequest(catalog, {}, own, exported=list(dict.fromkeys([*names, named_studies.STARTER])))
    for warning in write_site(request, out, app_url=app_url, base_url=base_url, with_weights=with_model):
        terminal.warn(warning)
    titles = ", ".join(request.studies.values())
    terminal.say(f"Wrote {titles} to {out}. Open {out / 'index.html'}, or serve the folder.")


def space(
    out: OutDir,
    static: Annotated[
        bool, typer.Option("--static", help="Write a free static Space: the exported site, and no server.")
    ] = False,
) -> None:
    """Write a folder ready to upload as a Hugging Face Space, with every cached study already scored."""
    from ..explorer.pages.common.request import PageRequest
    from .site import write_site
    from .space import write_space

    catalog = open_catalog()
    request = PageRequest(catalog, {}, exported=list(catalog.titles()))
    if static:
        for warning in write_site(request, out, as_space=True):
            terminal.warn(warning)
    else:
        write_space(request, out)
    terminal.say(f"Wrote {out}. Upload it with: hf upload OWNER/NAME {out} . --repo-type space")
