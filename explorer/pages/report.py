"""The audit as one self-contained HTML file, with no script and no outside request."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape

from ... import __version__
from ..formatting import counted, listed, with_bounds
from ..plots import palette, svg
from ..plots.audit import PLAIN, check_label, rows_of
from ..stats.audit import Audit, Check, Finding
from ..stats.checks import BIN_ROWS
from ..stats.classes import MIN_CLASS_ROWS, Classes
from ..stats.curves import Curve
from ..stats.shortcuts import BALANCED, TOGETHER
from ..traces.study import About
from . import findings

ONLY_INFORMS = "only informs"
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
        [check_label(c.name), with_bounds(c.interval), f"{c.n_rows:,}", f"{c.n_pairs:,}", role(c)] for c in audit.checks
    ]
    counts = (
        f"{counted(n, 'row')}, {n_wrong:,} of them wrong; {section.n_left_out:,} left out for a missing label or score."
    )
    name = findings.NAMES[audit.finding].capitalize()
    parts = [
        f'<p><strong style="color:{colour}">{name}.</strong> {escape(findings.sentence(audit))}</p>',
        svg.checks(rows_of(audit)),
        *more_figures,
        table(["Pairs compared", "AUROC (95% interval)", "Rows", "Pairs", "Part in the finding"], rows),
        *(_tag("small", note) for note in (counts, *findings.limits(audit), *section.notes) if note),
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


def role(check: Check) -> str:
    return "decides" if check.decides else ONLY_INFORMS


def methods(audits: Sequence[Audit]) -> str:
    """A paragraph fit for a paper. It describes only what was run."""
    names = list(dict.fromkeys(check.name for audit in audits for check in audit.checks))
    held = [name for name in names if name not in (BALANCED, TOGETHER)]
    is_clustered = any(audit.clusters is not None for audit in audits)
    has_numbers = any(not isinstance(c, Classes) for audit in audits for c in audit.shortcuts.controls.values())
    variance = "a 500-resample cluster bootstrap" if is_clustered else "DeLong's variance"
    sentences = [
        f"Scores were audited with J-space Explorer {__version__}. The AUROC takes a wrong answer as the positive "
        f"class and counts ties as half; its 95% interval uses {variance} on the logit scale, or Newcombe's "
        "score interval where the AUROC is 0 or 1 or a class has under five rows. Scores were taken as given.",
        f"The AUROC was then recomputed over only those wrong-right pairs that agree on each of: {listed(held)}, and "
        f"always on the slice, if any. Among more than ten classes, those of under {MIN_CLASS_ROWS} rows were pooled "
        "(numbers with their neighbours), unless exact matches gave nearly as many pairs."
        if held
        else "No answer, truth, slice or control was available, so no shortcut could be ruled out.",
        f"A numeric control was cut into bins of about {BIN_ROWS} neighbouring rows, with a regression adjustment for "
        "what it predicts within them; where slices held few bins, a passing score had to pass across slices too."
        * has_numbers,
        "Where errors fell between recurring classes, answer and truth were balanced instead: each error was compared "
        "with right answers that gave the same answer, and averaged with its mirror image, which cancels any score "
        "additive in the two." * (BALANCED in names),
        "A joint check held the shortcuts fixed at once, by comparing rows with a similar fitted probability of error."
        * (TOGETHER in names),
        "Strata were weighted by inverse null variance, and intervals use that variance"
        f"{', inflated by the design effect of the clusters' * is_clustered}. The adjusted AUROC is the lowest "
        "deciding check. A score survives if every deciding check's interval lies above 0.5. It is a shortcut if some "
        "check's interval reaches 0.5 and excludes half of the plain AUROC's excess over 0.5." * bool(held),
    ]
    return " ".join(filter(None, sentences))


def fragment(section: Section) -> str:
    """For a notebook."""
    return f'<style>{STYLE}</style><div class="jx">{_body(section)}</div>'


def document(about: About, sections: Sequence[Section]) -> str:
    parts = [_tag("h1", title := f"Audit of {about.title}")]
    if len(sections) > 1:
        audits = {section.title: section.audit for section in sections}
        rows = [[name, with_bounds(a.plain), with_bounds(a.adjusted), findings.label(a)] for name, a in audits.items()]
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
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", page) + "\n</body></html>\n"
