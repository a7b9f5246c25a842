"""What a table of results says, in a sentence or two."""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from ..audit.findings import Finding
from ..formatting import listed, number
from .schema import ResultRow

LEVEL = 0.05
# A sentence names at most this many rows, in this many characters.
MAX_NAMED, MAX_NAMES_LENGTH = 3, 65


def row_name(row: ResultRow, rows: Sequence[ResultRow]) -> str:
    """Return whichever of its score, its group and its label set a row apart from the others."""
    has_groups, has_scores, has_labels = (
        any(other[key] != row[key] for other in rows) for key in ("group", "score", "label")
    )
    if has_groups and has_scores:
        name = f"{row['score']} on {row['group']}"
    else:
        name = row["group"] if has_groups else row["score"]
    return f"{name} ({row['label']})" if has_labels else name


def ranked(rows: Sequence[ResultRow]) -> list[ResultRow]:
    """Return the rows by adjusted AUROC, highest first. Those that have none follow, by plain AUROC."""
    return sorted(rows, key=lambda row: tuple(-np.nan_to_num([row["adjusted_auroc"], row["auroc"]], nan=-1)))


def headline(rows: Sequence[ResultRow], held: Sequence[str], group_noun: str) -> str:
    """Return one sentence on what survives. `held` names the shortcuts. `group_noun` is a plural, as "models"."""
    defined = [row for row in ranked(rows) if not np.isnan(row["auroc"])]
    if len(rows) == 1 or not defined:
        return f"{rows[0]['score']}: {rows[0]['sentence']}"
    if not held:
        best = max(defined, key=lambda row: row["auroc"])
        return f"{row_name(best, rows)} has the highest AUROC. {best['sentence']}"
    surviving = [row for row in defined if row["finding"] == Finding.SURVIVES]
    has_one_score = len({row["score"] for row in rows}) == 1
    if has_one_score and not surviving:
        what = f"{rows[0]['score']} survives for none of the {len(rows)} {group_noun}"
    elif has_one_score:
        what = f"{rows[0]['score']} still finds wrong answers for {len(surviving)} of {len(rows)} {group_noun}"
    else:
        noun = "scores" if len({row["group"] for row in rows}) == 1 else "results"
        what = f"{len(surviving)} of {len(rows)} {noun} {'survives' if len(surviving) == 1 else 'survive'}"
    leaders = [f"{row_name(row, rows)} ({number(row['adjusted_auroc'], '.2f')})" for row in surviving[:MAX_NAMED]]
    leaders = leaders if len("".join(leaders)) <= MAX_NAMES_LENGTH else leaders[:1]
    if leaders:
        what += f"{', led by' if len(surviving) > len(leaders) else ':'} {listed(leaders)}"
    failing = [row_name(row, rows) for row in defined if row["finding"] == Finding.SHORTCUT]
    if failing and len("".join(failing)) <= MAX_NAMES_LENGTH:
        what += f"; the AUROC of {listed(failing)} comes from a shortcut"
    return f"With {listed(list(held))} held fixed, {what}."


def many_tests(rows: Sequence[ResultRow]) -> str:
    """Return how many survivors are left after Holm's correction, or an empty string if that says nothing."""
    surviving = [row for row in rows if row["finding"] == Finding.SURVIVES]
    if len(rows) < 2 or not surviving:
        return ""
    n_left, n_tests = (
        sum(row["adjusted_p_holm"] < LEVEL for row in surviving),
        sum(row["adjusted_p_holm"] >= 0 for row in rows),
    )
    left = "all" if n_left == len(surviving) else f"{n_left} of the {len(surviving)}"
    return f"Allowing for having made {n_tests} tests (Holm's correction), {left} that survive still do."


def difficulty_line(rows: Sequence[ResultRow]) -> str:
    """Return what the scores know beyond how hard each question is, or an empty string if that is not known."""
    rows = [row for row in rows if not np.isnan(row.get("difficulty_auroc", np.nan))]
    beyond = [row for row in rows if not np.isnan(row["beyond_difficulty_auroc"])]
    if not rows:
        return ""
    alone, own = (number(fmean(row[key] for row in rows), ".2f") for key in ("difficulty_auroc", "auroc"))
    average = " on average" if len(rows) > 1 else ""
    opening = (
        f"A question's difficulty, which is how often others get it wrong, finds these errors with AUROC {alone}"
        f"{average}, where the score has {own}."
    )
    if not beyond:
        return f"{opening} Too little is left to say what is known beyond that."
    left = number(fmean(row["beyond_difficulty_auroc"] for row in beyond), ".2f")
    n_clear = sum(row["beyond_difficulty_p_holm"] < LEVEL for row in beyond)
    if len(beyond) == 1:
        verdict = "which is above chance" if n_clear else "which cannot be told from chance"
    else:
        n_above = sum(row["beyond_difficulty_ci_low"] > 0.5 for row in beyond)
        verdict = f"which is clearly above chance for {n_above} of {len(beyond)} ({n_clear} after Holm's correction)"
    return f"{opening} With that difficulty held fixed too, {left} is left{average}, {verdict}."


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
