import numpy as np
import pytest

from jspace_explorer.explorer.store.files import only_writer
from jspace_explorer.explorer.study.features import trace_features
from jspace_explorer.live.capture.tracing import trace_batch
from jspace_explorer.live.run.protocols import Protocol
from jspace_explorer.live.run.request import Prompt, Request
from jspace_explorer.live.run.results import collect
from jspace_explorer.live.run.tokens import encode
from jspace_explorer.live.torch import loading
from jspace_explorer.live.torch.columns import PreviousReads
from jspace_explorer.live.torch.running import run
from tests.support import processes
from tests.support.synthetic import read_jsonl, write_csv, write_jsonl

PROMPTS = [Prompt(f"{n} and " * n + "what?", "Be brief.", prefill="abcdefg"[n]) for n in range(1, 7)]
CONTINUOUS = ("bl_mean_logprob", "bl_answer_len", "ws_mean_entropy", "pfx_ent_delta", "shape_top1_p_mean")


@pytest.fixture(scope="module")
def questions(tmp_path_factory):
    rows = [(f"What is {n} times {n % 7}?", n * (n % 7)) for n in range(60)]
    return write_csv(tmp_path_factory.mktemp("questions") / "sums.csv", ["Question", "Answer"], rows)


def traces_of(loaded, prompts, **more):
    encoded = [encode(loaded.decoder, prompt, limit=200, n_new=12) for prompt in prompts]
    return trace_batch(loaded, prompts, encoded, n_new=12, protocol=Protocol.STANDARD, **more)


def some_features(features):
    return pytest.approx([features[name] for name in CONTINUOUS], abs=0.002)


def answers_in(path):
    return [(trace["example_id"], trace["answer"]) for trace in read_jsonl(path)]


def test_capture_gives_upstream_s_answers_logprobs_and_entropies(cli, shared, reference_flags, tmp_path):
    out = tmp_path / "out.jsonl"
    assert cli("capture", shared / "reference/prompts.jsonl", out, "--max-new-tokens", 12, *reference_flags).code == 0
    expected = {trace["example_id"]: trace for trace in read_jsonl(shared / "reference/traces.jsonl")}
    assert len(read_jsonl(out)) == len(expected) == 216
    for ours in read_jsonl(out):
        theirs = expected[ours["example_id"]]
        assert ours["answer"] == theirs["answer"] and theirs.keys() <= ours.keys()
        assert ours["logprob_features"] == pytest.approx(theirs["logprob_features"], abs=0.005)
        entropies = [[read["layer_entropies"] for read in t["prefix_workspace_features"]] for t in (ours, theirs)]
        assert np.allclose(*entropies, rtol=0, atol=0.005)
    results = cli("audit", out, "--scorer", "single", "--json").results
    assert "fixed_truth" in results["capital_check/true_claim", "ws_mean_entropy"]["warnings"]


def check_batched_alone_and_live_agree(loaded):
    # The runs share the columns of their chat template, as the page's do.
    previous = PreviousReads([])
    for prompt, batched in zip(PROMPTS, traces_of(loaded, PROMPTS), strict=True):
        [alone], live = (
            traces_of(loaded, [prompt]),
            collect(run(loaded, Request(prompt, 12, lenses=("jacobian",)), previous)),
        )
        assert batched["answer"] == alone["answer"] == live["answer"]
        assert [trace_features(batched)[name] for name in CONTINUOUS] == some_features(trace_features(alone))
        assert [live["features"][name] for name in CONTINUOUS] == some_features(trace_features(alone))


def test_batched_alone_and_live_agree_on_gemma(gemma):
    check_batched_alone_and_live_agree(gemma)


def test_batched_alone_and_live_agree_on_smollm2(smollm2):
    check_batched_alone_and_live_agree(smollm2)


