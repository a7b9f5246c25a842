"""A trained scorer: standardise, then LightGBM or logistic regression. It is stored as JSON, never pickled."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import expit

from ..traces.study import Floats

# The preregistered settings, as recorded beside the frozen classifiers.
LIGHTGBM: dict[str, Any] = {
    "n_estimators": 300,
    "learning_rate": 0.05,
    "num_leaves": 31,
    "min_child_samples": 20,
    "subsample": 0.9,
    "colsample_bytree": 0.9,
    "class_weight": "balanced",
    "random_state": 0,
    "deterministic": True,
}
LOGISTIC: dict[str, Any] = {"class_weight": "balanced", "max_iter": 1000}
SETTINGS = {"LightGBM": LIGHTGBM, "logistic regression": LOGISTIC}


@dataclass(frozen=True)
class Probe:
    features: list[str]
    mean: list[float]
    scale: list[float]
    trees: str = ""
    weights: list[float] = field(default_factory=list)
    bias: float = 0.0

    @cached_property
    def _booster(self) -> Any:
        import lightgbm

        return lightgbm.Booster(model_str=self.trees)

    def standardise(self, x: Floats) -> Floats:
        return np.asarray((x - self.mean) / self.scale)

    def predict(self, x: Floats) -> Floats:
        """Scores from 0 to 1. With balanced class weights they rank well, but are not probabilities."""
        z = self.standardise(x)
        scores = self._booster.predict(z, num_threads=1) if self.trees else expit(z @ self.weights + self.bias)
        return np.asarray(scores)

    def contributions(self, x: Floats) -> Floats:
        """Each feature's push on the log-odds, as [n_rows, n_features]."""
        z = self.standardise(x)
        return np.asarray(self._booster.predict(z, pred_contrib=True)[:, :-1] if self.trees else z * self.weights)


def train(x: Floats, wrong: Floats, features: list[str], learner: str) -> Probe:
    mean, spread = x.mean(axis=0), x.std(axis=0)
    scale = np.where(spread > 1e-12, spread, 1.0)
    z, y = (x - mean) / scale, wrong.astype(int)
    # Both libraries are imported on first use: they take seconds, and a warm cache needs neither.
    if learner == "LightGBM":
        from lightgbm import LGBMClassifier

        booster = LGBMClassifier(**LIGHTGBM, n_jobs=1, force_col_wise=True, verbose=-1).fit(z, y).booster_
        return Probe(features, mean.tolist(), scale.tolist(), trees=booster.model_to_string())
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(**LOGISTIC).fit(z, y)
    weights, bias = model.coef_[0].tolist(), float(model.intercept_[0])
    return Probe(features, mean.tolist(), scale.tolist(), weights=weights, bias=bias)
