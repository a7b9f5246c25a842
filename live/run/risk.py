"""A finished run's risk score, with what drove it and where it falls in the detector's study."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from ...explorer.errors import UserError
from ...explorer.readouts.schema import NoRisk, Readout, Risk, Standing
from ...explorer.scores.drivers import drivers
from ...explorer.scores.learners import Probe
from ...explorer.study.features import label_of

# Standard deviations from the training mean at which a feature is called far from the training data.
FAR = 4.0
N_BINS = 20
NO_FEATURES = {
    "at once": "The model ended its turn at once, so there is no answer to score.",
    "none asked": "No answer was asked for, so there is nothing to score.",
}


@dataclass(frozen=True)
class StudyScores:
    """A detector's scores for the right answers of its study, and for the wrong ones."""

    right: list[float]
    wrong: list[float]
    # The words for those answers in a sentence.
    judged_on: str
    # The detector's AUROC there and the audit's finding, in whole sentences.
    audited: str


@dataclass(frozen=True)
class LoadedDetector:
    """All that scoring a run takes. It is plain data, so it reaches the browser as JSON."""

    name: str
    caveat: str
    probe: Probe
    # None if the study has not been downloaded.
    study: StudyScores | None

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """The reverse of `dataclasses.asdict`."""
        study = fields["study"] and StudyScores(**fields["study"])
        return cls(fields["name"], fields["caveat"], Probe(**fields["probe"]), study)


def risk_of(readout: Readout, load_detector: Callable[[], LoadedDetector] | None) -> Risk | NoRisk:
    """The score of the unedited answer, or the reason that it has none.

    `load_detector` is None if the model has no detector. It may give a reason of its own, by raising UserError.
    """
    prompt = readout["prompt"]
    if not readout["features"]:
        reason = NO_FEATURES.get(readout["stop"], "The lens does not cover the whole band, so there are no features.")
    elif load_detector is None:
        reason = f"No detector was trained for {readout['model']} with this lens."
    elif prompt["raw"] or prompt["prefill"]:
        reason = "The detectors were trained on answers that the model began itself, in chat."
    elif prompt["history"]:
        reason = "The detectors were trained on single questions, and this is a later turn of a conversation."
    else:
        try:
            return _risk(load_detector(), readout)
        except UserError as error:
            reason = str(error)
    return {"score": None, "reason": reason}


def _risk(detector: LoadedDetector, readout: Readout) -> Risk:
    probe = detector.probe
    x = np.array([[readout["detector_inputs"][name] for name in probe.features]])
    score, warnings = float(probe.predict(x)[0]), []
    if far := [label_of(name) for name, z in zip(probe.features, probe.standardise(x)[0], strict=True) if abs(z) > FAR]:
        warnings.append(
            f"Over {FAR:g} standard deviations from the training data, so the score may mean little: {', '.join(far)}."
        )
    if readout["stop"] == "limit":
        warnings.append("The answer was cut off at the token limit, which changes its features.")
    if "given" in readout and not readout["given"]["is_own"]:
        warnings.append("The model would not have given this answer, and the detector was trained only on its own.")
    return {
        "score": score,
        "detector": detector.name,
        "drivers": drivers(probe.features, x[0], probe.contributions(x)[0]),
        "warnings": warnings,
        "caveat": detector.caveat,
        "standing": _standing(score, detector.study),
    }


def _standing(score: float, study: StudyScores | None) -> Standing:
    if study is None:
        text = "Run the fetch command to see where it falls among the study's answers."
        return {"text": text, "right": [], "wrong": []}
    right, wrong = np.array(study.right), np.array(study.wrong)
    shares = [(np.histogram(some, N_BINS, (0, 1))[0] / len(some)).round(4).tolist() for some in (right, wrong)]
    text = (
        f"That is above {np.mean(right < score):.0%} of right answers and {np.mean(wrong < score):.0%} of wrong ones "
        f"in {study.judged_on}. {study.audited}"
    )
    return {"text": text, "right": shares[0], "wrong": shares[1]}
