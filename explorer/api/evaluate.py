"""`jx.evaluate`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..catalog import Catalog
from ..errors import UserError
from ..importers.user_files import frame_study
from ..results.selection import Selection
from ..results.sources import select
from ..results.table import ResultTable
from ..store.cache import cache_dir
from ..study.study import Study
from .inputs import warn
from .studies import roles_from

if TYPE_CHECKING:
    from pandas import DataFrame

Names = str | Sequence[str] | None


def evaluate(
    data: DataFrame | Study | str | os.PathLike[str],
    *,
    wrong: Names = None,
    correct: Names = None,
    scores: Names = None,
    confidences: Names = None,
    probabilities: Names = None,
    by: str | None = None,
    slice: Names = None,
    cluster: str | None = None,
    question: str | None = None,
    answer: str | None = None,
    truth: str | None = None,
    controls: Names = None,
    baseline: str | None = None,
    cross_validated: bool = True,
    join: str | os.PathLike[str] | None = None,
    on: Names = None,
    scorer: Names = None,
) -> ResultTable:
    """Audit every score on every group, and return the table for a paper.

    Parameters
    ----------
    data : A DataFrame, a study, a study's name, or the path of a file or a folder. The rest name its columns.
    wrong, correct : The label, as a column or a rule such as "Factuality<1". Several labels are several graders.
    scores, confidences : Columns in which higher means likelier wrong, and likelier right.
    probabilities : Confidences that are the chance of a right answer. They also get `brier` and `ece`.
    by : Gives one row for each of this column's values, such as each model.
    slice, answer, truth, controls : The task, what the model said, the right answer and any more to hold fixed.
    cluster : Rows that are equal in this column are not independent, as several answers to one question are not.
    question : Other rows with the same question give its difficulty. It is also the cluster, unless one is named.
    baseline : One of the scores. Each other score is compared with it, on the same rows.
    cross_validated : Pass False if no score was trained on these rows, even out of fold. That narrows the intervals.
    join, on : A second file whose columns are added to the rows, and the columns to match it on.
    scorer : Which of a study's built-in scorers to use, such as "in_domain".

    Returns
    -------
    A table with one row for each group, score and label. It prints as a sentence, and has `to_frame()`, `plot()`
    and `save(path)`, which writes .tex, .csv, .json, .svg or .html.

    >>> table = evaluate("starter", scorer="single", baseline="bl_first_token_logprob")
    >>> table.to_frame().loc[1, ["group", "score", "finding"]].tolist()
    ['capital_recall', 'ws_mean_entropy', 'no_signal']
    """
    columns = {"wrong": wrong, "correct": correct, "scores": scores, "confidences": confidences, "by": by}
    columns |= {"probabilities": probabilities, "slice": slice, "cluster": cluster, "question": question}
    columns |= {"answer": answer, "truth": truth, "controls": controls, "on": on}
    roles = roles_from({**columns, "join": join, "cross_validated": cross_validated}, "evaluate")
    catalog, scorers = Catalog(cache_dir(), warn=warn), [scorer] if isinstance(scorer, str) else scorer or ()
    if isinstance(data, Study | str | os.PathLike):
        selection = select(catalog, data if isinstance(data, Study) else os.fspath(data), roles, scorers)
    elif hasattr(data, "columns") and hasattr(data, "index"):
        selection = Selection.of(catalog.evaluate(frame_study(data, roles), private=True), scorers=scorers)
        for note in selection.evaluation.study.about.notes:
            warn(note)
    else:
        raise UserError(f"data must be a pandas DataFrame, a study or a path, but is a {type(data).__name__}.")
    return ResultTable.of(selection, baseline or "")
