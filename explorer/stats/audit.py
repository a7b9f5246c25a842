"""The audit of a score: is its AUROC still there when each shortcut is held fixed?"""

from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from .arrays import Floats, Rows, renumbered
from .checks import Comparison
from .intervals import Interval
from .shortcuts import TOGETHER, Shortcuts


class Finding(StrEnum):
    NO_SIGNAL = "no_signal"
    SURVIVES = "survives"
    SHORTCUT = "shortcut"
    CANNOT_TELL = "cannot_tell"


@dataclass(frozen=True)
class Check:
    """An AUROC over the pairs that share something, with its 95% interval. NaN if there is no such pair."""

    name: str
    auroc: float
    ci_low: float
    ci_high: float
    # If not, it only helps to explain.
    decides: bool
    n_rows: int
    n_pairs: int

    @classmethod
    def of(cls, comparison: Comparison, score: Floats, clusters: Rows | None, *, decides: bool = False) -> "Check":
        found = comparison.auroc(score, clusters)
        n_rows = len(comparison.rows)
        return cls(comparison.name, found.value, found.low, found.high, decides, n_rows, comparison.n_pairs)

    @property
    def interval(self) -> Interval:
        return Interval(self.auroc, self.ci_low, self.ci_high)

    def explains(self, plain: Interval) -> bool:
        """Whether chance is possible here, and half of the plain AUROC's excess over chance is not."""
        return self.ci_low <= 0.5 and self.ci_high - 0.5 < (plain.value - 0.5) / 2


@dataclass(frozen=True, eq=False)
class Audit:
    shortcuts: Shortcuts
    score: Floats
    # Numbered from 0, or None if every row stands alone.
    clusters: Rows | None
    plain: Interval
    checks: list[Check]
    # The comparison behind each check, by its name.
    comparisons: dict[str, Comparison]

    @classmethod
    def of(cls, shortcuts: Shortcuts, score: Floats, clusters: Rows, plain: Interval) -> "Audit":
        units = renumbered(clusters)
        shared = units if units.max(initial=-1) + 1 < len(units) else None
        checks, used = list[Check](), dict(shortcuts.comparisons)
        for name, comparison in shortcuts.comparisons.items():
            check = Check.of(comparison, score, shared, decides=shortcuts.decides(name))
            # Pooling rare classes hides a score that tells them apart. Their own few pairs may still show it.
            if comparison.unpooled:
                exact = Check.of(comparison.unpooled, score, shared, decides=check.decides)
                if exact.ci_high < check.auroc:
                    check, used[name] = exact, comparison.unpooled
            for other in comparison.confirmations:
                if (
                    check.ci_low > 0.5
                    and (again := Check.of(other, score, shared, decides=check.decides)).ci_low <= 0.5
                ):
                    check, used[name] = again, other
            if name == TOGETHER:
                check = replace(check, decides=_joint_decides(check, checks, used, plain, shortcuts.has_open_answers))
            checks.append(check)
        return cls(shortcuts, score, shared, plain, checks, used)

    @property
    def deciding(self) -> list[Check]:
        return [check for check in self.checks if check.decides]

    @property
    def adjusted(self) -> Interval:
        """The lowest deciding check. Undefined if there is none, or if one has no pair."""
        if not self.deciding or any(np.isnan(check.auroc) for check in self.deciding):
            return Interval()
        return min(self.deciding, key=lambda check: check.auroc).interval

    @property
    def finding(self) -> Finding:
        if self.plain.low <= 0.5:
            return Finding.NO_SIGNAL
        if self.plain.low > 0.5 and self.deciding and all(check.ci_low > 0.5 for check in self.deciding):
            return Finding.SURVIVES
        return Finding.SHORTCUT if any(check.explains(self.plain) for check in self.checks) else Finding.CANNOT_TELL

    @property
    def explained_by(self) -> Check | None:
        """The simplest check that shows the shortcut."""
        if self.finding is not Finding.SHORTCUT:
            return None
        return next(check for check in self.checks if check.explains(self.plain))

    def check(self, comparison: Comparison) -> Check:
        """A further comparison, which has no say in the finding."""
        return Check.of(comparison, self.score, self.clusters)


def _joint_decides(
    joint: Check, others: list[Check], comparisons: dict[str, Comparison], plain: Interval, has_open_answers: bool
) -> bool:
    """The joint check is the last hurdle, for a score that the others pass or that only it explains."""
    if not all(check.ci_low > 0.5 for check in others if check.decides):
        return joint.explains(plain) and not any(check.explains(plain) for check in others)
    is_sharp = comparisons[TOGETHER].variance <= 2 * max(comparisons[check.name].variance for check in others)
    return not has_open_answers or is_sharp or joint.ci_high < min(check.auroc for check in others)
