"""The audit's chart: the AUROC from plain through each check."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..formatting import number, with_bounds
from ..stats.audit import Audit
from ..stats.intervals import Interval
from ..stats.shortcuts import BALANCED, TOGETHER
from ..traces.features import FEATURES
from . import figures, palette
from .figures import Figure, Link

TITLE = "AUROC, from plain through each check"
PLAIN = "Plain"


@dataclass(frozen=True)
class Row:
    label: str
    auroc: Interval
    colour: str
    # A check that only explains is drawn hollow.
    is_hollow: bool = False


def in_prose(name: str) -> str:
    """A feature by its label, and a user's column by its own name."""
    return FEATURES[name].label.lower() if name in FEATURES else name


def check_label(name: str) -> str:
    return {BALANCED: "Answer and truth balanced", TOGETHER: "All together"}.get(name, f"Same {in_prose(name)}")


def rows_of(audit: Audit) -> list[Row]:
    def colour(low: float, decides: bool) -> str:
        return palette.MUTED if not decides else palette.COMBINED if low > 0.5 else palette.WRONG

    checks = [Row(check_label(c.name), c.interval, colour(c.ci_low, c.decides), not c.decides) for c in audit.checks]
    return [Row(PLAIN, audit.plain, palette.WORKSPACE), *checks]


def checks_figure(audit: Audit, links: Sequence[Link] = (), *, title: str = TITLE) -> Figure:
    rows = rows_of(audit)
    series = [
        figures.Series(row.label, (row.colour, "circle" + "-open" * row.is_hollow), [Interval()] * i + [row.auroc])
        for i, row in enumerate(rows)
    ]
    data = [
        figures.points(one, [row.label for row in rows[: i + 1]], 0, size=11)
        | {"mode": "markers+text", "text": number(rows[i].auroc.value, ".2f"), "textposition": "top center"}
        | {"cliponaxis": False, "hovertext": figures.literal(f"{one.name}: {with_bounds(rows[i].auroc)}")}
        for i, one in enumerate(series)
    ]
    no_pair = {
        "text": "no such pair",
        "x": 0.5,
        "xanchor": "left",
        "xshift": 6,
        "showarrow": False,
        "font": {"color": palette.WRONG},
    }
    x = figures.auroc_axis([row.auroc for row in rows])
    plot = figures.by_rows(title, [row.label for row in rows], data, x, reference=0.5, row_height=44, links=links)
    notes = [no_pair | {"y": i} for i, row in enumerate(rows) if not row.auroc.defined]
    plot["layout"] |= {"annotations": notes, "showlegend": False, "margin": {"t": 8}, "height": 64 + 44 * len(rows)}
    return plot
