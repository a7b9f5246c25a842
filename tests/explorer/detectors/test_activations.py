"""Probes on a user's own activations."""

import numpy as np
import pytest
from sklearn.linear_model import Ridge

from jspace_explorer.explorer.api.probe import probe
from jspace_explorer.explorer.detectors.fits import grouped_folds
from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.importers import arrays
from jspace_explorer.explorer.importers.arrays import ActivationFile
from jspace_explorer.explorer.importers.columns import ColumnRoles
from jspace_explorer.explorer.pages.datasets.layers import by_layer
from tests.support.synthetic import write_csv


def sample(seed=0, n=200, layers=4, width=16, shift=0.0):
    rng = np.random.default_rng(seed)
    wrong, x = rng.random(n) < 0.4, rng.normal(size=(n, layers, width)).astype(np.float32)
    x[wrong, layers // 2] += shift
    return x, wrong


def test_noise_scores_a_half_although_its_best_layer_does_not():
    results = [probe(*sample(seed, layers=24)) for seed in range(12)]
    assert np.mean([result.auroc for result in results]) == pytest.approx(0.5, abs=0.03)
    assert np.mean([result.by_layer.max() for result in results]) > 0.57


def test_each_fold_s_scores_are_scikit_learn_s_ridge_trained_without_it():
    x, wrong = sample(layers=1, shift=0.3)
    x = x[:, 0] @ np.random.default_rng(1).normal(size=(16, 16)) + 50
    score, folds, z = probe(x, wrong).score, grouped_folds(wrong, np.arange(200)), (x - x.mean(axis=0)) / x.std(axis=0)
    for own in (folds == fold for fold in range(5)):
        expected = Ridge(alpha=16).fit(z[~own], wrong[~own]).predict(z[own])
        assert np.corrcoef(score[own], expected)[0, 1] > 0.9999


def test_the_layer_with_the_signal_is_chosen_and_unlabelled_rows_get_no_score():
    x, wrong = sample(shift=0.6)
    before, result = x.copy(), probe(x, [None, *wrong[1:]])
    assert result.layers == [2] == [result.by_layer.argmax()] and result.ci_low > 0.85
    assert np.isnan(result.score).tolist() == [True] + [False] * 199 and (x == before).all()
    assert list(result.plot().data[1].y) == pytest.approx(result.by_layer, abs=1e-4)


def test_copies_of_a_row_stay_in_one_fold_and_near_copies_do_if_they_are_a_cluster():
    x, wrong = (np.repeat(values, 4, axis=0) for values in sample(n=100, layers=1, width=200))
    near = x + np.random.default_rng(1).normal(0, 0.01, x.shape)
    assert probe(x, wrong).ci_low < 0.5
    assert probe(near, wrong).auroc > 0.9 and probe(near, wrong, np.arange(400) // 4).ci_low < 0.5


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x[1:], "199 rows"),
        (lambda x: x[:, 0, 0], "shape"),
        (lambda x: x.astype(str), "numbers"),
        (lambda x: np.where(x == x[7, 1, 0], np.inf, x), "row 7, layer 1"),
    ],
)
def test_a_bad_array_is_refused_with_its_cause(change, message):
    x, wrong = sample()
    with pytest.raises(UserError, match=message):
        probe(change(x), wrong)


@pytest.mark.slow
def test_every_way_of_saving_gives_the_same_layers(tmp_path, monkeypatch):
    import torch
    from safetensors.torch import save_file

    monkeypatch.setattr(arrays, "WINDOW_BYTES", 5000)
    tensor = torch.from_numpy(sample(layers=12)[0]).bfloat16()
    x = tensor.float().numpy()
    for name, array in {"c": x, "fortran": np.asfortranarray(x), "big": x.astype(">f8")}.items():
        np.save(tmp_path / f"{name}.npy", array)
    save_file({"hidden": tensor, "labels": torch.zeros(200)}, tmp_path / "one.safetensors")
    save_file({f"layer_{n}": tensor[:, n].float().contiguous() for n in range(12)}, tmp_path / "each.safetensors")
    for file in map(ActivationFile, tmp_path.iterdir()):
        assert (np.stack([file.layer(n) for n in range(file.n_layers)], axis=1) == x).all()


def test_pickles_and_damaged_files_are_never_opened(tmp_path):
    np.save(tmp_path / "objects.npy", np.array([[{"a": 1}]]), allow_pickle=True)
    np.save(tmp_path / "cut.npy", np.zeros((9, 9)))
    (tmp_path / "cut.npy").write_bytes((tmp_path / "cut.npy").read_bytes()[:-8])
    for name in ("a.pt", "a.npy", "a.safetensors"):
        (tmp_path / name).write_text("not an array")
    expected = {"objects.npy": "Pickled", "cut.npy": "cut short", "a.pt": "pickles", "a.npy": "damaged"}
    for name, message in (expected | {"a.safetensors": "damaged"}).items():
        with pytest.raises(UserError, match=message):
            ActivationFile(tmp_path / name)


def test_the_command_line_adds_the_same_score_and_the_page_draws_its_layers(cli, starter, tmp_path):
    x, wrong = sample(shift=0.3)
    np.save(array := tmp_path / "a.npy", x)
    table = write_csv(tmp_path / "a.csv", ["bad"], [(label,) for label in wrong])
    done = cli("audit", table, "--wrong", "bad", "--activations", array, "--json")
    assert done.results["all", "probe"]["auroc"] == probe(x, wrong).auroc and "chose layer 2" in done.err
    assert done.results["all", "probe"]["scored"] == "out of fold"
    evaluation = starter.open_source(str(table), ColumnRoles("bad", activations=str(array)))
    assert len(by_layer(evaluation, evaluation.study.datasets[0])[0]["data"][1]["y"]) == 4
    assert "has 200 rows, but" in cli("report", "starter", "--activations", array).refusal
