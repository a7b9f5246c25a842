"""The campaign's preregistered classifiers. They were trained on Stage 1, so they score Stage 2 only."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..published import campaign
from ..stats.arrays import Rows
from ..study.study import Group, Study
from . import released
from .base import Scorer, TrainedDetector, families_of, named_for
from .fits import Fit, Fitted, apply_probe


@dataclass(frozen=True, kw_only=True)
class Frozen(TrainedDetector):
    """One of the released classifiers, applied as it is."""

    cache: Path

    def plan(self, study: Study, group: Group) -> Fit | None:
        is_held_out = study.info(group.dataset).cohort == "stage2"
        return apply_probe(study, group.rows, released.frozen(self.cache, self.family)) if is_held_out else None

    def how_scored(self, study: Study, rows: Rows, fits: Sequence[Fitted]) -> str:
        return "frozen LightGBM, held out"

    def why_unscored(self, study: Study, group: Group) -> str:
        is_training = study.info(group.dataset).cohort == "stage1"
        return "Stage 1 is the frozen classifiers' training data" if is_training else super().why_unscored(study, group)


def frozen(study: Study, cache: Path) -> Scorer | None:
    """The scorer of the frozen classifiers, or None outside the campaign or without their files."""
    if study.about.name != campaign.NAME or not released.is_cached(cache, *released.FILES):
        return None
    about = "frozen", "Frozen", "The preregistered LightGBM classifiers, trained on Stage 1 and applied to Stage 2."
    scores = [Frozen(**named_for(family, *about), cache=cache) for family in families_of(study)]
    return Scorer.of_families(*about, scores) if scores else None
