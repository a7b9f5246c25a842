"""The lens's numbers, against jacobian-lens's and against the obvious slow computation."""

import json

import numpy as np
import pytest
import torch

from jspace_explorer.live.run.request import PinRequest, Prompt, Request
from jspace_explorer.live.run.results import collect, read_result
from jspace_explorer.live.torch import readout
from jspace_explorer.live.torch.decoder import Decoder
from jspace_explorer.live.torch.devices import onednn_linear
from jspace_explorer.live.torch.generation import generate
from jspace_explorer.live.torch.lens import LOGIT_LENS
from jspace_explorer.live.torch.running import pin_later, run
from tests.support import processes, tiny


@pytest.mark.parametrize("lens", ["jacobian", "logit"])
@pytest.mark.parametrize("index", [0, 1])
def test_read_matches_the_reference_readouts(cli, shared, reference_flags, index, lens):
    case = json.loads((shared / "reference/readouts.json").read_text())[index]
    flags = ["--raw", "--max-new-tokens", 0, "--pin", case["pinned"], "--json", *["--logit-lens"] * (lens == "logit")]
    found, expected = cli("read", case["prompt"], *flags, *reference_flags).json, case[lens]
    assert found["input_ids"] == case["input_ids"] and found["layers"] == list(range(30))
    assert np.allclose(found["entropy"], expected["entropy"], rtol=0, atol=0.002)
    # The lens file is fp16, which can swap near ties.
    assert np.mean(np.array(found["top_ids"])[..., :3] == expected["top_ids"]) > 0.99
    assert np.allclose(found["pinned"][case["pinned"]], expected["pinned_rank"], rtol=0.02, atol=1)


def test_parity_with_jacobian_lens(smollm2):
    jlens = pytest.importorskip("jlens", reason='It needs the opt-in: pip install ".[jacobian-lens]"')
    prompt, decoder = "The Eiffel Tower stands in the capital of", smollm2.decoder
    ours = read_result(collect(run(smollm2, Request(Prompt(prompt, raw=True), 0))))
    model = jlens.from_hf(decoder.model, decoder.tokenizer, force_bos=False)
    by_layer, _, ids = jlens.JacobianLens.load(smollm2.spec.lens).apply(model, prompt)
    assert ids.flatten().tolist() == ours["input_ids"]
    for layer, logits in by_layer.items():
        entropy = torch.distributions.Categorical(logits=logits.float()).entropy()
        assert np.allclose(ours["entropy"][layer], entropy, rtol=0, atol=0.002)


@pytest.mark.parametrize("chunk", [2**24, 3 * 49152])
@pytest.mark.parametrize("onednn", [False, *[True] * torch.backends.mkldnn.is_available()])
def test_the_chunked_readout_equals_a_full_sort(smollm2, monkeypatch, chunk, onednn):
    monkeypatch.setattr(readout, "CPU_CHUNK_LOGITS", chunk)
    monkeypatch.setattr(readout, "prefers_onednn", lambda _: onednn)
    hidden = torch.randn(2, 7, smollm2.decoder.d_model, generator=torch.Generator().manual_seed(0))
    found = readout.summarise(smollm2.decoder, hidden, top_k=10, targets=torch.tensor([5, 40000]), best_of=[7, 8])
    decoder, logits = smollm2.decoder, smollm2.decoder.unembed(hidden)
    probs, order = logits.double().softmax(dim=-1).sort(descending=True)
    # Deep in the vocabulary, logits are closer than two kernels' rounding. So ranks are of the same kernel's logits.
    same = decoder.finish(onednn_linear(decoder.normed(hidden), decoder.head.weight, None)) if onednn else logits
    assert torch.allclose(same, logits, atol=1e-3)
    ranks = same.argsort(descending=True).argsort()
    assert np.array_equal(found.top_ids, order[..., :10])
    assert np.allclose(found.top_probs, probs[..., :10], atol=1e-4)
    assert np.allclose(found.entropy, torch.special.entr(probs).sum(dim=-1), atol=1e-3)
    expected = torch.cat([ranks[..., [5, 40000]], ranks[..., [7, 8]].amin(dim=-1, keepdim=True)], dim=-1)
    assert np.abs(found.ranks - expected.numpy()).max() <= 1


