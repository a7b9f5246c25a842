"""Confidence by entropy, each split at its dataset's median: where the confidently wrong answers are."""

import numpy as np

from ..store.memo import memoized
from ..study.strata import BLANK, Strata, stratify
from .base import Detector
from .evaluation import Evaluation
from .feature import CONFIDENCE, ENTROPY

QUADRANT = "quadrant"
LABELS = ["confident, low entropy", "confident, high entropy", "unsure, low entropy", "unsure, high entropy"]


def quadrant_axes(evaluation: Evaluation) -> tuple[Detector, Detector] | None:
    """A confidence and an entropy: the file's own first of each kind, or the study's features."""
    scores = evaluation.scores
    own = [score for score in scores.values() if score.family == "own"]
    candidates = own + [scores[name] for name in (CONFIDENCE, ENTROPY) if name in scores]
    confidence, entropy = (next((s for s in candidates if s.direction == d), None) for d in (-1, 1))
    return (confidence, entropy) if confidence and entropy else None


@memoized
def strata_of(evaluation: Evaluation, name: str) -> Strata:
    """Any division of the study, or its quadrants. A value at the median counts as confident, or as low entropy."""
    if name != QUADRANT or not (axes := quadrant_axes(evaluation)):
        return stratify(evaluation.study, name)
    both = np.column_stack([evaluation.values(score) for score in axes])
    codes = np.full(len(both), len(LABELS))
    for group in evaluation.study.datasets:
        own = both[group.rows]
        if (complete := ~np.isnan(own).any(axis=1)).any():
            codes[group.rows[complete]] = (own[complete] > np.nanmedian(own, axis=0)) @ [2, 1]
    return Strata(codes, [*LABELS, BLANK])
