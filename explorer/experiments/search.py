"""Filter and sort a study's traces. `static/site.js` does the same, and a test holds the two together."""

from collections.abc import Mapping

import numpy as np

from ..detectors.evaluation import Evaluation
from ..detectors.scores import Score
from ..errors import UserError
from ..traces.study import Group, Rows
from .audit import classes

SEARCHED = ("id", "prompt", "answer", "reference")
OUTCOMES = {"wrong": 1.0, "right": 0.0, "ungraded": np.nan}


def _bound(query: Mapping[str, str], name: str) -> float:
    try:
        return float(query[name])
    except ValueError as error:
        raise UserError(f"The score bound {query[name]!r} is not a number.") from error


def find_traces(evaluation: Evaluation, score: Score, group: Group, query: Mapping[str, str]) -> Rows:
    """Rows in display order. `min` is inclusive and `below` is not; rows without a score come last."""
    study, values = evaluation.study, evaluation.values(score, group.partition)
    keep = np.ones(len(study), dtype=bool)
    if query.get("outcome") in OUTCOMES:
        keep &= np.isclose(study.wrong, OUTCOMES[query["outcome"]], equal_nan=True)
    if query.get("scored"):
        keep &= ~np.isnan(values) & ~np.isnan(study.wrong)
    if query.get("min"):
        keep &= values >= _bound(query, "min")
    if query.get("below"):
        keep &= values < _bound(query, "below")
    for name, column in (("answer", "answer_class"), ("truth", "truth")):
        if query.get(name):
            keep &= classes(evaluation, column).matches(query[name])
    if query.get("column"):
        keep &= evaluation.strata(query["column"]).matches(query.get("value", ""))
    if needle := query.get("q", "").strip().lower():
        haystack = evaluation.remember(
            "haystack", lambda: study.table["id"].str.cat(study.table[list(SEARCHED[1:])], sep="\n").str.lower()
        )
        keep &= haystack.str.contains(needle, regex=False).to_numpy()
    rows = group.rows[keep[group.rows]]
    if query.get("sort") == "order":
        return rows
    return rows[np.argsort(values[rows] if query.get("sort") == "safest" else -values[rows], kind="stable")]