@pytest.mark.parametrize("offset", [-200, 0, 200])
@pytest.mark.parametrize("vocab_size", [2048, 2100])
def test_entropy_and_top_tokens_hold_for_logits_far_from_zero(offset, vocab_size):
    decoder = Decoder("tiny", tiny.decoder("phi", vocab_size=vocab_size), tiny.tokenizer())
    decoder.head.bias += offset
    decoder.head.bias[-1] += 5
    hidden = torch.randn(9, tiny.WIDTH)
    found = readout.summarise(decoder, hidden, top_k=3, targets=torch.tensor([0]))
    probs = decoder.unembed(hidden).double().softmax(dim=-1)
    assert np.array_equal(found.top_ids, probs.topk(3).indices)
    assert np.allclose(found.entropy, torch.special.entr(probs).sum(dim=-1), atol=1e-3)


@pytest.mark.parametrize("n_tokens", [32, 256])
def test_working_memory_at_gemma_s_vocabulary_stays_under_1_gb(n_tokens):
    decoder = Decoder("tiny", tiny.gemma("12b", vocab_size=2**18), tiny.tokenizer())
    hidden = torch.randn(tiny.N_LAYERS, n_tokens, tiny.WIDTH)
    with processes.memory_samples() as samples:
        readout.summarise(decoder, hidden, top_k=10, targets=torch.tensor([7]), not_words=torch.zeros(2**18))
    assert len(samples) > 3 and max(samples) - samples[0] < 1e9


def test_the_last_layer_is_the_model_s_own_logits_softcap_included(gemma):
    decoder, ids = gemma.decoder, [2, *range(40, 60)]
    expected = decoder.model(torch.tensor([ids])).logits[0]
    hidden = next(generate(decoder, [ids], 1, [5], whole_prompt=True)).hidden[:, 0]
    assert (decoder.head(decoder.normed(hidden)).abs().max() - expected.abs().max()) > 1
    for lens in (gemma.lens, LOGIT_LENS):
        assert torch.allclose(decoder.unembed(lens.transport(hidden, [5]))[0], expected, atol=1e-4)


def test_cached_generation_past_the_sliding_window_equals_one_uncached_pass(gemma):
    decoder, ids, layers = gemma.decoder, [2, 50, 60, 70], list(range(5))
    steps = list(generate(decoder, [ids], 24, layers, stop_ids=frozenset(), whole_prompt=True))
    tokens = [step.tokens[0] for step in steps]
    plain = decoder.model(torch.tensor([ids + tokens[:-1]]), use_cache=False, output_hidden_states=True)
    assert len(set(tokens)) > 3
    assert plain.logits[0, len(ids) - 1 :].argmax(dim=-1).tolist() == tokens
    cached = torch.cat([step.hidden for step in steps], dim=2)
    assert torch.allclose(cached, torch.stack(plain.hidden_states[1:6]), atol=2e-3)


def test_a_word_pinned_afterwards_has_the_ranks_it_would_have_had_under_both_lenses(gemma):
    prompt = Prompt("Which letter?")
    during, without = (collect(run(gemma, Request(prompt, 12, pins))) for pins in (['"z"'], []))
    request = PinRequest('"z"', *(without[key] for key in ("model", "lens_sha256", "input_ids", "n_prompt")))
    [(token, later)] = collect(pin_later(gemma, request, 100))["pins"].items()
    assert later["ranks"].keys() == {"jacobian", "logit"}
    for kind, ranks in later["ranks"].items():
        assert np.allclose(ranks, during["pins"][token]["ranks"][kind], rtol=0, atol=1)
