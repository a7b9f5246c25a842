"""A study with the detectors that apply to it, and their AUROCs. Each is computed when first asked for."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property, wraps
from pathlib import Path
from typing import Any, Concatenate

import numpy as np

from ..audit import METHOD_VERSION
from ..errors import UserError
from ..stats.arrays import Floats, Rows
from ..stats.intervals import Interval, Ranking
from ..store.jobs import Jobs, background
from ..store.memo import Arguments, memoized
from ..store.results import ResultCache, digest
from ..study.features import FEATURES
from ..study.strata import groups_by
from ..study.study import Group, Study
from .base import Detector, Scorer
from .feature import feature_detector
from .fits import Fit, Fitted
from .learners import LIGHTGBM, LOGISTIC


@dataclass(frozen=True)
class Estimate:
    """A score's AUROC on a group, with the counts of rows that it used and left out."""

    auroc: Interval
    n: int
    n_wrong: int
    n_left_out: int
    # Why the AUROC is undefined, if it is.
    reason: str


class Evaluation:
    """A study with its `scorers`. It trains and scores on demand, and remembers each result."""

    def __init__(
        self,
        study: Study,
        scorers: Iterable[Scorer],
        cache: Path,
        jobs: Jobs | None = None,
        results: ResultCache | None = None,
    ) -> None:
        """`cache` holds the downloads. With no `results`, as for a visitor's upload, nothing is written to disk."""
        self.study, self.cache, self.jobs, self.results = study, cache, jobs or Jobs(), results or ResultCache()
        self.scorers = {scorer.id: scorer for scorer in scorers}
        if not self.scorers:
            raise UserError(
                f"{study.about.title} has no scores or features. On the command line, name one with --score."
            )

    @cached_property
    def headline_scores(self) -> dict[str, Detector]:
        """The detectors of every scorer, by id."""
        return {score.id: score for scorer in self.scorers.values() for score in scorer.detectors}

    @cached_property
    def scores(self) -> dict[str, Detector]:
        """Every detector by id: those of the scorers, and one for each single feature."""
        return self.headline_scores | {name: feature_detector(name) for name in FEATURES if self.study.has(name)}

    @property
    def default_score(self) -> Detector:
        """The main detector of the first scorer."""
        return next(iter(self.scorers.values())).focus

    def under_label(self, name: str) -> "Evaluation":
        """Return the evaluation of the same traces under another of the study's labels. Probes are trained anew."""
        return self if name == self.study.label_names[0] else self._relabelled(name)

    @memoized
    def _relabelled(self, name: str) -> "Evaluation":
        return Evaluation(self.study.with_label(name), self.scorers.values(), self.cache, self.jobs, self.results)

    @background
    def fits(self, score: Detector, partition: str) -> list[Fitted]:
        """The detector's finished fit for each group of a partition, where it applies."""
        if partition.startswith("by:"):
            groups = groups_by(self.study, partition.removeprefix("by:"))
        else:
            groups = [group for group in self.study.groups.values() if group.partition == partition]
        return run_fits(self, (score.plan(self.study, group) for group in groups), f"Scoring ({score.label})")

    def fits_of(self, score: Detector, partition: str = "dataset") -> list[Fitted]:
        """The fits behind a detector's scores, of which an untrained one has none."""
        return self.fits(score, partition if score.trains_within_groups else "dataset") if score.is_trained else []

    @memoized
    def values(self, score: Detector, partition: str = "dataset") -> Floats:
        """The score for every row, higher for likelier wrong, and NaN where it has none."""
        return score.values(self.study, self.fits_of(score, partition))

    def scored_rows(self, group: Group, *scores: Detector) -> Rows:
        """The group's rows that have a label and all these scores."""
        columns = [self.study.wrong, *(self.values(score, group.partition) for score in scores)]
        return group.rows[np.flatnonzero(~np.isnan([column[group.rows] for column in columns]).any(axis=0))]

    @memoized
    def ranking(self, score: Detector, partition: str, rows: Rows) -> Ranking:
        columns = self.study.wrong[rows], self.values(score, partition)[rows], self.study.clusters[rows]
        return Ranking(*columns, score.widening)

    @memoized
    def estimate(self, score: Detector, group: Group) -> Estimate:
        """The score's AUROC on the group, or the reason why it has none."""
        rows, graded = self.scored_rows(group, score), self.scored_rows(group)
        ranking = self.ranking(score, group.partition, rows)
        outcomes = np.unique(self.study.wrong[rows if len(rows) else graded])
        if len(outcomes) == 1:
            reason = f"every row is {'wrong' if 1 in outcomes else 'right'}"
        else:
            reason = "" if len(rows) else score.why_unscored(self.study, group) if len(graded) else "no row is graded"
        return Estimate(ranking.interval(), len(rows), ranking.n_wrong, len(group.rows) - len(rows), reason)

    @memoized
    def increment(self, challenger: Detector, baseline: Detector, group: Group) -> Interval:
        """The challenger's AUROC less the baseline's, paired on the rows that have both."""
        rows = self.scored_rows(group, challenger, baseline)
        return self.ranking(challenger, group.partition, rows).minus(self.ranking(baseline, group.partition, rows))

    @memoized
    def how_scored(self, score: Detector, group: Group) -> str:
        """A few words to stand beside an AUROC."""
        return score.how_scored(self.study, group.rows, self.fits_of(score, group.partition))


def run_fits(evaluation: Evaluation, fits: Iterable[Fit | None], what: str) -> list[Fitted]:
    """Finish these fits, one per core at a time, or take them from the cache."""
    results, n_cores = evaluation.results, os.cpu_count() or 1
    found = {fit: results.find(fit.key, "scores", "folds") for fit in fits if fit and len(fit.rows)}
    todo = [fit for fit, arrays in found.items() if arrays is None]
    for start in range(0, len(todo), n_cores):
        evaluation.jobs.report(f"{what}: {start} of {len(todo)} done")
        with ThreadPoolExecutor(n_cores) as pool:
            batch = todo[start : start + n_cores]
            done = pool.map(lambda fit: results.arrays(fit.key, fit.run, "scores", "folds"), batch)
            found |= zip(batch, done, strict=True)
    return [Fitted(fit, results, *arrays) for fit, arrays in found.items() if arrays]


def on_disk(
    function: Callable[Concatenate[Evaluation, Arguments], Any],
) -> Callable[Concatenate[Evaluation, Arguments], Any]:
    """Cache a slow, pure function of an evaluation on disk. Its arguments and its result must be plain JSON values.

    The key has the function's name and arguments, the study's data, and the versions of the learners and the audit.
    """

    @wraps(function)
    def cached(evaluation: Evaluation, /, *args: Arguments.args, **options: Arguments.kwargs) -> Any:
        study, methods = evaluation.study, (LIGHTGBM.settings, LOGISTIC.settings, METHOD_VERSION)
        held_fixed = study.about.controls, study.about.slice_column
        key = digest(repr((function.__name__, args, options, study.fingerprint, held_fixed, methods)))
        return evaluation.results.json(key, lambda: function(evaluation, *args, **options))

    return cached
