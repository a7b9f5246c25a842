"""The audit's chart: the AUROC from plain through each check."""

from collections.abc import Sequence

from ..audit.findings import Audit, Check
from ..audit.shortcuts import BALANCED, REFUSAL, SLICE, TOGETHER
from ..formatting import number, with_bounds
from ..stats.intervals import Interval
from ..study.features import FEATURES
from . import figures, palette, svg
from .figures import Figure, Link

TITLE = "AUROC, from plain through each check"
PLAIN, NOTHING = "Plain", "nothing to compare"
# How a check is drawn, by its part in the finding: the key's words, a colour and a Plotly marker.
SETS, REQUIRED, INFORMS = "Sets the adjusted AUROC", "Must be passed", "Only informs"
STYLES = {
    PLAIN: (palette.WORKSPACE, "circle"),
    SETS: (palette.INK, "diamond"),
    REQUIRED: (palette.INK, "circle"),
    INFORMS: (palette.MUTED, "circle-open"),
}
LABELS = {
    SLICE: "Same task",
    REFUSAL: "Refused or not",
    BALANCED: "Answer and truth balanced",
    TOGETHER: "All together",
}


def in_prose(name: str) -> str:
    """Return a feature's label in lower case, or a user's column name as it is."""
    return FEATURES[name].label.lower() if name in FEATURES else name


def check_label(audit: Audit, name: str) -> str:
    """Return a check's name for a chart or a table, as in "Same answer"."""
    if name == SLICE and SLICE in audit.shortcuts.column_names:
        return f"Same {audit.shortcuts.column_names[SLICE].removeprefix('the ')}"
    return LABELS.get(name, f"Same {in_prose(name)}")


def part_of(audit: Audit, check: Check) -> str:
    """Return the check's part in the finding, in the words of the chart's key."""
    return SETS if check == audit.weakest else REQUIRED if check.decides else INFORMS


def _has_slice_row(audit: Audit) -> bool:
    return any(check.name == SLICE for check in audit.checks)


def _titled(title: str, audit: Audit) -> str:
    if not _has_slice_row(audit):
        return title
    return f"{title}. A row with + also has the {check_label(audit, SLICE).replace('Same', 'same', 1)}"


def _rows(audit: Audit, *, has_key: bool = True) -> tuple[list[str], list[Interval], list[figures.Series]]:
    """Return each row's label and figure, and the same figures as one series for each part in the finding."""
    # Every exact check also holds the slice fixed, so it adds to the slice's row.
    added = "+ " if _has_slice_row(audit) else ""
    labels = [PLAIN]
    labels += [
        ("" if check.name in (SLICE, TOGETHER) else added) + check_label(audit, check.name) for check in audit.checks
    ]
    parts = [PLAIN, *(part_of(audit, check) if has_key else REQUIRED for check in audit.checks)]
    aurocs = [audit.plain, *(check.interval for check in audit.checks)]
    return labels, aurocs, figures.series_by_kind(aurocs, parts, STYLES)


def checks_svg(audit: Audit) -> str:
    labels, _, series = _rows(audit)
    return svg.forest(_titled(TITLE, audit), [], labels, [(one, 0) for one in series], "AUROC, with 95% interval")


def checks_figure(audit: Audit, links: Sequence[Link] = (), *, title: str = TITLE, has_key: bool = True) -> Figure:
    """Return a chart with a row for the plain AUROC and one for each check. With no key, all checks look alike."""
    (labels, aurocs, series), data = _rows(audit, has_key=has_key), []
    hover = [figures.literal(f"{label}: {with_bounds(auroc)}") for label, auroc in zip(labels, aurocs, strict=True)]
    for one in series:
        trace = figures.points(one, labels, 0, 13 if one.name == SETS else 10)
        trace |= {"mode": "markers+text", "text": [number(auroc.value, ".2f") for auroc in aurocs], "hovertext": hover}
        data.append(trace | {"textposition": "top center", "cliponaxis": False, "showlegend": one.name != PLAIN})
    title = _titled(title, audit)
    plot = figures.by_rows(title, labels, data, figures.auroc_axis(aurocs), reference=0.5, row_height=38, links=links)
    note = {
        "text": NOTHING,
        "x": 0.5,
        "xanchor": "left",
        "xshift": 6,
        "showarrow": False,
        "font": {"color": palette.WRONG},
    }
    plot["layout"]["annotations"] = [note | {"y": i} for i, auroc in enumerate(aurocs) if not auroc.defined]
    if not has_key:
        plot["layout"] |= {"showlegend": False, "margin": {"t": 8}, "height": 64 + 38 * len(labels)}
    return plot
