"""Train probes and score held-out rows."""

import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from threading import Lock

import numpy as np
from cachetools import LRUCache, cached

from ..stats.arrays import Floats, Rows, renumbered
from ..store.memo import key_of
from ..store.results import Arrays, ResultCache, digest
from ..study.study import Study
from .learners import LOGISTIC, Learner, Probe

N_FOLDS = 5
# With fewer rows, or fewer of one outcome than there are folds, some fold would have nothing to learn from.
MIN_TRAINING_ROWS = 30
MIN_PER_CLASS = 5
HIDDEN = "hidden_onset"


def matrix(study: Study, features: list[str], rows: Rows) -> Floats:
    """The features as [len(rows), n_features]. The hidden state is one column that holds a whole vector."""
    if features == [HIDDEN]:
        return np.array(study.table[HIDDEN][rows].tolist(), dtype=float)
    return np.column_stack([study.numbers(name)[rows] for name in features])


def complete_rows(study: Study, features: list[str], rows: Rows) -> Rows:
    """The graded rows that have every one of these features."""
    return np.compress(np.all([study.present(name)[rows] for name in ("wrong", *features)], axis=0), rows)


def shared_features(study: Study, wanted: list[str], *row_sets: Rows) -> list[str]:
    """Those of the wanted features that most rows of every set have."""
    return [name for name in wanted if all(2 * study.present(name)[rows].sum() > len(rows) for rows in row_sets)]


def can_train(wrong: Floats) -> bool:
    """Whether these labels are enough, and have enough of each outcome, to train on."""
    return len(wrong) >= MIN_TRAINING_ROWS and min(wrong.sum(), len(wrong) - wrong.sum()) >= MIN_PER_CLASS


def grouped_folds(wrong: Floats, groups: Rows) -> Rows:
    """A fold for each row: stratified, and never splitting a group."""
    return _folds(wrong, np.unique(groups, return_inverse=True)[1]).copy()


# Splitting by groups takes longer than a logistic fit, and every score of a dataset asks for the same folds.
@cached(LRUCache(2**22, getsizeof=len), key_of, Lock())
def _folds(wrong: Floats, groups: Rows) -> Rows:
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    alone = len(np.unique(groups)) == len(groups)
    splitter = (StratifiedKFold if alone else StratifiedGroupKFold)(N_FOLDS, shuffle=True, random_state=0)
    folds = np.zeros(len(wrong), dtype=np.intp)
    for fold, (_, held_out) in enumerate(splitter.split(wrong, wrong, None if alone else groups)):
        folds[held_out] = fold
    return folds


def held_out_scores(x: Floats, wrong: Floats, groups: Rows, source: Rows) -> Floats:
    """Score every row with a logistic probe trained on the `source` rows, but never on that row's own group."""

    def probe(rows: Rows) -> Probe:
        return LOGISTIC.train(x[rows], wrong[rows])

    scores = probe(source).predict(x)
    folds = grouped_folds(wrong[source], groups[source])
    for fold in np.unique(folds):
        rest, seen = source[folds != fold], np.isin(groups, groups[source[folds == fold]])
        scores[seen] = probe(rest).predict(x[seen]) if 0 < wrong[rest].sum() < len(rest) else np.nan
    return scores


@dataclass(frozen=True, eq=False)
class Fit:
    """How to score `rows`: with a given probe, or by a learner trained on `training_rows` or else out of fold."""

    study: Study = field(repr=False)
    rows: Rows
    features: list[str]
    model: Learner | Probe
    training_rows: Rows | None = None
    shuffle_labels: bool = False

    @cached_property
    def key(self) -> str:
        """Changes with the data and the settings."""
        settings = (None, self.model) if isinstance(self.model, Probe) else (self.model.settings, None)
        arrays = []
        for rows in (self.rows,) if self.training_rows is None else (self.rows, self.training_rows):
            groups = renumbered(self.study.clusters[rows]).astype(np.int64)
            arrays += [matrix(self.study, self.features, rows), self.study.wrong[rows], groups]
        return digest(repr((self.features, *settings, self.shuffle_labels, N_FOLDS)), *arrays)

    def run(self) -> Arrays:
        """`scores` and `folds` by row, and each trained probe as JSON."""
        x, wrong = matrix(self.study, self.features, self.rows), self.study.wrong[self.rows]
        folds = np.zeros(len(x), dtype=np.intp)
        if isinstance(self.model, Probe):
            return {"scores": self.model.predict(x), "folds": folds}
        if self.training_rows is not None:
            known = matrix(self.study, self.features, self.training_rows)
            probes = {0: self.model.train(known, self.study.wrong[self.training_rows], self.features)}
        else:
            folds, probes = grouped_folds(wrong, self.study.clusters[self.rows]), {}
            for fold in np.unique(folds).tolist():
                labels = wrong[folds != fold]
                if self.shuffle_labels:
                    labels = np.random.default_rng(fold).permutation(labels)
                if 0 < labels.sum() < len(labels):
                    probes[fold] = self.model.train(x[folds != fold], labels, self.features)
        scores = np.full(len(x), np.nan)
        for fold, probe in probes.items():
            scores[folds == fold] = probe.predict(x[folds == fold])
        stored = {f"probe{fold}": np.array(json.dumps(asdict(probe)).encode()) for fold, probe in probes.items()}
        return {"scores": scores, "folds": folds, **stored}


@dataclass(frozen=True, eq=False)
class Fitted:
    """A finished fit. Its probes stay in the cache until a card asks what drove a score."""

    fit: Fit
    cache: ResultCache
    scores: Floats
    folds: Rows

    def contributions(self, rows: Rows) -> Floats:
        """[len(rows), n_features] for scored rows of this fit, each from the probe that scored it."""
        fit, probe = self.fit, self.fit.model
        folds, x = self.folds[np.searchsorted(fit.rows, rows)], matrix(fit.study, fit.features, rows)
        if isinstance(probe, Probe):
            return probe.contributions(x)
        pushes, used = np.zeros_like(x), np.unique(folds).tolist()
        for fold, text in zip(used, self.cache.arrays(fit.key, fit.run, *(f"probe{k}" for k in used)), strict=True):
            pushes[folds == fold] = Probe(**json.loads(text.item())).contributions(x[folds == fold])
        return pushes


def apply_probe(study: Study, rows: Rows, probe: Probe) -> Fit | None:
    """A fit that scores these rows with a trained probe, or None unless most of them have all its features."""
    if shared_features(study, probe.features, rows) != probe.features:
        return None
    return Fit(study, complete_rows(study, probe.features, rows), probe.features, probe)
