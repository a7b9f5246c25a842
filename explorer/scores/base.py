"""A detector gives each trace a score, higher for likelier wrong. A scorer is a set of them, shown together."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import ClassVar, TypedDict

import numpy as np

from ..stats.arrays import Floats, Rows
from ..study.features import FAMILIES
from ..study.study import Group, Study
from .fits import Fit, Fitted


@dataclass(frozen=True, kw_only=True)
class Detector(ABC):
    """As it stands, an untrained one: a subclass gives `values`. See also `TrainedDetector`."""

    # Unique within a study. It names the score in URLs and in JSON.
    id: str
    # Chooses its colour: a key of `FAMILY_STYLES`, or any other word for a spare one.
    family: str
    # Its name inside its own scorer, and its name anywhere else.
    short: str
    label: str
    # One sentence on how it works.
    how: str
    # -1 if `values` negates a quantity that is higher for right answers.
    direction: int = 1
    cost: str = "the answer's own pass"
    # How many times wider its intervals must be. Above 1 if the labels of some rows helped to score the others.
    widening: float = 1

    is_trained: ClassVar[bool] = False
    # Whether each slice gets a probe of its own.
    trains_within_groups: ClassVar[bool] = False

    def plan(self, study: Study, group: Group) -> Fit | None:
        """How to score this group, or None where the detector does not apply or needs no fit."""
        return None

    @abstractmethod
    def values(self, study: Study, fits: Sequence[Fitted]) -> Floats:
        """The score for every row, higher for likelier wrong, and NaN where it has none."""

    def how_scored(self, study: Study, rows: Rows, fits: Sequence[Fitted]) -> str:
        """A few words to stand beside its AUROC on these rows."""
        return "untrained"

    def was_fitted_on(self, study: Study, rows: Rows) -> bool:
        """Whether the labels of any of these rows went into their own scores."""
        return False

    def why_unscored(self, study: Study, group: Group) -> str:
        return "no row has this score"


class TrainedDetector(Detector):
    """A subclass gives `plan` and `how_scored`."""

    is_trained = True

    def values(self, study: Study, fits: Sequence[Fitted]) -> Floats:
        values = np.full(len(study), np.nan)
        for fitted in fits:
            values[fitted.fit.rows] = fitted.scores
        return values


@dataclass(frozen=True, eq=False)
class Scorer:
    """Detectors that are shown together, as one entry of the menu."""

    id: str
    label: str
    how: str
    detectors: list[Detector]
    # The increment is the challenger's AUROC less the baseline's.
    challenger: Detector | None = None
    baseline: Detector | None = None

    @classmethod
    def of_families(cls, name: str, label: str, how: str, detectors: Iterable[Detector]) -> "Scorer":
        """A scorer with one detector for each family of features. Combined challenges logprob."""
        by_family = {detector.family: detector for detector in detectors}
        return cls(name, label, how, list(by_family.values()), by_family.get("combined"), by_family.get("logprob"))

    @property
    def focus(self) -> Detector:
        """The detector that headlines speak of."""
        return self.challenger or self.detectors[-1]


def families_of(study: Study) -> list[str]:
    """The families of features that the study has, and "combined" if it has both."""
    families = [family for family in ("logprob", "workspace") if any(map(study.has, FAMILIES[family]))]
    return [*families, "combined"] if len(families) == 2 else families


class Naming(TypedDict):
    """The fields that name and describe a detector."""

    id: str
    family: str
    short: str
    label: str
    how: str


def named_for(family: str, name: str, label: str, how: str) -> Naming:
    """The fields of a scorer's detector for one family of features."""
    return Naming(id=f"{name}:{family}", family=family, short=family.capitalize(), label=f"{label}: {family}", how=how)
