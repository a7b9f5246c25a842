"""The detector made for each model, and the study in which it can be judged."""

import json
from dataclasses import dataclass

import numpy as np

from ..explorer.catalog import Catalog
from ..explorer.detectors import released
from ..explorer.detectors.learners import Probe
from ..explorer.errors import UserError
from ..explorer.importers import campaign, cross_model
from ..explorer.stats.arrays import Floats
from ..explorer.store.jobs import waiting_for
from ..explorer.traces.readouts import Readout
from ..explorer.traces.study import EVERYTHING
from .presets import ASSETS, ModelSpec
from .request import CAMPAIGN

STARTER_DETECTOR = ASSETS / "smollm2_135m_detector.json"
E4B_TRIVIA = f"trivia/{released.E4B}"


@dataclass(frozen=True)
class Detector:
    name: str
    probe: Probe
    caveat: str
    # Its scores and the labels in a study, if that study is in the cache.
    study: str
    scores: Floats
    wrong: Floats


def _in_study(catalog: Catalog, name: str, score_id: str, group: str) -> tuple[Floats, Floats]:
    if name not in catalog.titles():
        return np.empty(0), np.empty(0)
    evaluation = waiting_for(lambda: catalog.open(name))
    score = evaluation.scores[score_id]
    rows = waiting_for(lambda: evaluation.scored_rows(evaluation.study.group(group), score))
    return evaluation.values(score)[rows], evaluation.study.wrong[rows]


def detector_for(spec: ModelSpec, readout: Readout, catalog: Catalog) -> Detector:
    """Raises with the reason if no detector was made for a run like this one."""
    if not spec.detector:
        raise UserError(f"No detector was trained for {spec.model} with this lens.")
    if readout["prompt"]["raw"] or readout["prompt"]["prefill"]:
        raise UserError("The detectors were trained on answers that the model began itself, in chat.")
    if spec.detector == "starter":
        saved = json.loads(STARTER_DETECTOR.read_bytes())
        caveat = "It was trained on the starter study's short questions, and largely tells their kinds apart."
        scores, wrong = np.array(saved["scores"]), np.array(saved["wrong"], dtype=float)
        return Detector(
            "the starter detector", Probe(**saved["probe"]), caveat, "the starter study, out of fold", scores, wrong
        )
    if readout["precision"] != "bfloat16":
        raise UserError(f"This model's detector was trained in bf16, and this run is in {readout['precision']}.")
    if spec.detector == "router":
        caveat = "It was fitted on trivia answers that ran past the end of the turn, and is unvalidated on live ones."
        reference = _in_study(catalog, cross_model.NAME, "router:workspace", E4B_TRIVIA)
        probe = released.routers(catalog.cache, "workspace")[released.E4B]
        return Detector("the published workspace router", probe, caveat, "E4B's trivia answers, in-sample", *reference)
    if readout["protocol"] != CAMPAIGN:
        raise UserError("The frozen classifiers apply only under the campaign's protocol. Choose it to get a score.")
    probe = released.frozen(catalog.cache, "combined")
    caveat = (
        "It is unvalidated on live answers: the authors' own rerun seldom gave the same text, and it missed Gate D."
    )
    reference = _in_study(catalog, campaign.NAME, "frozen:combined", EVERYTHING)
    return Detector("the frozen combined classifier", probe, caveat, "the campaign's Stage 2", *reference)
