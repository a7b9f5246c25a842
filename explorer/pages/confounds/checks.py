"""One folded section for each check of an audit: what it compared, and its strata."""

import numpy as np

from ...audit.findings import Audit, Check
from ...audit.shortcuts import ANSWER, BALANCED, REFUSAL, TOGETHER, Classes, Shortcuts
from ...plots.audit import INFORMS, REQUIRED, SETS, check_label, part_of
from ...stats.arrays import Rows
from ...stats.pairs import auroc
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.filters import largest_strata

PARTS = {
    SETS: "The score must pass this check, which sets the adjusted AUROC, as it has the lowest lower bound.",
    REQUIRED: "The score must pass this check.",
    INFORMS: "This check only informs: it has too few pairs, or another check takes its place.",
}
JOINT = (
    "A flexible model predicts the score and the error from all of the shortcuts at once. The figure is how well what "
    "is left of the score finds what is left of the error. It has no strata to list."
)
MIRRORED = (
    "Each kind of error is averaged with its mirror image, so a score that reads the truth is high for one answer "
    "and low for the other, and cancels."
)


def _stratum_name(shortcuts: Shortcuts, check: str, rows: Rows) -> str:
    """Return what the rows of one stratum have in common, as in "geography · 12 to 15"."""
    parts, first = [], rows[0]
    if shortcuts.slices.n_distinct > 1:
        parts.append(shortcuts.slices.labels[shortcuts.slices.codes[first]])
    held = {**shortcuts.sides, **shortcuts.controls}.get(ANSWER if check == BALANCED else check)
    if check == REFUSAL:
        parts.append("refused" if shortcuts.answers.is_refusal[first] else "did not refuse")
    elif isinstance(held, Classes):
        label = held.labels[held.codes[first]] or "(blank)"
        parts.append(f"answered {label}" if check == BALANCED else label)
    elif held is not None:
        ends = dict.fromkeys(f"{end:.4g}" for end in (held[rows].min(), held[rows].max()))
        parts.append("(blank)" if np.isnan(held[first]) else " to ".join(ends))
    return " \u00b7 ".join(parts)


def _strata(result: Audit, check: Check, traces: Link) -> list[Block]:
    strata, rows, csv = largest_strata(result.shortcuts)[check.name], list[list[Text]](), []
    for place, stratum in enumerate(strata, start=1):
        wrong, to = result.shortcuts.wrong[stratum.rows], traces | {"value": str(place)}
        name, value = (
            _stratum_name(result.shortcuts, check.name, stratum.rows),
            auroc(wrong, result.score[stratum.rows]),
        )
        n, n_wrong = len(wrong), int(wrong.sum())
        counts = [b.link(f"{n:,}", to), b.link(f"{n_wrong:,}", to | {"outcome": "wrong"})]
        rows.append([name, *counts, b.number(value), f"{stratum.weight:.0%}"])
        csv.append({"stratum": name, "n": n, "n_wrong": n_wrong, "auroc": value, "weight": stratum.weight})
    notes = [
        PARTS[part_of(result, check)],
        f"It compares {check.n_pairs:,} pairs among {check.n_rows:,} of the {len(result.score):,} rows.",
    ]
    if (n_shown := sum(len(stratum.rows) for stratum in strata)) < check.n_rows:
        notes.append(f"The table has the strata with most weight, {n_shown:,} rows in all.")
    if check.name == BALANCED:
        notes.append(MIRRORED)
    header = ["Stratum", "Rows", "Wrong", "AUROC", "Weight"]
    return [b.note(" ".join(notes)), b.table(check_label(result, check.name), header, rows, csv)]


def check_fold(result: Audit, check: Check, traces: Link, column: str) -> Block:
    """`traces` links to the audited rows, and `column` is the filter that divides them into this check's strata."""
    if not check.interval.defined:
        figure, blocks = "nothing to compare", [b.note("With this held fixed, the label is all but fixed too.")]
    elif check.name == TOGETHER:
        figure, blocks = b.with_bounds(check.interval), [b.note(f"{PARTS[part_of(result, check)]} {JOINT}")]
    else:
        figure, blocks = b.with_bounds(check.interval), _strata(result, check, traces | {"column": column})
    return b.fold(f"{check_label(result, check.name)}: {figure}", *blocks, anchor=f"check {check.name}")
