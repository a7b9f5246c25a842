"""The row of the table of results: the only model of a score's figures, and the public JSON.

`docs/using.md` explains each key. An undefined figure is NaN here, and null in JSON.
"""

from typing import TypedDict, cast

import numpy as np

from ..stats.intervals import Interval


class ScoreFields(TypedDict):
    """One score on one group of rows."""

    group: str
    score: str
    label: str
    n: int
    n_wrong: int
    n_left_out: int
    auroc: float
    ci_low: float
    ci_high: float
    inverted: bool
    # "higher" for a score, and "lower" for a confidence.
    riskier_when: str
    scored: str
    finding: str
    # What is wrong with the dataset, by name. Empty if nothing is.
    warnings: list[str]
    note: str | None


class AuditFields(TypedDict):
    """The audit's finding, and what the answers alone would give."""

    explained_by: str | None
    sentence: str
    adjusted_auroc: float
    adjusted_ci_low: float
    adjusted_ci_high: float
    # Whether the adjusted AUROC is above chance, corrected for the number of rows in the table.
    adjusted_p_holm: float
    wording_auroc: float
    truth_share: float
    answer_only_auroc: float
    answer_only_p: float
    n_other: int


class WorthFields(TypedDict):
    """What rejecting by the score gains. The last three are defined only for a declared probability."""

    prr: float
    prr_ci_low: float
    prr_ci_high: float
    prr_50: float
    aurc: float
    average_precision: float
    brier: float
    ece: float
    ece_if_calibrated: float


class SharedFields(TypedDict, total=False):
    """Present where a group's scores cover different rows: the figures on those rows that they all cover."""

    n_shared: int
    shared_auroc: float
    shared_adjusted_auroc: float


class DifficultyFields(TypedDict, total=False):
    """Present where other answers to the same questions are known. The last three are over all the groups."""

    difficulty_auroc: float
    same_question_auroc: float
    same_question_ci_low: float
    same_question_ci_high: float


class BaselineFields(TypedDict, total=False):
    """Present where a baseline was named, in every row but the baseline's own."""

    baseline: str
    n_compared: int
    difference: float
    difference_ci_low: float
    difference_ci_high: float
    adjusted_difference: float
    adjusted_difference_ci_low: float
    adjusted_difference_ci_high: float
    p: float
    p_holm: float
    beyond_baseline_auroc: float
    beyond_baseline_ci_low: float
    beyond_baseline_ci_high: float


class ResultRow(ScoreFields, AuditFields, WorthFields, SharedFields, DifficultyFields, BaselineFields):
    """One row of the table of results."""


def interval_in(row: ResultRow, key: str) -> Interval:
    """Return a row's figure with its bounds, as `adjusted_auroc` with `adjusted_ci_low` and `adjusted_ci_high`."""
    prefix = key.removesuffix("auroc") if key.endswith("auroc") else f"{key}_"
    return Interval(*(cast(float, row.get(name, np.nan)) for name in (key, f"{prefix}ci_low", f"{prefix}ci_high")))
