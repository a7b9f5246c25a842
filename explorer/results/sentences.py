"""The audit's findings in words."""

from collections.abc import Sequence

import numpy as np

from ..audit.findings import Audit, Check, Finding
from ..audit.plan import MAX_CONTROLS, Limit
from ..audit.shortcuts import ANSWER, ANSWER_SIZE, BALANCED, REFUSAL, SLICE, TOGETHER, TRUTH, WORDING, Shortcuts
from ..formatting import counted, listed, number, with_bounds
from ..plots.audit import in_prose
from ..scores.base import Detector
from ..stats.intervals import MIN_PER_CLASS, Interval
from ..store.memo import memoized
from ..study.features import FAMILY_INPUTS, FEATURES

NAMES = {
    Finding.SURVIVES: "survives",
    Finding.SHORTCUT: "shortcut",
    Finding.NO_SIGNAL: "no signal",
    Finding.CANNOT_TELL: "cannot tell",
}
FIXED_TRUTH, ONE_ANSWER, HIDDEN = "fixed truth", "fixed answer", "plain too low"
# To pass a 95% test four times in five, and not just half of the time, takes twice the rows.
POWER_FACTOR = 2
# What a default control measures on the answer, where that is not its length.
OF_THE_ANSWER, ASPECTS = "the answer's ", {ANSWER_SIZE: "size", WORDING: "wording"}
# How to say that a score was not cross-validated. A page puts its own way in this one's place.
SAY_UNTRAINED = "cross_validated=False, or --no-cross-validated"


def is_inverted(auroc: Interval) -> bool:
    """Return whether right answers clearly score higher than wrong ones."""
    return auroc.high < 0.5 or auroc.value == 0


def shortcut_name(shortcuts: Shortcuts, check: str) -> str:
    """Return what a check holds fixed, as it reads in a sentence, with the user's own name for the column."""
    column = shortcuts.column_names.get(check, "")
    if check == SLICE:
        return column or "the task"
    if check in (ANSWER, TRUTH):
        return f"the {check} ({column})" if column.lower() not in ("", check) else f"the {check}"
    if check == BALANCED:
        return f"{shortcut_name(shortcuts, ANSWER)} and {shortcut_name(shortcuts, TRUTH)}"
    if shortcuts.measured_on.get(check) == ANSWER:
        return OF_THE_ANSWER + ASPECTS.get(check, "length")
    if check in (REFUSAL, "grader", *FEATURES, *shortcuts.measured_on):
        return f"the {in_prose(check)}"
    return check


def what_it_sees(score: Detector) -> str:
    """Return a sentence that explains a score which is named after its family, as "Workspace" is, or else ""."""
    if score.family not in FAMILY_INPUTS or score.short.lower() != score.family:
        return ""
    return f"{score.short} sees {FAMILY_INPUTS[score.family]}. "


def held_fixed(audit: Audit) -> list[str]:
    """Return the name of each shortcut that was held fixed. A refusal counts as part of the answer."""
    names = (check.name for check in audit.checks if check.name not in (REFUSAL, BALANCED, TOGETHER))
    return list(dict.fromkeys(shortcut_name(audit.shortcuts, name) for name in names))


def _in_words(names: list[str]) -> str:
    """Return a list of shortcuts, with the answer's aspects after the answer, as in "its length"."""
    aspects = [name.removeprefix(OF_THE_ANSWER) for name in names if name.startswith(OF_THE_ANSWER)]
    others = [name for name in names if not name.startswith(OF_THE_ANSWER)]
    answer = next((name for name in others if name.startswith(f"the {ANSWER}")), "")
    if not aspects:
        return listed(others)
    if answer:
        return listed([*(name for name in others if name != answer), answer, *(f"its {aspect}" for aspect in aspects)])
    return listed([*others, *(OF_THE_ANSWER + aspect for aspect in aspects)])


def held_in_all(audits: Sequence[Audit], *, is_brief: bool = False) -> str:
    """Return what these audits held fixed, in words. What only some held is marked, or if brief left out."""
    each = [held_fixed(audit) for audit in audits if audit.plain.defined]
    names = list(dict.fromkeys(name for own in each for name in own))
    always = _in_words([name for name in names if all(name in own for own in each)])
    sometimes = _in_words([name for name in names if not all(name in own for own in each)])
    if always and sometimes and not is_brief:
        return f"{always} (and {sometimes}, where a dataset has that)"
    return f"{sometimes} (where a dataset has that)" if sometimes and not always else always


