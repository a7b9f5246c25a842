"""The commands that score a source: report, audit and compare."""

from pathlib import Path
from typing import Annotated

import typer

from ..importers.columns import ColumnRoles
from .sources import Json, Source, takes_columns

Scorers = Annotated[list[str] | None, typer.Option("--scorer", help="Only these, such as frozen, lodo or in_domain.")]


@takes_columns
def report(
    source: Source,
    columns: ColumnRoles,
    scorer: Scorers = None,
    budget: Annotated[
        float, typer.Option(min=0, max=1, help="The share of answers that can be routed for checking.")
    ] = 0.2,
    false_alarm_rate: Annotated[
        float, typer.Option(min=0, max=1, help="The share of right answers that may be flagged.")
    ] = 0.05,
    as_json: Json = False,
) -> None:
    """AUROC per group and score, and the errors caught at two thresholds. The positive class is a wrong answer."""
    from . import printing

    printing.report(printing.select(source, columns, scorer or ()), budget, false_alarm_rate, as_json=as_json)


@takes_columns
def audit(
    source: Source,
    columns: ColumnRoles,
    within: Annotated[
        str, typer.Option(metavar="COL", help="Hold this fixed, and split the pairs by it. COL:bins cuts fifths.")
    ] = "answer",
    scorer: Scorers = None,
    out: Annotated[
        Path | None, typer.Option("--report", metavar="OUT.html", help="Also write a one-file report.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Is each AUROC still there when the slice, the answer, the truth and the controls are held fixed?"""
    from . import printing

    printing.audit(printing.select(source, columns, scorer or ()), within, out, as_json=as_json)


@takes_columns
def compare(
    source: Source,
    columns: ColumnRoles,
    baseline: Annotated[str, typer.Option(metavar="COL", help="One of the scores or confidences.")],
    scorer: Scorers = None,
    as_json: Json = False,
) -> None:
    """Each other score's AUROC less the baseline's, paired on the same rows."""
    from . import printing

    printing.compare(printing.select(source, columns, scorer or ()), baseline, as_json=as_json)
