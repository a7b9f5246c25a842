"""A trained scorer: standardise, then LightGBM or logistic regression. It is stored as JSON, never pickled."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from threading import Lock
from typing import Any, ClassVar

import numpy as np

from ..errors import UserError, first_line
from ..stats.arrays import Floats, Rows, expit

# A fit with this many features, as of a hidden state, is solved to a tighter tolerance.
WIDE = 100
_blas_lock = Lock()


def _lightgbm() -> Any:
    """The library, which needs an OpenMP runtime that its wheels do not carry."""
    try:
        import lightgbm
    except OSError as error:
        fix = "brew install libomp" if sys.platform == "darwin" else "your system's OpenMP runtime, such as libgomp1"
        raise UserError(f"LightGBM could not be loaded ({first_line(error)}). It needs: {fix}") from error
    return lightgbm


@dataclass(frozen=True)
class Probe:
    """A trained probe: how to standardise its features, and then either LightGBM's `trees` or logistic `weights`."""

    features: list[str]
    mean: list[float]
    scale: list[float]
    trees: str = ""
    weights: list[float] = field(default_factory=list)
    bias: float = 0.0

    @cached_property
    def _booster(self) -> Any:
        return _lightgbm().Booster(model_str=self.trees)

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


class Learner(ABC):
    """A way to train a probe. Its library is imported on first use: that takes seconds, and a warm cache needs none."""

    name: ClassVar[str]
    settings: ClassVar[dict[str, Any]]

    def train(self, x: Floats, wrong: Floats, features: Sequence[str] = ()) -> Probe:
        """A probe for `wrong` from x, which is [n_rows, n_features]."""
        mean, spread = x.mean(axis=0), x.std(axis=0)
        scale = np.where(spread > 1e-12, spread, 1.0)
        return self._fit(Probe(list(features), mean.tolist(), scale.tolist()), (x - mean) / scale, wrong.astype(int))

    @abstractmethod
    def _fit(self, untrained: Probe, z: Floats, labels: Rows) -> Probe: ...


class Boosting(Learner):
    """Gradient-boosted trees."""

    name = "LightGBM"
    # The preregistered settings, as recorded beside the frozen classifiers. With no bagging frequency, LightGBM
    # ignores `subsample`.
    settings: ClassVar[dict[str, Any]] = {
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

    def _fit(self, untrained: Probe, z: Floats, labels: Rows) -> Probe:
        model = _lightgbm().LGBMClassifier(**self.settings, n_jobs=1, force_col_wise=True, verbose=-1).fit(z, labels)
        return replace(untrained, trees=model.booster_.model_to_string())


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def _one_blas_thread() -> Iterator[None]:
    """L-BFGS wakes OpenBLAS's threads for matrices of ten rows, and their waiting costs far more than the fit."""
    with _blas_lock, _thread_pools().limit(limits=1, user_api="blas"):
        yield


class Logistic(Learner):
    """Logistic regression with balanced classes and an L2 penalty of 1."""

    name = "logistic regression"
    settings: ClassVar[dict[str, Any]] = {"class_weight": "balanced", "max_iter": 1000}

    def _fit(self, untrained: Probe, z: Floats, labels: Rows) -> Probe:
        """The fit of scikit-learn's `LogisticRegression`, whose checks take longer than these small problems do."""
        from scipy.optimize import minimize

        x, weights = np.column_stack([z, np.ones(len(z))]), 0.5 / np.bincount(labels)[labels]
        ridge = np.r_[np.full(z.shape[1], 1 / len(z)), 0]

        def loss_and_gradient(slopes: Floats) -> tuple[float, Floats]:
            odds = x @ slopes
            loss = weights @ (np.logaddexp(0, odds) - labels * odds) + ridge @ slopes**2 / 2
            return loss, (weights * (expit(odds) - labels)) @ x + ridge * slopes

        # At scikit-learn's tolerance, a wide fit stops at a point that depends on the processor.
        tolerance = 1e-4 if z.shape[1] < WIDE else 1e-8
        with _one_blas_thread():
            *slopes, bias = minimize(
                loss_and_gradient,
                np.zeros(len(ridge)),
                jac=True,
                method="L-BFGS-B",
                options={
                    "maxiter": self.settings["max_iter"],
                    "maxls": 50,
                    "gtol": tolerance,
                    "ftol": 64 * math.ulp(1),
                },
            ).x
        return replace(untrained, weights=list(map(float, slopes)), bias=float(bias))


LIGHTGBM, LOGISTIC = Boosting(), Logistic()
