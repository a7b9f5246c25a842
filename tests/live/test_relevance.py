"""The relevance rules, and lenses that were fitted under them."""

import shutil

import pytest
import torch
from torch.nn.functional import gelu

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.live.lens import agreement, fitting
from jspace_explorer.live.lens.jacobian import passage_jacobians
from jspace_explorer.live.lens.relevance import relevance_rules
from jspace_explorer.live.torch.decoder import Decoder
from jspace_explorer.live.torch.lens import Lens, load_lens
from tests.support import ROOT, tiny

IDS = [2, *range(40, 64)]
FAMILIES = ["llama", "qwen2", "qwen3", "qwen3_5_text", "gemma", "gemma2", "gemma3_text", "e4b", "12b"]


def decoder_of(family, **settings):
    model = tiny.gemma(family) if family in ("e4b", "12b") else tiny.decoder(family, **settings)
    return Decoder(family, model, tiny.tokenizer())


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize("family", FAMILIES)
def test_the_rules_change_the_backward_pass_and_not_one_bit_of_the_forward_pass(family, dtype):
    decoder = decoder_of(family)
    decoder.model.to(dtype)
    logits, true_jacobian = decoder.own_logits(IDS), passage_jacobians(decoder, IDS, [0], 32)
    with relevance_rules(decoder):
        assert torch.equal(decoder.own_logits(IDS), logits)
    relevance = passage_jacobians(decoder, IDS, [0], 32, rules="relevance")
    assert relevance.isfinite().all() and (relevance - true_jacobian).norm() > 0.02 * true_jacobian.norm()
    assert torch.equal(passage_jacobians(decoder, IDS, [0], 32), true_jacobian)


@pytest.mark.parametrize("family", ["llama", "gemma"])
def test_a_block_s_matrix_is_the_one_derived_by_hand(family):
    """With attention silenced, a block is y = x + D(act(a) * b), where a = G n, b = U n and n = w * x / rms(x).

    Under the rules n has the slope s = w / rms(x), act(a) = a * g has the slope g, and the product's slope is halved:
    dy/dx = I + D (diag(g * b) G + diag(act(a)) U) diag(s) / 2. Llama has SiLU and w; Gemma has GELU and 1 + w.
    """
    decoder, inputs = decoder_of(family), {}
    block = decoder.blocks[-1]
    block.self_attn.o_proj.weight.zero_()
    weight = block.post_attention_layernorm.weight.normal_(0.5, 0.3)
    decoder.forward(torch.tensor([IDS]), [2], lambda layer, hidden: inputs.setdefault(layer, hidden))
    gate, up, down = (getattr(block.mlp, f"{name}_proj").weight for name in ("gate", "up", "down"))

    def by_hand(x):
        s = (weight if family == "llama" else 1 + weight) / (x.square().mean() + 1e-6).sqrt()
        a, b = gate @ (s * x), up @ (s * x)
        g = a.sigmoid() if family == "llama" else gelu(a, approximate="tanh") / a
        return torch.eye(len(x)) + down @ ((g * b).diag() @ gate + (a * g).diag() @ up) @ s.diag() / 2

    expected = torch.stack([by_hand(x) for x in inputs[2][0, 16:-1]]).mean(dim=0)
    [found] = passage_jacobians(decoder, IDS, [2], 32, rules="relevance")
    assert torch.allclose(found, expected, atol=1e-5) and (expected - torch.eye(32)).abs().max() > 0.01


def test_attention_and_its_own_norms_keep_their_true_gradients():
    decoder = decoder_of("qwen3")
    with relevance_rules(decoder):
        hooked = [name for name, part in decoder.blocks[0].named_modules() if part._forward_hooks]
    assert hooked == ["mlp.act_fn", "input_layernorm", "post_attention_layernorm"]
    assert hasattr(decoder.blocks[0].self_attn, "q_norm")


