"""The commands that publish: export and space."""

from pathlib import Path
from typing import Annotated

import typer

from explorer import commands, terminal
from explorer.analysis.book import Book
from explorer.data import catalog
from explorer.data.flat import Mapping
from explorer.errors import UserError
from static.site import write_site
from static.space import write_space
from static.views import Selection

OutDir = Annotated[Path, typer.Argument(metavar="OUT_DIR")]


def export(
    out: OutDir,
    study: Annotated[
        list[str] | None, typer.Option(metavar="SOURCE", help="A study or a file. Repeatable. Default: all cached.")
    ] = None,
    app_url: Annotated[str, typer.Option(help="Where the app runs, for pages that need Python.")] = "",
    base_url: Annotated[str, typer.Option(help="Where the site will be served, for link previews.")] = "",
    wrong: commands.Wrong = "",
    correct: commands.Correct = "",
    score: commands.Scores = None,
    confidence: commands.Confidences = None,
    answer: commands.AnswerColumn = "",
    truth: commands.Truth = "",
    by: commands.By = "",
    cluster: commands.Cluster = "",
) -> None:
    """Write the explorer as a static site. The starter study always goes along, because the Lesson uses it."""
    if any(url and not url.startswith(("https://", "http://")) for url in (app_url, base_url)):
        raise UserError("--app-url and --base-url must start with https:// or http://.")
    library = commands.open_library()
    mapping = Mapping(wrong, correct, score or [], confidence or [], answer, truth, by, cluster)
    names: list[str] = []
    own: dict[str, Book] = {}
    for source in study or library.titles():
        if source in catalog.TITLES:
            library.book(source)
            names.append(source)
        else:
            names.append(f"file-{len(own) + 1}")
            own[names[-1]] = library.open_source(source, mapping)
    selection = Selection(library, list(dict.fromkeys([*names, catalog.STARTER])), own)
    write_site(selection, out, app_url=app_url, base_url=base_url)
    terminal.say(
        f"Wrote {', '.join(selection.scene({}).studies.values())} to {out}. Open {out / 'index.html'}, or serve the "
        "folder."
    )


def space(out: OutDir) -> None:
    """Write a folder ready to upload as a Hugging Face Space, with every cached study already scored."""
    library = commands.open_library()
    write_space(Selection(library, list(library.titles()), {}), out)
    terminal.say(f"Wrote {out}. Upload it with: hf upload OWNER/NAME {out} . --repo-type space")
