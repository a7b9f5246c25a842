"""The chart of a probe on the user's own activations."""

import numpy as np

from ...plots.layers import auroc_by_layer
from ...scores.activations import LAYER_SCORES, PROBE, aurocs_by_layer
from ...scores.evaluation import Evaluation
from ...stats.intervals import Interval
from ...store.memo import memoized
from ...study.study import Group
from ..common import blocks as b
from ..common.blocks import Block


@memoized
def _aurocs(evaluation: Evaluation, group: Group) -> list[Interval]:
    study, rows = evaluation.study, group.rows
    scores = np.stack(study.table[LAYER_SCORES][rows].tolist())
    return aurocs_by_layer(study.wrong[rows], scores, study.clusters[rows], evaluation.scores[PROBE].widening)


def by_layer(evaluation: Evaluation, group: Group) -> list[Block]:
    """Nothing, unless the study has a probe on several layers."""
    scores = evaluation.study.table.get(LAYER_SCORES)
    if scores is None or len(scores[0]) < 2:
        return []
    chosen = evaluation.estimate(evaluation.scores[PROBE], group).auroc
    if not chosen.defined:
        return []
    caution = "The best layer's own figure is too high, since it was picked after the fact. Report the dashed one."
    return [auroc_by_layer(_aurocs(evaluation, group), chosen, evaluation.study.about.probe_layers), b.note(caution)]
