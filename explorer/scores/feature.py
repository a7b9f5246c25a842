"""Untrained detectors: one feature in a direction fixed in advance, or the mean rank of two."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..stats.arrays import Floats, percentile_ranks
from ..study.features import FAMILIES, FEATURES
from ..study.study import Study
from .base import Detector, Scorer
from .column import ColumnDetector
from .fits import Fitted

CONFIDENCE, ENTROPY = "bl_first_token_logprob", "ws_mean_entropy"


def feature_detector(name: str) -> Detector:
    """The untrained detector that is this one feature."""
    label, direction, _ = FEATURES[name]
    how = f"One feature, untrained; {'higher' if direction > 0 else 'lower'} is taken as likelier wrong."
    family = "logprob" if name in FAMILIES["logprob"] else "workspace"
    return ColumnDetector(id=name, family=family, short=label, label=label, how=how, column=name, direction=direction)


class MeanRank(Detector):
    """The mean of two ranks within the row's dataset: by confidence and by entropy."""

    def values(self, study: Study, fits: Sequence[Fitted]) -> Floats:
        both, values = (
            [feature_detector(name).values(study, ()) for name in (CONFIDENCE, ENTROPY)],
            np.empty(len(study)),
        )
        for group in study.datasets:
            values[group.rows] = np.mean([percentile_ranks(score[group.rows]) for score in both], axis=0)
        return values


def has_both(study: Study) -> bool:
    """Whether the study has the first token's logprob and the mean entropy."""
    return study.has(CONFIDENCE) and study.has(ENTROPY)


def single_features(study: Study, _cache: Path) -> Scorer | None:
    """The scorer of logprob, entropy and their mean rank, or None if the study lacks either."""
    how = "One feature per family, in a direction fixed in advance; combined is their mean rank. Nothing is trained."
    label = "Mean rank of logprob and entropy"
    both = MeanRank(id="single:combined", family="combined", short="Mean rank of both", label=label, how=how)
    scores = [feature_detector(CONFIDENCE), feature_detector(ENTROPY), both]
    return Scorer.of_families("single", "Single feature", how, scores) if has_both(study) else None
