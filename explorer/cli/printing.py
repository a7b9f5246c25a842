"""Results as tables for a terminal, or as JSON."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import UserError
from ..formatting import number, to_json, with_bounds
from ..importers.columns import ColumnRoles
from ..results.records import Selection, audit_records, compare_records, held_by, report_records, report_section
from ..results.report import SIGNATURE, document
from ..stats.intervals import Interval
from ..store.files import output_file, replacing
from ..tables.table import Record
from . import terminal
from .sources import open_catalog

HEADER = ["group", "score", "n", "wrong", "left out", "AUROC (95% interval)", "scored"]
# Past this many results, the table alone is printed.
MAX_SENTENCES = 30


def select(source: str, columns: ColumnRoles, scorers: Sequence[str]) -> Selection:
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


def _printed_as_json(records: list[Record], as_json: bool) -> bool:
    if as_json:
        print(to_json({"results": records}))
    return as_json


def report(selection: Selection, budget: float, false_alarms: float, *, as_json: bool) -> None:
    records = report_records(selection, budget, false_alarms)
    if _printed_as_json(records, as_json):
        return

    def caught(point: Record) -> str:
        if point["threshold"] is None:
            return "0% (no such threshold)"
        # Rows that tie at the threshold are all flagged, which can pass the budget.
        is_over = point["kind"] == "budget" and point["share_flagged"] > budget + 0.01
        over = f", routing {point['share_flagged']:.0%}" * is_over
        return f"{point['errors_caught']:.0%} ({point['flag_if']} {point['threshold']:.6g}{over})"

    header = [
        *HEADER,
        "finding",
        f"caught routing {100 * budget:g}%",
        f"caught at {100 * false_alarms:g}% false alarms",
    ]
    terminal.print_table(header, ([*_cells(r), r["finding"], *map(caught, r["operating_points"])] for r in records))
    _print_notes(records, "note")


def audit(selection: Selection, within: str, out: Path | None, *, as_json: bool) -> None:
    if out and output_file(out).exists() and not _is_report(out):
        raise UserError(f"{out} exists and is not a report of ours. Choose another name.")
    records = audit_records(selection, within)
    if out:
        added = held_by(selection.evaluation.study, within)
        sections = [report_section(selection.evaluation, score, group, added) for _, score, group in selection]
        with replacing(out) as scratch:
            scratch.write_text(document(selection.evaluation.study.about, sections), encoding="utf-8")
    if _printed_as_json(records, as_json):
        return

    def figures(r: Record) -> list[str]:
        adjusted = with_bounds(Interval(r["adjusted_auroc"], r["adjusted_ci_low"], r["adjusted_ci_high"]))
        finding = ": ".join(filter(None, [r["finding"], r["explained_by"]]))
        return [finding, adjusted, r["verdict"], *[number(r["within_auroc"])] * (within != "answer")]

    header = [*HEADER, "finding", "adjusted", "dataset's verdict", *[f"within {within}"] * (within != "answer")]
    terminal.print_table(header, ([*_cells(r), *figures(r)] for r in records))
    for r in records if len(records) <= MAX_SENTENCES else ():
        checks = (
            f"{check['name']} {number(check['auroc'])}" + " (only informs)" * (not check["decides"])
            for check in r["checks"]
        )
        terminal.say(f"\n{r['score']} on {r['group']}: {r['sentence']}")
        if r["stratum_fixes_label"] and within != "answer":
            terminal.say(f"  Knowing {within} alone all but fixes the label.")
        for name, items in (("Checks", checks), ("Leads, not findings", (lead["name"] for lead in r["leads"]))):
            if text := ", ".join(items):
                terminal.say(f"  {name}: {text}")
    _print_notes(records, "note")


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        return SIGNATURE.encode() in file.read(500)


def compare(selection: Selection, baseline: str, *, as_json: bool) -> None:
    records = compare_records(selection, baseline)
    if _printed_as_json(records, as_json):
        return
    gains = (with_bounds(Interval(r["difference"], r["ci_low"], r["ci_high"]), "+.3f") for r in records)
    rows = ([r["group"], r["score"], f"{r['n']:,}", gain] for r, gain in zip(records, gains, strict=True))
    terminal.print_table(["group", "score", "n", f"AUROC less that of {records[0]['baseline']} (95% interval)"], rows)
