"""The detector made for each preset model, the runs that it applies to, and the study in which it can be judged."""

from abc import ABC, abstractmethod
from functools import lru_cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from ..explorer.catalog import Catalog
from ..explorer.errors import UserError
from ..explorer.formatting import with_bounds
from ..explorer.published import campaign, cross_model, named_studies
from ..explorer.readouts.schema import NoRisk, Readout, Risk
from ..explorer.results.audits import audit_rows
from ..explorer.results.sentences import sentence
from ..explorer.scores import live_probes, released
from ..explorer.scores.evaluation import Evaluation
from ..explorer.scores.fits import complete_rows
from ..explorer.scores.learners import Probe
from ..explorer.stats.arrays import Floats, Rows
from ..explorer.store.jobs import waiting_for
from ..explorer.study.study import EVERYTHING
from .presets import GEMMA_12B, GEMMA_E4B, SMOLLM2, ModelSpec
from .run.protocols import CAMPAIGN_NEW_TOKENS, DEFAULT_NEW_TOKENS, Protocol
from .run.risk import LoadedDetector, StudyScores, risk_of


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

    def require_fit(self, readout: Readout) -> None:  # noqa: B027
        """Raise UserError if the run was not made as this detector's training data was."""

    def load(self, catalog: Catalog) -> LoadedDetector:
        """The probe, with its scores in its study if that is in the cache."""
        study = None
        if self.study in catalog.titles():
            study = _study_scores(self, waiting_for(lambda: catalog.open(self.study)))
        return LoadedDetector(self.name, self.caveat, self.probe(catalog.cache), study)


@lru_cache(maxsize=4)
def _study_scores(detector: LiveDetector, evaluation: Evaluation) -> StudyScores | None:
    """None unless the study has both right and wrong answers."""
    rows, scores = detector.scores_in(evaluation)
    wrong = evaluation.study.wrong[rows]
    if wrong.all() or not wrong.any():
        return None
    audit = audit_rows(evaluation.study, rows, scores)
    pooled = f"There its AUROC, with all {len(rows):,} answers pooled, is {with_bounds(audit.plain)}."
    audited = f"{pooled} The audit's finding: {sentence(audit)}"
    return StudyScores(scores[wrong == 0].tolist(), scores[wrong == 1].tolist(), detector.judged_on, audited)


class Starter(LiveDetector):
    """Ours: one logistic probe over the whole starter study."""

    name = live_probes.STARTER_NAME
    caveat = "It was trained on the starter study's short questions, and largely tells their kinds apart."
    spec, protocol, new_tokens = SMOLLM2, Protocol.STANDARD, 48
    study, judged_on = named_studies.STARTER, "the starter study, out of fold"

    def probe(self, cache: Path) -> Probe:
        return live_probes.starter_probe()

    def scores_in(self, evaluation: Evaluation) -> tuple[Rows, Floats]:
        saved, study = live_probes.starter_detector(), evaluation.study
        return complete_rows(study, saved["probe"]["features"], np.arange(len(study))), np.array(saved["scores"])


class _Released(LiveDetector):
    score_id: ClassVar[str]

    def scores_in(self, evaluation: Evaluation) -> tuple[Rows, Floats]:
        score = evaluation.scores[self.score_id]
        rows = waiting_for(lambda: evaluation.scored_rows(evaluation.study.group(self.group), score))
        return rows, evaluation.values(score)[rows]

    def require_fit(self, readout: Readout) -> None:
        if readout["precision"] != "bfloat16":
            raise UserError(f"This model's detector was trained in bf16, and this run is in {readout['precision']}.")
        if readout["protocol"] != self.protocol:
            raise UserError(
                f"This model's detector applies only under the {self.protocol} protocol. Choose it to get a score."
            )


class Router(_Released):
    """Upstream's logistic router for E4B, on the onset read alone."""

    name = live_probes.ROUTER_NAME
    caveat = "It was fitted on trivia answers that ran past the end of the turn, and is unvalidated on live ones."
    spec, protocol, new_tokens = GEMMA_E4B, Protocol.ROUTER, DEFAULT_NEW_TOKENS
    study, group, judged_on = cross_model.NAME, f"trivia/{released.E4B}", "E4B's trivia answers, in-sample"
    score_id = "router:workspace"

    def probe(self, cache: Path) -> Probe:
        return live_probes.router_probe(cache)


class Frozen(_Released):
    """Upstream's preregistered LightGBM classifier for the 12B."""

    name = live_probes.FROZEN_NAME
    caveat = (
        "It is unvalidated on live answers: the authors' own rerun seldom gave the same text, and it missed Gate D."
    )
    spec, protocol, new_tokens = GEMMA_12B, Protocol.CAMPAIGN, CAMPAIGN_NEW_TOKENS
    study, judged_on = campaign.NAME, "the campaign's Stage 2"
    score_id = "frozen:combined"

    def probe(self, cache: Path) -> Probe:
        return live_probes.frozen_probe(cache)


DETECTORS = (Starter(), Router(), Frozen())


def detector_for(spec: ModelSpec) -> LiveDetector | None:
    """The detector that was made for this model with this very lens, or None. Another lens gives other features."""
    return next((d for d in DETECTORS if (d.spec.model, d.spec.lens) == (spec.model, spec.lens)), None)


def assess(detector: LiveDetector | None, readout: Readout, catalog: Catalog) -> Risk | NoRisk:
    """The score of the unedited answer, or the reason that it has none."""
    if detector is None:
        return risk_of(readout, None)

    def load() -> LoadedDetector:
        detector.require_fit(readout)
        return detector.load(catalog)

    return risk_of(readout, load)
