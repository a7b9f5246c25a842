"""Charts as plain SVG, for a report or a paper that must show them with no script."""

import textwrap
from collections.abc import Sequence
from html import escape

import numpy as np

from ..formatting import number
from ..printable import printable
from ..stats.curves import Curve
from . import palette
from .figures import Series

PLOT_WIDTH, ROW_HEIGHT, ROC_SIZE = 380, 32, 200
# Text is not measured, so its width is judged from its length. This leaves room for a wide font, such as DejaVu.
MAX_LABEL, CHARACTER_WIDTH = 48, 6.8
# Plotly's markers, as paths around their centres.
SHAPES = {
    "circle": "m-4.5 0a4.5 4.5 0 1 0 9 0a4.5 4.5 0 1 0-9 0",
    "diamond": "m0-6l6 6l-6 6l-6-6z",
    "square": "m-4-4h8v8h-8z",
    "triangle-up": "m0-5l5 9h-10z",
}


def _svg(title: str, width: float, height: float, parts: list[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{escape(printable(title))}" '
        f'viewBox="0 0 {width} {height}" '
        f'width="{width}" style="max-width:100%;background:{palette.PAPER}" font-family="Helvetica,Arial,sans-serif" '
        f'font-size="12" fill="{palette.INK}">{"".join(parts)}</svg>'
    )


def _text(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {more}>{escape(printable(text))}</text>'


def _line(points: list[tuple[float, float]], colour: str, more: str = "") -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" {more}/>'


def _marker(x: float, y: float, style: tuple[str, str]) -> str:
    colour, symbol = style
    fill = palette.PAPER if symbol.endswith("-open") else colour
    return f'<path d="M{x:.1f} {y:.1f}{SHAPES[symbol.removesuffix("-open")]}" fill="{fill}" stroke="{colour}"/>'


def forest(
    title: str, notes: Sequence[str], labels: Sequence[str], series: Sequence[tuple[Series, float]], axis: str
) -> str:
    """Return a plot with a row for each label. Each series comes with its offset from the middle of a row, in rows."""
    points = [point for one, _ in series for point in one.intervals]
    first = int(10 * np.nanmin([0.4, *(point.low for point in points), *(point.value for point in points)]))
    labels = [label if len(label) <= MAX_LABEL else label[: MAX_LABEL - 1] + "…" for label in labels]
    left = 24 + CHARACTER_WIDTH * max(16, *map(len, labels))
    width, parts, top = left + PLOT_WIDTH + 50, [], 4.0

    def x(value: float) -> float:
        return left + PLOT_WIDTH * (10 * value - first) / (10 - first)

    for texts, character, style in (([title], 9, 'font-size="14" font-weight="600"'), (notes, CHARACTER_WIDTH, "")):
        for line in (line for text in texts for line in textwrap.wrap(text, int((width - 16) / character))):
            parts.append(_text(8, top := top + 17, line, "start", style))
    start, top = 14.0, top + 24
    for one, _ in series:
        if start + CHARACTER_WIDTH * len(one.name) > width - 12:
            start, top = 14.0, top + 18
        parts += [_marker(start, top - 4, one.style), _text(start + 10, top, one.name, "start")]
        start += 26 + CHARACTER_WIDTH * len(one.name)
    top += 10
    bottom = top + ROW_HEIGHT * len(labels)
    for index, label in enumerate(labels):
        if index % 2 == 0:
            parts.append(f'<path d="M0 {top + ROW_HEIGHT * index}h{width}v{ROW_HEIGHT}H0z" fill="{palette.STRIPE}"/>')
        parts.append(_text(left - 12, top + ROW_HEIGHT * (index + 0.5) + 4, label, "end"))
        if not any(one.intervals[index].defined for one, _ in series):
            parts.append(_text(x(0.5) + 5, top + ROW_HEIGHT * (index + 0.5) + 4, "nothing to compare", "start"))
    for tenth in range(first, 11):
        stroke = (palette.MUTED, 'stroke-dasharray="2 3"') if tenth == 5 else (palette.LINE, "")
        parts.append(_line([(x(tenth / 10), top), (x(tenth / 10), bottom)], *stroke))
        parts.append(_text(x(tenth / 10), bottom + 15, f"{tenth / 10:.1f}"))
    for one, offset in series:
        for index, point in enumerate(one.intervals):
            y, end = top + ROW_HEIGHT * (index + 0.5 + offset), np.fmax(point.value, point.high)
            if not np.isnan(point.low):
                parts.append(_line([(x(point.low), y), (x(point.high), y)], one.style[0], 'stroke-width="1.5"'))
            if point.defined:
                figure = _text(x(end) + 7, y + 3.5, number(point.value, ".2f"), "start", 'font-size="10"')
                parts += [_marker(x(point.value), y, one.style), figure]
    parts.append(_text(left + PLOT_WIDTH / 2, bottom + 33, axis))
    return _svg(title, width, bottom + 42, parts)


def roc(curve: Curve) -> str:
    def at(alarms: float, caught: float) -> tuple[float, float]:
        return 44 + ROC_SIZE * alarms, 10 + ROC_SIZE * (1 - caught)

    some = np.linspace(0, len(curve.thresholds) - 1, 300).round().astype(int)
    parts = [
        _line([at(0, 1), at(0, 0), at(1, 0)], palette.MUTED),
        _line([at(0, 0), at(1, 1)], palette.MUTED, 'stroke-dasharray="2 3"'),
        _line(
            [at(0, 0), *map(at, curve.false_alarm_rate[some], curve.recall[some])],
            palette.WORKSPACE,
            'stroke-width="2"',
        ),
        *(
            _text(at(end, 0)[0], ROC_SIZE + 25, str(end)) + _text(38, at(0, end)[1] + 4, str(end), "end")
            for end in (0, 1)
        ),
        _text(40 + ROC_SIZE, ROC_SIZE, "ROC curve", "end"),
        _text(44 + ROC_SIZE / 2, ROC_SIZE + 34, "Right answers flagged"),
        _text(-10 - ROC_SIZE / 2, 24, "Errors flagged", more='transform="rotate(-90)"'),
    ]
    return _svg("ROC curve", ROC_SIZE + 56, ROC_SIZE + 42, parts)
