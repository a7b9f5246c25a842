"""What a table of results says, in a sentence or two."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from ..audit.findings import Finding
from ..formatting import listed, number, with_bounds
from .schema import ResultRow, interval_in

LEVEL = 0.05
# A sentence names at most this many rows, in this many characters.
MAX_NAMED, MAX_NAMES_LENGTH = 3, 65


def row_name(row: ResultRow, rows: Sequence[ResultRow], group_title: str = "") -> str:
    """Return whichever of its score, its group and its label set a row apart from the others."""
    has_groups, has_scores, has_labels = (
        any(other[key] != row[key] for other in rows) for key in ("group", "score", "label")
    )
    group = group_title or row["group"]
    name = group if has_groups else row["score"]
    if has_groups and has_scores:
        name = f"{row['score']} on {group}"
    return f"{name} ({row['label']})" if has_labels else name


def _rank_figures(row: ResultRow) -> tuple[float, float]:
    """Return the adjusted and the plain AUROC on the rows that all of the group's scores cover."""
    return row.get("shared_adjusted_auroc", row["adjusted_auroc"]), row.get("shared_auroc", row["auroc"])


def ranked(rows: Sequence[ResultRow]) -> list[ResultRow]:
    """Return the rows by adjusted AUROC, highest first. Those that have none follow, by plain AUROC."""
    return sorted(rows, key=lambda row: tuple(-np.nan_to_num(_rank_figures(row), nan=-1)))


def finding_in_table(row: ResultRow) -> Finding:
    """Return the row's finding, allowing for the table's many tests. A lucky survivor cannot be told from chance."""
    if row["finding"] == Finding.SURVIVES and not row["adjusted_p_holm"] < LEVEL:
        return Finding.CANNOT_TELL
    return Finding(row["finding"])


def headline(rows: Sequence[ResultRow], held: str, group_noun: str) -> str:
    """Return one sentence on what survives. `held` names the shortcuts. `group_noun` is a plural, as "models"."""
    defined = [row for row in ranked(rows) if not np.isnan(row["auroc"])]
    if len(rows) == 1 or not defined:
        return f"{rows[0]['score']}: {rows[0]['sentence']}"
    if not held and any("n_shared" in row for row in rows):
        return "Nothing was held fixed, so no shortcut is ruled out for any of these scores."
    if not held:
        return f"{row_name(defined[0], rows)} has the highest AUROC. {defined[0]['sentence']}"
    surviving = [row for row in defined if finding_in_table(row) is Finding.SURVIVES]
    has_one_score = len({row["score"] for row in rows}) == 1
    if has_one_score and not surviving:
        what = f"{rows[0]['score']} survives for none of the {len(rows)} {group_noun}"
    elif has_one_score:
        what = f"{rows[0]['score']} still finds wrong answers for {len(surviving)} of {len(rows)} {group_noun}"
    else:
        noun = "scores" if len({row["group"] for row in rows}) == 1 else "results"
        what = f"{len(surviving)} of {len(rows)} {noun} {'survives' if len(surviving) == 1 else 'survive'}"
    rankable = [row for row in surviving if not np.isnan(_rank_figures(row)[0])][:MAX_NAMED]
    leaders = [f"{row_name(row, rows)} ({number(_rank_figures(row)[0], '.2f')})" for row in rankable]
    leaders = leaders if len("".join(leaders)) <= MAX_NAMES_LENGTH else leaders[:1]
    if leaders:
        what += f"{', led by' if len(surviving) > len(leaders) else ':'} {listed(leaders)}"
    if leaders and any("n_shared" in row for row in rankable):
        what += ", on the rows that all scores cover"
    failing = [row_name(row, rows) for row in defined if row["finding"] == Finding.SHORTCUT]
    if failing and len("".join(failing)) <= MAX_NAMES_LENGTH:
        what += f"; the AUROC of {listed(failing)} comes from a shortcut"
    return f"With {held} held fixed, {what}."