def _figure(auroc: Interval) -> str:
    """Format an AUROC to two places, or to more if its lower bound would otherwise be rounded onto a half."""
    return with_bounds(auroc, ".4f" if 0.5 < auroc.low < 0.5005 else ".3f" if 0.5 < auroc.low < 0.505 else ".2f")


@memoized
def sentence(audit: Audit) -> str:
    """Return the finding, with the plain and the adjusted AUROC, and what to do next if there is anything to do."""
    if (other := audit.if_not_cross_validated) is None:
        return _finding(audit)
    return (
        f"{_finding(audit)} This allows for cross-validation. If the score was never trained on these rows, say so "
        f"({SAY_UNTRAINED}), and the finding becomes \u201c{NAMES[other]}\u201d."
    )


def _adjusted(audit: Audit, held: str) -> str:
    """Return the adjusted AUROC as a clause. It may come from a check that holds only one of these shortcuts fixed."""
    has_joint_check = any(check.name == TOGETHER for check in audit.checks)
    if has_joint_check and audit.weakest and audit.weakest.name != TOGETHER:
        return f"with {held} held fixed, the strictest check gives {_figure(audit.adjusted)}"
    return f"with {held} held fixed it is {_figure(audit.adjusted)}"


def _finding(audit: Audit) -> str:
    if not audit.plain.defined:
        return "There is no AUROC to audit: that needs both wrong and right answers with a score."
    plain = f"AUROC {number(audit.plain.value, '.2f')}"
    adjusted = _adjusted(audit, held_in_all([audit]))
    if audit.finding is Finding.SURVIVES:
        return " ".join([f"{plain} survives: {adjusted}.", *_gaps(audit.shortcuts)])
    if audit.finding is Finding.SHORTCUT:
        return f"{plain} comes from a shortcut: {_shortcut(audit, adjusted)}."
    if audit.finding is Finding.NO_SIGNAL and is_inverted(audit.plain):
        return (
            f"AUROC {_figure(audit.plain)} is inverted: right answers score higher. "
            "To turn it round, pass a score as a confidence, or a confidence as a score."
        )
    if audit.finding is Finding.NO_SIGNAL:
        return f"AUROC {_figure(audit.plain)} cannot be told from chance."
    if cause(audit) == HIDDEN:
        return (
            f"AUROC {_figure(audit.plain)} shows no signal, yet {adjusted}. A shortcut may be hiding a real signal, "
            "or what was held fixed may itself depend on both the score and the error."
        )
    return f"{plain} cannot be judged: {_obstacle(audit, adjusted)}"


def _what_is_read(audit: Audit, check: Check) -> str:
    """Return the name of the check that explains a shortcut. A refusal is one kind of answer, and may be all of it."""
    if check.name == ANSWER and any(other.name == REFUSAL and other.ci_low <= 0.5 for other in audit.checks):
        return REFUSAL
    return check.name


def _shortcut(audit: Audit, adjusted: str) -> str:
    check, shortcuts = audit.explained_by, audit.shortcuts
    if check is None or check.name == TOGETHER:
        return f"no one thing explains it, but {adjusted}"
    name, control = shortcut_name(shortcuts, _what_is_read(audit, check)), shortcuts.controls.get(check.name)
    is_itself = isinstance(control, np.ndarray) and any(np.array_equal(s * control, audit.score) for s in (1, -1))
    reading = f"the score is the control itself, {name}" if is_itself else f"the score reads {name}"
    if audit.weakest in (None, check):
        return f"{reading}, and with that held fixed it is {_figure(check.interval)}"
    return f"{reading}, and {_adjusted(audit, 'that and the other shortcuts')}"


def _gaps(shortcuts: Shortcuts) -> list[str]:
    """Return a sentence on each thing that a surviving score may still be reading."""
    gaps = []
    if rare := [f"{name}s" for name, side in shortcuts.sides.items() if shortcuts.is_rare(side).mean() > 0.5]:
        gaps.append(f"Most {listed(rare)} are too rare to hold fixed one by one.")
    if missing := [name for name in (ANSWER, TRUTH) if name not in shortcuts.sides]:
        gaps.append(f"No {listed(missing, 'or')} column was given.")
    return gaps


@memoized
def cause(audit: Audit) -> str:
    """Return two or three words on why the finding is what it is, or an empty string if its name says it all."""
    shortcuts = audit.shortcuts
    if audit.explained_by:
        return "task" if audit.explained_by.name == SLICE else in_prose(_what_is_read(audit, audit.explained_by))
    if audit.finding is Finding.NO_SIGNAL and is_inverted(audit.plain):
        return "inverted"
    if audit.finding is not Finding.CANNOT_TELL or not audit.plain.defined:
        return ""
    if audit.plain.low <= 0.5:
        return HIDDEN
    if shortcuts.has_fixed_truth.all():
        return FIXED_TRUTH
    return ONE_ANSWER if shortcuts.never_changes(shortcuts.answers).all() else ""


