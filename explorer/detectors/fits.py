"""Train probes and score held-out rows. Results are cached on disk by their data and settings."""

import hashlib
import json
import zipfile
import zlib
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np

from ..store.files import replacing
from ..traces.study import Floats, Rows, Study
from .probes import SETTINGS, Probe, train

N_FOLDS = 5
MIN_TRAINING_ROWS = 30
MIN_PER_CLASS = 5
HIDDEN = "hidden_onset"
UNREADABLE = (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile, zlib.error)


def matrix(study: Study, features: list[str], rows: Rows) -> Floats:
    """[len(rows), n_features]. The hidden state is one column that holds a whole vector."""
    if features == [HIDDEN]:
        return np.array(study.table[HIDDEN].iloc[rows].tolist(), dtype=float)
    return np.column_stack([study.numbers(name)[rows] for name in features])


def complete_rows(study: Study, features: list[str], rows: Rows) -> Rows:
    """The graded rows that have every one of these features."""
    return np.compress(np.all([study.present[name][rows] for name in ("wrong", *features)], axis=0), rows)


def shared_features(study: Study, wanted: list[str], *row_sets: Rows) -> list[str]:
    """Those of the wanted features that most rows of every set have."""
    known = (name for name in wanted if name in study.present)
    return [name for name in known if all(2 * study.present[name][rows].sum() > len(rows) for rows in row_sets)]


def can_train(wrong: Floats) -> bool:
    return len(wrong) >= MIN_TRAINING_ROWS and min(wrong.sum(), len(wrong) - wrong.sum()) >= MIN_PER_CLASS


def grouped_folds(wrong: Floats, groups: Rows) -> Rows:
    """A fold for each row: stratified, and never splitting a group."""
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
        return train(x[rows], wrong[rows], [], "logistic regression")

    scores = probe(source).predict(x)
    folds = grouped_folds(wrong[source], groups[source])
    for fold in np.unique(folds):
        rest, seen = source[folds != fold], np.isin(groups, groups[source[folds == fold]])
        scores[seen] = probe(rest).predict(x[seen]) if 0 < wrong[rest].sum() < len(rest) else np.nan
    return scores


@dataclass(eq=False)
class Fit:
    """Scores for `rows`: from a `given` probe, from one trained on `training_rows`, or else out of fold."""

    study: Study = field(repr=False)
    rows: Rows
    features: list[str]
    learner: str = ""
    training_rows: Rows | None = None
    given: Probe | None = None
    shuffle_labels: bool = False
    # None keeps everything in memory, as for a visitor's upload.
    folder: Path | None = None
    _probes: dict[int, Probe] = field(default_factory=dict, repr=False)
    _result: tuple[Floats, Rows] | None = field(default=None, repr=False)

    @cached_property
    def path(self) -> Path | None:
        if self.folder is None:
            return None
        settings = (self.features, SETTINGS.get(self.learner), self.given, self.shuffle_labels, N_FOLDS)
        digest = hashlib.sha256(repr(settings).encode())
        for rows in (self.rows,) if self.training_rows is None else (self.rows, self.training_rows):
            groups = np.unique(self.study.clusters[rows], return_inverse=True)[1]
            for array in (matrix(self.study, self.features, rows), self.study.wrong[rows], groups):
                digest.update(np.ascontiguousarray(array).data)
        return self.folder / f"{digest.hexdigest()[:32]}.npz"

    def is_done(self) -> bool:
        if self._result is None and self.path:
            # A missing or damaged file is simply trained again.
            with suppress(*UNREADABLE), np.load(self.path) as saved:
                self._result = saved["scores"], saved["folds"]
        return self._result is not None

    def scores(self) -> Floats:
        return self._scored()[0]

    def _scored(self) -> tuple[Floats, Rows]:
        self.is_done()
        return self._result or self._run()

    def _run(self) -> tuple[Floats, Rows]:
        x, wrong = matrix(self.study, self.features, self.rows), self.study.wrong[self.rows]
        folds = np.zeros(len(x), dtype=np.intp)
        if self.given:
            probes = {0: self.given}
        elif self.training_rows is not None:
            known = matrix(self.study, self.features, self.training_rows)
            probes = {0: train(known, self.study.wrong[self.training_rows], self.features, self.learner)}
        else:
            folds, probes = grouped_folds(wrong, self.study.clusters[self.rows]), {}
            for fold in np.unique(folds).tolist():
                labels = wrong[folds != fold]
                if self.shuffle_labels:
                    labels = np.random.default_rng(fold).permutation(labels)
                if 0 < labels.sum() < len(labels):
                    probes[fold] = train(x[folds != fold], labels, self.features, self.learner)
        scores = np.full(len(x), np.nan)
        for fold, probe in probes.items():
            scores[folds == fold] = probe.predict(x[folds == fold])
        if self.path:
            stored = {} if self.given else {f"probe{k}": json.dumps(asdict(p)).encode() for k, p in probes.items()}
            with replacing(self.path) as scratch, scratch.open("wb") as file:
                np.savez_compressed(file, scores=scores, folds=folds, allow_pickle=False, **stored)
        else:
            self._probes = probes
        self._result = scores, folds
        return self._result

    def _probe(self, fold: int) -> Probe:
        if self.given or self.path is None:
            return self.given or self._probes[fold]
        try:
            with np.load(self.path) as saved:
                return Probe(**json.loads(saved[f"probe{fold}"].item()))
        except UNREADABLE:
            self._run()
            return self._probe(fold)

    def contributions(self, rows: Rows) -> Floats:
        """[len(rows), n_features] for scored rows of this fit, each from the probe that scored it."""
        folds = self._scored()[1][np.searchsorted(self.rows, rows)]
        x = matrix(self.study, self.features, rows)
        pushes = np.zeros_like(x)
        for fold in np.unique(folds).tolist():
            pushes[folds == fold] = self._probe(fold).contributions(x[folds == fold])
        return pushes
