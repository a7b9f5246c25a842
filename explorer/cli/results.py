"""The commands that score a source: report and audit."""

from typing import Annotated

import typer

from ..importers.columns import Columns
from .sources import Json, Source, takes_columns

Scorers = Annotated[list[str] | None, typer.Option("--scorer", help="Only these, such as frozen, lodo or in_domain.")]


@takes_columns
def report(source: Source, columns: Columns, scorer: Scorers = None, as_json: Json = False) -> None:
    """AUROC per group and score. The positive class is a wrong answer."""
    from . import printing

    printing.report(printing.select(source, columns, scorer or ()), as_json=as_json)


@takes_columns
def audit(
    source: Source,
    columns: Columns,
    within: Annotated[
        str, typer.Option(metavar="COL", help="Compare only pairs that share this. COL:bins cuts fifths.")
    ] = "answer",
    scorer: Scorers = None,
    as_json: Json = False,
) -> None:
    """The confound audit: how much of each AUROC the answer, or another column, explains."""
    from . import printing

    printing.audit(printing.select(source, columns, scorer or ()), within, as_json=as_json)
