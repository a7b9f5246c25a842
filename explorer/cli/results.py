"""The commands that score a source: report, audit and compare."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..importers.columns import ColumnRoles
from .sources import Json, Source, open_catalog, takes_columns

if TYPE_CHECKING:
    from ..results.selection import Selection

Scorers = Annotated[list[str] | None, typer.Option("--scorer", help="Only these, such as frozen, lodo or in_domain.")]
Slices = Annotated[
    bool | None,
    typer.Option("--slices/--no-slices", help="List each slice too. Default: in JSON only.", show_default=False),
]


def _select(
    source: str, columns: ColumnRoles, scorers: list[str] | None, slices: bool | None, as_json: bool
) -> "Selection":
    from ..results.sources import select

    selection = select(open_catalog(), source, columns, scorers or ())
    if slices is None and not as_json:
        return selection.only(selection.evaluation.study.listed_groups)
    return selection.without_slices() if slices is False else selection


@takes_columns
def report(
    source: Source,
    columns: ColumnRoles,
    scorer: Scorers = None,
    budget: Annotated[float, typer.Option(min=0, max=1, help="The share of answers that can be flagged.")] = 0.2,
    false_alarm_rate: Annotated[
        float, typer.Option(min=0, max=1, help="The share of new right answers that may be flagged.")
    ] = 0.05,
    slices: Slices = None,
    as_json: Json = False,
) -> None:
    """AUROC and PRR per group and score, and the errors flagged at each threshold. A wrong answer is the positive."""
    from ..results.views import report_records
    from . import printing

    records = report_records(_select(source, columns, scorer, slices, as_json), budget, false_alarm_rate)
    if as_json:
        printing.print_json(records)
    else:
        printing.print_report(records, budget, false_alarm_rate)


@takes_columns
def audit(
    source: Source,
    columns: ColumnRoles,
    scorer: Scorers = None,
    baseline: Annotated[str, typer.Option(metavar="COL", help="Compare each other score with this one.")] = "",
    out: Annotated[
        Path | None, typer.Option("--report", metavar="OUT.html", help="Also write a one-file report.")
    ] = None,
    save: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="Write the table: .tex, .csv, .json, .svg or .html. Repeatable."),
    ] = None,
    slices: Slices = None,
    as_json: Json = False,
) -> None:
    """Is each AUROC still there when the slice, the answer, the truth and the controls are held fixed?"""
    from ..results.outputs import check_output
    from ..results.table import ResultTable, checked_suffix
    from ..results.views import audit_records
    from . import printing

    outputs = {path: checked_suffix(path) for path in save or ()} | ({out: ".html"} if out else {})
    for path, suffix in outputs.items():
        check_output(path, suffix)
    selection = _select(source, columns, scorer, slices, as_json)
    records = audit_records(selection, baseline)
    if as_json:
        printing.print_json(records)
    else:
        printing.print_audit(records)
    if records and (outputs or not as_json):
        table = ResultTable.of(selection, baseline, with_leads=True)
        for path, suffix in outputs.items():
            table.save(path, suffix)
        if not as_json:
            printing.print_summary(table)


@takes_columns
def compare(
    source: Source,
    columns: ColumnRoles,
    baseline: Annotated[str, typer.Option(metavar="COL", help="One of the scores or confidences.")],
    scorer: Scorers = None,
    slices: Slices = None,
    as_json: Json = False,
) -> None:
    """Each other score's AUROC less the baseline's, on the same rows: plain, and with the shortcuts held fixed."""
    from ..results.views import compare_records
    from . import printing

    records = compare_records(_select(source, columns, scorer, slices, as_json), baseline)
    if as_json:
        printing.print_json(records)
    else:
        printing.print_comparison(records)
