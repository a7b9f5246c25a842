"""Where a detector transfers: train on one dataset and test on another, or on a few labels of the target.

Probes here are logistic, which suits few labels. No row is scored by a probe that saw its question.
"""

from dataclasses import astuple, dataclass

import numpy as np

from ..detectors.evaluation import Evaluation, stored
from ..detectors.fits import N_FOLDS, can_train, complete_rows, grouped_folds, held_out_scores, matrix, shared_features
from ..detectors.learners import LOGISTIC
from ..detectors.probe import transfer
from ..stats.arrays import Floats, Rows
from ..stats.audit import Finding
from ..stats.intervals import Interval, Ranking
from ..stats.logistic import fit_logistic
from ..stats.pairs import auroc
from ..store.jobs import background
from ..store.memo import memoized
from ..traces.features import FAMILIES
from ..traces.shortcuts import default_controls
from ..traces.study import Group
from .audit import audit_rows

LABEL_COUNTS = (10, 20, 50, 100, 200, 500, 1000)
N_DRAWS = 5
CURVE_FAMILIES = ("logprob", "combined")
MAX_DATASETS = 30


@memoized
def trainable(evaluation: Evaluation) -> list[Group]:
    """The datasets with sound labels, and enough of both outcomes to train on."""
    study = evaluation.study
    graded = {group: evaluation.scored_rows(group) for group in study.datasets if not study.info(group.name).caveat}
    enough = [
        g for g, rows in graded.items() if can_train(study.wrong[rows]) and len(set(study.clusters[rows])) >= N_FOLDS
    ]
    return enough[:MAX_DATASETS]


@dataclass(frozen=True)
class Matrix:
    groups: list[Group]
    n_features: int
    sizes: list[int]
    # Both are [trained on][tested on].
    cells: list[list[Interval]]
    findings: list[list[Finding]]


@background
def transfer_matrix(evaluation: Evaluation, family: str) -> Matrix | None:
    """On the features that every dataset has. Models differ in scale, so each one's features are z-scored apart."""
    study, groups = evaluation.study, trainable(evaluation)
    features = shared_features(study, FAMILIES[family], *(group.rows for group in groups)) if len(groups) > 1 else []
    if not features:
        return None
    members = [complete_rows(study, features, group.rows) for group in groups]

    def compute() -> list[list[tuple[tuple[float, ...], Finding]]]:
        rows = np.concatenate(members)
        x, wrong, clusters = matrix(study, features, rows), study.wrong[rows], study.clusters[rows]
        owner = np.repeat(np.arange(len(groups)), [len(own) for own in members])
        models = np.array([study.info(group.name).model for group in groups])[owner]
        for model in np.unique(models):
            own = x[models == model]
            x[models == model] = (own - own.mean(axis=0)) / np.maximum(own.std(axis=0), 1e-9)
        cells = []
        for source in range(len(groups)):
            evaluation.jobs.report(f"Training on each dataset in turn: {source} of {len(groups)} done")
            scores = held_out_scores(x, wrong, clusters, np.flatnonzero(owner == source))
            targets = ((owner == target) & ~np.isnan(scores) for target in range(len(groups)))
            audits = (audit_rows(study, rows[target], scores[target]) for target in targets)
            cells.append([(astuple(found.plain), found.finding) for found in audits])
        return cells

    found = stored(
        evaluation, f"audited transfer {family} {default_controls(study)} {study.about.slice_column}", compute
    )
    cells = [[Interval(*cell) for cell, _ in row] for row in found]
    findings = [[Finding(finding) for _, finding in row] for row in found]
    return Matrix(groups, len(features), [len(own) for own in members], cells, findings)


def _few_label_aurocs(x: Floats, wrong: Floats, folds: Rows, n_labels: int) -> list[float]:
    """For each draw of the labels, the mean over folds. All these small probes are fitted at once."""
    held_out = [folds == fold for fold in np.unique(folds)]
    rngs = map(np.random.default_rng, range(N_DRAWS))
    known = np.array([rng.choice(np.flatnonzero(~test), n_labels, replace=False) for rng in rngs for test in held_out])
    labels, mean, spread = wrong[known], x[known].mean(axis=1), x[known].std(axis=1)
    scale, share = np.where(spread > 1e-12, spread, 1.0), labels.mean(axis=1, keepdims=True)
    # Labels of one class teach nothing, and leave the probe at chance.
    usable, slopes = (share[:, 0] > 0) & (share[:, 0] < 1), np.zeros_like(mean)
    if usable.any():
        z, balance = (x[known] - mean[:, None]) / scale[:, None], 0.5 / np.where(labels == 1, share, 1 - share)
        slopes[usable] = fit_logistic(z[usable], labels[usable], balance[usable])[:, :-1] / scale[usable]
    aurocs = [auroc(wrong[test], x[test] @ own) for own, test in zip(slopes, held_out * N_DRAWS, strict=True)]
    return list(np.nanmean(np.reshape(aurocs, (N_DRAWS, -1)), axis=1).tolist())


@background
def learning_curve(evaluation: Evaluation, target: Group, family: str) -> dict[int, Interval]:
    """Mean held-out AUROC by number of labels, with its range over the draws of those labels."""
    study = evaluation.study
    if not (features := shared_features(study, FAMILIES[family], target.rows)):
        return {}

    def compute() -> list[tuple[int, list[float]]]:
        evaluation.jobs.report(f"Training on a few labels of {target.name}")
        rows = complete_rows(study, features, target.rows)
        x, wrong = matrix(study, features, rows), study.wrong[rows]
        folds = grouped_folds(wrong, study.clusters[rows])
        counts = [n for n in LABEL_COUNTS if n <= len(rows) - np.bincount(folds).max()]
        return [(n, _few_label_aurocs(x, wrong, folds, n)) for n in counts]

    curve = stored(evaluation, f"labels {target.name} {family}", compute)
    return {n: Interval(float(np.mean(draws)), min(draws), max(draws)) for n, draws in curve}


@background
def without_labels(evaluation: Evaluation, target: Group, family: str) -> Interval:
    """The same probe trained on the model's other datasets alone."""
    study, model = evaluation.study, evaluation.study.info(target.name).model
    others = [g for g in trainable(evaluation) if g is not target and study.info(g.name).model == model]

    def compute() -> tuple[float, ...]:
        fit = transfer(study, others, target.rows, FAMILIES[family], LOGISTIC)
        return astuple(
            Ranking(study.wrong[fit.rows], fit.run()["scores"], study.clusters[fit.rows]).interval()
            if fit
            else Interval()
        )

    return Interval(*stored(evaluation, f"no labels {target.name} {family}", compute))
