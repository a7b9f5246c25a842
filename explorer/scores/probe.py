"""Probes trained here: within a dataset, out of fold, or on the other datasets."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from ..published import campaign
from ..stats.arrays import Rows
from ..stats.intervals import CROSS_VALIDATED_WIDENING
from ..study.features import FAMILIES
from ..study.study import Group, Study
from .base import Scorer, TrainedDetector, families_of, named_for
from .fits import HIDDEN, N_FOLDS, Fit, Fitted, can_train, complete_rows, shared_features
from .learners import LIGHTGBM, LOGISTIC, Learner

# Below this many rows logistic regression ranks better than 300 trees.
# The campaign keeps its preregistered learner for all but its smallest groups.
BOOST_FROM, BOOST_CAMPAIGN_FROM = 1000, 100
IN_DOMAIN = "Trained within each dataset or slice, in 5 folds; every score is out of fold."


def learner_for(study: Study, n_rows: int) -> Learner:
    """The learner that suits this many training rows."""
    enough = BOOST_CAMPAIGN_FROM if study.about.name == campaign.NAME else BOOST_FROM
    return LIGHTGBM if n_rows >= enough else LOGISTIC


@dataclass(frozen=True, kw_only=True)
class ProbeDetector(TrainedDetector):
    """A probe on these features. `held_out` says in a few words what it never trained on."""

    features: tuple[str, ...]
    held_out: ClassVar[str]

    def how_scored(self, study: Study, rows: Rows, fits: Sequence[Fitted]) -> str:
        member = np.zeros(len(study), dtype=bool)
        member[rows] = True
        models = (fitted.fit.model for fitted in fits if member[fitted.fit.rows].any())
        learners = " or ".join(sorted({model.name for model in models if isinstance(model, Learner)}))
        return ", ".join(filter(None, [learners, self.held_out]))


@dataclass(frozen=True, kw_only=True)
class InDomain(ProbeDetector):
    """Trained within each group, and scored out of fold."""

    shuffle_labels: bool = False
    widening: float = CROSS_VALIDATED_WIDENING
    trains_within_groups = True
    held_out = "out of fold"

    def plan(self, study: Study, group: Group) -> Fit | None:
        if not (features := shared_features(study, list(self.features), group.rows)):
            return None
        rows = complete_rows(study, features, group.rows)
        if not can_train(study.wrong[rows]) or len(np.unique(study.clusters[rows])) < N_FOLDS:
            return None
        learner = LOGISTIC if features == [HIDDEN] else learner_for(study, len(rows))
        return Fit(study, rows, features, learner, shuffle_labels=self.shuffle_labels)

    def why_unscored(self, study: Study, group: Group) -> str:
        return "too few rows, groups, errors or right answers to train on"


class LeaveOneOut(ProbeDetector):
    """Trained on the other datasets of the same cohort."""

    held_out = "dataset held out"

    def plan(self, study: Study, group: Group) -> Fit | None:
        return leave_out(study, group, list(self.features))

    def why_unscored(self, study: Study, group: Group) -> str:
        is_test = study.info(group.dataset).cohort == "stage2"
        return "Stage 2 is kept for the frozen test" if is_test else "no other dataset to train on"


def leave_out(study: Study, target: Group, wanted: list[str], learner: Learner | None = None) -> Fit | None:
    """A fit that trains on the other sound datasets of the target's cohort, or None if it cannot."""
    cohort = study.info(target.dataset).cohort
    others = {group: study.info(group.name) for group in study.datasets if group.name != target.dataset}
    peers = [group for group, info in others.items() if info.cohort == cohort and not info.caveat]
    return None if cohort == "stage2" else transfer(study, peers, target.rows, wanted, learner)


def transfer(
    study: Study, sources: list[Group], rows: Rows, wanted: list[str], learner: Learner | None = None
) -> Fit | None:
    """A fit that trains on the sources, less any question that `rows` have too. None if it cannot."""
    if not sources or not (features := shared_features(study, wanted, rows, *(g.rows for g in sources))):
        return None
    training = complete_rows(study, features, np.sort(np.concatenate([group.rows for group in sources])))
    training = training[~np.isin(study.clusters[training], study.clusters[rows])]
    if not can_train(study.wrong[training]):
        return None
    learner = learner or learner_for(study, len(training))
    return Fit(study, complete_rows(study, features, rows), features, learner, training_rows=training)


def _by_family(study: Study, kind: type[InDomain | LeaveOneOut], *about: str) -> Scorer | None:
    name, label, how = about
    scores = [kind(**named_for(f, name, label, how), features=tuple(FAMILIES[f])) for f in families_of(study)]
    return Scorer.of_families(name, label, how, scores) if scores else None


def in_domain(study: Study, _cache: Path) -> Scorer | None:
    """The scorer of in-domain probes, or None if the study has no features."""
    return _by_family(study, InDomain, "in_domain", "In-domain", IN_DOMAIN)


def leave_one_out(study: Study, _cache: Path) -> Scorer | None:
    """The scorer that leaves one dataset out, or None if the study has only one, or no features."""
    how = "Trained on the other datasets of the same model, less any shared question."
    return _by_family(study, LeaveOneOut, "lodo", "Leave one dataset out", how) if len(study.datasets) > 1 else None
