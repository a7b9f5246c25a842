"""The audit as one self-contained HTML file, with no script and no outside request."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from ... import __version__
from ..audit.findings import Audit, Check, Finding
from ..detectors.base import Detector
from ..detectors.evaluation import Evaluation
from ..errors import UserError
from ..experiments.audit import audit, leads
from ..formatting import counted, with_bounds
from ..plots import palette, svg
from ..plots.audit import PLAIN, check_label, part_of, rows_of
from ..printable import printable
from ..stats.curves import Curve
from ..store.files import output_file, replacing
from ..traces.study import UNDIVIDED, About, Group
from . import sentences
from .methods import methods

STYLE = (
    f".jx{{font:15px/1.5 system-ui,sans-serif;color:{palette.INK};background:{palette.PAPER};max-width:52em;"
    "margin:0 auto;padding:8px 16px;overflow-wrap:anywhere}.jx table{border-collapse:collapse;margin:8px 0}"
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
    # How the score was made, and anything else that a reader must know.
    notes: Sequence[str] = ()
    leads: Sequence[Check] = ()


def section_of(evaluation: Evaluation, score: Detector, group: Group, added: tuple[str, ...] = ()) -> Section:
    """Return the section for one score on one group, with `added` as further controls."""
    title = score.label if group.name == UNDIVIDED else f"{score.label} on {group.name}"
    notes = [
        group.note or evaluation.study.info(group.dataset).caveat,
        score.how if score.family == "own" else f"Scoring: {evaluation.how_scored(score, group)}. {score.how}",
    ]
    result, n_left_out = audit(evaluation, score, group, added), evaluation.estimate(score, group).n_left_out
    return Section(title, result, n_left_out, notes, leads(evaluation, score, group, added))


def save(path: Path, page: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(page, encoding="utf-8")


def check_replaceable(path: Path) -> None:
    """Raise `UserError` if the path holds anything but an earlier report."""
    if output_file(path).exists():
        with path.open("rb") as file:
            if SIGNATURE.encode() not in file.read(500):
                raise UserError(f"{path} exists and is not a report of ours. Choose another name.")


def _tag(name: str, text: str) -> str:
    return f"<{name}>{escape(text)}</{name}>"


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    lines = [[_tag("th", cell) for cell in header], *([_tag("td", cell) for cell in row] for row in rows)]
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
        svg.checks(rows_of(audit)),
        *more_figures,
        table(["Pairs compared", "AUROC (95% interval)", "Rows", "Pairs", "Part in the finding"], rows),
        *(_tag("small", note) for note in (counts, *sentences.limits(audit), *section.notes) if note),
    ]
    if section.leads:
        parts += [
            _tag("p", LEADS),
            table(
                ["Column", "AUROC with it held fixed"],
                [[lead.name, with_bounds(lead.interval)] for lead in section.leads],
            ),
        ]
    return "\n".join(parts)


def fragment(section: Section) -> str:
    """Return one section as HTML for a notebook."""
    return printable(f'<style>{STYLE}</style><div class="jx">{_body(section)}</div>')


def document(about: About, sections: Sequence[Section]) -> str:
    """Return the whole report: the sections, then the data that they came from, and the methods paragraph."""
    parts = [_tag("h1", title := f"Audit of {about.title}")]
    if len(sections) > 1:
        audits = {section.title: section.audit for section in sections}
        rows = [[name, with_bounds(a.plain), with_bounds(a.adjusted), sentences.label(a)] for name, a in audits.items()]
        parts.append(table(["Score", "AUROC", "Adjusted", "Finding"], rows))
    for section in sections:
        audit = section.audit
        curve = [svg.roc(Curve.of(audit.shortcuts.wrong.astype(float), audit.score))] if audit.plain.defined else []
        parts += [_tag("h2", section.title), _body(section, *curve)]
    facts = {
        "Source": about.title,
        "SHA-256": about.sha256,
        **{f"Column: {part}": name for part, name in about.columns.items()},
        "Credit": about.credit,
        "Version": f"J-space Explorer {__version__}",
    }
    parts += [_tag("h2", "Data"), table([], [[name, value] for name, value in facts.items() if value])]
    parts += [_tag("small", note) for note in about.notes]
    parts += [_tag("h2", "Methods"), _tag("p", methods([section.audit for section in sections]))]
    head = f'<meta charset="utf-8">{SIGNATURE}<meta name="viewport" content="width=device-width">{_tag("title", title)}'
    page = f'<!doctype html><html lang="en">{head}<style>{STYLE}</style><body class="jx">\n' + "\n".join(parts)
    return printable(page) + "\n</body></html>\n"
