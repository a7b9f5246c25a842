"""`jx.compare`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations
from typing import TYPE_CHECKING, Any, cast

from numpy.typing import ArrayLike

from ..errors import UserError
from ..formatting import number, with_bounds
from ..plots import figures
from ..results import report
from ..results.rows import correct_for_many_tests, result_rows
from ..results.schema import ResultRow, interval_in
from ..results.views import comparison
from ..stats.intervals import Interval
from .arrays import RowView, selection_of

if TYPE_CHECKING:
    import pandas as pd


class Difference(RowView):
    """One score's AUROC less another's, on the `n` rows that have both. It has the keys of `compare --json`."""

    def interval(self, key: str = "difference") -> Interval:
        return interval_in(cast(ResultRow, self.row), key)


class Differences(list[Difference]):
    """What `compare` found. It draws itself in a notebook."""

    def to_frame(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(dict(each.row) for each in self)

    def plot(self) -> Any:
        """Return a Plotly `Figure` of the plain differences, and of the adjusted ones if there are any."""
        series = [figures.Series("Plain", figures.FAMILY_STYLES["workspace"], [each.interval() for each in self])]
        adjusted = [each.interval("adjusted_difference") for each in self]
        if any(point.defined for point in adjusted):
            series.append(figures.Series("Adjusted", figures.FAMILY_STYLES["combined"], adjusted))
        labels, x = [f"{each.score} \u2212 {each.baseline}" for each in self], figures.axis("AUROC gained")
        return figures.to_plotly(
            figures.forest("Paired differences, with 95% intervals", labels, series, x, reference=0)
        )

    def _repr_html_(self) -> str:
        header = ["Score", "Baseline", "AUROC gained (95% interval)", "Adjusted", "p (Holm)", "Rows"]
        gains = (
            [with_bounds(gain, "+.3f") for gain in (each.interval(), each.interval("adjusted_difference"))]
            for each in self
        )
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
    cross_validated: bool = True,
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
    roles = {"answer": answer, "truth": truth, "slice": slice, "cluster": cluster}
    selection, rows = selection_of(wrong, named, roles, controls, cross_validated), []
    for name, baseline in combinations(named, 2):
        rows += result_rows(replace(selection, scores={name: selection.scores[name]}), baseline)
    correct_for_many_tests(rows)
    n_rows = len(selection.evaluation.study)
    return Differences(Difference(comparison(row) | {"n_left_out": n_rows - row["n_compared"]}) for row in rows)
