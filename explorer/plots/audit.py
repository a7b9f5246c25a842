"""The audit's chart: the AUROC from plain through each check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ..audit.findings import Audit, Check
from ..audit.shortcuts import BALANCED, REFUSAL, SLICE, TOGETHER
from ..formatting import number, with_bounds
from ..stats.intervals import Interval
from ..traces.features import FEATURES
from . import figures, palette
from .figures import Figure, Link

TITLE = "AUROC, from plain through each check"
PLAIN, NOTHING = "Plain", "nothing to compare"
# How a check is drawn, by its part in the finding: the key's words, a colour and a Plotly marker.
SETS, VOTES, INFORMS = "Sets the adjusted AUROC", "Votes", "Only informs"
MARKERS = {PLAIN: "circle", SETS: "diamond", VOTES: "circle", INFORMS: "circle-open"}
LABELS = {
    SLICE: "Same task",
    REFUSAL: "Refused or not",
    BALANCED: "Answer and truth balanced",
    TOGETHER: "All together",
}


@dataclass(frozen=True)
class Row:
    label: str
    auroc: Interval
    # One of the keys of MARKERS.
    part: str

    @property
    def colour(self) -> str:
        return {PLAIN: palette.WORKSPACE, INFORMS: palette.MUTED}.get(self.part, palette.INK)


def in_prose(name: str) -> str:
    """Return a feature's label in lower case, or a user's column name as it is."""
    return FEATURES[name].label.lower() if name in FEATURES else name


def check_label(audit: Audit, name: str) -> str:
    """Return a check's name for a chart or a table, as in "Same answer"."""
    if name == SLICE and SLICE in audit.shortcuts.column_names:
        return f"Same {audit.shortcuts.column_names[SLICE]}"
    return LABELS.get(name, f"Same {in_prose(name)}")


def part_of(audit: Audit, check: Check) -> str:
    return SETS if check == audit.weakest else VOTES if check.decides else INFORMS


def rows_of(audit: Audit) -> list[Row]:
    checks = [Row(check_label(audit, check.name), check.interval, part_of(audit, check)) for check in audit.checks]
    return [Row(PLAIN, audit.plain, PLAIN), *checks]


def checks_figure(audit: Audit, links: Sequence[Link] = (), *, title: str = TITLE, has_key: bool = True) -> Figure:
    """Return a chart with a row for the plain AUROC and one for each check, and a key to the markers.

    Without the key, every check is drawn alike.
    """
    rows = [row if has_key or row.part == PLAIN else replace(row, part=VOTES) for row in rows_of(audit)]
    labels, data = [row.label for row in rows], []
    for part, marker in MARKERS.items():
        own = [row.auroc if row.part == part else Interval() for row in rows]
        if colour := next((row.colour for row in rows if row.part == part and row.auroc.defined), ""):
            trace = figures.points(figures.Series(part, (colour, marker), own), labels, 0, 13 if part == SETS else 10)
            trace |= {"mode": "markers+text", "text": [number(auroc.value, ".2f") for auroc in own]}
            trace |= {"hovertext": [figures.literal(f"{row.label}: {with_bounds(row.auroc)}") for row in rows]}
            data.append(trace | {"textposition": "top center", "cliponaxis": False, "showlegend": part != PLAIN})
    x = figures.auroc_axis([row.auroc for row in rows])
    plot = figures.by_rows(title, labels, data, x, reference=0.5, row_height=44, links=links)
    note = {"text": NOTHING, "x": 0.5, "xanchor": "left", "xshift": 6, "showarrow": False}
    notes = [note | {"y": i, "font": {"color": palette.WRONG}} for i, row in enumerate(rows) if not row.auroc.defined]
    plot["layout"] |= {"annotations": notes, "height": 100 + 44 * len(rows)}
    if not has_key:
        plot["layout"] |= {"showlegend": False, "margin": {"t": 8}, "height": 64 + 44 * len(rows)}
    return plot
