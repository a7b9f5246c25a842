"""The workspace probe beside simpler signals, and beside two controls that should find nothing."""

from pathlib import Path

from ..study.features import FAMILIES
from ..study.study import Study
from .base import Detector, Scorer
from .column import ColumnDetector
from .feature import ENTROPY, feature_detector, has_both
from .fits import HIDDEN
from .probe import IN_DOMAIN, InDomain, in_domain


def _probe(name: str, family: str, label: str, features: list[str], *, shuffle: bool = False) -> Detector:
    return InDomain(
        id=name,
        family=family,
        short=label,
        label=label,
        how=IN_DOMAIN,
        features=tuple(features),
        shuffle_labels=shuffle,
    )


WORKSPACE = FAMILIES["workspace"]
# By the column that each needs.
RIVALS = {
    f"logit.{ENTROPY}": _probe("rival:logit_lens", "logit_lens", "Logit-lens probe", [f"logit.{n}" for n in WORKSPACE]),
    HIDDEN: _probe("rival:hidden", "hidden", "Hidden-state probe", [HIDDEN]),
    "p_true": ColumnDetector(
        id="p_true",
        family="p_true",
        short="P(True)",
        label="P(True)",
        how="The model's own probability that its answer is true; untrained.",
        column="p_true",
        direction=-1,
        cost="one more forward pass",
    ),
}
CONTROLS = [
    _probe("control:shuffled", "control", "Shuffled-label probe", WORKSPACE, shuffle=True),
    feature_detector("bl_answer_len"),
]


def rivals(study: Study, cache: Path) -> Scorer | None:
    if not has_both(study) or not (probes := in_domain(study, cache)):
        return None
    lens, others = probes.detectors[1], [score for column, score in RIVALS.items() if study.has(column)] + CONTROLS
    how = "The in-domain workspace probe beside simpler signals and two null controls. Probes are scored out of fold."
    return Scorer("rivals", "Rivals and controls", how, [lens, *others], lens, others[0])
