"""Plotly figures as plain dicts. `plotly.graph_objects.Figure(figure["data"], figure["layout"])` draws one."""

import html
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count, zip_longest
from typing import Any, Literal, NamedTuple, NotRequired, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from ..formatting import with_bounds
from ..printable import printable
from ..stats.arrays import Floats
from ..stats.intervals import Interval
from . import palette

# The parameters of a page's URL.
Link = dict[str, str]
# Parts of a figure, in Plotly's own schema.
Layout = dict[str, Any]
Trace = dict[str, Any]
# Shape repeats what colour says, for readers who cannot rely on colour.
FAMILY_STYLES = {
    "logprob": (palette.LOGPROB, "square"),
    "workspace": (palette.WORKSPACE, "circle"),
    "combined": (palette.COMBINED, "diamond"),
    "logit_lens": (palette.RIVAL_1, "triangle-up"),
    "hidden": (palette.RIVAL_2, "star"),
    "p_true": (palette.RIVAL_3, "hexagon"),
    "control": (palette.MUTED, "x"),
}
SPARE_ORDER = ("workspace", "logprob", "combined", "logit_lens", "hidden", "p_true", "control")
OUTCOMES = ((0, "Right", palette.RIGHT), (1, "Wrong", palette.WRONG))
# A forest taller than this repeats its scale at the top.
SCREEN_HEIGHT = 600


class Figure(TypedDict):
    """A chart as a page's block: Plotly's data and layout, with a title and a link for each point."""

    type: Literal["figure"]
    title: str
    data: Sequence[Trace]
    layout: Layout
    links: Sequence[Link]
    # The size of the downloaded figure, where the default does not suit.
    print: NotRequired[dict[str, int]]
    # On a narrower screen it scrolls sideways.
    min_width: NotRequired[int]


class Flag(NamedTuple):
    """A few words under a row's label."""

    text: str
    colour: str = palette.WRONG


def literal(text: str) -> str:
    """Return text that Plotly shows as it is. Plotly would otherwise read some HTML in it."""
    return html.escape(printable(text), quote=False)


def styles_of(families: Sequence[str]) -> list[tuple[str, str]]:
    """A colour and a marker for each score. A family keeps its own, and no two scores get the same pair."""
    spare = (pair for pair in _spare_styles() if pair not in [FAMILY_STYLES.get(family) for family in families])
    return [
        FAMILY_STYLES[family] if family in FAMILY_STYLES and family not in families[:i] else next(spare)
        for i, family in enumerate(families)
    ]


def _spare_styles() -> Iterator[tuple[str, str]]:
    colours, symbols = zip(*(FAMILY_STYLES[name] for name in SPARE_ORDER), strict=True)
    for turn in count():
        yield from ((colour, symbols[(i + turn) % len(symbols)]) for i, colour in enumerate(colours))


def rounded(values: ArrayLike) -> Floats:
    """Return the values to four places, which keeps a page's JSON small."""
    return np.round(np.asarray(values, dtype=float), 4)


def _values_and_bounds(intervals: Sequence[Interval]) -> Floats:
    """Return the values, the lower bounds and the upper bounds, rounded, as [3, n_intervals]."""
    return rounded([(one.value, one.low, one.high) for one in intervals]).reshape(-1, 3).T


def axis(title: str, **more: Any) -> Layout:
    return {"title": {"text": literal(title)}, **more}


def figure(
    title: str,
    data: Sequence[Trace],
    x: Layout,
    y: Layout,
    *,
    height: int = 320,
    links: Sequence[Link] = (),
    **more: Any,
) -> Figure:
    """A click on a point whose `customdata` is i follows `links[i]`."""
    layout = {"xaxis": x, "yaxis": y, "height": height, **more}
    return {"type": "figure", "title": printable(title), "data": data, "layout": layout, "links": links}


