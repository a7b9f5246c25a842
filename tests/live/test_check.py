import pytest
import torch

from jspace_explorer.live import detectors
from jspace_explorer.live.lens import agreement, checking, fitting
from jspace_explorer.live.presets import SMOLLM2
from jspace_explorer.live.run.protocols import Protocol
from jspace_explorer.live.torch.decoder import Decoder
from jspace_explorer.live.torch.lens import Lens
from tests.support import tiny


def outcomes(report):
    return {check["name"]: check["passed"] for check in report["checks"]}


@pytest.fixture(scope="module")
def llamas(tmp_path_factory):
    """Two models of one width, each with a lens of its own."""
    folders = [tmp_path_factory.mktemp("llama") for _ in range(2)]
    for seed, folder in enumerate(folders):
        decoder = Decoder("llama", tiny.decoder("llama", seed, initializer_range=0.08), tiny.tokenizer())
        decoder.model.save_pretrained(folder), decoder.tokenizer.save_pretrained(folder)
        fitting.fit_lens(
            decoder, ["Quite another passage, to fit the lens on, of some length."], folder / "lens.pt", n_tokens=64
        )
    return folders


@pytest.mark.slow
def test_the_shipped_model_passes_every_check(cli):
    outcome = cli("check", "--model", SMOLLM2.model, "--json")
    assert outcome.code == 0 and outcome.json["passed"]
    assert outcomes(outcome.json) == dict.fromkeys(["last layer", "padded batch", "embeddings", "lens", "replay"], True)
    assert outcome.json["checks"][-1]["detail"].startswith("6 of 6 answers")


def test_a_model_s_own_lens_passes_and_noise_the_identity_and_another_model_s_fail(cli, llamas, tmp_path):
    own, other = llamas
    Lens({layer: torch.randn(32, 32) for layer in range(3)}).save(tmp_path / "noise.pt", {})
    Lens({layer: torch.eye(32) for layer in range(3)}).save(tmp_path / "identity.pt", {})
    assert cli("check", "--model", own, "--lens", own / "lens.pt").code == 0
    for lens in (other / "lens.pt", tmp_path / "noise.pt", tmp_path / "identity.pt"):
        outcome = cli("check", "--model", own, "--lens", lens, "--json")
        assert (outcome.code, outcome.json["passed"], outcomes(outcome.json)["lens"]) == (1, False, False)


def test_the_report_is_fit_for_a_bug_report(cli, gemma_dir):
    outcome = cli("check", "--model", gemma_dir)
    assert outcome.code == 0 and "skipped lens" in outcome.out and "skipped replay" in outcome.out
    assert all(word in outcome.out for word in ("CPU", "float32", "torch 2.", "tokens a second", "peak memory"))


def test_an_attention_fault_like_cuda_s_fails_the_padded_batch(cli, tiny_dir, monkeypatch):
    sound = torch.nn.functional.scaled_dot_product_attention

    def faulty(query, key, value, attn_mask=None, **options):
        is_hit = attn_mask is not None and len(query) > 1 and query.shape[2] % 32 == 1 < query.shape[2]
        return sound(query, key, value.flip(2) if is_hit else value, attn_mask=attn_mask, **options)

    monkeypatch.setattr(torch.nn.functional, "scaled_dot_product_attention", faulty)
    found = outcomes(cli("check", "--model", tiny_dir, "--json").json)
    assert (found["last layer"], found["padded batch"]) == (True, False)


@pytest.mark.slow
def test_a_replay_with_other_prompts_than_the_study_s_fails(smollm2, starter, monkeypatch):
    monkeypatch.setattr(Protocol, "user_turn", lambda _, question, __: f"{agreement.PASSAGE[:60]} {question[::-1]}")
    monkeypatch.setattr(detectors.Starter, "new_tokens", 2)
    assert checking._replay(smollm2, starter)["passed"] is False
