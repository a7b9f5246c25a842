"""Any decoder is read rightly, or refused: tiny random-weight models of many families."""

from dataclasses import replace

import pytest
import torch
from torch import nn

from jspace_explorer.explorer.errors import UserError
from jspace_explorer.live.capture import capturing
from jspace_explorer.live.capture.questions import question_from
from jspace_explorer.live.lens import agreement
from jspace_explorer.live.lens.jacobian import passage_jacobians
from jspace_explorer.live.presets import ModelSpec
from jspace_explorer.live.torch import devices
from jspace_explorer.live.torch.decoder import Decoder
from jspace_explorer.live.torch.generation import generate
from jspace_explorer.live.torch.lens import LOGIT_LENS
from jspace_explorer.live.torch.loading import Loaded
from tests.support import tiny
from tests.support.synthetic import read_jsonl

HYBRIDS = ("qwen3_5_text", "qwen3_next", "granitemoehybrid", "falcon_h1")


def decoder_of(family):
    return Decoder(family, tiny.decoder(family), tiny.tokenizer())


def captured(decoder, out, **options):
    questions = [question_from({"prompt": f"{n} and " * n + "so?", "answer": "x"}, n, "") for n in (1, 2, 4)]
    capturing.capture(Loaded(ModelSpec(decoder.name), decoder, LOGIT_LENS), questions, out, n_new=3, **options)
    return [trace["logprob_features"]["bl_mean_logprob"] for trace in read_jsonl(out)]


@pytest.mark.parametrize("family", tiny.FAMILIES)
def test_a_family_is_read_through_to_its_own_logits_alone_and_in_a_padded_batch(family):
    decoder, ids = decoder_of(family), [2, 50, 60, 70]
    steps = list(generate(decoder, [ids], 2, [3], stop_ids=frozenset(), whole_prompt=True))
    hidden = torch.cat([step.hidden[0] for step in steps], dim=1)
    expected = decoder.model(torch.tensor([ids + steps[0].tokens])).logits
    assert torch.allclose(decoder.unembed(hidden), expected, atol=1e-3 * expected.abs().max())
    assert agreement.can_batch(decoder)


@pytest.mark.parametrize(
    ("family", "scale", "softcap"),
    [
        ("llama", 1, None),
        ("falcon_h1", 0.25, None),
        ("hyperclovax", 4, None),
        ("granite", 0.25, None),
        ("gemma2", 1, 30),
    ],
)
def test_the_logit_scale_and_softcap_are_measured(family, scale, softcap):
    behaviour = decoder_of(family).behaviour
    assert (behaviour.logit_scale, behaviour.softcap) == (scale, softcap)


@pytest.mark.parametrize("family", HYBRIDS)
def test_a_hybrid_model_captures_in_batches_and_fits(family, tmp_path, monkeypatch):
    decoder = decoder_of(family)
    monkeypatch.setattr(decoder, "stop_ids", frozenset())
    assert not decoder.behaviour.caches_keys_only
    together, singly = (captured(decoder, tmp_path / f"{size}.jsonl", batch_size=size) for size in (3, 1))
    assert together == pytest.approx(singly, abs=1e-3)
    assert passage_jacobians(decoder, list(range(40, 60)), [1], 2, torch.eye(32)[:2]).abs().sum() > 0


def test_a_model_that_does_more_to_its_logits_is_refused():
    model = tiny.decoder("llama")
    model.model.register_forward_hook(lambda _, __, output: replace(output, last_hidden_state=output[0].roll(1, -1)))
    with pytest.raises(UserError, match="do not give its own logits"):
        _ = Decoder("odd", model, tiny.tokenizer()).behaviour


def test_a_model_whose_cache_we_use_wrongly_is_refused():
    decoder = decoder_of("llama")
    dropped = {"cache": None, "attention_mask": None}
    decoder.body.register_forward_pre_hook(lambda _, args, kw: (args, kw | dropped), with_kwargs=True)
    with pytest.raises(UserError, match="with its cache"):
        _ = decoder.behaviour


def test_a_model_that_ignores_padding_is_captured_singly(tmp_path, capsys):
    decoder = decoder_of("llama")
    expected = captured(decoder, tmp_path / "sound.jsonl")
    decoder.body.register_forward_pre_hook(lambda _, args, kw: (args, kw | {"attention_mask": None}), with_kwargs=True)
    assert captured(decoder, tmp_path / "unmasked.jsonl") == pytest.approx(expected, abs=1e-4)
    assert "prompts go singly" in capsys.readouterr().err


def test_cuda_s_memory_efficient_attention_is_off_during_every_pass(gemma):
    seen = []
    gemma.decoder.forward(
        torch.tensor([[2]]), [0], lambda *_: seen.append(torch.backends.cuda.mem_efficient_sdp_enabled())
    )
    assert seen == [False] and torch.backends.cuda.mem_efficient_sdp_enabled()


def test_an_embedding_table_too_large_for_mps_stays_on_the_cpu():
    model, ids = tiny.gemma("e4b"), torch.tensor([[2, 261]])
    large = model.get_decoder().embed_tokens_per_layer
    expected = large(ids)
    devices.place(model, torch.device("cpu"), large.weight.numel() - 1)
    assert torch.equal(large(ids), expected)

    model = tiny.gemma("e4b")
    large = model.get_decoder().embed_tokens_per_layer
    devices.place(model, torch.device("meta"), large.weight.numel() - 1)
    on_cpu = [m for m in model.modules() if isinstance(m, nn.Embedding | nn.Linear) and m.weight.device.type == "cpu"]
    assert on_cpu == [large] and large(ids).is_meta
