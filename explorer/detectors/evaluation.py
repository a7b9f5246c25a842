"""A study with its scores. Each is computed when first asked for, and remembered."""

import hashlib
import json
import os
from collections.abc import Callable, Hashable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from ..errors import UserError
from ..importers.flat import check_group_count
from ..stats.intervals import Interval, Ranking
from ..stats.quadrants import QUADRANT, quadrants
from ..store.cache import derived_dir
from ..store.files import replacing
from ..store.jobs import Jobs, Report
from ..traces.features import FEATURES
from ..traces.strata import Strata, stratify
from ..traces.study import Floats, Group, Rows, Study
from . import plans, released
from .fits import Fit
from .probes import SETTINGS
from .scores import CONFIDENCE, ENTROPY, Score, Scorer, feature_score, scorers_for

Value = TypeVar("Value")
MAX_REMEMBERED = 5000


@dataclass(frozen=True)
class Estimate:
    auroc: Interval
    n: int
    n_wrong: int
    n_left_out: int
    # Why the AUROC is undefined, if it is.
    reason: str


class Evaluation:
    def __init__(self, study: Study, cache: Path, jobs: Jobs | None = None, *, private: bool = False) -> None:
        """A private evaluation, such as a visitor's upload, writes nothing to the cache."""
        self.study, self.cache, self.jobs = study, cache, jobs or Jobs()
        self.fit_folder = None if private else derived_dir(cache) / "fits"
        self.scorers: dict[str, Scorer] = {scorer.id: scorer for scorer in scorers_for(study, cache)}
        if not self.scorers:
            raise UserError(f"{study.about.title} has no scores or features. Name a column with --score.")
        # The cache files that its scores have needed so far.
        self.cached_files: set[Path] = set()
        self._memory: dict[Hashable, Any] = {}

    def remember(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        memory = self._memory
        if key not in memory:
            if len(memory) > MAX_REMEMBERED:
                memory = self._memory = {}
            memory[key] = compute()
        value: Value = memory[key]
        return value

    def stored(self, name: str, compute: Callable[[Report], Any]) -> Any:
        """A slow result that JSON can hold, cached on disk by this name and the study's data. NaN stays NaN."""

        def work(report: Report) -> Any:
            if self.fit_folder is None:
                return compute(report)
            key = hashlib.sha256(f"{self.study.fingerprint} {SETTINGS} {name}".encode()).hexdigest()
            path = self.fit_folder / f"{key[:32]}.json"
            self.cached_files.add(path)
            with suppress(OSError, ValueError):
                return json.loads(path.read_bytes())
            text = json.dumps(compute(report))
            with replacing(path) as scratch:
                scratch.write_text(text)
            return json.loads(text)

        return self.jobs.result(("stored", name), work)

    @cached_property
    def headline_scores(self) -> dict[str, Score]:
        found: dict[str, Score] = {}
        for scorer in self.scorers.values():
            found |= {score.id: score for score in scorer.scores if score.id not in found}
        return found

    @cached_property
    def scores(self) -> dict[str, Score]:
        others = (name for name in FEATURES if name not in self.headline_scores and self.study.has(name))
        return self.headline_scores | {name: feature_score(name) for name in others}

    @property
    def default_score(self) -> Score:
        return next(iter(self.scorers.values())).focus

    def strata(self, name: str) -> Strata:
        return self.remember(("strata", name), lambda: self._strata(name))

    def _strata(self, name: str) -> Strata:
        if name == QUADRANT and (axes := self.quadrant_axes):
            return quadrants(self.values(axes[0]), self.values(axes[1]), self.strata("dataset").codes)
        return stratify(self.study, name)

    @cached_property
    def quadrant_axes(self) -> tuple[Score, Score] | None:
        """A confidence and an entropy: the file's own first of each kind, or the study's features."""
        own = [score for score in self.scores.values() if score.family == "own"]
        candidates = own + [self.scores[name] for name in (CONFIDENCE, ENTROPY) if name in self.scores]
        confidence, entropy = (next((s for s in candidates if s.direction == d), None) for d in (-1, 1))
        return (confidence, entropy) if confidence and entropy else None

    def groups_by(self, column: str) -> list[Group]:
        strata = self.strata(column)
        check_group_count(column, len(strata.labels))
        return [self._part(label, np.flatnonzero(strata.codes == i), column) for i, label in enumerate(strata.labels)]

    def _part(self, name: str, rows: Rows, column: str) -> Group:
        """Unreliable labels are never mixed with sound ones."""
        study, sound = self.study, np.compress(self.study.is_sound[rows], rows)
        names = study.datasets_in(sound if len(sound) else rows)
        notes = sorted({study.info(dataset).caveat for dataset in names})
        if 0 < len(sound) < len(rows):
            notes, rows = [f"{len(rows) - len(sound):,} more rows have unreliable labels, and are not counted."], sound
        return Group(name, rows, f"by:{column}", names[0] if len(names) == 1 else "", " ".join(notes))

    def run(self, fits: Iterable[Fit | None], what: str, report: Report) -> list[Fit]:
        """Finish these fits, one per core."""
        planned = [fit for fit in fits if fit and len(fit.rows)]
        for fit in planned:
            fit.folder = self.fit_folder
        self.cached_files |= {fit.path for fit in planned if fit.path}
        todo = [fit for fit in planned if not fit.is_done()]
        if todo:
            report(f"{what}: 0 of {len(todo)} done")
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                for count, _ in enumerate(pool.map(Fit.scores, todo), start=1):
                    report(f"{what}: {count} of {len(todo)} done")
        return planned

    def fits(self, score: Score, partition: str = "dataset") -> list[Fit]:
        if score.method in ("column", "single"):
            return []
        partition = partition if plans.is_in_domain(score) else "dataset"

        def work(report: Report) -> list[Fit]:
            if partition.startswith("by:"):
                groups = self.groups_by(partition.removeprefix("by:"))
            else:
                groups = [group for group in self.study.groups.values() if group.partition == partition]
            return self.run(plans.plan(self.study, score, groups, self.cache), f"Scoring ({score.label})", report)

        return self.jobs.result(("fits", score.id, partition), work)

    def values(self, score: Score, partition: str = "dataset") -> Floats:
        """The score for every row, higher for likelier wrong, and NaN where it has none."""
        return self.remember(("values", score.id, partition), lambda: self._values(score, partition))

    def _values(self, score: Score, partition: str) -> Floats:
        if score.column:
            return score.direction * self.study.numbers(score.column) + 0.0
        if score.method == "single":
            both = pd.DataFrame({name: self.values(feature_score(name)) for name in (CONFIDENCE, ENTROPY)})
            ranks = both.groupby(self.strata("dataset").codes).rank(pct=True)
            return ranks.mean(axis=1, skipna=False).to_numpy()
        values = np.full(len(self.study), np.nan)
        for fit in self.fits(score, partition):
            values[fit.rows] = fit.scores()
        return values

    def scored_rows(self, group: Group, *scores: Score) -> Rows:
        """The group's rows that have a label and all these scores."""
        columns = [self.study.wrong, *(self.values(score, group.partition) for score in scores)]
        return group.rows[np.flatnonzero(~np.isnan([column[group.rows] for column in columns]).any(axis=0))]

    def ranking(self, score: Score, group: Group, rows: Rows) -> Ranking:
        def build() -> Ranking:
            values = self.values(score, group.partition)
            return Ranking(self.study.wrong[rows], values[rows], self.study.clusters[rows])

        return self.remember(("ranking", score.id, group.partition, hash(rows.tobytes())), build)

    def estimate(self, score: Score, group: Group) -> Estimate:
        def compute() -> Estimate:
            rows = self.scored_rows(group, score)
            ranking = self.ranking(score, group, rows)
            graded = self.study.wrong[self.scored_rows(group)]
            outcomes = set(self.study.wrong[rows] if len(rows) else graded)
            if len(outcomes) == 1:
                reason = f"every row is {'wrong' if 1 in outcomes else 'right'}"
            else:
                reason = "" if len(rows) else plans.why_unscored(self.study, score, group)
            return Estimate(ranking.interval(), len(rows), ranking.n_wrong, len(group.rows) - len(rows), reason)

        return self.remember(("estimate", score.id, group.partition, group.name), compute)

    def increment(self, challenger: Score, baseline: Score, group: Group) -> Interval:
        def compute() -> Interval:
            rows = self.scored_rows(group, challenger, baseline)
            return self.ranking(challenger, group, rows).minus(self.ranking(baseline, group, rows))

        return self.remember(("increment", challenger.id, baseline.id, group.partition, group.name), compute)

    def how_scored(self, score: Score, group: Group) -> str:
        """A few words to stand beside an AUROC."""
        if score.method in ("column", "single"):
            return "the file's own column" if score.family == "own" else "untrained"
        if score.method.startswith("router"):
            fitted_on = {
                name.split("/")[0] in ("trivia", "shape")
                and (score.method == "router" or self.study.info(name).model == released.E4B)
                for name in self.study.datasets_in(self.scored_rows(group, score))
            }
            where = "other data" if not any(fitted_on) else "in-sample" if all(fitted_on) else "partly in-sample"
            return f"published router, {where}"
        if score.method == "frozen":
            return "frozen LightGBM, held out"
        member = np.zeros(len(self.study), dtype=bool)
        member[group.rows] = True
        fits = [fit for fit in self.fits(score, group.partition) if member[fit.rows].any()]
        learners = " or ".join(sorted({fit.learner for fit in fits}))
        return ", ".join(filter(None, [learners, "out of fold" if plans.is_in_domain(score) else "dataset held out"]))