def guide(*, x: float | None = None, y: float | None = None) -> Layout:
    """A dotted reference line across the plot."""
    ends = {"x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1}
    ends = ends if y is None else {"y0": y, "y1": y, "xref": "paper", "x0": 0, "x1": 1}
    return {"type": "line", "layer": "below", "line": {"color": palette.MUTED, "dash": "dot", "width": 2}, **ends}


def line(name: str, x: ArrayLike, y: ArrayLike, colour: str, **more: Any) -> Trace:
    style = {"color": colour, "width": 2, "dash": more.pop("dash", "solid")}
    points = {"x": rounded(x), "y": rounded(y)}
    return {"type": "scatter", "mode": "lines", "name": literal(name), **points, "line": style, **more}


def line_with_band(name: str, x: ArrayLike, intervals: Sequence[Interval], colour: str, **more: Any) -> list[Trace]:
    """Return the shaded area between these intervals' bounds, and a line through their values."""
    value, low, high = _values_and_bounds(intervals)
    xs, lows, highs = (part[~np.isnan(low)] for part in (rounded(x), low, high))
    outline = {"x": np.r_[xs, xs[::-1]], "y": np.r_[lows, highs[::-1]], "mode": "none", "fill": "toself"}
    shading = {"fillcolor": colour, "opacity": 0.16, "hoverinfo": "skip", "showlegend": False}
    return [{"type": "scatter", **outline, **shading}, line(name, x, value, colour, **more)]


def error_bars(intervals: Sequence[Interval], colour: str, thickness: float) -> dict[str, Any]:
    value, low, high = _values_and_bounds(intervals)
    reach = {"array": rounded(high - value), "arrayminus": rounded(value - low)}
    return {**reach, "width": 0, "thickness": thickness, "color": colour}


def cursor(colours: Sequence[str]) -> Trace:
    """The markers that a slider moves."""
    marker = {"size": 13, "color": colours, "line": {"color": palette.PAPER, "width": 2}}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [],
        "y": [],
        "marker": marker,
        "showlegend": False,
        "name": "",
        "meta": "cursor",
    }


def _tick(label: str, flag: Flag | None) -> str:
    """A long name wraps after a slash, which it keeps."""
    text = "/<br>".join(literal(label if len(label) < 60 else label[:57] + "…").rsplit("/", 1))
    return f'{text}<br><span style="color:{flag.colour}">{literal(flag.text)}</span>' if flag else text


@dataclass(frozen=True)
class Series:
    """One interval for each row of a forest, drawn in one colour and marker."""

    name: str
    style: tuple[str, str]
    intervals: Sequence[Interval]


def series_by_kind(
    intervals: Sequence[Interval], kinds: Sequence[str], styles: Mapping[str, tuple[str, str]]
) -> list[Series]:
    """Return a series for each kind in `styles` that has a figure. It is blank in the rows of the other kinds."""
    found = []
    for name, style in styles.items():
        own = [interval if kind == name else Interval() for interval, kind in zip(intervals, kinds, strict=True)]
        if any(interval.defined for interval in own):
            found.append(Series(name, style, own))
    return found


def points(series: Series, labels: Sequence[str], offset: float, size: int = 8, notes: Sequence[str] = ()) -> Trace:
    """A point with its interval in each row, `offset` from the row's middle. `notes` add to the tooltips."""
    colour, symbol = series.style
    hover = (f"{label}: {series.name} {with_bounds(i)}" for label, i in zip(labels, series.intervals, strict=True))
    return {
        "type": "scatter",
        "mode": "markers",
        "name": literal(series.name),
        "x": rounded([interval.value for interval in series.intervals]),
        "y": rounded(np.arange(len(labels)) + offset),
        "error_x": error_bars(series.intervals, colour, 1.5),
        "marker": {"color": colour, "symbol": symbol, "size": size},
        "hovertext": [literal(", ".join(filter(None, parts))) for parts in zip_longest(hover, notes)],
        "hoverinfo": "text",
        "customdata": list(range(len(labels))),
    }


def forest(
    title: str,
    labels: Sequence[str],
    series: Sequence[Series],
    x: Layout,
    *,
    reference: float,
    links: Sequence[Link] = (),
    flags: Sequence[Flag | None] = (),
) -> Figure:
    """One row per label, with a point and its interval for each series. `flags` are short warnings by row."""
    data = [points(one, labels, 0.7 * ((i + 0.5) / len(series) - 0.5)) for i, one in enumerate(series)]
    row_height = max(30, 6 + 11 * len(series))
    return by_rows(title, labels, data, x, reference=reference, row_height=row_height, links=links, flags=flags)


