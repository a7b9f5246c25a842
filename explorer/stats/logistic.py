"""Ridge logistic regression by Newton's method, for many small problems at once."""

import numpy as np

from .arrays import Floats, expit

MAX_STEPS, TOLERANCE = 50, 1e-8


def fit_logistic(x: Floats, labels: Floats, weights: Floats | None = None, penalty: float = 1.0) -> Floats:
    """`x` is [..., n, n_features] and the rest [..., n]. Gives [..., n_features + 1], the unpenalised bias last.

    With the default penalty this is the optimum of scikit-learn's `LogisticRegression`. Both classes must be present.
    """
    x = np.concatenate([x, np.ones((*x.shape[:-1], 1))], axis=-1)
    weights = np.ones_like(labels) if weights is None else weights
    ridge = np.r_[np.full(x.shape[-1] - 1, penalty), 1e-9]
    coefficients = np.zeros((*x.shape[:-2], x.shape[-1]))
    for _ in range(MAX_STEPS):
        p = expit(np.matvec(x, coefficients))
        gradient = np.vecmat(weights * (p - labels), x) + ridge * coefficients
        hessian = (x.mT * (weights * p * (1 - p))[..., None, :]) @ x + np.diag(ridge)
        step = np.linalg.solve(hessian, gradient[..., None])[..., 0]
        # Far from the optimum a whole step can overshoot, so none may move a row's log-odds by much.
        coefficients -= step / np.maximum(1, np.abs(np.matvec(x, step)).max(axis=-1, keepdims=True) / 8)
        if np.abs(step).max() < TOLERANCE:
            break
    return coefficients