@pytest.mark.parametrize(
    ("family", "settings", "part"),
    [
        ("gpt2", {}, "LayerNorm"),
        ("mistral", {}, "MistralMLP"),
        ("qwen3_next", {}, "Qwen3Next"),
        ("llama", {"hidden_act": "relu"}, "ReLU"),
    ],
)
def test_an_unknown_norm_mlp_or_activation_is_refused_and_leaves_no_hook(family, settings, part):
    decoder = decoder_of(family, **settings)
    with pytest.raises(UserError, match=f"its blocks have a {part}"):
        passage_jacobians(decoder, IDS, [0], 32, rules="relevance")
    assert not any(module._forward_hooks or module._forward_pre_hooks for module in decoder.blocks.modules())


def test_a_checkpoint_does_not_resume_under_other_rules(cli, tiny_dir, tmp_path, monkeypatch):
    (tmp_path / "tiny").symlink_to(tiny_dir)
    monkeypatch.chdir(tmp_path)
    flags = ("--model", "tiny", "--corpus", ROOT / "tests/stored/passages.txt")
    shutil.copy(ROOT / "tests/stored/fit-v1.checkpoint", "old.pt.checkpoint")
    assert "other settings (rules)" in cli("fit-lens", "old.pt", "--relevance", *flags).refusal

    with monkeypatch.context() as patched:
        patched.setattr(Lens, "save", lambda *_: (_ for _ in ()).throw(UserError("Stopped before saving.")))
        assert "Stopped" in cli("fit-lens", "new.pt", "--relevance", *flags).err
    assert "other settings (rules)" in cli("fit-lens", "new.pt", *flags).refusal
    assert "a relevance lens" in cli("fit-lens", "new.pt", "--relevance", *flags).out
    assert cli("read", "Hi", "--model", "tiny", "--lens", "new.pt", "--json").json["lens"] == "relevance"
    assert "under the relevance rules" in cli("check", "--model", "tiny", "--lens", "new.pt").out


def test_check_compares_a_lens_with_the_matrices_of_its_own_rules(tmp_path):
    decoder = decoder_of("llama")
    for rules, other_rules in (("jacobian", "relevance"), ("relevance", "jacobian")):
        path = tmp_path / f"{rules}.pt"
        fitting.fit_lens(decoder, [agreement.PASSAGE], path, n_tokens=agreement.PROBE_TOKENS, rules=rules)
        lens = load_lens(path, decoder)
        assert min(agreement.lens_likeness(decoder, lens).values()) > 0.999
        assert max(agreement.lens_likeness(decoder, Lens(lens.jacobians, 1, other_rules)).values()) < 0.95


def test_asking_for_a_relevance_lens_that_the_model_lacks_is_refused(cli, tiny_flags):
    assert "has no relevance lens" in cli("read", "Hi", "--relevance-lens", *tiny_flags).refusal
    assert "not both" in cli("read", "Hi", "--relevance-lens", "--logit-lens", *tiny_flags).refusal


@pytest.mark.parametrize(("mode", "kind"), [("rlens", "relevance"), ("none", "jacobian")])
def test_a_lens_in_the_j_plus_plus_layout_reads_as_the_same_matrices_do_in_ours(cli, tiny_flags, tmp_path, mode, kind):
    matrices = torch.load(tiny_flags[-1])["J"]
    config = {"lens_type": "jacobian", "lrp_mode": mode, "num_prompts_trained_on": 7}
    contents = {"parameters": {"jacobians": matrices}, "source_layers": sorted(matrices), "config": config}
    torch.save(contents, tmp_path / "jpp.pt")
    read = ("read", "Hi", "--max-new-tokens", 2, "--json", *tiny_flags[:-1])
    ours, theirs = cli(*read, tiny_flags[-1]).json, cli(*read, tmp_path / "jpp.pt").json
    assert theirs == ours | {"lens": kind}

    contents["parameters"]["jacobians"] = {layer: matrix.expand(4, -1, -1) for layer, matrix in matrices.items()}
    torch.save(contents, tmp_path / "experts.pt")
    assert "not one square matrix" in cli(*read, tmp_path / "experts.pt").refusal