def _obstacle(audit: Audit, adjusted: str) -> str:
    """Return why the audit cannot tell, and what would settle it."""
    shortcuts = audit.shortcuts
    if audit.limit is Limit.NOTHING_TO_HOLD:
        if audit.suggestions:
            return f"there is nothing to hold fixed. Try {listed(list(audit.suggestions), 'or')} as the slice."
        return "there is nothing to hold fixed. Name a column for the task, the answer or the truth."
    if np.isnan(audit.plain.low):
        return "all rows are in one cluster. Add rows from others."
    if cause(audit) == FIXED_TRUTH:
        where = " within a task" if shortcuts.slices.n_distinct > 1 else ""
        return (
            f"the right answer never changes{where}, so reading the answer gives the label. "
            "Add questions of the same kind with another right answer."
        )
    if cause(audit) == ONE_ANSWER:
        return (
            "the model always gives one answer, so reading the truth gives the label. "
            "Add rows in which it answers otherwise, both rightly and wrongly."
        )
    if audit.limit is Limit.TOO_FEW_ROWS:
        return f"that needs at least {MIN_PER_CLASS} wrong and {MIN_PER_CLASS} right answers. Add rows."
    if _answers_miss_options(shortcuts):
        return "most answers match none of the truths. Give the option that each one chose instead."
    if audit.limit is Limit.CONTROL_FIXES_LABEL:
        name = shortcut_name(shortcuts, audit.fixing_control)
        return f"{name} all but gives the label. Add wrong and right answers that agree on it."
    if audit.limit is Limit.SHORTCUTS_FIX_LABEL:
        return (
            f"with {held_in_all([audit])} held fixed, too few wrong and right answers are left to compare. "
            "Add wrong and right answers that are alike in those."
        )
    if audit.limit is Limit.TOO_MANY_CONTROLS:
        return (
            f"{adjusted}, but among so many controls the audit can miss a combination. "
            f"Hold at most {MAX_CONTROLS} fixed."
        )
    return f"{adjusted}, which is too uncertain. {_rows_needed(audit)}"


def _answers_miss_options(shortcuts: Shortcuts) -> bool:
    """Return whether most right answers are written unlike any truth, though the truths are a few options."""
    is_unmatched = ~np.isin(shortcuts.answers.codes, shortcuts.truths.codes)[~shortcuts.wrong]
    is_closed = len(shortcuts.sides) == 2 and not shortcuts.is_rare(shortcuts.answers).any()
    return bool(is_closed and not shortcuts.is_rare(shortcuts.truths).any() and is_unmatched.mean() > 0.5)


def _rows_needed(audit: Audit) -> str:
    """Estimate the rows at which the adjusted interval would clear a half, or would show a shortcut."""
    found = audit.adjusted
    room = max(found.value - 0.5, (audit.plain.value + 0.5) / 2 - found.value)
    factor = POWER_FACTOR * max(1, (max(found.value - found.low, found.high - found.value) / room) ** 2)
    return f"About {float(f'{factor * len(audit.score):.1g}'):,.0f} rows would settle it."


def limits(audit: Audit) -> list[str]:
    """Return what a reader should know about the reach of these checks, beyond what the sentence says."""
    shortcuts, notes = audit.shortcuts, []
    for name, side in shortcuts.sides.items():
        if n_blank := int(side.is_blank.sum()):
            notes.append(f"The {name} is blank in {counted(n_blank, 'row')}, which count as one class.")
    if constant := [n for n in shortcuts.controls if n not in (*shortcuts.control_codes, *shortcuts.measured_on)]:
        notes.append(f"{listed(constant)} is missing or never changes in these rows, so it was not held fixed.")
    if audit.is_sampled:
        n_rows = audit.checks[-1].n_rows
        notes.append(f"The joint check used a seeded sample of {n_rows:,} rows, which favours the rarer outcome.")
    if audit.is_cross_validated and audit.checks:
        notes.append("The intervals are widened to allow for cross-validation.")
    return notes


def label(audit: Audit) -> str:
    """Return the finding's name, with its cause if it has one, as in "shortcut: length"."""
    return ": ".join(filter(None, [NAMES[audit.finding], cause(audit)]))
