"""A live run from prompt to score, and what it refuses."""

import json
import os
import shutil
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch

from jspace_explorer.explorer.data import STARTER_DETECTOR
from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.readouts.examples import BRIEF
from jspace_explorer.explorer.readouts.schema import recorded
from jspace_explorer.explorer.study.features import FEATURES
from jspace_explorer.live import service
from jspace_explorer.live.detectors import Frozen, assess, detector_for
from jspace_explorer.live.presets import GEMMA_12B, GEMMA_E4B, SMOLLM2, best_fit, spec_for
from jspace_explorer.live.run.protocols import Protocol
from jspace_explorer.live.run.request import Prompt, Request
from jspace_explorer.live.run.results import collect, read_result
from jspace_explorer.live.run.tokens import encode
from jspace_explorer.live.service import LiveService
from jspace_explorer.live.torch import columns
from jspace_explorer.live.torch.loading import load
from jspace_explorer.live.torch.running import run
from jspace_explorer.live.ui.handlers import Handlers
from tests.support import ROOT
from tests.support.tiny import BOS, END_OF_TURN, WIDTH

QUESTION = Prompt("What is the capital of France?")


def readout_of(loaded, prompt=QUESTION, n_new=6, **more):
    return collect(run(loaded, Request(prompt, n_new, **more)))


def n_hooks(loaded):
    return sum(len(block._forward_hooks) for block in loaded.decoder.blocks)


@pytest.mark.parametrize("raw", [True, False])
def test_a_gemma_prompt_has_one_bos_and_two_under_the_campaign_s_protocol(gemma, raw):
    ids = encode(gemma.decoder, Prompt("Hi", raw=raw), limit=100, n_new=1)
    assert ids[0] == BOS and ids.count(BOS) == 1
    assert encode(gemma.decoder, Prompt("Hi", raw=raw), limit=100, n_new=1, protocol=Protocol.CAMPAIGN) == [BOS, *ids]


def test_the_end_token_stops_the_answer_and_counts_only_under_the_campaign_s_protocol(gemma, monkeypatch):
    assert END_OF_TURN in gemma.decoder.stop_ids
    for protocol, n_new, extra in ((Protocol.STANDARD, 96, 0), (Protocol.CAMPAIGN, None, 1)):
        monkeypatch.setattr(gemma.decoder, "stop_ids", frozenset())
        endless = readout_of(gemma, n_new=n_new, protocol=protocol)
        answer = endless["input_ids"][endless["n_prompt"] :]
        end = next(token for token in answer[3:] if token not in answer[:3])
        monkeypatch.setattr(gemma.decoder, "stop_ids", frozenset([end]))
        ended = readout_of(gemma, n_new=n_new, protocol=protocol)
        assert (endless["stop"], ended["stop"]) == ("limit", "end")
        assert ended["features"]["bl_answer_len"] == answer.index(end) + extra


def test_a_model_that_stops_at_once_gets_a_message_and_no_score(gemma, starter, monkeypatch):
    monkeypatch.setattr(gemma.decoder, "stop_ids", frozenset(range(300)))
    risk = assess(None, readout_of(gemma), starter)
    assert risk["score"] is None and "at once" in risk["reason"]


@pytest.mark.slow
@pytest.mark.parametrize("preset", [GEMMA_12B, GEMMA_E4B], ids=["frozen", "router"])
def test_gemma_goes_from_loading_in_bf16_to_heatmap_to_the_published_detector(gemma, real, preset):
    loaded, detector = load(replace(gemma.spec, bf16=True)), detector_for(preset)
    readout = readout_of(loaded, n_new=None, protocol=detector.protocol)
    risk = assess(detector, readout, real)
    assert readout["features"].keys() == FEATURES.keys()
    assert np.shape(read_result(readout)["entropy"]) == (6, len(readout["tokens"]))
    assert 0 <= risk["score"] <= 1 and len(risk["drivers"]) == 6
    assert "from the training data" in risk["warnings"][0] and "unvalidated" in risk["caveat"]


def test_a_detector_is_used_only_on_runs_like_those_it_was_made_for(gemma, starter):
    def reason(spec, **changes):
        return assess(detector_for(spec), plain | changes, starter)["reason"]

    plain = readout_of(gemma)
    assert "No detector" in reason(spec_for(GEMMA_12B.model, "another-lens.pt"))
    assert "bf16" in reason(GEMMA_12B)
    assert "campaign protocol" in reason(GEMMA_12B, precision="bfloat16", protocol="router")
    assert "router protocol" in reason(GEMMA_E4B, precision="bfloat16", protocol="campaign")
    assert "conversation" in reason(SMOLLM2, prompt=plain["prompt"] | {"history": [["Hi", "Hello"]]})


