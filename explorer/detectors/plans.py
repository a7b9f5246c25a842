"""Which rows each trained score may be fitted on and applied to."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ..importers import campaign
from ..traces.features import FAMILIES
from ..traces.study import Group, Rows, Study
from . import released
from .fits import HIDDEN, N_FOLDS, Fit, can_train, complete_rows, shared_features
from .probes import Probe
from .scores import Score

# Below this many rows logistic regression ranks better than 300 trees.
# The campaign keeps its preregistered learner for all but its smallest groups.
BOOST_FROM, BOOST_CAMPAIGN_FROM = 1000, 100
RIVAL_FEATURES = {
    "rival:logit_lens": [f"logit.{name}" for name in FAMILIES["workspace"]],
    "rival:hidden": [HIDDEN],
    "control:shuffled": FAMILIES["workspace"],
}


def learner_for(study: Study, n_rows: int) -> str:
    enough = BOOST_CAMPAIGN_FROM if study.about.name == campaign.NAME else BOOST_FROM
    return "LightGBM" if n_rows >= enough else "logistic regression"


def is_in_domain(score: Score) -> bool:
    return score.method in ("in_domain", "rival", "control")


def plan(study: Study, score: Score, groups: list[Group], cache: Path) -> Iterator[Fit | None]:
    """One fit per group, or None where the score does not apply."""
    wanted = RIVAL_FEATURES.get(score.id) or FAMILIES[score.family]
    if is_in_domain(score):
        yield from (in_domain(study, group.rows, wanted, shuffle=score.method == "control") for group in groups)
    elif score.method == "lodo":
        yield from (leave_out(study, group, wanted) for group in groups)
    elif score.method == "frozen":
        probe = released.frozen(cache, score.family)
        yield from (_apply(study, g, probe) for g in groups if study.info(g.dataset).cohort == "stage2")
    else:
        routers = released.routers(cache, score.family, released.E4B * (score.method == "router_e4b"))
        yield from (
            _apply(study, g, routers[model]) for g in groups if (model := study.info(g.dataset).model) in routers
        )


def _apply(study: Study, group: Group, probe: Probe) -> Fit | None:
    if shared_features(study, probe.features, group.rows) != probe.features:
        return None
    return Fit(study, complete_rows(study, probe.features, group.rows), probe.features, given=probe)


def in_domain(study: Study, rows: Rows, wanted: list[str], *, shuffle: bool = False) -> Fit | None:
    if not (features := shared_features(study, wanted, rows)):
        return None
    rows = complete_rows(study, features, rows)
    if not can_train(study.wrong[rows]) or len(np.unique(study.clusters[rows])) < N_FOLDS:
        return None
    learner = "logistic regression" if features == [HIDDEN] else learner_for(study, len(rows))
    return Fit(study, rows, features, learner, shuffle_labels=shuffle)


def peers(study: Study, target: Group) -> list[Group]:
    """The other datasets of the target's cohort whose labels can be trusted."""
    cohort = study.info(target.dataset).cohort
    others = [group for group in study.datasets if group.name != target.dataset]
    return [g for g in others if study.info(g.name).cohort == cohort and not study.info(g.name).caveat]


def leave_out(study: Study, target: Group, wanted: list[str], learner: str = "") -> Fit | None:
    if study.info(target.dataset).cohort == "stage2":
        return None
    return transfer(study, peers(study, target), target.rows, wanted, learner)


def transfer(study: Study, sources: list[Group], rows: Rows, wanted: list[str], learner: str = "") -> Fit | None:
    """Train on the sources, less every row that shares a split group with the target rows."""
    if not sources or not (features := shared_features(study, wanted, rows, *(g.rows for g in sources))):
        return None
    training = complete_rows(study, features, np.sort(np.concatenate([group.rows for group in sources])))
    training = training[~np.isin(study.clusters[training], study.clusters[rows])]
    if not can_train(study.wrong[training]):
        return None
    learner = learner or learner_for(study, len(training))
    return Fit(study, complete_rows(study, features, rows), features, learner, training_rows=training)


def why_unscored(study: Study, score: Score, group: Group) -> str:
    cohort = study.info(group.dataset).cohort
    if np.isnan(study.wrong[group.rows]).all():
        return "no row is graded"
    if score.method == "frozen" and cohort == "stage1":
        return "Stage 1 is the frozen classifiers' training data"
    if score.method == "lodo":
        return "Stage 2 is kept for the frozen test" if cohort == "stage2" else "no other dataset to train on"
    if score.method.startswith("router"):
        return "no router was published for this model"
    if is_in_domain(score):
        return "too few rows, groups, errors or right answers to train on"
    return "no row has this score"