def many_tests(rows: Sequence[ResultRow]) -> str:
    """Return how many rows survive alone but not after Holm's correction, or an empty string if there are none."""
    if not (n_lucky := sum(finding_in_table(row) != row["finding"] for row in rows)):
        return ""
    return f"That allows for having made many tests (Holm's correction). Tested alone, {n_lucky} more would survive."


def shared_line(rows: Sequence[ResultRow]) -> str:
    """Return the scores' figures on the rows that they all cover, or an empty string if all cover the same ones."""
    if not (uneven := [row for row in ranked(rows) if "n_shared" in row]):
        return ""
    opening = "The scores cover different rows, so they are ranked on those that all of them cover"
    if len({row["group"] for row in rows}) > 1 or len(uneven) > MAX_NAMED:
        return f"{opening}."
    if np.isnan(uneven[0]["shared_auroc"]):
        return "The scores cover different rows, and share too few to be ranked."
    figures = [f"{row['score']} has AUROC {number(row['shared_auroc'])}" for row in uneven]
    return f"{opening}. On those {uneven[0]['n_shared']:,}, {listed(figures)}."


def difficulty_line(rows: Sequence[ResultRow]) -> str:
    """Return what the scores know beyond how hard each question is, or an empty string if that is not known."""
    if not (rows := [row for row in rows if not np.isnan(row.get("difficulty_auroc", np.nan))]):
        return ""
    alone, average = (
        number(fmean(row["difficulty_auroc"] for row in rows), ".2f"),
        " on average" if len(rows) > 1 else "",
    )
    opening = f"How often others get a question wrong finds these errors with AUROC {alone}{average}."
    by_score = {row["score"]: own for row in rows if (own := interval_in(row, "same_question_auroc")).defined}
    if not by_score:
        return f"{opening} Too few questions have both a wrong and a right answer to say what a score adds."
    best = sorted(by_score, key=lambda name: -by_score[name].value)[:MAX_NAMED]
    figures = listed([f"{name} has {with_bounds(by_score[name], '.2f')}" for name in best])
    return f"{opening} Comparing only answers to the same question, where 0.5 is chance, {figures}."


def baseline_line(rows: Sequence[ResultRow]) -> str:
    """Return how many scores beat the baseline or add to it, or an empty string if there is no baseline."""
    if not (compared := [row for row in rows if "baseline" in row]):
        return ""
    clear = [row for row in compared if row["p_holm"] < LEVEL]
    signs = [np.nan_to_num(row["adjusted_difference"], nan=row["difference"]) > 0 for row in clear]
    n_adding = sum(row["beyond_baseline_ci_low"] > 0.5 for row in compared)
    return (
        f"Of {len(compared)} compared with {compared[0]['baseline']}, {sum(signs)} did better and "
        f"{len(signs) - sum(signs)} worse, after Holm's correction. With it held fixed, {n_adding} stayed above chance."
    )


def labels_line(rows: Sequence[ResultRow]) -> str:
    """Return whether a finding or the order of the scores depends on the label, or "" if there is one label."""
    first, *others = dict.fromkeys(row["label"] for row in rows)
    original, lines = {(row["group"], row["score"]): row for row in rows if row["label"] == first}, []
    for label in others:
        own = [row for row in rows if row["label"] == label and (row["group"], row["score"]) in original]
        before = [original[row["group"], row["score"]] for row in own]
        changed = [
            f"{row_name(old, before)} from {old['finding']} to {new['finding']}".replace("_tell", " tell").replace(
                "_signal", " signal"
            )
            for old, new in zip(before, own, strict=True)
            if old["finding"] != new["finding"]
        ]
        orders = [
            [(row["group"], row["score"]) for row in sorted(ranked(some), key=lambda row: row["group"])]
            for some in (before, own)
        ]
        findings = (
            f"{len(changed)} of {len(own)} findings change ({'; '.join(changed[:MAX_NAMED])})"
            if changed
            else "no finding changes"
        )
        order = "stays the same" if orders[0] == orders[1] else "changes"
        lines.append(f"With the label {label} in place of {first}, {findings}, and the order of the scores {order}.")
    return " ".join(lines)
