"""The Lesson's experiment: a probe trained on true claims, and met with false ones."""

from dataclasses import dataclass

import numpy as np

from ...audit.exact import ExactCheck
from ...grading.answers import OTHER
from ...scores.evaluation import Evaluation, on_disk
from ...scores.fits import complete_rows, held_out_scores, matrix
from ...stats.arrays import Floats, Rows, renumbered
from ...stats.classes import class_error_rates
from ...stats.intervals import CROSS_VALIDATED_WIDENING, Interval, Ranking
from ...store.jobs import background
from ...study.features import FAMILIES
from ...study.strata import classes
from ...study.study import Study

DATASET = "capital_check"


@dataclass(frozen=True)
class Mixture:
    """The AUROCs on one mix of true and false claims: of the probe, of the answer alone, and within an answer."""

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
            probe=Ranking(wrong, scores, None, CROSS_VALIDATED_WIDENING).interval(),
            answer_only=Ranking(wrong, class_error_rates(wrong, answers)).interval(),
            within=ExactCheck.within(answers, wrong == 1).auroc(renumbered(scores), None, CROSS_VALIDATED_WIDENING),
            n=int(keep.sum()),
        )


def claim_rows(study: Study) -> Rows:
    """Return the rows of the claims that the model answered with yes or no."""
    rows = complete_rows(study, FAMILIES["workspace"], study.group(DATASET).rows)
    return rows[~classes(study, "answer_class").matches(OTHER)[rows]]


@on_disk
def _claim_scores(evaluation: Evaluation) -> list[float]:
    evaluation.jobs.report("Training the probe")
    study, rows = evaluation.study, claim_rows(evaluation.study)
    x, true_claims = matrix(study, FAMILIES["workspace"], rows), classes(study, "truth").matches("yes")[rows]
    return list(held_out_scores(x, study.wrong[rows], study.clusters[rows], np.flatnonzero(true_claims)).tolist())


@background
def claims(evaluation: Evaluation) -> Claims:
    """Return the yes-or-no answers, scored by a probe that was trained on the true claims alone."""
    study, rows = evaluation.study, claim_rows(evaluation.study)
    is_true, said_yes = (classes(study, column).matches("yes")[rows] for column in ("truth", "answer_class"))
    return Claims(rows, study.wrong[rows], np.array(_claim_scores(evaluation)), is_true, said_yes, study.clusters[rows])
