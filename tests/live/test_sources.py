"""Our reads, lenses and token ids against the sources that they must match."""

import json
from dataclasses import replace

import pytest
import torch
from tokenizers import Tokenizer

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.live.capture.tracing import trace_batch
from jspace_explorer.live.lens import agreement
from jspace_explorer.live.lens.jacobian import passage_jacobians
from jspace_explorer.live.lens.relevance import relevance_rules
from jspace_explorer.live.presets import SMOLLM2, spec_for
from jspace_explorer.live.run.protocols import Protocol
from jspace_explorer.live.run.request import Prompt, Request
from jspace_explorer.live.run.results import collect
from jspace_explorer.live.torch import engine
from jspace_explorer.live.torch.decoder import Decoder
from jspace_explorer.live.torch.lens import load_lens
from jspace_explorer.live.torch.loading import load
from jspace_explorer.live.torch.running import run
from jspace_explorer.live.torch.tokenizer import load_tokenizer
from tests.support import tiny
from tests.support.synthetic import read_jsonl, write_csv, write_jsonl


@pytest.fixture
def in_bf16(tiny_dir):
    return load(replace(spec_for(str(tiny_dir), str(tiny_dir / "lens.pt")), bf16=True))


@pytest.mark.parametrize("protocol", [Protocol.CAMPAIGN, Protocol.ROUTER])
def test_a_published_protocol_caps_in_bf16_and_ranks_by_sorting(in_bf16, protocol):
    decoder, tokens = in_bf16.decoder, list(range(6, 206))
    hidden = torch.randn(len(decoder.band), len(tokens), tiny.WIDTH, generator=torch.Generator().manual_seed(0))
    moved = in_bf16.lens.transport(hidden, decoder.band)
    found = engine.read_band(in_bf16, in_bf16.lens, hidden, tokens, protocol)
    for position, token in enumerate(tokens):
        capped = (30 * torch.tanh(decoder.head(decoder.norm(moved[:, position].bfloat16())) / 30)).float()
        for layer, logits in enumerate(capped):
            places = logits.argsort(descending=True).argsort()
            assert found.rank[position, layer] == places[token]
            assert found.hedge_rank[position, layer] == places[decoder.vocabulary.hedge_ids].min()
            entropy = torch.distributions.Categorical(logits=logits).entropy()
            assert found.entropy[position, layer] == pytest.approx(float(entropy), abs=1e-4)
    ours = engine.read_band(in_bf16, in_bf16.lens, hidden, tokens, Protocol.STANDARD)
    assert (ours.rank != found.rank).any() and abs(ours.entropy - found.entropy).max() > 0.001


def test_a_run_and_a_capture_both_read_as_their_protocol_says(in_bf16):
    prompt = Prompt("Why?")
    readout = collect(run(in_bf16, Request(prompt, 1, protocol=Protocol.ROUTER)))
    ids = readout["input_ids"][: readout["n_prompt"]]

    def entropy_under(protocol):
        [trace] = trace_batch(in_bf16, [prompt], [ids], n_new=1, protocol=protocol)
        return pytest.approx(trace["onset_workspace_features"]["mean_entropy"], abs=1e-5)

    assert readout["features"]["ws_mean_entropy"] == entropy_under(Protocol.ROUTER)
    assert readout["features"]["ws_mean_entropy"] != entropy_under(Protocol.STANDARD)


def test_a_capture_with_the_other_ranks_opens_but_does_not_resume(cli, tiny_flags, tmp_path):
    questions, out = write_csv(tmp_path / "q.csv", ["question", "answer"], [("Why?", "So")]), tmp_path / "out.jsonl"
    command = ("capture", questions, out, "--protocol", "router", "--bf16", "--max-new-tokens", 1, *tiny_flags)
    assert cli(*command).code == 0
    [trace] = read_jsonl(out)
    del trace["capture"]["ranks"]
    write_jsonl(out, [trace])
    assert "ranks were not computed as upstream's" in cli(*command).refusal


@pytest.mark.parametrize(
    "recorded",
    [
        {"config": {"hf_model_name": "google/tiny"}},
        {"provenance": {"model_id": "google/tiny"}},
        {"provenance": {"model": "google/tiny"}},
    ],
)
def test_a_lens_that_names_another_model_is_refused_and_for_a_folder_it_is_noted(tiny_dir, tmp_path, recorded):
    torch.save({"J": {0: torch.eye(tiny.WIDTH)}, **recorded}, path := tmp_path / "lens.pt")
    model, tokenizer = tiny.gemma("12b"), tiny.tokenizer()
    with pytest.raises(UserError, match="fitted for google/tiny, and this model is google/tiny-it"):
        load_lens(path, Decoder("google/tiny-it", model, tokenizer))
    assert load_lens(path, Decoder("a-mirror/Tiny", model, tokenizer)).kind == "jacobian"
    (folder := tmp_path / "my-copy").symlink_to(tiny_dir)
    assert "fitted for google/tiny" in load(spec_for(str(folder), str(path))).lens_note


def test_an_r_lens_is_named_so_and_checked_under_its_own_rules_up_to_its_own_target(tmp_path):
    decoder = Decoder("llama", tiny.decoder("llama"), tiny.tokenizer())
    # Its matrices are those of the same model without its last block.
    shorter = Decoder("llama", tiny.decoder("llama"), tiny.tokenizer())
    del shorter.blocks[-1]
    shorter.n_layers -= 1
    ids = agreement.sample_ids(decoder, agreement.PROBE_TOKENS)
    matrices = [*passage_jacobians(shorter, ids, [0, 1], 32, rules="relevance"), torch.eye(tiny.WIDTH)]
    provenance = {"target_layer": 2, "config_json": json.dumps({"estimator": "relp", "rules": {"ln_rule": True}})}
    torch.save({"J": dict(enumerate(matrices)), "provenance": provenance}, tmp_path / "lens.pt")
    lens = load_lens(tmp_path / "lens.pt", decoder)
    assert lens.kind == "relevance" and min(agreement.lens_likeness(decoder, lens).values()) > 0.999
    assert min(agreement.lens_likeness(decoder, replace(lens, target=-1)).values()) < 0.95


def test_the_gate_on_a_per_layer_input_keeps_its_true_gradient_under_the_relevance_rules():
    decoder = Decoder("e4b", tiny.gemma("e4b"), tiny.tokenizer())
    block, z = decoder.blocks[0], torch.linspace(-2, 2, 8).requires_grad_()

    def slopes():
        return [torch.autograd.grad(activation(z).sum(), z)[0] for activation in (block.act_fn, block.mlp.act_fn)]

    true_gate, true_mlp = slopes()
    with relevance_rules(decoder):
        gate, mlp = slopes()
    assert torch.equal(gate, true_gate) and not torch.allclose(mlp, true_mlp)


def test_smollm2_s_ids_are_those_of_its_own_tokenizer_file(smollm2_files):
    ours, theirs = load_tokenizer(SMOLLM2.model, None), Tokenizer.from_file(f"{smollm2_files}/tokenizer.json")
    for text in ("a  1", "It is\n\n12.", "Add ½ a cup.", "Plain words"):
        assert ours(text).input_ids == theirs.encode(text).ids
