"""The facets of Traces: the divisions of a study that a reader can filter and split by."""

from contextlib import suppress

import numpy as np

from ...audit.shortcuts import MIN_CLASS_ROWS, Classes, determines
from ...errors import UserError
from ...scores.evaluation import Evaluation
from ...store.memo import memoized
from ...study.shortcuts import RELATION, answers_and_truths
from ...study.strata import BINS, Strata, stratum_names
from ...study.study import Group, Study
from ..common.filters import filter_strata
from ..common.shapes import Facet

ANSWER, TRUTH, DATASET, SLICE, REFUSAL = "answer", "truth", "dataset", "slice", "refused"
# Open answers and truths that few rows share are listed as one, which is no class to compare within.
RARE = "(rare)"
MAX_FACETS = 10


def _with_rare_pooled(study: Study, closed: np.ndarray, side: Classes) -> Strata:
    labels = np.array(side.labels, object)[side.codes]
    is_rare = (np.bincount(side.codes)[side.codes] < MIN_CLASS_ROWS) & (labels != "")
    return Strata.of(np.where(study.table["answer_class"] != "", closed, np.where(is_rare, RARE, labels)))


@memoized
def division(evaluation: Evaluation, name: str) -> Strata:
    """Return a facet's division of the study's rows, or any other that a link names."""
    study = evaluation.study
    if name in (DATASET, SLICE):
        names = Strata.of(study.table[name])
        return Strata(names.codes, [study.info(label).title or label for label in names.labels])
    if name not in (ANSWER, TRUTH, REFUSAL):
        return filter_strata(evaluation, name)
    answers, truths = answers_and_truths(study)
    if name == REFUSAL:
        return Strata(answers.is_refusal.astype(np.intp), ["no", "yes"])
    if name == ANSWER:
        return _with_rare_pooled(study, study.table["answer_class"], answers)
    return _with_rare_pooled(study, study.table["truth"], truths)


def _label(study: Study, name: str) -> str:
    roles = study.about.columns
    known = {DATASET: roles.get("group", name), SLICE: roles.get(SLICE, name).removeprefix("the ")}
    if study.about.is_published:
        known[RELATION] = f"{RELATION} (kind of question)"
    return known.get(name, name.replace(BINS, ", in fifths"))


@memoized
def facets_of(evaluation: Evaluation, group: Group) -> list[Facet]:
    """Return the facets that divide this group, each in a way of its own. The user's own controls come early."""
    study, found = evaluation.study, dict[str, np.ndarray]()
    columns = stratum_names(study)
    early = [name for name in columns if name.removesuffix(BINS) in (*study.about.controls, RELATION, "model", "task")]
    for name in dict.fromkeys([DATASET, SLICE, *early, ANSWER, TRUTH, REFUSAL, *columns]):
        with suppress(UserError):
            codes = division(evaluation, name).codes[group.rows]
            repeats = any(determines(codes, other) and determines(other, codes) for other in found.values())
            if np.ptp(codes) and (name in (ANSWER, TRUTH) or not repeats):
                found[name] = codes
        if len(found) == MAX_FACETS:
            break
    return [
        Facet(name=name, label=_label(study, name), param=name if name in (ANSWER, TRUTH) else f"by.{name}")
        for name in found
    ]
