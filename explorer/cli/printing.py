"""Results as tables for a terminal, or as JSON."""

from collections.abc import Sequence

from ..formatting import number, to_json, with_bounds
from ..results.table import ResultTable
from ..results.views import OperatingPoint, Record
from ..stats.intervals import Interval
from . import terminal

HEADER = ["group", "score", "n", "wrong", "left out", "riskier when", "AUROC (95% interval)", "scored"]
# Past this many results, the table alone is printed.
MAX_SENTENCES = 30


def print_json(records: Sequence[object]) -> None:
    print(to_json({"results": records}))


def _groups(records: Sequence[Record]) -> list[str]:
    """Return each record's group, with its label if there are several."""
    has_labels = len({record["label"] for record in records}) > 1
    return [f"{record['group']} ({record['label']})" if has_labels else record["group"] for record in records]


def _cells(records: Sequence[Record]) -> list[list[str]]:
    rows = []
    for record, group in zip(records, _groups(records), strict=True):
        auroc = with_bounds(Interval(record["auroc"], record["ci_low"], record["ci_high"]))
        if record["inverted"]:
            auroc += " inverted"
        counts = [f"{count:,}" for count in (record["n"], record["n_wrong"], record["n_left_out"])]
        rows.append([group, record["score"], *counts, record["riskier_when"], auroc, record["scored"]])
    return rows


def _print_notes(records: Sequence[Record]) -> None:
    for group, text in dict.fromkeys((record["group"], record["note"]) for record in records if record["note"]):
        terminal.say(f"{group}: {text}")


def _point(point: OperatingPoint) -> str:
    if point["threshold"] is None:
        return "none can be guaranteed"
    rule = f"{point['flag_if']} {point['threshold']:.6g}"
    # Rows that tie at the threshold are all flagged, which can pass the budget.
    if point["kind"] == "budget" and point["share_flagged"] > point["target"] + 0.01:
        rule += f", flagging {point['share_flagged']:.0%}"
    if point["promise_counts"] == "clusters":
        rule += ", each cluster counted once"
    return f"{point['errors_caught']:.0%} ({rule})"


def print_report(records: list[Record], budget: float, false_alarms: float) -> None:
    header, rows = [*HEADER, "finding", "PRR", f"errors in the riskiest {100 * budget:g}%"], []
    header += [f"errors flagged at {100 * false_alarms:g}% false alarms, guaranteed"]
    for record, cells in zip(records, _cells(records), strict=True):
        prr, points = Interval(record["prr"], record["prr_ci_low"], record["prr_ci_high"]), record["operating_points"]
        rows.append([*cells, record["finding"], with_bounds(prr, ".2f"), *map(_point, points)])
    terminal.print_table(header, rows)
    for record in (record for record in records if record["ece"] >= 0):
        terminal.say(
            f"{record['score']} on {record['group']}: Brier score {record['brier']:.4f}, ECE {record['ece']:.4f}. "
            f"Perfect calibration would get an ECE of {record['ece_if_calibrated']:.4f} on these rows."
        )
    _print_notes(records)


def print_audit(records: list[Record]) -> None:
    rows = []
    for r, cells in zip(records, _cells(records), strict=True):
        adjusted = with_bounds(Interval(r["adjusted_auroc"], r["adjusted_ci_low"], r["adjusted_ci_high"]))
        rows.append(
            [*cells, ": ".join(filter(None, [r["finding"], r["explained_by"]])), adjusted, ", ".join(r["warnings"])]
        )
    terminal.print_table([*HEADER, "finding", "adjusted", "dataset's warnings"], rows)
    if len(records) <= MAX_SENTENCES:
        for record, group in zip(records, _groups(records), strict=True):
            _print_finding(record, group)
    _print_notes(records)


def _print_finding(record: Record, group: str) -> None:
    terminal.say(f"\n{record['score']} on {group}: {record['sentence']}")
    if record["wording_auroc"] >= 0:
        terminal.say(f"  The answer's wording alone has AUROC {number(record['wording_auroc'])}.")
    checks = [f"{c['name']} {number(c['auroc'])}{'' if c['decides'] else ' (only informs)'}" for c in record["checks"]]
    if checks:
        terminal.say(f"  Checks: {', '.join(checks)}")
    if record["leads"]:
        terminal.say(f"  Leads, not findings: {', '.join(lead['name'] for lead in record['leads'])}")


def print_summary(table: ResultTable) -> None:
    """Print what the table says as a whole. A single row has said it already."""
    for line in [table.sentence, *table.remarks] if len(table) > 1 else table.remarks:
        terminal.say(f"\n{line}")


def print_comparison(records: list[Record]) -> None:
    baseline, rows = records[0]["baseline"], []
    for r, group in zip(records, _groups(records), strict=True):
        plain = Interval(r["difference"], r["ci_low"], r["ci_high"])
        adjusted = Interval(r["adjusted_difference"], r["adjusted_difference_ci_low"], r["adjusted_difference_ci_high"])
        beyond = Interval(r["beyond_baseline_auroc"], r["beyond_baseline_ci_low"], r["beyond_baseline_ci_high"])
        gains = (with_bounds(gain, "+.3f") for gain in (plain, adjusted))
        rows.append([group, r["score"], f"{r['n']:,}", *gains, number(r["p_holm"]), with_bounds(beyond)])
    gains_header = [f"AUROC less that of {baseline} (95% interval)", "with the shortcuts held fixed", "p (Holm)"]
    terminal.print_table(["group", "score", "n", *gains_header, f"AUROC with {baseline} held fixed"], rows)
