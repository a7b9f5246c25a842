"""The claims about capitals that the Lesson and the lab share, and the Lesson's probe, trained on the true ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...audit.exact import ExactCheck
from ...grading.answers import OTHER
from ...scores.evaluation import Evaluation, on_disk
from ...scores.fits import complete_rows, held_out_scores, matrix
from ...stats.arrays import Flags, Floats, Rows, renumbered
from ...stats.classes import class_error_rates
from ...stats.intervals import CROSS_VALIDATED_WIDENING, Interval, Ranking
from ...store.jobs import background
from ...store.memo import memoized
from ...study.features import FAMILIES
from ...study.strata import classes
from ...study.study import Study

DATASET = "capital_check"


class Cell(NamedTuple):
    """One of the four kinds of claim, by its truth and the model's answer."""

    is_true: bool
    said_yes: bool

    @property
    def answer(self) -> str:
        return "yes" if self.said_yes else "no"

    @property
    def name(self) -> str:
        return f"{'True' if self.is_true else 'False'} claim, said {self.answer}"

    @property
    def is_wrong(self) -> bool:
        return self.is_true != self.said_yes


# By their names in a URL.
CELLS = {"ty": Cell(True, True), "tn": Cell(True, False), "fy": Cell(False, True), "fn": Cell(False, False)}


@dataclass(frozen=True)
class Mixture:
    """The AUROCs on one mix of true and false claims: of the probe, of the answer alone, and within an answer."""

    probe: Interval
    answer_only: Interval
    within: Interval
    n: int


@dataclass(frozen=True)
class ScoredClaims:
    """Graded yes-or-no answers with the probe's scores. Each country has a true and a false claim."""

    claims: Study
    scores: Floats
    countries: Rows

    @property
    def log_odds(self) -> Floats:
        return np.log(self.scores / (1 - self.scores))

    def mixture(self, share_true: float) -> Mixture:
        """Every country gives one claim: the true one for this share of countries, in a fixed random order."""
        order = np.random.default_rng(0).permutation(np.unique(self.countries))
        keep = np.isin(self.countries, order[: round(share_true * len(order))]) == is_true(self.claims)
        wrong, scores, answers = self.claims.wrong[keep], self.scores[keep], said_yes(self.claims)[keep].astype(np.intp)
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


@memoized
def claims_of(starter: Study) -> Study:
    """Return the starter study's claims, as a study of their own."""
    rows = claim_rows(starter)
    return Study(starter.about, {name: values[rows] for name, values in starter.table.items()})


def is_true(claims: Study) -> Flags:
    return classes(claims, "truth").matches("yes")


def said_yes(claims: Study) -> Flags:
    return classes(claims, "answer_class").matches("yes")


def in_cells(claims: Study, cells: Iterable[Cell]) -> Flags:
    """Return which claims are in any of these cells."""
    return np.isin(2 * is_true(claims) + said_yes(claims), [2 * cell.is_true + cell.said_yes for cell in cells])


@on_disk
def _claim_scores(evaluation: Evaluation) -> list[float]:
    evaluation.jobs.report("Training the probe")
    study, rows = evaluation.study, claim_rows(evaluation.study)
    x, true_claims = matrix(study, FAMILIES["workspace"], rows), np.flatnonzero(is_true(claims_of(study)))
    return list(held_out_scores(x, study.wrong[rows], study.clusters[rows], true_claims).tolist())


@background
def scored_claims(evaluation: Evaluation) -> ScoredClaims:
    """Return the claims, scored by a probe that was trained on the true ones alone."""
    study = evaluation.study
    return ScoredClaims(claims_of(study), np.array(_claim_scores(evaluation)), study.clusters[claim_rows(study)])