def by_rows(
    title: str,
    labels: Sequence[str],
    data: Sequence[Trace],
    x: Layout,
    *,
    reference: float,
    row_height: int,
    links: Sequence[Link] = (),
    flags: Sequence[Flag | None] = (),
) -> Figure:
    """Return a chart with a striped row for each label, and a dotted line at `reference`."""
    stripe = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "layer": "below", "line": {"width": 0}}
    stripes = [{**stripe, "y0": i - 0.5, "y1": i + 0.5, "fillcolor": palette.STRIPE} for i in range(0, len(labels), 2)]
    ticks = [_tick(label, flag) for label, flag in zip(labels, [*flags, *[None] * len(labels)], strict=False)]
    n_lines = max((tick.count("<br>") + 1 for tick in ticks), default=1)
    # Ticks go by position, since Plotly merges categories that share a label.
    y = {"tickvals": list(range(len(labels))), "ticktext": ticks, "range": [len(labels) - 0.5, -0.5]}
    height = 100 + len(labels) * max(row_height, 4 + 16 * n_lines)
    plot = figure(
        title,
        data,
        x,
        y | {"showgrid": False, "ticklabelstandoff": 6},
        height=height,
        links=links,
        shapes=[*stripes, guide(x=reference)],
        showlegend=True,
    )
    return _with_top_scale(plot) if height > SCREEN_HEIGHT else plot


def _with_top_scale(plot: Figure) -> Figure:
    """Plotly draws a second axis only if a trace uses it, and does not move the legend out of its way."""
    above_scale = 1 + 24 / (plot["layout"]["height"] - 100)
    layout = {
        "xaxis2": {"overlaying": "x", "matches": "x", "side": "top", "showgrid": False, "zeroline": False},
        "legend": {"y": above_scale},
        "margin": {"t": 86},
    }
    empty = {"type": "scatter", "x": [], "y": [], "xaxis": "x2", "showlegend": False}
    return plot | {"data": [*plot["data"], empty], "layout": plot["layout"] | layout}


def auroc_axis(intervals: Sequence[Interval]) -> Layout:
    """Return an axis that ends at 1, and starts low enough for chance and for all these intervals."""
    lowest = np.nanmin([0.4, *(interval.low for interval in intervals), *(interval.value for interval in intervals)])
    return axis("AUROC, with 95% interval", range=[float(lowest) - 0.03, 1.02])


def layer_profiles(dataset: str, wrong: Floats, profiles: Floats) -> Figure:
    """Return the entropy by layer of right and of wrong answers. `profiles` is [n_rows, n_layers]."""
    data = []
    layers = np.arange(1, profiles.shape[1] + 1)
    for label, name, colour in OUTCOMES:
        if (wrong == label).any():
            quartiles = np.percentile(profiles[wrong == label], [50, 25, 75], axis=0).T
            data += line_with_band(name, layers, [Interval(*layer) for layer in quartiles], colour)
    title = f"Entropy by layer as the answer starts, on {dataset}: median and middle half"
    return figure(title, data, axis("Layer within the band"), axis("Entropy (nats)"))


def to_plotly(plot: Figure, notes: Sequence[str] = ()) -> Any:
    """As a `plotly.graph_objects.Figure`, for a notebook or a saved file. `notes` go under its title."""
    from plotly import graph_objects

    lines = [literal(line) for note in notes for line in textwrap.wrap(note, 110)]
    title = {
        "text": literal(plot["title"]),
        "subtitle": {"text": "<br>".join(lines)},
        "y": 1,
        "yanchor": "top",
        "pad": {"t": 24},
    }
    top = (80 if "xaxis2" in plot["layout"] else 50) + 18 * len(lines)
    layout = {"template": "plotly_white", "title": title, "margin": {"t": top, "b": 50}, "legend": {}}
    return graph_objects.Figure(plot["data"], plot["layout"] | layout | {"height": plot["layout"]["height"] + top})
