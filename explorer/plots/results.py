"""The forest plot of a table of results: each row's plain AUROC beside its adjusted one."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..audit.findings import Finding
from ..stats.intervals import Interval
from . import figures, palette, svg
from .figures import Figure, Link

PLAIN = "Plain", (palette.MUTED, "circle-open")
# The adjusted AUROC's name in the key, with its colour and marker, by finding.
ADJUSTED = {
    Finding.SURVIVES: ("Adjusted: survives", (palette.COMBINED, "circle")),
    Finding.SHORTCUT: ("Adjusted: a shortcut", (palette.WRONG, "diamond")),
    Finding.CANNOT_TELL: ("Adjusted: cannot tell", (palette.LOGPROB, "square")),
    Finding.NO_SIGNAL: ("Adjusted: no signal", (palette.INK, "triangle-up")),
}
LUCKY = "Adjusted: not after Holm's correction", (palette.LOGPROB, "circle")
AXIS = "AUROC, with 95% interval (0.5 is chance)"
# How far each point lies from the middle of its row, in rows.
OFFSET = 0.19


@dataclass(frozen=True)
class ForestRow:
    name: str
    plain: Interval
    adjusted: Interval
    finding: Finding
    # True if it survives when tested alone, but not once the table's many tests are allowed for.
    is_lucky: bool = False


def _series(rows: Sequence[ForestRow]) -> list[tuple[figures.Series, float]]:
    kinds = [(LUCKY if row.is_lucky else ADJUSTED[row.finding])[0] for row in rows]
    adjusted = figures.series_by_kind([row.adjusted for row in rows], kinds, dict([*ADJUSTED.values(), LUCKY]))
    return [(figures.Series(*PLAIN, [row.plain for row in rows]), -OFFSET), *((one, OFFSET) for one in adjusted)]


def forest_figure(title: str, rows: Sequence[ForestRow], links: Sequence[Link] = (), row_height: int = 30) -> Figure:
    """Return the plot with the rows in the order given. A click on row i follows `links[i]`."""
    names, series = [row.name for row in rows], _series(rows)
    x = figures.auroc_axis([point for one, _ in series for point in one.intervals]) | figures.axis(AXIS)
    data = [figures.points(one, names, offset) for one, offset in series]
    return figures.by_rows(title, names, data, x, reference=0.5, row_height=row_height, links=links)


def forest_svg(title: str, notes: Sequence[str], rows: Sequence[ForestRow]) -> str:
    """Return the same plot as an SVG file. `notes` go under the title, so that it needs no caption."""
    return svg.forest(title, notes, [row.name for row in rows], _series(rows), AXIS)
