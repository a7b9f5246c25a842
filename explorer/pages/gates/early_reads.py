"""Gate C's exploratory stand-in: how much each later read adds to the first token's logprob.

The registered gate needs logprobs of each answer's prefix, which the public traces lack.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from ...scores.evaluation import Evaluation, run_fits
from ...scores.feature import CONFIDENCE
from ...scores.learners import LOGISTIC
from ...scores.probe import leave_out
from ...stats.intervals import Interval, Ranking, mean_of
from ...store.jobs import background
from ...study.features import FAMILIES, SCALARS
from .gates import MIN_INCREMENT, sources

ADDED = {
    "first_token_logprob": [CONFIDENCE],
    "plus_onset": [name for name in FAMILIES["workspace"] if not name.startswith("pfx_")],
    "plus_midpoint": [f"mid.{name}" for name in SCALARS],
    "plus_end": [f"end.{name}" for name in SCALARS],
}
# Up to this many tokens, the midpoint read is the onset or the end.
NO_MIDPOINT = 2


@dataclass(frozen=True)
class EarlyReads:
    """The mean AUROC as each read is added, and how much of the whole gain is there by the midpoint."""

    mean_aurocs: dict[str, Interval]
    share_too_short: float
    # The midpoint's share of the full increment; NaN where that increment is too near zero to divide by.
    share_kept: float
    has_full_reads: bool


@background
def _aurocs_by_step(evaluation: Evaluation) -> dict[str, dict[str, Interval]]:
    """For each set of features, the AUROC on each dataset of Stage 1 when it is left out of the training."""
    study, found, features = evaluation.study, {}, []
    for step, added in ADDED.items():
        features += added
        planned = (leave_out(study, group, features, LOGISTIC) for group in sources(evaluation, "stage1").values())
        found[step] = {
            study.table["dataset"][rows[0]]: Ranking(study.wrong[rows], fitted.scores, study.clusters[rows]).interval()
            for fitted in run_fits(evaluation, planned, f"Gate C, {step.replace('_', ' ')}")
            for rows in [fitted.fit.rows]
        }
    return found


def early_reads(evaluation: Evaluation, dropped: Collection[str] = ()) -> EarlyReads | None:
    """The means over Stage 1's datasets but the dropped ones, on which the probes still train. None if none is left."""
    study = evaluation.study
    if not (groups := [group for name, group in sources(evaluation, "stage1").items() if name not in dropped]):
        return None
    means = {
        step: mean_of([aurocs[g.name] for g in groups if g.name in aurocs and aurocs[g.name].defined])
        for step, aurocs in _aurocs_by_step(evaluation).items()
    }
    base, _, midpoint, end = (mean.value for mean in means.values())
    lengths = study.numbers("bl_answer_len")[np.concatenate([evaluation.scored_rows(group) for group in groups])]
    kept = (midpoint - base) / (end - base) if end - base >= MIN_INCREMENT else np.nan
    return EarlyReads(means, float(np.mean(lengths <= NO_MIDPOINT)), kept, study.has("mid.ignition_frac"))
