"""The public JSON. `docs/using.md` explains each key. An undefined figure is NaN here, and null in JSON."""

from typing import TypedDict


class ScoreRecord(TypedDict):
    """One score on one group of rows. `report` and `audit` both begin with these keys."""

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
    scored: str
    finding: str
    verdict: str
    note: str | None


class OperatingPoint(TypedDict):
    """A threshold in the score's own units, and what it does on the rows that set it."""

    kind: str
    target: float
    threshold: float | None
    flag_if: str
    share_flagged: float
    errors_caught: float
    false_alarm_rate: float
    # For a false-alarm rate: the threshold that holds it on new answers, if the rows support one.
    guaranteed_threshold: float | None
    guaranteed_flag_if: str
    guaranteed_errors_flagged: float | None


class WorthFields(TypedDict):
    """What rejecting by the score gains. The last two are defined only for a declared probability."""

    prr: float
    prr_ci_low: float
    prr_ci_high: float
    prr_50: float
    aurc: float
    average_precision: float
    brier: float
    ece: float


class DifficultyFields(TypedDict, total=False):
    """Present where other answers to the same questions are known."""

    difficulty_auroc: float
    beyond_difficulty_auroc: float
    beyond_difficulty_ci_low: float
    beyond_difficulty_ci_high: float
    beyond_difficulty_p_holm: float


class BaselineFields(TypedDict, total=False):
    """Present where a baseline was named, in every row but the baseline's own."""

    baseline: str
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


class ReportRecord(ScoreRecord, WorthFields):
    operating_points: list[OperatingPoint]


class FindingFields(TypedDict):
    """The audit's finding for a score."""

    explained_by: str | None
    sentence: str
    adjusted_auroc: float
    adjusted_ci_low: float
    adjusted_ci_high: float


class VerdictFields(TypedDict):
    """The figures behind the dataset's verdict, and the exact split of the AUROC's pairs."""

    truth_share: float
    answer_only_auroc: float
    answer_only_p: float
    n_other: int
    within: str
    within_auroc: float
    between_auroc: float
    within_pair_share: float
    stratum_fixes_label: bool
    explanation: str


class ResultRow(ScoreRecord, FindingFields, WorthFields, DifficultyFields, BaselineFields, VerdictFields):
    """One row of the table of results."""

    # Whether the adjusted AUROC is above chance, corrected for the number of rows.
    adjusted_p_holm: float


class CheckRecord(TypedDict):
    name: str
    auroc: float
    ci_low: float
    ci_high: float
    decides: bool
    n_rows: int
    n_pairs: int


class AuditRecord(ResultRow):
    checks: list[CheckRecord]
    leads: list[CheckRecord]
    within_ci_low: float
    within_ci_high: float


class CompareRecord(BaselineFields):
    """One score's AUROC less the baseline's, on the n rows that have both."""

    group: str
    score: str
    label: str
    n: int
    ci_low: float
    ci_high: float
