"""The Lesson's experiment: a probe trained on true claims, and met with false ones."""

from dataclasses import dataclass

import numpy as np

from ..detectors.evaluation import Evaluation, stored
from ..detectors.fits import complete_rows, held_out_scores, matrix
from ..grading.answers import OTHER
from ..stats import confound
from ..stats.arrays import Floats, Rows
from ..stats.intervals import Interval, Ranking
from ..store.jobs import background
from ..traces.features import FAMILIES
from ..traces.strata import classes

DATASET = "capital_check"


@dataclass(frozen=True)
class Mixture:
    probe: Interval
    answer_only: Interval
    within: Interval
    n: int


@dataclass(frozen=True)
class Claims:
    """Graded yes-or-no answers. Each country has a true and a false claim, in one split group."""

    rows: Rows
    wrong: Floats
    scores: Floats
    is_true: np.ndarray
    said_yes: np.ndarray
    countries: Rows

    def mixture(self, share_true: float) -> Mixture:
        """Every country gives one claim: the true one for this share of countries, in a fixed random order."""
        order = np.random.default_rng(0).permutation(np.unique(self.countries))
        keep = np.isin(self.countries, order[: round(share_true * len(order))]) == self.is_true
        wrong, scores, answers = self.wrong[keep], self.scores[keep], self.said_yes[keep].astype(np.intp)
        return Mixture(
            probe=Ranking(wrong, scores).interval(),
            answer_only=Ranking(wrong, confound.class_error_rates(wrong, answers)).interval(),
            within=Ranking(wrong, scores, strata=answers).interval(),
            n=int(keep.sum()),
        )


@background
def claims(evaluation: Evaluation) -> Claims:
    study, answers, features = evaluation.study, classes(evaluation.study, "answer_class"), FAMILIES["workspace"]
    rows = complete_rows(study, features, study.group(DATASET).rows)
    rows = rows[~answers.matches(OTHER)[rows]]
    wrong, countries, is_true = (
        study.wrong[rows],
        study.clusters[rows],
        classes(evaluation.study, "truth").matches("yes")[rows],
    )

    def compute() -> list[float]:
        evaluation.jobs.report("Training the probe")
        return list(held_out_scores(matrix(study, features, rows), wrong, countries, np.flatnonzero(is_true)).tolist())

    scores = np.array(stored(evaluation, "claims", compute))
    return Claims(rows, wrong, scores, is_true, answers.matches("yes")[rows], countries)