@pytest.mark.slow
def test_smollm2_answers_and_gets_the_starter_detector_s_score(cli, tmp_path):
    path = tmp_path / "readout.json"
    found = cli("read", QUESTION.text, "--model", SMOLLM2.model, "--pin", "Paris", "--save", path, "--json").json
    assert "Paris" in found["answer"] and not found["hit_token_limit"]
    assert found["risk"]["detector"] == "the starter detector" and 0 < found["risk"]["score"] < 1
    assert 0 in found["pinned"]["Paris"][-1]
    saved = json.loads(path.read_text())
    assert saved["lenses"].keys() == {"jacobian", "relevance", "logit"} and saved["risk"] == found["risk"]


def test_the_recorded_examples_have_today_s_starter_detector_s_risk(starter):
    readout, detector = recorded()["confident-error"], detector_for(SMOLLM2)
    risk, evaluation = assess(detector, readout, starter), starter.open("starter")
    assert risk["score"] == pytest.approx(readout["risk"]["score"]) and risk["standing"] == readout["risk"]["standing"]
    rows, _ = detector.scores_in(evaluation)
    assert evaluation.study.wrong[rows].tolist() == json.loads(STARTER_DETECTOR.read_text())["wrong"]


def test_save_replaces_only_a_saved_readout(cli, tiny_flags, tmp_path):
    def save(path):
        return cli("read", "Hi", "--max-new-tokens", 1, "--save", path, *tiny_flags)

    path = shutil.copy(ROOT / "tests/stored/readout-v1.json", tmp_path / "out.json")
    assert save(path).code == save(path).code == 0 and json.loads(path.read_text())["prompt"]["text"] == "Hi"
    for content in (b"question,answer\n", b'{"about": "jspace-readout"}', b'["jspace-readout"]', b"\x80\x02"):
        path.write_bytes(content)
        assert "not a saved readout" in save(path).refusal and path.read_bytes() == content
    assert "is a folder" in save(tmp_path).refusal


def test_read_takes_earlier_turns_and_says_that_it_has_no_system_prompt(cli, tiny_flags):
    flags = "--max-new-tokens", 1, *tiny_flags
    assert "Ada" in "".join(cli("read", "Why?", "--turn", "Who?", "--turn", "Ada", "--json", *flags).json["tokens"])
    assert "its question, then its answer" in cli("read", "Why?", "--turn", "Who?", *flags).refusal
    assert BRIEF in cli("read", "Hi", *flags).out and BRIEF not in cli("read", "Hi", "--system", "Be.", *flags).out


def test_a_model_without_a_lens_gets_the_logit_lens_labelled(cli, tiny_dir):
    printed = cli("read", "Hi", "--model", tiny_dir, "--max-new-tokens", 2).out
    assert "logit lens" in printed and "cut off at the token limit" in printed


def test_repeated_tokens_keep_their_columns_and_split_characters_stay_readable(smollm2):
    found = read_result(readout_of(smollm2, Prompt(" the cat the", raw=True), 0))
    assert found["tokens"] == [" the", " cat", " the"] and len(found["entropy"][0]) == 3
    found = readout_of(smollm2, Prompt("猫" * 8, raw=True), 6)
    assert all("猫" in label for label in found["tokens"][: found["n_prompt"]])
    assert found["answer"].startswith("猫")
    texts = list(found["vocab"].values())
    assert "\\xe7" in texts and "\ufffd" not in texts


def test_a_pin_of_several_tokens_says_which_is_tracked(smollm2):
    [note] = read_result(readout_of(smollm2, n_new=0, pins=["Ouagadougou"]))["notes"]
    assert "tracking its first" in note


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        ({"J": {0: torch.eye(WIDTH + 1)}}, "fitted for another model"),
        ({"jacobian_sum": torch.eye(WIDTH)}, "fit checkpoint"),
        ({"weight": torch.eye(WIDTH)}, "not a lens"),
        ({"J": os.getcwd}, "plain tensors"),
    ],
)
def test_a_wrong_lens_file_is_refused_by_name(cli, tiny_dir, tmp_path, contents, message):
    torch.save(contents, tmp_path / "lens.pt")
    assert message in cli("read", "Hi", "--model", tiny_dir, "--lens", tmp_path / "lens.pt").refusal


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ([" "], "empty"),
        (["x" * 3000], "over the limit of 2,048"),
    ],
)
def test_a_bad_request_is_refused(cli, tiny_flags, args, message):
    assert message in cli("read", *args, *tiny_flags).refusal


