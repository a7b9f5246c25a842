"""Results as tables for a terminal, or as JSON."""

from collections.abc import Sequence

from ..formatting import number, to_json, with_bounds
from ..results.schema import AuditRecord, CompareRecord, OperatingPoint, ReportRecord, ScoreRecord
from ..stats.intervals import Interval
from . import terminal

HEADER = ["group", "score", "n", "wrong", "left out", "AUROC (95% interval)", "scored"]
# Past this many results, the table alone is printed.
MAX_SENTENCES = 30


def print_json(records: Sequence[object]) -> None:
    print(to_json({"results": records}))


def _cells(record: ScoreRecord) -> list[str]:
    auroc = with_bounds(Interval(record["auroc"], record["ci_low"], record["ci_high"]))
    if record["inverted"]:
        auroc += " inverted"
    counts = [f"{count:,}" for count in (record["n"], record["n_wrong"], record["n_left_out"])]
    return [record["group"], record["score"], *counts, auroc, record["scored"]]


def _print_notes(records: Sequence[ScoreRecord]) -> None:
    for group, text in dict.fromkeys((record["group"], record["note"]) for record in records if record["note"]):
        terminal.say(f"{group}: {text}")


def _point(point: OperatingPoint) -> str:
    if point["threshold"] is None:
        return "0% (no such threshold)"
    rule = f"{point['flag_if']} {point['threshold']:.6g}"
    # Rows that tie at the threshold are all flagged, which can pass the budget.
    if point["kind"] == "budget" and point["share_flagged"] > point["target"] + 0.01:
        rule += f", routing {point['share_flagged']:.0%}"
    return f"{point['errors_caught']:.0%} ({rule})"


def print_report(records: list[ReportRecord], budget: float, false_alarms: float) -> None:
    points = [f"caught routing {100 * budget:g}%", f"caught at {100 * false_alarms:g}% false alarms"]
    rows = ([*_cells(r), r["finding"], *map(_point, r["operating_points"])] for r in records)
    terminal.print_table([*HEADER, "finding", *points], rows)
    _print_notes(records)


def print_audit(records: list[AuditRecord], within: str) -> None:
    header, rows = [*HEADER, "finding", "adjusted", "dataset's verdict"], []
    for r in records:
        adjusted = with_bounds(Interval(r["adjusted_auroc"], r["adjusted_ci_low"], r["adjusted_ci_high"]))
        rows.append([*_cells(r), ": ".join(filter(None, [r["finding"], r["explained_by"]])), adjusted, r["verdict"]])
        if within != "answer":
            rows[-1].append(number(r["within_auroc"]))
    terminal.print_table(header if within == "answer" else [*header, f"within {within}"], rows)
    if len(records) <= MAX_SENTENCES:
        for record in records:
            _print_finding(record)
    _print_notes(records)


def _print_finding(record: AuditRecord) -> None:
    terminal.say(f"\n{record['score']} on {record['group']}: {record['sentence']}")
    if record["stratum_fixes_label"] and record["within"] != "answer":
        terminal.say(f"  Knowing {record['within']} alone all but fixes the label.")
    checks = [f"{c['name']} {number(c['auroc'])}{'' if c['decides'] else ' (only informs)'}" for c in record["checks"]]
    if checks:
        terminal.say(f"  Checks: {', '.join(checks)}")
    if record["leads"]:
        terminal.say(f"  Leads, not findings: {', '.join(lead['name'] for lead in record['leads'])}")


def print_comparison(records: list[CompareRecord]) -> None:
    gains = (with_bounds(Interval(r["difference"], r["ci_low"], r["ci_high"]), "+.3f") for r in records)
    rows = ([r["group"], r["score"], f"{r['n']:,}", gain] for r, gain in zip(records, gains, strict=True))
    terminal.print_table(["group", "score", "n", f"AUROC less that of {records[0]['baseline']} (95% interval)"], rows)
