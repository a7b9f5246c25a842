import json

import pytest
import torch

from jspace_explorer.live.lens.jacobian import passage_jacobians
from jspace_explorer.live.presets import SMOLLM2
from tests.support import processes
from tests.support.tiny import WIDTH


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    path = tmp_path_factory.mktemp("corpus") / "passages.txt"
    path.write_text("".join(f"Passage {n} tells of {n * 7919} things, and more.\n" for n in range(41)) + "short\n")
    return path


def jacobians(path):
    return torch.stack(list(torch.load(path, weights_only=True)["J"].values())).float()


def test_the_estimator_equals_autograd_s_full_jacobian(gemma):
    decoder, ids, layers = gemma.decoder, [2, *range(40, 69)], [0, 3, 4]
    found = passage_jacobians(decoder, ids, layers, dim_batch=5)
    for layer, matrix in zip(layers, found, strict=True):

        def last_block(nudge, layer=layer):
            outputs = {}

            def tap(index, hidden):
                return outputs.setdefault(index, hidden + nudge if index == layer else hidden)

            decoder.forward(torch.tensor([ids]), [layer, 5], tap)
            return outputs[5][0, 16:-1].sum(dim=0)

        full = torch.autograd.functional.jacobian(last_block, torch.zeros(len(ids), WIDTH))
        assert torch.allclose(matrix, full[:, 16:-1].mean(dim=1), rtol=1e-3, atol=1e-3 * matrix.abs().max())


@pytest.mark.slow
def test_a_fit_of_the_last_layers_matches_the_reference_lens(cli, shared, tmp_path):
    passages = json.loads((shared / "data/prompts/fitting_corpus.json").read_text())[1:5]
    (tmp_path / "corpus.json").write_text(json.dumps(passages))
    flags = ("--corpus", tmp_path / "corpus.json", "--tokens", 48, "--layers", "27-28", "--model", SMOLLM2.model)
    # Every row of a batch repeats the forward pass through all 30 blocks, which a fit of the last two hardly needs.
    assert cli("fit-lens", tmp_path / "lens.pt", *flags, "--dim-batch", 4).code == 0
    ours, theirs = (
        torch.load(p, weights_only=True) for p in (tmp_path / "lens.pt", shared / "reference/smollm2_135m_lens.pt")
    )
    assert theirs.keys() <= ours.keys() and ours["source_layers"] == [27, 28]
    assert (ours["n_prompts"], ours["d_model"]) == (theirs["n_prompts"], theirs["d_model"])
    for layer, matrix in ours["J"].items():
        assert matrix.dtype == torch.float16 and torch.allclose(matrix, theirs["J"][layer], rtol=0.002, atol=0.002)


def test_the_shipped_lens_records_how_it_was_made():
    lens = torch.load(SMOLLM2.lens, weights_only=True)
    assert lens["n_prompts"] >= 24 and lens["provenance"]["shortest_passage"] >= 64
    assert lens["source_layers"] == list(range(29))


def test_a_killed_fit_survives_a_full_disk_and_resumes_to_the_same_lens(cli, cache, tiny_dir, corpus, tmp_path):
    flags, out = ("--corpus", corpus, "--model", tiny_dir, "--dim-batch", 4), tmp_path / "lens.pt"
    assert "from 41 of 42 passages" in cli("fit-lens", tmp_path / "whole.pt", *flags).out
    checkpoint = tmp_path / "lens.pt.checkpoint"
    processes.kill_when(checkpoint.exists, processes.start(["fit-lens", out, *flags], cache))
    saved = checkpoint.read_bytes()
    assert not out.exists()
    assert "other settings (n_tokens" in cli("fit-lens", out, *flags, "--tokens", 20).refusal
    with processes.full_disk(5000):
        assert "could not be read or written" in cli("fit-lens", out, *flags).err
    assert checkpoint.read_bytes() == saved
    assert cli("fit-lens", out, *flags).code == 0
    assert torch.equal(jacobians(out), jacobians(tmp_path / "whole.pt"))
    assert not list(tmp_path.glob("*checkpoint*"))


def test_a_fit_replaces_only_a_lens(cli, tiny_dir, corpus, tmp_path):
    flags, out = ("--corpus", corpus, "--model", tiny_dir, "--passages", 1), tmp_path / "out.pt"
    assert cli("fit-lens", out, *flags).code == cli("fit-lens", out, *flags).code == 0
    torch.save({"weight": torch.eye(2)}, out)
    for other in (out, corpus):
        before = other.read_bytes()
        assert "is not a lens" in cli("fit-lens", other, *flags).refusal and other.read_bytes() == before


def test_two_processes_fit_the_same_lens_as_one(cli, cache, tiny_dir, corpus, tmp_path):
    flags = ("--corpus", corpus, "--model", tiny_dir, "--passages", 5)
    cli("fit-lens", tmp_path / "one.pt", *flags)
    done = processes.run(["fit-lens", tmp_path / "two.pt", *flags], cache, program=processes.two_processes())
    assert done.returncode == 0 and done.stdout.count("from 5 of 5 passages") == 1, done.stderr
    assert torch.allclose(jacobians(tmp_path / "two.pt"), jacobians(tmp_path / "one.pt"), rtol=0.002, atol=0.002)
