"""`jx.compare`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import UserError
from ..formatting import with_bounds
from ..plots import figures
from ..results import report
from ..stats.intervals import Interval, Ranking
from .inputs import as_clusters, as_labels, as_scores, check_lengths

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

    @property
    def interval(self) -> Interval:
        return Interval(self.difference, self.ci_low, self.ci_high)


class Differences(list[Difference]):
    """What `compare` found. It draws itself in a notebook."""

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(map(asdict, self))

    def plot(self) -> Any:
        """A Plotly `Figure`."""
        series = figures.Series("Difference", figures.FAMILY_STYLES["workspace"], [each.interval for each in self])
        labels, x = [f"{each.score} \u2212 {each.baseline}" for each in self], figures.axis("AUROC gained")
        return figures.to_plotly(
            figures.forest("Paired differences, with 95% intervals", labels, [series], x, reference=0)
        )

    def _repr_html_(self) -> str:
        rows = [[each.score, each.baseline, with_bounds(each.interval, "+.3f"), f"{each.n:,}"] for each in self]
        return report.table(["Score", "Baseline", "AUROC gained (95% interval)", "Rows"], rows)


def compare(wrong: ArrayLike, scores: Mapping[str, ArrayLike], cluster: ArrayLike | None = None) -> Differences:
    """Paired differences in AUROC: each score less each later one, so put the baseline last.

    In every score, higher must mean likelier wrong: negate a confidence. The other arguments are as for `auroc`.

    >>> [gain] = compare([0, 0, 1, 1], {"probe": [1, 2, 3, 4], "logprob": [1, 3, 2, 4]})
    >>> gain.score, gain.baseline, gain.difference
    ('probe', 'logprob', 0.25)
    """
    named = (
        {str(name): as_scores(own, f"score {name!r}") for name, own in scores.items()}
        if hasattr(scores, "items")
        else {}
    )
    if len(named) < 2:
        raise UserError('scores must map two or more names to columns, as in {"probe": a, "logprob": b}.')
    labels = as_labels(wrong)
    clusters = as_clusters(cluster, len(labels))
    check_lengths({"wrong": labels, **{f"score {name!r}": own for name, own in named.items()}, "cluster": clusters})
    found = Differences()
    for pair in combinations(named, 2):
        kept = ~(np.isnan(labels + named[pair[0]]) | np.isnan(named[pair[1]]))
        own, other = (Ranking(labels[kept], named[name][kept], clusters[kept]) for name in pair)
        gain, n = own.minus(other), int(kept.sum())
        found.append(Difference(*pair, gain.value, gain.low, gain.high, n, len(kept) - n))
    return found
