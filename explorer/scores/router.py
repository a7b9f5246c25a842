"""The published logistic routers, which were fitted on the cross-model study's trivia answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..published import campaign
from ..stats.arrays import Rows
from ..study.study import Group, Study
from . import released
from .base import Scorer, TrainedDetector, named_for
from .feature import CONFIDENCE, feature_detector, has_both
from .fits import Fit, Fitted, apply_probe


@dataclass(frozen=True, kw_only=True)
class Router(TrainedDetector):
    """A published logistic router, applied as it is."""

    cache: Path
    # The model whose weights every model gets. If empty, each gets its own.
    weights_of: str

    def plan(self, study: Study, group: Group) -> Fit | None:
        probe = released.routers(self.cache, self.family, self.weights_of).get(study.info(group.dataset).model)
        return apply_probe(study, group.rows, probe) if probe else None

    def _fitted_datasets(self, study: Study, rows: Rows) -> set[bool]:
        """For each dataset of these rows, whether the router was fitted on it."""
        return {
            name.split("/")[0] in ("trivia", "shape") and self.weights_of in ("", study.info(name).model)
            for name in study.datasets_in(rows)
        }

    def was_fitted_on(self, study: Study, rows: Rows) -> bool:
        return any(self._fitted_datasets(study, rows))

    def how_scored(self, study: Study, rows: Rows, fits: Sequence[Fitted]) -> str:
        fitted_on = self._fitted_datasets(study, rows[~np.isnan(self.values(study, fits)[rows] + study.wrong[rows])])
        where = "other data" if not any(fitted_on) else "in-sample" if all(fitted_on) else "partly in-sample"
        return f"published router, {where}"

    def why_unscored(self, study: Study, group: Group) -> str:
        return "no router was published for this model"


def _routers(study: Study, cache: Path, about: tuple[str, str, str], weights_of: str = "") -> Scorer | None:
    if study.about.name == campaign.NAME or not has_both(study) or not released.is_cached(cache, released.ROUTERS):
        return None
    if not {info.model for info in study.about.datasets.values()} & released.routers(cache, "workspace").keys():
        return None
    routers = [Router(**named_for(f, *about), cache=cache, weights_of=weights_of) for f in ("workspace", "combined")]
    return Scorer.of_families(*about, [feature_detector(CONFIDENCE), *routers])


def own_router(study: Study, cache: Path) -> Scorer | None:
    """The scorer in which each model has its own router, or None if no model of the study has one."""
    how = "Each model's router, fitted on its trivia rows: in-sample there."
    return _routers(study, cache, ("router", "Published router", how))


def e4b_router(study: Study, cache: Path) -> Scorer | None:
    """The scorer in which every model has E4B's weights, or None if no model of the study has a router."""
    how = "E4B's router on each model's z-scores; in-sample on E4B's trivia rows."
    return _routers(study, cache, ("router_e4b", "Published E4B router", how), released.E4B)
