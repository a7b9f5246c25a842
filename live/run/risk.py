"""A finished run's risk score, with what drove it and where it falls in the detector's study."""

from functools import lru_cache

import numpy as np

from ...explorer.catalog import Catalog
from ...explorer.errors import UserError
from ...explorer.formatting import with_bounds
from ...explorer.pages.traces.cards import drivers
from ...explorer.readouts.schema import NoRisk, Readout, Risk, Standing
from ...explorer.results.audits import audit_rows
from ...explorer.results.sentences import sentence
from ...explorer.scores.evaluation import Evaluation
from ...explorer.stats.arrays import Floats
from ...explorer.store.jobs import waiting_for
from ...explorer.study.features import label_of
from ..detectors import LiveDetector

# Standard deviations from the training mean at which a feature is called far from the training data.
FAR = 4.0
N_BINS = 20
NO_FEATURES = {
    "at once": "The model ended its turn at once, so there is no answer to score.",
    "none asked": "No answer was asked for, so there is nothing to score.",
}


def assess(detector: LiveDetector | None, readout: Readout, catalog: Catalog) -> Risk | NoRisk:
    """The score of the unedited answer, or the reason that it has none."""
    if not readout["features"]:
        reason = NO_FEATURES.get(readout["stop"], "The lens does not cover the whole band, so there are no features.")
    elif detector is None:
        reason = f"No detector was trained for {readout['model']} with this lens."
    elif not (reason := detector.objection(readout)):
        try:
            return _risk(detector, readout, catalog)
        except UserError as error:
            reason = str(error)
    return {"score": None, "reason": reason}


def _risk(detector: LiveDetector, readout: Readout, catalog: Catalog) -> Risk:
    probe = detector.probe(catalog.cache)
    x = np.array([[readout["detector_inputs"][name] for name in probe.features]])
    score, warnings = float(probe.predict(x)[0]), []
    if far := [label_of(name) for name, z in zip(probe.features, probe.standardise(x)[0], strict=True) if abs(z) > FAR]:
        warnings.append(
            f"Over {FAR:g} standard deviations from the training data, so the score may mean little: {', '.join(far)}."
        )
    if readout["stop"] == "limit":
        warnings.append("The answer was cut off at the token limit, which changes its features.")
    return {
        "score": score,
        "detector": detector.name,
        "drivers": drivers(probe.features, x[0], probe.contributions(x)[0]),
        "warnings": warnings,
        "caveat": detector.caveat,
        "standing": _standing(score, detector, catalog),
    }


@lru_cache(maxsize=4)
def _in_study(detector: LiveDetector, evaluation: Evaluation) -> tuple[Floats, Floats, str]:
    """The detector's scores for the right answers and for the wrong ones, and its audited AUROC in words."""
    rows, scores = detector.scores_in(evaluation)
    wrong, audit = evaluation.study.wrong[rows], audit_rows(evaluation.study, rows, scores)
    pooled = f"There its AUROC, with all {len(rows):,} answers pooled, is {with_bounds(audit.plain)}."
    return scores[wrong == 0], scores[wrong == 1], f"{pooled} The audit's finding: {sentence(audit)}"


def _standing(score: float, detector: LiveDetector, catalog: Catalog) -> Standing:
    text = "Run the fetch command to see where it falls among the study's answers."
    if detector.study not in catalog.titles():
        return {"text": text, "right": [], "wrong": []}
    right, wrong, audited = _in_study(detector, waiting_for(lambda: catalog.open(detector.study)))
    if not (len(right) and len(wrong)):
        return {"text": text, "right": [], "wrong": []}
    shares = [(np.histogram(some, N_BINS, (0, 1))[0] / len(some)).round(4).tolist() for some in (right, wrong)]
    text = (
        f"That is above {np.mean(right < score):.0%} of right answers and {np.mean(wrong < score):.0%} of wrong ones "
        f"in {detector.judged_on}. {audited}"
    )
    return {"text": text, "right": shares[0], "wrong": shares[1]}
