"""`jx.audit`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from ..audit.findings import Check
from ..plots.audit import checks_figure
from ..plots.figures import to_plotly
from ..results import report
from ..results.rows import result_rows
from ..results.sections import section_of
from ..study.study import About
from .arrays import RowView, selection_of

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, repr=False)
class AuditResult(RowView):
    """What `audit` found: a row of the table of results, with its checks. It draws itself in a notebook.

    `finding` is "survives", "shortcut", "no_signal" or "cannot_tell". `sentence`, `explained_by`, `auroc`,
    `adjusted_auroc`, `wording_auroc`, `warnings` and every other JSON key are attributes too. Undefined is NaN.
    """

    _section: report.Section = field(compare=False)

    @property
    def checks(self) -> list[Check]:
        return self._section.audit.checks

    def __repr__(self) -> str:
        return str(self.sentence)

    def to_frame(self) -> pd.DataFrame:
        """One row for each check."""
        import pandas as pd

        return pd.DataFrame(map(asdict, self.checks), columns=list(Check.__annotations__))

    def plot(self) -> Any:
        """A Plotly `Figure` that takes the AUROC from plain through each check."""
        return to_plotly(checks_figure(self._section.audit))

    def to_html(self) -> str:
        """The report, as one self-contained page."""
        return report.document(About("arrays", "scores given in Python"), [self._section])

    def _repr_html_(self) -> str:
        return report.fragment(self._section)


def audit(
    wrong: ArrayLike,
    score: ArrayLike,
    answer: ArrayLike | None = None,
    truth: ArrayLike | None = None,
    slice: ArrayLike | None = None,
    cluster: ArrayLike | None = None,
    controls: Mapping[str, ArrayLike] | None = None,
    cross_validated: bool = True,
) -> AuditResult:
    """Is this score's AUROC still there when each shortcut is held fixed?

    `wrong` is 1 or True for a wrong answer, and a higher `score` means likelier wrong. `answer` is what the model said,
    `truth` the right answer and `slice` the task. Rows that are equal in `cluster` share a question. `controls` maps
    names to further columns, of numbers, dates or classes. The answer's length is always one, and so are the size and
    the wording of open answers. The intervals allow for an out-of-fold score: pass `cross_validated=False` if it was
    never trained on these rows. Series are aligned by index. A row with a missing label or score is left out and
    counted. The result has `finding`, `sentence`, `adjusted_auroc`, `checks` and `plot()`.

    This score only reads whether the model says no, and most of the claims are true:

    >>> truth = ["yes"] * 160 + ["no"] * 40
    >>> answer = ["yes", "no"] * 100
    >>> wrong = [said != right for said, right in zip(answer, truth)]
    >>> result = audit(wrong, [said == "no" for said in answer], answer, truth)
    >>> result.auroc, result.adjusted_auroc, result.finding, result.explained_by
    (0.8, 0.5, 'shortcut', 'answer')
    """
    roles = {"answer": answer, "truth": truth, "slice": slice, "cluster": cluster}
    selection = selection_of(wrong, {"the score": score}, roles, controls, cross_validated)
    [row], [(_, detector, group)] = result_rows(selection), selection
    return AuditResult(row, section_of(selection.evaluation, detector, group, with_leads=False))
