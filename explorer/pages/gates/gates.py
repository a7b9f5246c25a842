"""The campaign's preregistered gates, recomputed. Every threshold here is the preregistration's."""

from collections.abc import Collection
from dataclasses import dataclass
from math import ceil

import numpy as np

from ...errors import UserError
from ...published import upstream
from ...scores import released
from ...scores.evaluation import Evaluation, on_disk
from ...stats.arrays import Floats, Rows
from ...stats.curves import budget_size
from ...stats.intervals import Interval, mean_of
from ...stats.resampling import Weights, resample_weights
from ...store.jobs import background
from ...study.features import FAMILIES
from ...study.study import Group

MIN_INCREMENT = 0.02
A_POSITIVE_SHARE = 0.7
B_BUDGET, B_MIN_POINTS, B_RESAMPLES = 0.2, 5.0, 2000
D_MIN_POSITIVE, D_SOURCES, D_ERROR_RATES = 4, 5, (0.02, 0.98)
D_APART = "squad_v2"
NO_VERDICT = "NO VERDICT"


@dataclass(frozen=True)
class Gate:
    """A gate's verdict, and the mean gain that it rests on. `left_out` gives the reason for each dataset that never
    counts.
    """

    verdict: str
    mean: Interval
    # By source: every dataset's figure, whether or not it is among those `counted` in the mean.
    figures: dict[str, Interval]
    counted: list[str]
    left_out: dict[str, str]
    # The share of answers flagged, which only Gate B lets the reader change.
    budget: float = B_BUDGET

    @property
    def dropped(self) -> list[str]:
        """The datasets that the registered test counts, and that the reader took out."""
        return [name for name in self.figures if name not in self.counted and name not in self.left_out]

    @property
    def is_as_registered(self) -> bool:
        return not self.dropped and self.budget == B_BUDGET

    @property
    def n_positive(self) -> int:
        return sum(self.figures[name].value > 0 for name in self.counted)


def sources(evaluation: Evaluation, stage: str) -> dict[str, Group]:
    """The datasets of a stage, by their names without it."""
    return {
        g.name.split("/", 1)[1]: g for g in evaluation.study.datasets if evaluation.study.info(g.name).cohort == stage
    }


def verify_classifiers(evaluation: Evaluation) -> None:
    """Refuse to go on unless the frozen classifiers are intact and the campaign has what the gates need."""
    for name in released.FILES:
        upstream.verified_path(evaluation.cache, name)
    if "frozen" not in evaluation.scorers or "lodo" not in evaluation.scorers:
        raise UserError("These campaign files lack the datasets or features that the gates need. Run fetch again.")


def aurocs(evaluation: Evaluation, method: str, group: Group) -> dict[str, float]:
    """The AUROC of each family of features on the group, under the scorer named `method`."""
    return {
        family: evaluation.estimate(evaluation.scores[f"{method}:{family}"], group).auroc.value for family in FAMILIES
    }


def _increments(evaluation: Evaluation, method: str, stage: str) -> dict[str, Interval]:
    combined, logprob = evaluation.scores[f"{method}:combined"], evaluation.scores[f"{method}:logprob"]
    return {name: evaluation.increment(combined, logprob, group) for name, group in sources(evaluation, stage).items()}


def _undefined(figures: dict[str, Interval]) -> dict[str, str]:
    return {name: "it has one class or too few rows" for name, figure in figures.items() if not figure.defined}


def gate_a(evaluation: Evaluation, dropped: Collection[str] = ()) -> Gate:
    """The AUROC that combined gains over logprob on Stage 1, leaving one dataset out.

    Dropping a dataset takes it out of the mean. The others' probes were still trained on it.
    """
    figures = _increments(evaluation, "lodo", "stage1")
    left_out = _undefined(figures)
    counted = [name for name in figures if name not in left_out and name not in dropped]
    mean = mean_of([figures[name] for name in counted])
    broad = sum(figures[name].value > 0 for name in counted) >= A_POSITIVE_SHARE * len(counted)
    verdict = "MISS" if mean.value < MIN_INCREMENT else "HIT" if broad else "PARTIAL"
    return Gate(verdict if counted else NO_VERDICT, mean, figures, counted, left_out)


def share_caught(wrong: Floats, score: Floats, budget: float) -> float:
    """The share of errors among the riskiest rows. Ties at the cut are taken in row order."""
    routed = np.argsort(-score, kind="stable")[: budget_size(budget, len(score))]
    return float(wrong[routed].sum() / wrong.sum())


