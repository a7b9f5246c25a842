"""Results as tables for a terminal, or as JSON."""

from collections.abc import Sequence
from dataclasses import replace

from ..formatting import number, to_json, with_bounds
from ..importers.columns import Columns
from ..pages.results import Selection, audit_records, report_records
from ..stats.intervals import Interval
from ..traces.table import Record
from . import terminal
from .sources import open_catalog

HEADER = ["group", "score", "n", "wrong", "left out", "AUROC (95% interval)", "scored"]


def select(source: str, columns: Columns, scorers: Sequence[str]) -> Selection:
    # A flat table is divided as it is read. A study has datasets of its own, and is divided afterwards.
    columns, by = (columns, "") if columns.names_label else (replace(columns, by=""), columns.by)
    return Selection.of(open_catalog().open_source(source, columns), by, scorers)


def _cells(record: Record) -> list[str]:
    auroc = with_bounds(Interval(record["auroc"], record["ci_low"], record["ci_high"]))
    counts = [f"{record[key]:,}" for key in ("n", "n_wrong", "n_left_out")]
    return [record["group"], record["score"], *counts, auroc + " inverted" * record["inverted"], record["scored"]]


def _print_notes(records: list[Record], *keys: str) -> None:
    for group, text in dict.fromkeys((r["group"], r[key]) for r in records for key in keys if r[key]):
        terminal.say(f"{group}: {text}")


def report(selection: Selection, *, as_json: bool) -> None:
    records = report_records(selection)
    if as_json:
        print(to_json({"results": records}))
        return
    terminal.print_table([*HEADER, "audit"], ([*_cells(r), r["verdict"]] for r in records))
    _print_notes(records, "note")


def audit(selection: Selection, within: str, *, as_json: bool) -> None:
    records = audit_records(selection, within)
    if as_json:
        print(to_json({"results": records}))
        return

    def figures(r: Record) -> list[str]:
        inside = with_bounds(Interval(r["within_auroc"], r["within_ci_low"], r["within_ci_high"]))
        return [number(r["truth_share"]), number(r["answer_only_auroc"]), inside, number(r["within_pair_share"])]

    header = [*HEADER, "verdict", "truth share", "answer only", f"within {within}", "pair share"]
    terminal.print_table(header, ([*_cells(r), r["verdict"], *figures(r)] for r in records))
    _print_notes(records, "explanation", "note")
