"""Filter and sort a study's traces. `static/site.js` does the same, and a test holds the two together."""

from collections.abc import Mapping

import numpy as np

from ...errors import UserError
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...stats.arrays import Rows
from ...store.memo import memoized
from ...study.strata import classes
from ...study.study import Group, Study
from ..common.filters import filter_strata

OUTCOMES = {"wrong": 1.0, "right": 0.0, "ungraded": np.nan}


def _bound(query: Mapping[str, str], name: str) -> float:
    try:
        return float(query[name])
    except ValueError as error:
        raise UserError(f"The score bound {query[name]!r} is not a number.") from error


@memoized
def _searched_text(study: Study) -> list[str]:
    """What the list shows of each row. The id stands in for a missing prompt."""
    rows = zip(*(study.table[name] for name in ("id", "prompt", "answer", "reference")), strict=True)
    return [f"{prompt or name}\n{answer}\n{reference}".lower() for name, prompt, answer, reference in rows]


def find_traces(evaluation: Evaluation, score: Detector, group: Group, query: Mapping[str, str]) -> Rows:
    """The matching rows, in display order. Those without a score come last.

    `q` matches a row that has each of its words, in any order. `min` is inclusive and `below` is not.
    """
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
            keep &= classes(evaluation.study, column).matches(query[name])
    if query.get("column"):
        keep &= filter_strata(evaluation, query["column"]).matches(query.get("value", ""))
    if words := query.get("q", "").lower().split():
        is_named = study.table["id"] == query["q"].strip()
        keep &= is_named | np.array([all(word in text for word in words) for text in _searched_text(study)], dtype=bool)
    rows = group.rows[keep[group.rows]]
    if query.get("sort") == "order":
        return rows
    return rows[np.argsort(values[rows] if query.get("sort") == "safest" else -values[rows], kind="stable")]