def test_a_missing_model_missing_torch_and_full_memory_each_get_a_message(cli, tiny_flags, tmp_path, monkeypatch):
    assert "Could not load the model" in cli("read", "Hi", "--model", tmp_path).refusal

    def full(*_, **__):
        raise torch.OutOfMemoryError("CUDA out of memory.")

    monkeypatch.setattr(columns, "summarise", full)
    assert "ran out of memory" in cli("read", "Hi", *tiny_flags).refusal
    monkeypatch.setattr(service, "find_spec", lambda _: None)
    assert ".[live]" in cli("read", "Hi").refusal


def test_a_visitor_can_name_only_a_configured_model(tiny_dir):
    with pytest.raises(UserError, match="not one of those configured"):
        collect(LiveService([SMOLLM2.model]).patches(str(tiny_dir), Request(QUESTION)))


@pytest.mark.parametrize(
    ("memory", "expected"), [(80, GEMMA_12B), (24, GEMMA_E4B), (16, replace(GEMMA_12B, four_bit=True)), (0, SMOLLM2)]
)
def test_the_default_is_the_best_model_that_fits(memory, expected):
    assert best_fit(memory, can_quantise=True) == expected


def test_a_cancelled_or_failed_run_leaves_no_hooks(gemma):
    readout_of(gemma)
    before, patches = n_hooks(gemma), run(gemma, Request(QUESTION, 20))
    next(patches), next(patches)
    assert n_hooks(gemma) == before
    patches.close()
    with pytest.raises(ZeroDivisionError):
        gemma.decoder.forward(torch.tensor([[BOS]]), range(6), lambda *_: 1 / 0)
    assert n_hooks(gemma) == before


def test_the_page_runs_the_model_on_one_thread_whichever_asks(tiny_dir, starter):
    handlers, ran_on = Handlers(LiveService([str(tiny_dir)]), starter), []
    block = handlers.service.loaded(str(tiny_dir)).decoder.blocks[0]
    block.register_forward_hook(lambda *_: ran_on.append(threading.current_thread()))
    texts = handlers.stream(
        "ticket", json.dumps({"request": {"prompt": {"text": "Hi"}, "max_new_tokens": 4}}), "visitor"
    )
    while ThreadPoolExecutor(1).submit(next, texts, None).result():
        pass
    assert len(ran_on) > 2 and len(set(ran_on)) == 1


def test_a_trace_is_run_under_its_study_s_protocol_by_that_study_s_model_only(tiny_dir, starter, monkeypatch):
    handlers = Handlers(LiveService([str(tiny_dir)]), starter)
    monkeypatch.setattr(Frozen, "spec", spec_for(str(tiny_dir)))
    monkeypatch.setattr(handlers, "patches", lambda _, request: [{"set": {"protocol": request.protocol}}])
    for study, protocol in (("campaign", "campaign"), ("starter", "standard")):
        *_, text = handlers.stream(
            "ticket", json.dumps({"request": {"prompt": {"text": "Hi"}}, "study": study}), "visitor"
        )
        assert json.loads(text.splitlines()[1]) == {"set": {"protocol": protocol}}


def test_a_run_that_is_stopped_in_the_queue_never_starts(tiny_dir, starter):
    handlers = Handlers(LiveService([str(tiny_dir)]), starter)
    handlers.stop("mine")
    call = json.dumps({"request": {"prompt": {"text": "Hi"}, "max_new_tokens": 1}})
    assert list(handlers.stream("mine", call, "visitor"))[-1] == "mine\n\n"
    assert '"risk"' in list(handlers.stream("another's", call, "visitor"))[-1]


def test_simultaneous_runs_each_get_their_own_readout(gemma):
    prompts = [Prompt(f"Visitor {n} asks " + "why " * n) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(lambda prompt: readout_of(gemma, prompt), prompts))
    assert together == [readout_of(gemma, prompt) for prompt in prompts]
