"""Every scorer, in the order of the menus."""

from collections.abc import Callable
from pathlib import Path

from ..published import campaign
from ..study.study import Study
from . import activations, feature, frozen, probe, rivals, router, sampling
from .base import Scorer

# Each takes a study and the cache folder, and gives None where it does not apply.
SCORERS: tuple[Callable[[Study, Path], Scorer | None], ...] = (
    activations.own_scores,
    frozen.frozen,
    probe.in_domain,
    probe.leave_one_out,
    feature.single_features,
    router.own_router,
    router.e4b_router,
    rivals.rivals,
    sampling.sampling,
)


def scorers_for(study: Study, cache: Path) -> list[Scorer]:
    """The scorers that apply to the study, with the default first."""
    scorers = [scorer for make in SCORERS if (scorer := make(study, cache))]
    if study.about.name == campaign.NAME and scorers and scorers[0].id == "in_domain":
        # Without the frozen classifiers, the campaign opens on scores that need no training.
        scorers.sort(key=lambda scorer: scorer.id != "single")
    return scorers
