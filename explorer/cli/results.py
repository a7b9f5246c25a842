"""The commands that score a source: report, audit and compare."""

from pathlib import Path
from typing import Annotated

import typer

from ..importers.columns import ColumnRoles
from .sources import Json, Source, open_catalog, takes_columns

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
    from ..results.records import report_records
    from ..results.selection import Selection
    from . import printing

    records = report_records(Selection.open(open_catalog(), source, columns, scorer or ()), budget, false_alarm_rate)
    if as_json:
        printing.print_json(records)
    else:
        printing.print_report(records, budget, false_alarm_rate)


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
    from ..results import report as reports
    from ..results.records import audit_records, controls_from
    from ..results.selection import Selection
    from . import printing

    selection = Selection.open(open_catalog(), source, columns, scorer or ())
    if out:
        reports.check_replaceable(out)
    records, study = audit_records(selection, within), selection.evaluation.study
    if out:
        added = controls_from(study, within)
        sections = [reports.section_of(selection.evaluation, score, group, added) for _, score, group in selection]
        reports.save(out, reports.document(study.about, sections))
    if as_json:
        printing.print_json(records)
    else:
        printing.print_audit(records, within)


@takes_columns
def compare(
    source: Source,
    columns: ColumnRoles,
    baseline: Annotated[str, typer.Option(metavar="COL", help="One of the scores or confidences.")],
    scorer: Scorers = None,
    as_json: Json = False,
) -> None:
    """Each other score's AUROC less the baseline's, paired on the same rows."""
    from ..results.records import compare_records
    from ..results.selection import Selection
    from . import printing

    records = compare_records(Selection.open(open_catalog(), source, columns, scorer or ()), baseline)
    if as_json:
        printing.print_json(records)
    else:
        printing.print_comparison(records)
