"""The audit's findings in words, and the badges that carry them beside every AUROC."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from ..formatting import counted, listed, number, with_bounds
from ..plots.audit import in_prose
from ..stats.audit import Audit, Check, Finding
from ..stats.checks import LEFT_OUT
from ..stats.intervals import Interval
from ..stats.shortcuts import ANSWER, BALANCED, SLICE, TOGETHER, TRUTH
from ..store.memo import memoized
from ..traces.features import FEATURES
from .common.shapes import Link, StyledText

NAMES = {
    Finding.SURVIVES: "survives",
    Finding.SHORTCUT: "shortcut",
    Finding.NO_SIGNAL: "no signal",
    Finding.CANNOT_TELL: "cannot tell",
}
HELD = {BALANCED: "the answer and the truth", TOGETHER: "all of the shortcuts at once"}


def is_inverted(auroc: Interval) -> bool:
    return auroc.high < 0.5 or auroc.value == 0


def _held(name: str) -> str:
    return HELD.get(
        name, f"the {in_prose(name)}" if name in (SLICE, ANSWER, TRUTH, "length", "grader", *FEATURES) else name
    )


def _figure(auroc: Interval) -> str:
    """A bound that only just clears a half must not be rounded onto it."""
    return with_bounds(auroc, ".4f" if 0.5 < auroc.low < 0.5005 else ".3f" if 0.5 < auroc.low < 0.505 else ".2f")


def sentence(audit: Audit) -> str:
    """The finding, in one sentence."""
    plain = f"AUROC {number(audit.plain.value, '.2f')}"
    if audit.finding is Finding.NO_SIGNAL:
        what = "is inverted: right answers score higher" if is_inverted(audit.plain) else "cannot be told from chance"
        return f"AUROC {_figure(audit.plain)} {what}."
    if check := audit.explained_by:
        control = audit.shortcuts.controls.get(check.name)
        if isinstance(control, np.ndarray) and any(np.array_equal(sign * control, audit.score) for sign in (1, -1)):
            return f"{plain} is that of the control itself, {check.name}, so nothing is left once that is held fixed."
        refusal = audit.shortcuts.by_refusal
        is_refusal = check.name == ANSWER and refusal and audit.check(refusal).explains(audit.plain)
        return (
            f"{plain} comes from a shortcut{': the score reads the refusal' * bool(is_refusal)}"
            f"{', and' if is_refusal else ':'} with {_held(check.name)} held fixed it is {_figure(check.interval)}."
        )
    if audit.finding is Finding.SURVIVES:
        names = [check.name for check in audit.deciding if check.name != TOGETHER]
        held = listed([_held(part) for name in names for part in ((ANSWER, TRUTH) if name == BALANCED else (name,))])
        rare, missing = [f"{name}s" for name in _mostly_pooled(audit)], not_run(audit)
        gaps = [f"most {listed(rare)} are too rare to hold fixed one by one"] * bool(rare)
        gaps += [f"{listed(missing)} could not be checked, for want of a column"] * bool(missing)
        return "; ".join([f"{plain} survives with {held} held fixed, at {_figure(audit.adjusted)}", *gaps]) + "."
    if not audit.plain.defined:
        return "There is no AUROC to audit: that needs both wrong and right answers with a score."
    return f"{plain} cannot be judged: {_obstacle(audit)}."


def not_run(audit: Audit) -> list[str]:
    ran = {check.name for check in audit.checks}
    return [_held(name) for name in (SLICE, ANSWER, TRUTH, *audit.shortcuts.controls) if name not in ran]


def _mostly_pooled(audit: Audit) -> dict[str, float]:
    """Of the answer and the truth, each whose check pools over half of the rows, with that share."""
    columns = {ANSWER: audit.shortcuts.answers, TRUTH: audit.shortcuts.truths}
    pooled = (name for name in columns if name in audit.comparisons and audit.comparisons[name].unpooled)
    return {name: share for name in pooled if (share := float(columns[name].is_rare.mean())) > 0.5}


def _weakest(audit: Audit) -> Check:
    return min(audit.deciding, key=lambda check: check.ci_low if check.n_pairs else -1)


@memoized
def cause(audit: Audit) -> str:
    """In two or three words, why the finding is what it is. Empty if the name says it all."""
    if check := audit.explained_by:
        return check.name
    if audit.finding is not Finding.CANNOT_TELL or not audit.plain.defined or not audit.deciding:
        return "inverted" * is_inverted(audit.plain)
    shortcuts = audit.shortcuts
    if shortcuts.never_changes(shortcuts.truths).all():
        return "fixed truth"
    return "one answer" if shortcuts.never_changes(shortcuts.answers).all() else ""


def _obstacle(audit: Audit) -> str:
    """Why the audit cannot tell, and which rows would settle it."""
    if not audit.deciding:
        return "there is nothing to hold fixed, so add each row's answer and truth"
    if not audit.plain.low > 0.5:
        return "all rows are in one cluster, so add rows from others"
    if cause(audit) == "fixed truth":
        where = " within a slice" * (audit.shortcuts.slices.n_distinct > 1)
        return (
            f"the right answer never changes{where}, so reading the answer gives the label; "
            "add questions of the same kind with another right answer"
        )
    if cause(audit) == "one answer":
        return (
            "the model always gives one answer, so reading the truth gives the label; "
            "add rows in which it answers otherwise, both rightly and wrongly"
        )
    check = _weakest(audit)
    if check.name == ANSWER and audit.shortcuts.answers_miss_options:
        return "many answers could not be matched to any of the truths; give the option that each one chose instead"
    wanted = f"wrong and right answers that share {_held(check.name)}"
    if check.name == BALANCED or (check.name == TOGETHER and audit.shortcuts.is_balanced):
        wanted = "errors in both directions (one answer given for another, and the reverse), and right answers of both"
    if not check.n_pairs:
        return f"with {_held(check.name)} held fixed no pair is left to compare; add {wanted}"
    return f"with {_held(check.name)} held fixed it is {_figure(check.interval)}, which is too uncertain; add {wanted}"


def limits(audit: Audit) -> list[str]:
    """What a reader should know about the reach of these checks."""
    notes = [
        f"In {share:.0%} of rows the {name} is a rare one. Those are compared with each other, so the {name} "
        f"check rules out only common {name}s{', refusals' * (name == ANSWER)} and the size of a number."
        for name, share in _mostly_pooled(audit).items()
    ]
    for name, classes in ((ANSWER, audit.shortcuts.answers), (TRUTH, audit.shortcuts.truths)):
        if classes.n_distinct and (blank := classes.codes == LEFT_OUT).any():
            rows, n_wrong = counted(int(blank.sum()), "row"), int(audit.shortcuts.wrong[blank].sum())
            notes.append(f"The {name} is blank in {rows}, {n_wrong:,} of them wrong. They sit out its checks.")
    if audit.finding is not Finding.SURVIVES and audit.checks and (names := not_run(audit)):
        notes.append(f"Not checked, for want of a column that varies: {listed(names)}.")
    return notes


def label(audit: Audit) -> str:
    return ": ".join(filter(None, [NAMES[audit.finding], cause(audit)]))


def badge(audit: Audit, to: Link | None = None) -> StyledText:
    span = chip(audit.finding, label(audit)) | {"title": sentence(audit)}
    return span | {"link": to} if to else span


def chip(finding: Finding, text: str = "") -> StyledText:
    text = text or NAMES[finding]
    if finding is Finding.SURVIVES:
        return {"text": text, "style": "good"}
    return {"text": text, "style": "chip" if finding is Finding.NO_SIGNAL else "badge"}


def tally(findings: Iterable[Finding]) -> str:
    counts = Counter(findings)
    verbs = {
        Finding.SURVIVES: "survives on {}",
        Finding.SHORTCUT: "is a shortcut on {}",
        Finding.CANNOT_TELL: "cannot be judged on {}",
        Finding.NO_SIGNAL: "has no signal on {}",
    }
    return listed([verb.format(counts[finding]) for finding, verb in verbs.items() if counts[finding]])
