"""The detector made for each preset model, the runs that it applies to, and the study in which it can be judged."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

import numpy as np

from ..explorer.published import campaign, cross_model, named_studies
from ..explorer.readouts.schema import Readout
from ..explorer.scores import released
from ..explorer.scores.evaluation import Evaluation
from ..explorer.scores.fits import complete_rows
from ..explorer.scores.learners import Probe
from ..explorer.stats.arrays import Floats, Rows
from ..explorer.store.jobs import waiting_for
from ..explorer.study.study import EVERYTHING
from .presets import ASSETS, GEMMA_12B, GEMMA_E4B, SMOLLM2, ModelSpec
from .run.protocols import CAMPAIGN_NEW_TOKENS, DEFAULT_NEW_TOKENS, Protocol

STARTER_DETECTOR = ASSETS / "smollm2_135m_detector.json"


class LiveDetector(ABC):
    """A probe for live answers. Add one by subclassing this and listing it in `DETECTORS`."""

    name: ClassVar[str]
    caveat: ClassVar[str]
    # The model and lens that it was made for, and how its study's prompts were run.
    spec: ClassVar[ModelSpec]
    protocol: ClassVar[Protocol]
    new_tokens: ClassVar[int]
    # The study and group that hold that model's traces, and the words for them in a sentence.
    study: ClassVar[str]
    group: ClassVar[str] = EVERYTHING
    judged_on: ClassVar[str]

    @abstractmethod
    def probe(self, cache: Path) -> Probe: ...

    @abstractmethod
    def scores_in(self, evaluation: Evaluation) -> tuple[Rows, Floats]:
        """The graded rows of its study that it scores, and those scores."""

    def objection(self, readout: Readout) -> str:
        """The reason that the detector does not apply to this run, or an empty string if it applies."""
        prompt = readout["prompt"]
        if prompt["raw"] or prompt["prefill"]:
            return "The detectors were trained on answers that the model began itself, in chat."
        if prompt["history"]:
            return "The detectors were trained on single questions, and this is a later turn of a conversation."
        return ""


class Starter(LiveDetector):
    """Ours: one logistic probe over the whole starter study."""

    name = "the starter detector"
    caveat = "It was trained on the starter study's short questions, and largely tells their kinds apart."
    spec, protocol, new_tokens = SMOLLM2, Protocol.STANDARD, 48
    study, judged_on = named_studies.STARTER, "the starter study, out of fold"

    def probe(self, cache: Path) -> Probe:
        return Probe(**json.loads(STARTER_DETECTOR.read_bytes())["probe"])

    def scores_in(self, evaluation: Evaluation) -> tuple[Rows, Floats]:
        saved, study = json.loads(STARTER_DETECTOR.read_bytes()), evaluation.study
        return complete_rows(study, saved["probe"]["features"], np.arange(len(study))), np.array(saved["scores"])


class _Released(LiveDetector):
    score_id: ClassVar[str]

    def scores_in(self, evaluation: Evaluation) -> tuple[Rows, Floats]:
        score = evaluation.scores[self.score_id]
        rows = waiting_for(lambda: evaluation.scored_rows(evaluation.study.group(self.group), score))
        return rows, evaluation.values(score)[rows]

    def objection(self, readout: Readout) -> str:
        if objection := super().objection(readout):
            return objection
        if readout["precision"] != "bfloat16":
            return f"This model's detector was trained in bf16, and this run is in {readout['precision']}."
        if readout["protocol"] != self.protocol:
            return f"This model's detector applies only under the {self.protocol} protocol. Choose it to get a score."
        return ""


class Router(_Released):
    """Upstream's logistic router for E4B, on the onset read alone."""

    name = "the published workspace router"
    caveat = "It was fitted on trivia answers that ran past the end of the turn, and is unvalidated on live ones."
    spec, protocol, new_tokens = GEMMA_E4B, Protocol.ROUTER, DEFAULT_NEW_TOKENS
    study, group, judged_on = cross_model.NAME, f"trivia/{released.E4B}", "E4B's trivia answers, in-sample"
    score_id = "router:workspace"

    def probe(self, cache: Path) -> Probe:
        return released.routers(cache, "workspace")[released.E4B]


class Frozen(_Released):
    """Upstream's preregistered LightGBM classifier for the 12B."""

    name = "the frozen combined classifier"
    caveat = (
        "It is unvalidated on live answers: the authors' own rerun seldom gave the same text, and it missed Gate D."
    )
    spec, protocol, new_tokens = GEMMA_12B, Protocol.CAMPAIGN, CAMPAIGN_NEW_TOKENS
    study, judged_on = campaign.NAME, "the campaign's Stage 2"
    score_id = "frozen:combined"

    def probe(self, cache: Path) -> Probe:
        return released.frozen(cache, "combined")


DETECTORS = (Starter(), Router(), Frozen())


def detector_for(spec: ModelSpec) -> LiveDetector | None:
    """The detector that was made for this model with this very lens, or None. Another lens gives other features."""
    return next((d for d in DETECTORS if (d.spec.model, d.spec.lens) == (spec.model, spec.lens)), None)
