"""How hard each question is, and whether a score knows more than that."""

import numpy as np

from ..audit.exact import ExactCheck
from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..stats.arrays import Floats, counts_beside, crossed, factorize, percentile_ranks, renumbered
from ..stats.intervals import MIN_PER_CLASS, Interval, margin_from_influence
from ..store.memo import memoized
from ..study.study import Study


@memoized
def difficulties(study: Study) -> Floats:
    """Return, for each row, the error rate of the other answers to its question, or NaN if there are none.

    Where the study names several models, only other models' answers count. Unreliable labels never do.
    """
    if study.questions is None:
        return np.full(len(study), np.nan)
    questions, (datasets, names) = study.questions + 1, factorize(study.table["dataset"])
    counts = (questions > 0) & study.is_sound & ~np.isnan(study.wrong)
    models, distinct = factorize(study.info(name).model for name in names)
    own = crossed(questions, models[datasets]) if len(distinct) > 1 else np.arange(len(study))
    n_wrong, n = (
        np.bincount(questions, values)[questions] - np.bincount(own, values)[own]
        for values in (counts & (study.wrong == 1), counts)
    )
    return np.asarray(n_wrong / np.where(n > 0, n, np.nan))


@memoized
def same_question_auroc(evaluation: Evaluation, score: Detector) -> Interval:
    """Return the AUROC over only the pairs of a wrong and a right answer to one question, across the whole study.

    The score is first ranked within each dataset, so that the scales of different models can be compared. One that
    knows only how hard a question is gets a half.
    """
    study, ranks = evaluation.study, np.full(len(evaluation.study), np.nan)
    if (questions := study.questions) is None:
        return Interval()
    for group in study.datasets:
        rows = evaluation.scored_rows(group, score)
        ranks[rows] = percentile_ranks(evaluation.values(score)[rows]) - 0.5 / max(1, len(rows))
    rows = np.flatnonzero(~np.isnan(ranks) & study.is_sound & (questions >= 0))
    wrong, strata = study.wrong[rows] == 1, renumbered(questions[rows])
    # Each wrong answer weighs as much as it has pairs, so every pair counts once.
    check = ExactCheck(wrong, strata, wrong * counts_beside(~wrong, strata))
    if len(np.unique(strata[check.rows])) < MIN_PER_CLASS:
        return Interval()
    value, influence = check.measure(renumbered(ranks[rows].round(12)))
    # The wrong answers' influence covers all of a question's pairs. The right ones' would count them again.
    margin = score.widening * margin_from_influence((influence * wrong)[check.rows], study.clusters[rows][check.rows])
    if margin < 1e-6:
        # Nothing varies from question to question, which is not certainty.
        return check.auroc(renumbered(ranks[rows].round(12)), strata, score.widening)
    return Interval(value, max(0.0, value - margin), min(1.0, value + margin))
