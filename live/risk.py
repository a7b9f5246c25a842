"""A finished run's risk score, with what drove it and where it falls in the detector's study."""

import numpy as np

from ..explorer.catalog import Catalog
from ..explorer.errors import UserError
from ..explorer.formatting import with_bounds
from ..explorer.pages.cards import drivers
from ..explorer.stats.arrays import Floats
from ..explorer.stats.intervals import Ranking
from ..explorer.traces.features import label_of
from ..explorer.traces.readouts import NoRisk, Readout, Risk, Standing
from .detectors import LiveDetector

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
        "standing": _standing(score, detector.judged_on, *detector.scores_in_study(catalog)),
    }


def _standing(score: float, judged_on: str, scores: Floats, wrong: Floats) -> Standing:
    if len(set(wrong)) < 2:
        return {
            "text": "Run the fetch command to see where it falls among the study's answers.",
            "right": [],
            "wrong": [],
        }
    by_label = scores[wrong == 0], scores[wrong == 1]
    below = [np.mean(some < score) for some in by_label]
    shares = [(np.histogram(some, N_BINS, (0, 1))[0] / len(some)).round(4).tolist() for some in by_label]
    text = (
        f"That is above {below[0]:.0%} of right answers and {below[1]:.0%} of wrong ones in {judged_on}. "
        f"There its AUROC, with all {len(wrong):,} answers pooled, is {with_bounds(Ranking(wrong, scores).interval())}."
    )
    return {"text": text, "right": shares[0], "wrong": shares[1]}
