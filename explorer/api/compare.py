"""`jx.compare`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import UserError
from ..formatting import number, with_bounds
from ..plots import figures
from ..results import report
from ..results.baselines import gain_of
from ..stats.intervals import Interval
from ..stats.significance import holm
from ..study.shortcuts import shortcuts_of
from .arrays import study_of_arrays

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class Difference:
    """One score's AUROC less another's, on the n rows that have both, with its 95% interval."""

    score: str
    baseline: str
    difference: float
    ci_low: float
    ci_high: float
    n: int
    n_left_out: int
    # The same with the shortcuts held fixed. NaN if none was given.
    adjusted_difference: float
    adjusted_difference_ci_low: float
    adjusted_difference_ci_high: float
    # For the adjusted difference, or for the plain one if nothing is held fixed. Then corrected for all the pairs.
    p: float
    p_holm: float
    # The score's adjusted AUROC with the baseline as one more control: above a half if it adds anything.
    beyond_baseline_auroc: float
    beyond_baseline_ci_low: float
    beyond_baseline_ci_high: float

    @property
    def adjusted(self) -> Interval:
        return Interval(self.adjusted_difference, self.adjusted_difference_ci_low, self.adjusted_difference_ci_high)

    @property
    def interval(self) -> Interval:
        return Interval(self.difference, self.ci_low, self.ci_high)


class Differences(list[Difference]):
    """What `compare` found. It draws itself in a notebook."""

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(map(asdict, self))

    def plot(self) -> Any:
        """Return a Plotly `Figure` of the plain differences, and of the adjusted ones if there are any."""
        series = [figures.Series("Plain", figures.FAMILY_STYLES["workspace"], [each.interval for each in self])]
        if any(each.adjusted.defined for each in self):
            series.append(
                figures.Series("Adjusted", figures.FAMILY_STYLES["combined"], [each.adjusted for each in self])
            )
        labels, x = [f"{each.score} \u2212 {each.baseline}" for each in self], figures.axis("AUROC gained")
        return figures.to_plotly(
            figures.forest("Paired differences, with 95% intervals", labels, series, x, reference=0)
        )

    def _repr_html_(self) -> str:
        header = ["Score", "Baseline", "AUROC gained (95% interval)", "Adjusted", "p (Holm)", "Rows"]
        gains = ([with_bounds(gain, "+.3f") for gain in (each.interval, each.adjusted)] for each in self)
        rows = [[d.score, d.baseline, *own, number(d.p_holm), f"{d.n:,}"] for d, own in zip(self, gains, strict=True)]
        return report.styled(report.table(header, rows))


def compare(
    wrong: ArrayLike,
    scores: Mapping[str, ArrayLike],
    cluster: ArrayLike | None = None,
    *,
    answer: ArrayLike | None = None,
    truth: ArrayLike | None = None,
    slice: ArrayLike | None = None,
    controls: Mapping[str, ArrayLike] | None = None,
    cross_validated: bool = False,
) -> Differences:
    """Paired differences in AUROC: each score less each later one, so put the baseline last.

    In every score, higher must mean likelier wrong: negate a confidence. The other arguments are as for `audit`.

    >>> [gain] = compare([0, 0, 1, 1], {"probe": [1, 2, 3, 4], "logprob": [1, 3, 2, 4]})
    >>> gain.score, gain.baseline, gain.difference
    ('probe', 'logprob', 0.25)
    """
    named = {str(name): own for name, own in scores.items()} if hasattr(scores, "items") else {}
    if len(named) < 2:
        raise UserError('scores must map two or more names to columns, as in {"probe": a, "logprob": b}.')
    cross_validated = cross_validated or any(getattr(own, "is_cross_validated", False) for own in named.values())
    roles = {"answer": answer, "truth": truth, "slice": slice, "cluster": cluster}
    study, arrays = study_of_arrays(wrong, {f"score {name!r}": own for name, own in named.items()}, roles, controls)
    found = []
    for (name, score), (baseline, other) in combinations(zip(named, arrays, strict=True), 2):
        rows = np.flatnonzero(~np.isnan([study.wrong, score, other]).any(axis=0))
        gain = gain_of(shortcuts_of(study, rows, ()), score[rows], other[rows], study.clusters[rows], cross_validated)
        plain, adjusted, beyond = ((one.value, one.low, one.high) for one in (gain.plain, gain.adjusted, gain.beyond))
        counts = gain.n, len(study) - gain.n
        found.append(Difference(name, baseline, *plain, *counts, *adjusted, gain.p, gain.p, *beyond))
    return Differences(replace(one, p_holm=p) for one, p in zip(found, holm([one.p for one in found]), strict=True))
