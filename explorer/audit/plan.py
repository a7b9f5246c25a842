"""Which checks run, and which of them vote. All of this is settled before any score is seen."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import numpy as np

from ..stats.arrays import crossed
from ..stats.intervals import MIN_PER_CLASS
from .exact import ExactCheck, balanced_check, control_check
from .joint import JointCheck
from .shortcuts import BALANCED, REFUSAL, SLICE, TOGETHER, Shortcuts, determines

# An exact check votes if its null standard error is at most this many times the joint check's.
MAX_RELATIVE_ERROR = 2
# The default controls do not count.
# With twelve, the joint check missed an interaction in about 40% of simulated studies.
MAX_CONTROLS = 8
# A control all but fixes the label if its check keeps less than this share of the slice check's precision.
MIN_PRECISION_KEPT = 1 / 20


class Limit(Enum):
    """Why no score can survive on these rows."""

    NOTHING_TO_HOLD = auto()
    TOO_FEW_ROWS = auto()
    CONTROL_FIXES_LABEL = auto()
    SHORTCUTS_FIX_LABEL = auto()
    TOO_MANY_CONTROLS = auto()


@dataclass(frozen=True, eq=False)
class Plan:
    """The checks for one set of rows, which every score on those rows faces alike."""

    shortcuts: Shortcuts
    # By name, simplest first.
    checks: dict[str, ExactCheck | JointCheck]
    voters: list[str]
    # The name of the check that holds everything fixed: the joint one, or an exact one that makes it needless.
    complete: str = ""
    limit: Limit | None = None
    # The name of a control that all but fixes the label, if there is one.
    fixing_control: str = ""


def exact_checks(shortcuts: Shortcuts) -> dict[str, ExactCheck]:
    """Return a check for each shortcut that was given, by name. Every one also holds the slice fixed."""
    slices, wrong, checks = shortcuts.slices.codes, shortcuts.wrong, {}
    if shortcuts.slices.n_distinct > 1:
        checks[SLICE] = ExactCheck.within(slices, wrong)
    if (refused := shortcuts.answers.is_refusal).any():
        checks[REFUSAL] = ExactCheck.within(crossed(slices, refused), wrong)
    for name, side in shortcuts.sides.items():
        checks[name] = ExactCheck.within(crossed(slices, side.codes), wrong, shortcuts.can_check)
    if balanced := balanced_check(shortcuts):
        checks[BALANCED] = balanced
    return checks | {name: control_check(shortcuts, shortcuts.controls[name]) for name in shortcuts.control_codes}


def _holding_everything(shortcuts: Shortcuts, checks: dict[str, ExactCheck]) -> str:
    """Return the name of an exact check that makes the joint one needless, or an empty string."""
    sides = shortcuts.sides
    if not shortcuts.can_check.any():
        return next(iter(sides))
    if len(sides) == 2 or any(shortcuts.is_rare(side).any() for side in sides.values()):
        return ""
    columns = [*(side.codes for side in sides.values()), *shortcuts.control_codes.values()]
    candidates = checks if shortcuts.can_check.all() else sides
    return next((name for name in candidates if all(determines(checks[name].strata, c) for c in columns)), "")


def plan_for(shortcuts: Shortcuts, report: Callable[[str], None] = lambda _: None) -> Plan:
    """Build the checks for these rows. `report` is told of the progress."""
    exact, wrong = exact_checks(shortcuts), shortcuts.wrong
    if not exact:
        return Plan(shortcuts, {}, [], limit=Limit.NOTHING_TO_HOLD)
    checks = dict[str, ExactCheck | JointCheck](exact)
    if complete := _holding_everything(shortcuts, exact):
        voters = [complete]
    else:
        complete, checks[TOGETHER] = TOGETHER, JointCheck(shortcuts, report)
        bar = MAX_RELATIVE_ERROR**2 * checks[TOGETHER].null_variance
        voters = [name for name, check in checks.items() if check.null_variance <= bar]
    if BALANCED in voters and exact[BALANCED].n_pairs:
        # It replaces the checks of the answer and the truth, and of any control that only repeats one of them.
        voters = [name for name in voters if name not in (*shortcuts.sides, *shortcuts.repeated_sides)]

    worst = ExactCheck.within(shortcuts.slices.codes, wrong).null_variance / MIN_PRECISION_KEPT
    fixing = next((name for name in shortcuts.control_codes if exact[name].null_variance > worst), "")
    applies = {
        Limit.TOO_FEW_ROWS: min(wrong.sum(), (~wrong).sum()) < MIN_PER_CLASS,
        Limit.CONTROL_FIXES_LABEL: fixing,
        Limit.SHORTCUTS_FIX_LABEL: checks[complete].null_variance == np.inf,
        Limit.TOO_MANY_CONTROLS: len(shortcuts.control_codes.keys() - shortcuts.measured_on.keys()) > MAX_CONTROLS,
    }
    return Plan(shortcuts, checks, voters, complete, next(filter(applies.get, applies), None), fixing)
