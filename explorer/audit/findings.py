"""Put a score through a plan's checks, and say what they find."""

from dataclasses import dataclass
from enum import StrEnum

from ..stats.arrays import Floats, Rows, renumbered
from ..stats.intervals import Interval
from ..stats.pairs import auroc
from .exact import ExactCheck
from .joint import JointCheck
from .plan import Limit, Plan
from .shortcuts import BALANCED, REFUSAL, SLICE, TOGETHER, WORDING, Shortcuts

# How simple an explanation each check is. One of a single column has 0.
SIMPLICITY = {SLICE: 2, REFUSAL: 1, WORDING: -0.5, BALANCED: -1, TOGETHER: -2}


class Finding(StrEnum):
    NO_SIGNAL = "no_signal"
    SURVIVES = "survives"
    SHORTCUT = "shortcut"
    CANNOT_TELL = "cannot_tell"


@dataclass(frozen=True)
class Check:
    """What one check found: an AUROC with its 95% interval, or NaN if it had nothing to compare."""

    name: str
    auroc: float
    ci_low: float
    ci_high: float
    # True if this check votes on the finding. The others only explain it.
    decides: bool
    # The rows and the wrong-right pairs that it compared. For the joint check, the pairs that share a block.
    n_rows: int
    n_pairs: int

    @classmethod
    def of(cls, name: str, check: ExactCheck | JointCheck, found: Interval, *, decides: bool = False) -> "Check":
        return cls(name, found.value, found.low, found.high, decides, len(check.rows), check.n_pairs)

    @property
    def interval(self) -> Interval:
        return Interval(self.auroc, self.ci_low, self.ci_high)

    def explains(self, plain: float) -> bool:
        """Return whether the interval reaches a half, and excludes half of the plain AUROC's lead over that."""
        return self.ci_low <= 0.5 and self.ci_high - 0.5 < (plain - 0.5) / 2


@dataclass(frozen=True, eq=False)
class Audit:
    """One score's audit on one set of rows. It holds only data, so it is cheap to keep and can be pickled."""

    shortcuts: Shortcuts
    score: Floats
    # Numbered from 0, or None if every row stands alone.
    clusters: Rows | None
    is_cross_validated: bool
    plain: Interval
    checks: list[Check]
    # The voting check with the lowest lower bound, whose figure is the adjusted AUROC. None if there is none.
    weakest: Check | None
    finding: Finding
    explained_by: Check | None
    limit: Limit | None
    fixing_control: str
    # True if the joint check ran on a sample of the rows.
    is_sampled: bool
    # Where nothing was held fixed, the columns of the user's file that look worth holding.
    suggestions: tuple[str, ...] = ()
    # For a user's score that is taken to be cross-validated: the finding if it were not, where that would differ.
    if_not_cross_validated: Finding | None = None

    @property
    def adjusted(self) -> Interval:
        return self.weakest.interval if self.weakest else Interval()


def shared_clusters(clusters: Rows) -> Rows | None:
    """Return the clusters numbered from 0, or None if every row stands alone."""
    codes = renumbered(clusters)
    return codes if codes.max(initial=-1) + 1 < len(codes) else None


def run_audit(plan: Plan, score: Floats, clusters: Rows, plain: Interval, widening: float = 1) -> Audit:
    """Audit a score whose plain AUROC on the plan's rows is `plain`. `widening` is as for `Ranking`."""
    levels, shared = renumbered(score), shared_clusters(clusters)
    checks = {
        name: Check.of(name, check, check.auroc(levels, shared, widening), decides=name in plan.voters)
        for name, check in plan.checks.items()
    }
    voters = [checks[name] for name in plan.voters]
    has_figure = bool(voters) and checks[plan.complete].interval.defined
    weakest = min(voters, key=lambda check: check.ci_low) if has_figure else None

    if weakest and weakest.ci_low > 0.5:
        finding = Finding.SURVIVES if plain.low > 0.5 and not plan.limit else Finding.CANNOT_TELL
    elif plain.low <= 0.5:
        finding = Finding.NO_SIGNAL
    elif plain.low > 0.5 and any(check.explains(plain.value) for check in voters):
        finding = Finding.SHORTCUT
    else:
        finding = Finding.CANNOT_TELL
    explanation = _explanation(plan, checks, score, plain.value) if finding is Finding.SHORTCUT else None
    is_sampled = TOGETHER in checks and checks[TOGETHER].n_rows < plan.shortcuts.can_check.sum()
    outcome = weakest, finding, explanation, plan.limit, plan.fixing_control, bool(is_sampled)
    return Audit(plan.shortcuts, score, shared, widening > 1, plain, list(checks.values()), *outcome)


def _explanation(plan: Plan, checks: dict[str, Check], score: Floats, plain: float) -> Check:
    """Return the exact check that removes most from the plain AUROC of its own rows, or else the joint check.

    A simpler explanation comes first: the slice, then the refusal, one column, the wording, and the answer with
    the truth.
    """
    explaining = [name for name, check in checks.items() if check.explains(plain)]

    def merit(name: str) -> tuple[float, float]:
        rows = plan.checks[name].rows
        return SIMPLICITY.get(name, 0), auroc(plan.shortcuts.wrong[rows], score[rows]) - checks[name].auroc

    return checks[max(explaining, key=merit)]
