"""The public JSON. `docs/using.md` explains each key. An undefined figure is NaN here, and null in JSON."""

from typing import TypedDict


class ScoreRecord(TypedDict):
    """One score on one group of rows. `report` and `audit` both begin with these keys."""

    group: str
    score: str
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


class ReportRecord(ScoreRecord):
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


class CheckRecord(TypedDict):
    name: str
    auroc: float
    ci_low: float
    ci_high: float
    decides: bool
    n_rows: int
    n_pairs: int


class AuditRecord(ScoreRecord, VerdictFields, FindingFields):
    checks: list[CheckRecord]
    leads: list[CheckRecord]
    within_ci_low: float
    within_ci_high: float


class CompareRecord(TypedDict):
    """One score's AUROC less the baseline's, on the n rows that have both."""

    group: str
    score: str
    baseline: str
    n: int
    difference: float
    ci_low: float
    ci_high: float