def test_a_batch_goes_on_when_one_answer_stops_at_once(gemma, monkeypatch):
    first = collect(run(gemma, Request(PROMPTS[0], 2)))
    monkeypatch.setattr(gemma.decoder, "stop_ids", frozenset([first["input_ids"][first["n_prompt"]]]))
    traces = traces_of(gemma, PROMPTS, rivals=["logit-lens", "hidden", "p-true"])
    assert traces[0] == {"answer": "", "hit_token_limit": False, "token_count": 0}
    assert [t["token_count"] for t in traces] == [traces_of(gemma, [prompt])[0]["token_count"] for prompt in PROMPTS]
    rivals = max(traces, key=lambda trace: trace["token_count"])["rivals"]
    assert (len(rivals["logit_lens"]), len(rivals["hidden_onset"])) == (3, 32) and 0 <= rivals["p_true"] <= 1


def test_a_capture_survives_a_full_disk_and_a_kill_with_no_row_lost_or_doubled(
    cli, cache, tiny_flags, questions, tmp_path
):
    flags, out = ("--max-new-tokens", 8, "--batch-size", 1, *tiny_flags), tmp_path / "out.jsonl"
    cli("capture", questions, tmp_path / "whole.jsonl", *flags)
    with processes.full_disk(20_000):
        assert "could not be read or written" in cli("capture", questions, out, *flags).err
    assert not out.read_bytes().endswith(b"\n")
    running = processes.start(["capture", questions, out, *flags], cache)
    processes.kill_when(lambda: out.stat().st_size > 40_000, running)
    assert 0 < out.read_bytes().count(b"\n") < 60
    longer = ("--max-new-tokens", 9, *flags[2:])
    assert "other settings (max_new_tokens)" in cli("capture", questions, out, *longer).refusal
    assert "60 traces" in cli("capture", questions, out, *flags).out
    assert answers_in(out) == answers_in(tmp_path / "whole.jsonl")
    settings = read_jsonl(out)[0]["capture"]
    assert (settings["model"], settings["lens"], len(settings["lens_sha256"])) == (str(tiny_flags[1]), "jacobian", 64)


def test_two_processes_capture_the_same_traces_as_one(cli, cache, tiny_flags, questions, tmp_path):
    flags = ("--max-new-tokens", 4, "--batch-size", 9, *tiny_flags)
    cli("capture", questions, tmp_path / "one.jsonl", *flags)
    done = processes.run(
        ["capture", questions, tmp_path / "two.jsonl", *flags], cache, program=processes.two_processes()
    )
    assert done.returncode == 0 and done.stdout.count("60 traces") == 1, done.stderr
    assert answers_in(tmp_path / "two.jsonl") == answers_in(tmp_path / "one.jsonl")


def test_capture_never_writes_into_a_file_that_is_not_its_own(cli, tiny_flags, questions, tmp_path):
    out = write_jsonl(tmp_path / "notes.jsonl", [{"mine": 1}])
    assert "not written by capture" in cli("capture", questions, out, *tiny_flags).refusal
    assert read_jsonl(out) == [{"mine": 1}]
    with only_writer(tmp_path / "busy.jsonl"):
        assert "Another command is writing" in cli("capture", questions, tmp_path / "busy.jsonl", *tiny_flags).refusal


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"references": ["x"]}, "no question"),
        ({"prompt": ["x"]}, "must be text"),
        ({"prompt": "x", "answerable": "perhaps"}, "not true or false"),
        ({"prompt": "x", "id": "first"}, "already used on line 1"),
    ],
)
def test_a_malformed_row_is_reported_by_line_before_the_model_loads(cli, tmp_path, monkeypatch, row, message):
    monkeypatch.setattr(loading, "load", lambda *_: pytest.fail("It loaded the model."))
    prompts = write_jsonl(tmp_path / "prompts.jsonl", [{"id": "first", "prompt": "Fine?"}, row])
    refusal = cli("capture", prompts, tmp_path / "out.jsonl").refusal
    assert "line 2" in refusal and message in refusal