def resampled_share_caught(weights: Weights, units: Rows, wrong: Floats, score: Floats, budget: float) -> Floats:
    """`share_caught` for each row of unit weights [n_resamples, n_units]."""
    order = np.argsort(-score, kind="stable")
    copies, errors = weights.take(units[order], axis=1), wrong[order]
    running = copies.cumsum(axis=1)
    size = np.maximum(1, np.round(budget * running[:, -1:]))
    routed = np.clip(size - running + copies, 0, copies)
    total = copies @ errors
    return np.asarray(routed @ errors / np.where(total > 0, total, np.nan), dtype=float)


@background
@on_disk
def _routing_gain(evaluation: Evaluation, name: str, budget: float, seed: int) -> tuple[float, list[float]]:
    """The gain on the dataset of that name, and its resamples."""
    evaluation.jobs.report(f"Gate B: resampling {name}")
    group = evaluation.study.group(name)
    scores = [evaluation.scores["lodo:combined"], evaluation.scores["lodo:logprob"]]
    rows = evaluation.scored_rows(group, *scores)
    wrong, (combined, logprob) = evaluation.study.wrong[rows], (evaluation.values(score)[rows] for score in scores)
    if len(set(wrong)) < 2:
        return np.nan, []
    units = np.unique(evaluation.study.clusters[rows], return_inverse=True)[1]
    draws = 100 * np.concatenate(
        [
            resampled_share_caught(w, units, wrong, combined, budget)
            - resampled_share_caught(w, units, wrong, logprob, budget)
            for w in resample_weights(int(units.max()) + 1, B_RESAMPLES, seed)
        ]
    )
    gain = 100 * (share_caught(wrong, combined, budget) - share_caught(wrong, logprob, budget))
    return gain, draws.tolist()


def _with_percentiles(value: float, draws: list[float]) -> Interval:
    return Interval() if np.isnan(value) else Interval(value, *np.nanpercentile(draws, [2.5, 97.5]).tolist())


def gate_b(evaluation: Evaluation, dropped: Collection[str] = (), budget: float = B_BUDGET) -> Gate:
    """The percentage points of errors that combined gains among the riskiest answers. It uses Gate A's fits."""
    gains = {
        name: _routing_gain(evaluation, group.name, budget, seed)
        for seed, (name, group) in enumerate(sources(evaluation, "stage1").items())
    }
    figures = {name: _with_percentiles(*gain) for name, gain in gains.items()}
    left_out = _undefined(figures)
    counted = [name for name in figures if name not in left_out and name not in dropped]
    if not counted:
        return Gate(NO_VERDICT, Interval(), figures, counted, left_out, budget)
    values, draws = zip(*(gains[name] for name in counted), strict=True)
    mean = _with_percentiles(float(np.mean(values)), np.mean(draws, axis=0).tolist())
    verdict = "HIT" if mean.value >= B_MIN_POINTS and mean.low > 0 else "MISS"
    return Gate(verdict, mean, figures, counted, left_out, budget)


def gate_d(evaluation: Evaluation, dropped: Collection[str] = ()) -> Gate:
    """The AUROC that the frozen combined classifier gains over the frozen logprob one, on Stage 2."""
    figures = _increments(evaluation, "frozen", "stage2")
    left_out = _undefined(figures)
    for name, group in sources(evaluation, "stage2").items():
        rate = float(np.nanmean(evaluation.study.wrong[group.rows])) if name not in left_out else 0.5
        if not D_ERROR_RATES[0] <= rate <= D_ERROR_RATES[1]:
            left_out[name] = f"{rate:.1%} of its answers are wrong"
        if name == D_APART:
            left_out[name] = "it is not a new source, and is shown apart"
    counted = [name for name in figures if name not in left_out and name not in dropped]
    mean = mean_of([figures[name] for name in counted])
    # With sources dropped by the reader, "4 of 5" is kept as a proportion.
    is_reduced = any(name in figures and name not in left_out for name in dropped)
    needed = ceil(len(counted) * D_MIN_POSITIVE / D_SOURCES) if is_reduced else D_MIN_POSITIVE
    hit = mean.value >= MIN_INCREMENT and sum(figures[name].value > 0 for name in counted) >= needed
    return Gate(("HIT" if hit else "MISS") if counted else NO_VERDICT, mean, figures, counted, left_out)


def matches_published(evaluation: Evaluation) -> bool:
    """Whether Gate D's figures are the published ones. A and B were run with rows that are not public."""
    published, groups = upstream.published()["gate_d"], sources(evaluation, "stage2")
    if set(groups) != set(published["datasets"]):
        return False
    gaps = [gate_d(evaluation).mean.value - published["mean_increment"]]
    for name, theirs in published["datasets"].items():
        gaps += [value - theirs[family] for family, value in aurocs(evaluation, "frozen", groups[name]).items()]
    return bool(np.all(np.abs(gaps) <= published["tolerance"]))
