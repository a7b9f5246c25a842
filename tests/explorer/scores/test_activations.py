"""Probes on a user's own activations."""

import numpy as np
import pytest
from safetensors.numpy import save_file as save_arrays
from sklearn.linear_model import Ridge

from jspace_explorer.explorer.api.probe import probe
from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.importers import arrays
from jspace_explorer.explorer.importers.arrays import ActivationFile
from jspace_explorer.explorer.importers.columns import ColumnRoles
from jspace_explorer.explorer.pages.datasets.layers import by_layer
from jspace_explorer.explorer.scores import layer_probes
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


def test_each_fold_s_scores_are_scikit_learn_s_ridge_trained_without_it(monkeypatch):
    x, wrong = sample(layers=1, shift=0.3)
    x, folds = x[:, 0] @ np.random.default_rng(1).normal(size=(16, 16)) + 50, np.arange(200) % 5
    monkeypatch.setattr(layer_probes, "_repeated_folds", lambda *_: folds[None])
    score, z = probe(x, wrong).score, (x - x.mean(axis=0)) / x.std(axis=0)
    for own in (folds == fold for fold in range(5)):
        expected = Ridge(alpha=16).fit(z[~own], wrong[~own]).predict(z[own])
        assert np.corrcoef(score[own], expected)[0, 1] > 0.9999


def test_the_interval_holds_a_half_on_noise_also_with_few_errors():
    rng = np.random.default_rng(7)
    results = [probe(rng.normal(size=(60, 2, 24)), np.arange(60) < (6, 25)[run % 2]) for run in range(100)]
    assert sum(not result.ci_low <= 0.5 <= result.ci_high for result in results) <= 7


def test_the_order_of_the_rows_does_not_matter():
    x, wrong = sample(n=37, shift=0.2)
    first = probe(x, wrong)
    for order in (np.random.default_rng(seed).permutation(37) for seed in range(3)):
        assert probe(x[order], wrong[order]).score == pytest.approx(first.score[order], abs=0.01)


def test_the_layer_with_the_signal_is_chosen_and_unlabelled_rows_get_no_score():
    x, wrong = sample(shift=0.6)
    before, result = x.copy(), probe(x, [None, *wrong[1:]])
    assert result.layers == [2] == [result.by_layer.argmax()] and result.auroc > 0.9 and result.ci_low > 0.8
    assert np.isnan(result.score).tolist() == [True] + [False] * 199 and (x == before).all()
    assert list(result.plot().data[1].y) == pytest.approx(result.by_layer, abs=1e-4)


@pytest.mark.parametrize("noise", [0, 0.01, 0.05])
def test_copies_and_near_copies_stay_in_one_fold_and_are_counted(noise):
    x, wrong = (np.repeat(values, 3, axis=0) for values in sample(n=100, layers=3, width=200))
    # As at a shared last token: one layer is the same for every row, but for rounding.
    x[:, 2] = 30
    result = probe(x + np.random.default_rng(1).normal(0, noise, x.shape), wrong)
    assert result.n_copies == 200 and (result.cluster == np.repeat(result.cluster[::3], 3)).all()
    # These labels are random, and a probe that has seen a row's copy scores 1.
    assert len(set(result.cluster)) == 100 and result.auroc < 0.75


def test_rows_that_are_only_alike_are_not_copies():
    for options in ({"shift": 30, "layers": 1}, {"width": 1, "layers": 1}, {"n": 3000, "layers": 1}):
        assert probe(*sample(**options)).n_copies == 0


def test_near_copies_few_distinct_rows_and_one_huge_row_give_no_false_figure(shared):
    def trained_on(name):
        saved = np.load(shared / f"cases/probes/probe_{name}.npz")
        return probe(saved["activations"], saved["wrong"])

    near, outlier = trained_on("near_duplicates"), trained_on("one_outlier_row")
    assert near.ci_low < 0.5 < near.ci_high and near.auroc == pytest.approx(0.5, abs=0.12)
    assert outlier.auroc == pytest.approx(0.87, abs=0.03) and "scaled down: 1 row" in outlier.notes[0]
    with pytest.raises(UserError, match="175 of them are copies"):
        trained_on("25_distinct_rows")


def test_the_layers_of_a_safetensors_file_keep_their_numbers(tmp_path):
    x, wrong = sample(layers=3, shift=0.6)
    save_arrays({f"llama3.layer_{8 * (n + 1)}": x[:, n].copy() for n in range(3)}, tmp_path / "a.safetensors")
    result = probe(tmp_path / "a.safetensors", wrong)
    assert result.layers == [16] and list(result.plot().data[1].x) == result.layer_numbers == [8, 16, 24]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda x: x[1:], "199 rows"),
        (lambda x: x[:, 0, 0], "shape"),
        (lambda x: x.astype(str), "numbers"),
        (lambda x: np.where(x == x[7, 1, 0], np.inf, x), r"row 7 \(from 0\), layer 1"),
        (lambda x: np.ma.masked_equal(x, x[7, 1, 0]), "masked value at row 7"),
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
        assert (np.stack([file.layer(n) for n in file.layer_numbers], axis=1) == x).all()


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
