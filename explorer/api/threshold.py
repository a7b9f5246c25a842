"""`jx.threshold`."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..errors import UserError
from ..stats import thresholds
from .inputs import complete_rows


@dataclass(frozen=True)
class Threshold:
    """Keep the answers that score at or below `threshold`. It is None if the rows cannot support the promise."""

    threshold: float | None
    # Of these rows: the share that is kept, the share of those that are wrong, and the share of right ones flagged.
    share_kept: float
    error_rate: float
    false_alarm_rate: float
    # Why there is no threshold, or an empty string.
    reason: str
    # What the promise counts once: "answers", or "clusters" if some rows share one.
    promise_counts: str
    n: int
    n_left_out: int


def threshold(
    wrong: ArrayLike,
    score: ArrayLike,
    *,
    max_error: float | None = None,
    max_false_alarm: float | None = None,
    confidence: float = 0.95,
    cluster: ArrayLike | None = None,
) -> Threshold:
    """Choose a threshold whose promise holds on new answers of the same kind, with this `confidence`.

    Give one promise: `max_error` is the share of kept answers that may be wrong, and `max_false_alarm` the share of
    right answers that may be flagged. The score must not have been trained on these rows. With `cluster`, the
    promise is about one answer drawn from a new cluster, so a large cluster counts no more than a small one.

    >>> found = threshold([0] * 100 + [1] * 20, range(120), max_false_alarm=0.1)
    >>> found.threshold, found.false_alarm_rate
    (95.0, 0.04)
    """
    rate = max_error if max_false_alarm is None else max_false_alarm
    if rate is None or None not in (max_error, max_false_alarm):
        raise UserError("Give one of max_error and max_false_alarm.")
    if not (0 < rate < 1 and 0 < confidence < 1):
        raise UserError("The rate and the confidence must lie between 0 and 1, as in 0.05 and 0.95.")
    labels, scores, clusters, n_left_out = complete_rows(wrong, score, cluster)
    risk = 1 - confidence
    if max_error:
        found = thresholds.for_error_rate(labels, scores, clusters, rate, risk)
        reason = (
            f"Among {found.n_independent:,} independent answers, not even the safest can be shown to have at most "
            f"{rate:.1%} errors. Allow more errors, or label more answers."
        )
    else:
        found, needed = (
            thresholds.for_false_alarm_rate(labels, scores, clusters, rate, risk),
            thresholds.rows_needed(rate, risk),
        )
        reason = f"This takes {needed:,} independent right answers, and there are {found.n_independent:,}."
    if (cut := found.threshold) is None:
        return Threshold(None, 0.0, np.nan, np.nan, reason, found.counts, len(labels), n_left_out)
    is_kept = scores <= cut
    shares = is_kept.mean(), labels[is_kept].mean(), 1 - is_kept[labels == 0].mean()
    share_kept, error_rate, false_alarm_rate = (round(float(share), 12) for share in shares)
    return Threshold(cut, share_kept, error_rate, false_alarm_rate, "", found.counts, len(labels), n_left_out)
