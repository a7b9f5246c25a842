"""The audit as one self-contained HTML file, with no script and no outside request."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from ... import __version__
from ..audit.findings import Audit, Check, Finding
from ..formatting import Cell, counted, with_bounds
from ..plots import palette, svg
from ..plots.audit import PLAIN, check_label, checks_svg, part_of
from ..printable import printable
from ..stats.curves import Curve
from ..study.study import About
from . import sentences
from .methods import methods

STYLE = (
    f".jx{{font:15px/1.5 system-ui,sans-serif;color:{palette.INK};background:{palette.PAPER};max-width:52em;"
    "margin:0 auto;padding:8px 16px;overflow-wrap:break-word}.jx table{display:block;overflow-x:auto;"
    "border-collapse:collapse;margin:8px 0}"
    f".jx :is(th,td){{padding:4px 16px 4px 0;text-align:left;border-bottom:1px solid {palette.LINE}}}"
    f".jx small{{color:{palette.MUTED};display:block}}.jx svg{{vertical-align:top}}"
)
# Marks a file as one that may be replaced.
SIGNATURE = '<meta name="generator" content="J-space Explorer">'
LEADS = (
    "Held fixed, each of these other columns would explain the score. They are leads, not findings: with many columns "
    "some do so by chance, and some are only the label under another name."
)


@dataclass(frozen=True)
class Section:
    """One score on one group of rows."""

    title: str
    audit: Audit
    n_left_out: int
    # How the score was made.
    notes: Sequence[str] = ()
    warnings: Sequence[str] = ()
    leads: Sequence[Check] = ()


def tag(name: str, text: str) -> str:
    """Return an HTML element that shows this text literally."""
    return f"<{name}>{escape(text)}</{name}>"


def _cell(cell: str | Cell) -> str:
    return tag("td", cell) if isinstance(cell, str) else f"<td>{escape(cell.text)}{tag('small', cell.bounds)}</td>"


def table(header: Sequence[str], rows: Sequence[Sequence[str | Cell]]) -> str:
    lines = [[tag("th", cell) for cell in header], *(list(map(_cell, row)) for row in rows)]
    return "<table>" + "".join(f"<tr>{''.join(cells)}</tr>" for cells in lines if cells) + "</table>"


def _body(section: Section, *more_figures: str) -> str:
    audit, n = section.audit, len(section.audit.score)
    n_wrong, colour = int(audit.shortcuts.wrong.sum()), palette.INK
    if audit.finding is not Finding.NO_SIGNAL:
        colour = palette.COMBINED if audit.finding is Finding.SURVIVES else palette.WRONG
    rows = [[PLAIN, with_bounds(audit.plain), f"{n:,}", f"{n_wrong * (n - n_wrong):,}", ""]]
    rows += [
        [check_label(audit, c.name), with_bounds(c.interval), f"{c.n_rows:,}", f"{c.n_pairs:,}", part_of(audit, c)]
        for c in audit.checks
    ]
    counts = (
        f"{counted(n, 'row')}, {n_wrong:,} of them wrong; {section.n_left_out:,} left out for a missing label or score."
    )
    name = sentences.NAMES[audit.finding].capitalize()
    parts = [
        f'<p><strong style="color:{colour}">{name}.</strong> {escape(sentences.sentence(audit))}</p>',
        *(tag("p", f"\u26a0 {warning}") for warning in section.warnings),
        checks_svg(audit),
        *more_figures,
        table(["Pairs compared", "AUROC (95% interval)", "Rows", "Pairs", "Part in the finding"], rows),
        *(tag("small", note) for note in (counts, *sentences.limits(audit), *section.notes) if note),
    ]
    if section.leads:
        parts += [
            tag("p", LEADS),
            table(
                ["Column", "AUROC with it held fixed"],
                [[lead.name, with_bounds(lead.interval)] for lead in section.leads],
            ),
        ]
    return "\n".join(parts)


def styled(body: str) -> str:
    """Return some of a report's HTML with its style, for a notebook."""
    return printable(f'<style>{STYLE}</style><div class="jx">{body}</div>')


def fragment(section: Section) -> str:
    """Return one section as HTML for a notebook."""
    return styled(_body(section))


def document(
    about: About, sections: Sequence[Section], overview: str = "", max_sections: int = 1, *, is_compared: bool = False
) -> str:
    """Return the whole report: the overview's HTML, the sections unless they are too many, the data and the methods."""
    title = f"Audit of {about.title}" if len(sections) > 1 else f"Audit of {sections[0].title}, in {about.title}"
    parts = [tag("h1", title), overview]
    for section in sections if len(sections) <= max_sections else ():
        result = section.audit
        curve = [svg.roc(Curve.of(result.shortcuts.wrong.astype(float), result.score))] if result.plain.defined else []
        parts += [tag("h2", section.title), _body(section, *curve)]
    facts = {
        "Source": about.title,
        "SHA-256": about.sha256,
        **{f"Column: {part}": name for part, name in about.columns.items()},
        "Credit": about.credit,
        "Version": f"J-space Explorer {__version__}",
    }
    parts += [tag("h2", "Data"), table([], [[name, value] for name, value in facts.items() if value])]
    parts += [tag("small", note) for note in about.notes]
    parts += [tag("h2", "Methods"), tag("p", methods([section.audit for section in sections], is_compared=is_compared))]
    head = f'<meta charset="utf-8">{SIGNATURE}<meta name="viewport" content="width=device-width">{tag("title", title)}'
    page = f'<!doctype html><html lang="en">{head}<style>{STYLE}</style><body class="jx">\n' + "\n".join(parts)
    return printable(page) + "\n</body></html>\n"
