"""The logistic learner against the library that it stands in for."""

import sys

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.scores import learners
from jspace_explorer.explorer.scores.learners import LOGISTIC


@pytest.mark.parametrize(("n_rows", "n_features"), [(40, 1), (300, 27), (60, 90)])
def test_logistic_probes_equal_scikit_learns(n_rows, n_features):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(n_rows, n_features)) + rng.normal(size=(n_rows, 1))
    wrong = (x[:, 0] + rng.normal(size=n_rows) > 0.8).astype(float)
    probe = LOGISTIC.train(x, wrong)
    z = probe.standardise(x)
    expected = LogisticRegression(**LOGISTIC.settings).fit(z, wrong).predict_proba(z)[:, 1]
    assert probe.predict(x) == pytest.approx(expected, abs=1e-8)


def test_a_wide_probe_is_fitted_to_the_optimum():
    rng = np.random.default_rng(0)
    x, wrong = rng.normal(size=(60, 200)) + rng.normal(size=(60, 1)), np.arange(60.0) % 2
    probe = LOGISTIC.train(x, wrong)
    z = probe.standardise(x)
    best = LogisticRegression(**LOGISTIC.settings, solver="newton-cholesky", tol=1e-12).fit(z, wrong)
    assert probe.predict(x) == pytest.approx(best.predict_proba(z)[:, 1], abs=1e-6)


def test_a_mac_without_libomp_is_told_the_fix(monkeypatch, tmp_path):
    (tmp_path / "lightgbm.py").write_text("raise OSError('Library not loaded: @rpath/libomp.dylib')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "lightgbm", raising=False)
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(UserError, match="brew install libomp"):
        learners.LIGHTGBM.train(np.eye(2), np.arange(2))
