"""Where a detector transfers: train on one dataset and test on another, or on a few labels of the target.

Probes here are logistic, which suits few labels. No row is scored by a probe that saw its question.
"""

from dataclasses import astuple, dataclass

import numpy as np

from ...audit.findings import Finding
from ...results.audits import audit_rows
from ...scores.evaluation import Evaluation, on_disk
from ...scores.fits import N_FOLDS, can_train, complete_rows, grouped_folds, held_out_scores, matrix, shared_features
from ...scores.learners import LOGISTIC
from ...scores.probe import transfer
from ...stats.arrays import Floats, Rows
from ...stats.intervals import Interval, Ranking
from ...stats.logistic import fit_logistic
from ...stats.pairs import auroc
from ...store.jobs import background
from ...store.memo import memoized
from ...study.features import FAMILIES
from ...study.study import Group

LABEL_COUNTS = (10, 20, 50, 100, 200, 500, 1000)
N_DRAWS = 5
CURVE_FAMILIES = ("logprob", "combined")
MAX_DATASETS = 30


@memoized
def trainable(evaluation: Evaluation) -> list[Group]:
    """Return the datasets that have sound labels, and enough of both outcomes to train on."""
    study = evaluation.study
    graded = {group: evaluation.scored_rows(group) for group in study.datasets if not study.info(group.name).caveat}
    enough = [
        g for g, rows in graded.items() if can_train(study.wrong[rows]) and len(set(study.clusters[rows])) >= N_FOLDS
    ]
    return enough[:MAX_DATASETS]


@dataclass(frozen=True)
class Matrix:
    """The AUROC and the finding of a probe trained on each dataset and tested on each."""

    groups: list[Group]
    n_features: int
    sizes: list[int]
    # Both are [trained on][tested on].
    cells: list[list[Interval]]
    findings: list[list[Finding]]


@background
def transfer_matrix(evaluation: Evaluation, family: str) -> Matrix | None:
    """Return the matrix, on the features that all datasets share, or None. Each model's are z-scored apart."""
    study, groups = evaluation.study, trainable(evaluation)
    features = shared_features(study, FAMILIES[family], *(group.rows for group in groups)) if len(groups) > 1 else []
    if not features:
        return None
    found = _audited_transfers(evaluation, [group.name for group in groups], features)
    cells = [[Interval(*cell) for cell, _ in row] for row in found]
    findings = [[Finding(finding) for _, finding in row] for row in found]
    sizes = [len(complete_rows(study, features, group.rows)) for group in groups]
    return Matrix(groups, len(features), sizes, cells, findings)


@on_disk
def _audited_transfers(
    evaluation: Evaluation, names: list[str], features: list[str]
) -> list[list[tuple[tuple[float, ...], Finding]]]:
    """Return each AUROC with its interval and its finding, as [trained on][tested on]."""
    study = evaluation.study
    members = [complete_rows(study, features, study.group(name).rows) for name in names]
    rows, owner = np.concatenate(members), np.repeat(np.arange(len(names)), [len(own) for own in members])
    x, wrong, clusters = matrix(study, features, rows), study.wrong[rows], study.clusters[rows]
    models = np.array([study.info(name).model for name in names])[owner]
    for model in np.unique(models):
        own = x[models == model]
        x[models == model] = (own - own.mean(axis=0)) / np.maximum(own.std(axis=0), 1e-9)

    def audited(scores: Floats, target: int) -> tuple[tuple[float, ...], Finding]:
        own = (owner == target) & ~np.isnan(scores)
        found = audit_rows(study, rows[own], scores[own])
        return astuple(found.plain), found.finding

    cells = []
    for source in range(len(names)):
        evaluation.jobs.report(f"Training on each dataset in turn: {source} of {len(names)} done")
        scores = held_out_scores(x, wrong, clusters, np.flatnonzero(owner == source))
        cells.append([audited(scores, target) for target in range(len(names))])
    return cells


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
    """Return the mean held-out AUROC for each number of labels, with its range over the draws of those labels."""
    features = shared_features(evaluation.study, FAMILIES[family], target.rows)
    curve = _aurocs_by_label_count(evaluation, target.name, features) if features else []
    return {n: Interval(float(np.mean(draws)), min(draws), max(draws)) for n, draws in curve}


@on_disk
def _aurocs_by_label_count(evaluation: Evaluation, target: str, features: list[str]) -> list[tuple[int, list[float]]]:
    evaluation.jobs.report(f"Training on a few labels of {target}")
    study = evaluation.study
    rows = complete_rows(study, features, study.group(target).rows)
    x, wrong = matrix(study, features, rows), study.wrong[rows]
    folds = grouped_folds(wrong, study.clusters[rows])
    counts = [n for n in LABEL_COUNTS if n <= len(rows) - np.bincount(folds).max()]
    return [(n, _few_label_aurocs(x, wrong, folds, n)) for n in counts]


@background
def without_labels(evaluation: Evaluation, target: Group, family: str) -> Interval:
    """Return the AUROC of the same probe when it is trained on the model's other datasets alone."""
    return Interval(*_auroc_from_other_datasets(evaluation, target.name, family))


@on_disk
def _auroc_from_other_datasets(evaluation: Evaluation, target: str, family: str) -> tuple[float, ...]:
    study, model = evaluation.study, evaluation.study.info(target).model
    others = [g for g in trainable(evaluation) if g.name != target and study.info(g.name).model == model]
    if not (fit := transfer(study, others, study.group(target).rows, FAMILIES[family], LOGISTIC)):
        return astuple(Interval())
    return astuple(Ranking(study.wrong[fit.rows], fit.run()["scores"], study.clusters[fit.rows]).interval())
