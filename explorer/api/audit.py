"""`jx.audit`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..audit.findings import Audit, Check, run_audit
from ..audit.plan import plan_for
from ..errors import UserError
from ..plots.audit import checks_figure
from ..plots.figures import to_plotly
from ..results import report, sentences
from ..stats.intervals import Ranking
from ..traces.shortcuts import shortcuts_of
from ..traces.study import META, UNDIVIDED, About, Study
from .inputs import as_labels, as_scores, as_texts, as_vector, check_lengths, is_numeric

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
    names to further columns, of numbers or classes. A row with a missing label or score is left out and counted.

    This score only reads whether the model says no, and most of the claims are true:

    >>> truth = ["yes"] * 160 + ["no"] * 40
    >>> answer = ["yes", "no"] * 100
    >>> wrong = [said != right for said, right in zip(answer, truth)]
    >>> result = audit(wrong, [said == "no" for said in answer], answer, truth)
    >>> result.auroc, result.adjusted_auroc, result.finding, result.explained_by
    (0.8, 0.5, 'shortcut', 'answer')
    """
    if controls is not None and (not hasattr(controls, "items") or getattr(controls, "ndim", 2) < 2):
        raise UserError('controls must map names to columns, as in {"length": lengths}.')
    labels, scores = as_labels(wrong), as_scores(score)
    given = {"answer": answer, "truth": truth, "slice": slice, "cluster": cluster}
    texts = {name: as_texts(values, name) for name, values in given.items() if values is not None}
    held = {str(name): _control(values, str(name)) for name, values in ({} if controls is None else controls).items()}
    check_lengths({"wrong": labels, "score": scores, **texts, **{f"control {name!r}": c for name, c in held.items()}})

    kept = np.flatnonzero(~np.isnan(labels + scores))
    columns: dict[str, Any] = {
        "split_group" if name == "cluster" else name: values[kept] for name, values in texts.items()
    }
    columns |= {META + name: values[kept] for name, values in held.items()}
    columns |= {"id": kept.astype(str).tolist(), "wrong": labels[kept], "dataset": [UNDIVIDED] * len(kept)}
    names = {role: name for role, values in given.items() if isinstance(name := getattr(values, "name", None), str)}
    about = About("arrays", "", has_answers=answer is not None, controls=list(held), columns=names)
    study = Study.build(about, columns)
    plan = plan_for(shortcuts_of(study, np.arange(len(kept)), ()))
    plain = Ranking(study.wrong, scores[kept], study.clusters).interval()
    found = run_audit(plan, scores[kept], study.clusters, plain, is_cross_validated=cross_validated)
    return _result(found, len(labels) - len(kept))


def _control(values: ArrayLike, name: str) -> Any:
    vector = as_vector(values, f"control {name!r}")
    if str(getattr(values, "dtype", "")) == "category":
        # Its codes must not be taken for amounts.
        return np.array([text and f"class {text}" for text in as_texts(vector, name)], object)
    return as_scores(vector, name) if is_numeric(vector) else as_texts(vector, name)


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
        report.Section("The score", found, n_left_out),
    )
