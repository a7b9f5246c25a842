"""`jx.audit`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..audit.findings import Audit, Check, run_audit
from ..audit.plan import plan_for
from ..plots.audit import checks_figure
from ..plots.figures import to_plotly
from ..results import report, sentences
from ..stats.intervals import Ranking
from ..study.shortcuts import shortcuts_of
from ..study.study import About
from .arrays import study_of_arrays

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class AuditResult:
    """What `audit` found. An undefined figure is NaN. It draws itself in a notebook."""

    # "survives", "shortcut", "no_signal" or "cannot_tell", and for a shortcut the name of the check that shows it.
    finding: str
    explained_by: str | None
    sentence: str
    auroc: float
    ci_low: float
    ci_high: float
    # That of the voting check with the lowest lower bound.
    adjusted_auroc: float
    adjusted_ci_low: float
    adjusted_ci_high: float
    checks: list[Check]
    n: int
    n_wrong: int
    n_left_out: int
    _section: report.Section = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self.sentence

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
    cross_validated: bool = False,
) -> AuditResult:
    """Is this score's AUROC still there when each shortcut is held fixed?

    `wrong` is 1 or True for a wrong answer, and a higher `score` means likelier wrong. `answer` is what the model said,
    `truth` the right answer and `slice` the task. Rows that are equal in `cluster` share a question. `controls` maps
    names to further columns, of numbers, dates or classes. The answer's length is always one. Pass
    `cross_validated=True` for an out-of-fold score. That of `probe` says so itself. A row with a missing label or
    score is left out and counted. The result has `finding`, `sentence`, `adjusted_auroc`, `checks` and `plot()`.

    This score only reads whether the model says no, and most of the claims are true:

    >>> truth = ["yes"] * 160 + ["no"] * 40
    >>> answer = ["yes", "no"] * 100
    >>> wrong = [said != right for said, right in zip(answer, truth)]
    >>> result = audit(wrong, [said == "no" for said in answer], answer, truth)
    >>> result.auroc, result.adjusted_auroc, result.finding, result.explained_by
    (0.8, 0.5, 'shortcut', 'answer')
    """
    cross_validated = cross_validated or getattr(score, "is_cross_validated", False)
    roles = {"answer": answer, "truth": truth, "slice": slice, "cluster": cluster}
    study, [scores] = study_of_arrays(wrong, {"score": score}, roles, controls)
    rows = np.flatnonzero(~np.isnan(study.wrong + scores))
    plan, clusters = plan_for(shortcuts_of(study, rows, ())), study.clusters[rows]
    plain = Ranking(study.wrong[rows], scores[rows], clusters).interval()
    found = run_audit(plan, scores[rows], clusters, plain, is_cross_validated=cross_validated)
    return _result(found, len(study) - len(rows))


def _result(found: Audit, n_left_out: int) -> AuditResult:
    plain, adjusted, explanation = found.plain, found.adjusted, found.explained_by
    return AuditResult(
        found.finding.value,
        explanation.name if explanation else None,
        sentences.sentence(found),
        *(plain.value, plain.low, plain.high),
        *(adjusted.value, adjusted.low, adjusted.high),
        found.checks,
        len(found.score),
        int(found.shortcuts.wrong.sum()),
        n_left_out,
        report.Section("the score", found, n_left_out),
    )
