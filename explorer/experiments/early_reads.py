"""Gate C's exploratory stand-in: how much each later read adds to the first token's logprob.

The registered gate needs logprobs of each answer's prefix, which the public traces lack.
"""

from dataclasses import dataclass

import numpy as np

from ..detectors.evaluation import Evaluation, run_fits
from ..detectors.feature import CONFIDENCE
from ..detectors.learners import LOGISTIC
from ..detectors.probe import leave_out
from ..stats.intervals import Interval, Ranking, mean_of
from ..store.jobs import background
from ..traces.features import FAMILIES, SCALARS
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
    mean_aurocs: dict[str, Interval]
    share_too_short: float
    # The midpoint's share of the full increment; NaN where that increment is too near zero to divide by.
    share_kept: float
    has_full_reads: bool


@background
def early_reads(evaluation: Evaluation) -> EarlyReads:
    study, groups = evaluation.study, list(sources(evaluation, "stage1").values())
    means, features = {}, []
    for step, added in ADDED.items():
        features += added
        planned = (leave_out(study, group, features, LOGISTIC) for group in groups)
        fits = run_fits(evaluation, planned, f"Gate C, {step.replace('_', ' ')}")
        each = [Ranking(study.wrong[f.fit.rows], f.scores, study.clusters[f.fit.rows]).interval() for f in fits]
        means[step] = mean_of([interval for interval in each if interval.defined])
    base, _, midpoint, end = (mean.value for mean in means.values())
    lengths = study.numbers("bl_answer_len")[np.concatenate([evaluation.scored_rows(group) for group in groups])]
    kept = (midpoint - base) / (end - base) if end - base >= MIN_INCREMENT else np.nan
    return EarlyReads(means, float(np.mean(lengths <= NO_MIDPOINT)), kept, study.has("mid.ignition_frac"))
