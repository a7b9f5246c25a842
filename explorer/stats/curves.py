"""ROC and precision-recall curves, and the point on them that a routing budget buys."""

from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Rows


@dataclass(frozen=True)
class Curve:
    """Flag every row that scores at least `thresholds[i]`; thresholds fall. Tied rows go together."""

    thresholds: Floats
    caught: Rows
    false_alarms: Rows

    @classmethod
    def of(cls, wrong: Floats, score: Floats) -> "Curve":
        levels, level = np.unique(score, return_inverse=True)
        caught, alarms = (np.bincount(level[wrong == k], minlength=len(levels))[::-1].cumsum() for k in (1, 0))
        return cls(levels[::-1], caught, alarms)

    @property
    def flagged(self) -> Rows:
        return self.caught + self.false_alarms

    @property
    def recall(self) -> Floats:
        return np.asarray(self.caught / self.caught[-1])

    @property
    def false_alarm_rate(self) -> Floats:
        return np.asarray(self.false_alarms / self.false_alarms[-1])

    @property
    def precision(self) -> Floats:
        return self.caught / self.flagged

    @property
    def average_precision(self) -> float:
        """The mean precision at which an error is flagged, as scikit-learn defines it."""
        return float(np.diff(self.recall, prepend=0) @ self.precision)

    def at_budget(self, budget: float) -> int:
        """The first point that flags the budgeted number of rows. Ties at the cut can take it over."""
        return int(np.searchsorted(self.flagged, budget_size(budget, int(self.flagged[-1]))))

    def flagged_above(self, cut: float) -> tuple[int, int]:
        """Return how many wrong answers, and how many right ones, score above this."""
        n_levels = int(np.count_nonzero(self.thresholds > cut))
        return (int(self.caught[n_levels - 1]), int(self.false_alarms[n_levels - 1])) if n_levels else (0, 0)


def budget_size(budget: float, n: int) -> int:
    """Return how many of n rows a budget flags, which is at least one."""
    return max(1, round(budget * n))
