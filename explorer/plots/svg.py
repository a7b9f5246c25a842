"""The audit's charts as plain SVG, for a report that must show with no script: in print, mail or a notebook."""

from html import escape

import numpy as np

from ..formatting import number
from ..stats.curves import Curve
from . import palette
from .audit import INFORMS, NOTHING, SETS, TITLE, VOTES, Row

PLOT_WIDTH, ROW_HEIGHT, ROC_SIZE = 330, 36, 200
MAX_LABEL, CHARACTER_WIDTH = 40, 7.5


def _svg(title: str, width: float, height: float, parts: list[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="{title}" viewBox="0 0 {width} {height}" '
        f'width="{width}" style="max-width:100%;background:{palette.PAPER}" font-family="system-ui,sans-serif" '
        f'font-size="12" fill="{palette.INK}">{"".join(parts)}</svg>'
    )


def _text(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {more}>{escape(text)}</text>'


def _line(points: list[tuple[float, float]], colour: str, more: str = "") -> str:
    path = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" {more}/>'


def _marker(x: float, y: float, colour: str, part: str = VOTES) -> str:
    if part == SETS:
        return f'<path d="M{x:.1f} {y - 7:.1f}l7 7l-7 7l-7 -7z" fill="{colour}"/>'
    fill = palette.PAPER if part == INFORMS else colour
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="5" fill="{fill}" stroke="{colour}"/>'


def checks(rows: list[Row]) -> str:
    first = int(10 * np.nanmin([0.4, *(row.auroc.low for row in rows), *(row.auroc.value for row in rows)]))
    labels = [row.label if len(row.label) <= MAX_LABEL else row.label[: MAX_LABEL - 1] + "…" for row in rows]
    left = 20 + CHARACTER_WIDTH * max(map(len, labels))
    bottom, parts = 4 + ROW_HEIGHT * len(rows), []

    def x(value: float) -> float:
        return left + PLOT_WIDTH * (10 * value - first) / (10 - first)

    for tenth in range(first, 11):
        style = (palette.MUTED, 'stroke-dasharray="2 3"') if tenth == 5 else (palette.LINE, "")
        parts += [_line([(x(tenth / 10), 0), (x(tenth / 10), bottom)], *style)]
        parts += [_text(x(tenth / 10), bottom + 15, f"{tenth / 10:.1f}")]
    for index, row in enumerate(rows):
        y, auroc = 26 + ROW_HEIGHT * index, row.auroc
        parts.append(_text(left - 14, y + 4, labels[index], "end"))
        if not auroc.defined:
            parts.append(_text(x(0.5) + 5, y + 4, NOTHING, "start", f'fill="{palette.WRONG}"'))
            continue
        if not np.isnan(auroc.low):
            parts.append(_line([(x(auroc.low), y), (x(auroc.high), y)], row.colour, 'stroke-width="2"'))
        parts.append(_marker(x(auroc.value), y, row.colour, row.part))
        parts.append(_text(x(auroc.value), y - 9, number(auroc.value, ".2f")))
    parts.append(_text(left + PLOT_WIDTH / 2, bottom + 33, "AUROC, with 95% interval"))
    start = 12.0
    for part, colour in {row.part: row.colour for row in rows[1:] if row.auroc.defined}.items():
        parts += [_marker(start, bottom + 50, colour, part), _text(start + 10, bottom + 54, part, "start")]
        start += 30 + CHARACTER_WIDTH * len(part)
    return _svg(TITLE, left + PLOT_WIDTH + 20, bottom + 62, parts)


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
