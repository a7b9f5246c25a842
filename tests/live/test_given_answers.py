"""Answers that are given and not generated, and grids of every token, in a capture and in a run."""

import json
from dataclasses import replace
from math import e, log

import numpy as np
import pytest
import torch

import jspace_explorer as jx
from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.readouts.schema import assemble
from jspace_explorer.explorer.study.features import FEATURES, trace_features
from jspace_explorer.live.capture.capturing import capture
from jspace_explorer.live.capture.questions import question_from, read_questions
from jspace_explorer.live.capture.responses import ResponseColumns
from jspace_explorer.live.detectors import Starter, assess
from jspace_explorer.live.presets import SMOLLM2
from jspace_explorer.live.run.request import Prompt, Request
from jspace_explorer.live.run.responses import response_ids
from jspace_explorer.live.run.results import collect
from jspace_explorer.live.run.tokens import encode
from jspace_explorer.live.run.vocabulary import Vocabulary
from jspace_explorer.live.torch import loading, responses
from jspace_explorer.live.torch.decoder import Decoder
from jspace_explorer.live.torch.generation import Answer, generate, record
from jspace_explorer.live.torch.running import run
from tests.support import tiny
from tests.support.synthetic import read_jsonl, write_csv, write_jsonl
from tests.support.toy_engine import LETTERS, toy_patches
from tests.support.views import ask

QUESTIONS = ("What is the capital of Peru?", "What is 17 + 26?", "Is 9 even? Say yes or no.", "Name a noble gas.")


def features_in(traces):
    return np.array([[trace_features(trace)[name] for name in FEATURES] for trace in traces])


def generated(decoder, prompts, n_new, *, keep_end=False):
    answers = [Answer() for _ in prompts]
    for step in generate(decoder, prompts, n_new, decoder.band):
        record(answers, step, decoder.stop_ids, keep_end=keep_end)
    return answers


def check_same(given, own):
    assert given.ids == own.ids and given.logprobs == pytest.approx(own.logprobs, abs=0.001)
    assert torch.allclose(torch.stack(given.hidden), torch.stack(own.hidden), rtol=0.001, atol=0.01)


def test_the_model_s_own_answers_have_the_same_features_when_given_and_nothing_is_generated(
    smollm2, tmp_path, monkeypatch
):
    questions = [question_from({"prompt": text, "system": "Be brief."}, n, "") for n, text in enumerate(QUESTIONS)]
    capture(smollm2, questions, tmp_path / "own.jsonl", n_new=10)
    own = read_jsonl(tmp_path / "own.jsonl")
    given = [replace(q, record=q.record | {"response": t["answer"]}) for q, t in zip(questions, own, strict=True)]
    monkeypatch.setattr(responses, "generate", lambda *_, **__: pytest.fail("It generated."))
    capture(smollm2, given, tmp_path / "given.jsonl", n_new=10, every_token=True)
    read = read_jsonl(tmp_path / "given.jsonl")
    # One feature is stored to three decimals, and may be rounded either way.
    assert np.abs(features_in(read) - features_in(own)).round(9).max() <= 0.001

    live = collect(run(smollm2, Request(questions[0].prompt, 10, lenses=("jacobian",))))
    grid, lens, onset = read[0]["grid"], live["lenses"]["jacobian"], live["n_prompt"] - 1
    columns, band = slice(onset, onset + len(grid["tokens"])), slice(live["band"][0], live["band"][1] + 1)
    assert "".join(grid["tokens"]) == live["answer"]
    assert np.allclose(grid["entropy"], np.array(lens["entropy"])[columns, band], rtol=0, atol=0.006)
    assert grid["words"] == [[live["vocab"][str(i)] for i in c] for c in np.array(lens["word_ids"])[columns, band, 0]]


@pytest.mark.parametrize("family", ["llama", "gpt2", "gemma2", "qwen3_5_text"])
def test_one_padded_pass_gathers_what_generating_does(family, monkeypatch):
    decoder = Decoder(family, tiny.decoder(family), tiny.tokenizer())
    prompts = [[2, 50, 60, 70], [2, 50, 60, 70], [2, 50, 61, 80, 90, 100]]
    own = [generated(decoder, [prompt], n_new)[0] for prompt, n_new in zip(prompts, (5, 3, 2), strict=True)]
    monkeypatch.setattr(responses, "may_spell_otherwise", lambda *_: False)
    given = responses.read_responses(decoder, prompts, [a.ids for a in own], n_new=5, stop_ids=decoder.stop_ids)
    for pair in zip(given, own, strict=True):
        check_same(*pair)


def test_the_campaign_s_protocol_counts_the_end_of_a_given_answer(gemma, monkeypatch):
    prompt = encode(gemma.decoder, Prompt("Why?"), limit=99, n_new=4)
    end = generated(gemma.decoder, [prompt], 4)[0].ids[-1]
    monkeypatch.setattr(gemma.decoder, "stop_ids", frozenset([tiny.EOS, end]))
    [own] = generated(gemma.decoder, [prompt], 9, keep_end=True)
    options = {"n_new": 9, "stop_ids": gemma.decoder.stop_ids, "keep_end": True}
    check_same(responses.read_responses(gemma.decoder, [prompt], [own.ids[:-1]], **options)[0], own)


def test_the_model_s_own_answer_is_read_in_its_own_tokens_and_another_s_is_not(smollm2):
    decoder = smollm2.decoder
    prompt = encode(decoder, Prompt(QUESTIONS[0]), limit=99, n_new=6)
    [own] = generated(decoder, [prompt], 6)
    text = decoder.vocabulary.answer_text(own.ids)
    by_letter = [token for letter in text[:3] for token in decoder.vocabulary.tokenizer.encode(letter)]
    respelled, other = by_letter + own.ids[1:], [*by_letter, own.ids[2]]
    assert decoder.vocabulary.answer_text(respelled) == text
    given = responses.read_responses(decoder, [prompt] * 2, [respelled, other], n_new=6, stop_ids=decoder.stop_ids)
    check_same(given[0], own)
    assert given[1].ids == other


@pytest.mark.parametrize(
    ("prompt", "response", "text"),
    [
        (Prompt("Capital?"), " Lima\n", "Lima"),
        (Prompt("Capital?"), "Lima<|im_end|>", "Lima"),
        (Prompt("The capital is", raw=True), "Lima", " Lima"),
        (Prompt("It is Lima", raw=True), ", in Peru", ", in Peru"),
    ],
)
def test_a_given_answer_follows_its_prompt_as_a_generated_one_would(smollm2, prompt, response, text):
    ids = response_ids(smollm2.decoder, encode(smollm2.decoder, prompt, limit=99, n_new=1), response, 9)
    assert smollm2.vocabulary.tokenizer.decode(ids) == text


def test_a_batch_goes_on_past_answers_that_cannot_be_read_and_keeps_every_label(cli, tiny_flags, tmp_path):
    rows = [
        ("Peru?", "Lima", "Lima", 0),
        ("Chad?", "x", "", 0),
        ("Mali?", "x", "long " * 300, 1),
        ("Togo?", "x", "a<|turn>b", 1),
        ("Cuba?", "x", "None", ""),
    ]
    file, out = write_csv(tmp_path / "q.csv", ["Question", "Answer", "Response", "Correct"], rows), tmp_path / "o.jsonl"
    outcome = cli("capture", file, out, "--every-token", *tiny_flags)
    assert "5 given answers" in outcome.out and "2 right, 2 wrong, 1 ungraded" in outcome.out
    for reason in ("row-3): The given answer is empty", "over the limit of 1,024 tokens", "contains <|turn>"):
        assert reason in " ".join(outcome.out.split())
    assert [trace["token_count"] for trace in read_jsonl(out)] == [5, 0, 0, 0, 5]
    frame = jx.load_study(out).to_frame()
    assert frame.wrong.fillna(-1).tolist() == [1, 1, 0, 0, -1] and "correct" not in frame
    assert frame.answer[4] == "None" and json.loads(frame.grid[4])["tokens"] == list(" None")
    assert "special token" in frame.grade_note[3]
    cli("regrade", out, tmp_path / "again.jsonl")
    assert read_jsonl(tmp_path / "again.jsonl") == read_jsonl(out)
    assert "other settings (every_token)" in cli("capture", file, out, *tiny_flags).err

    own = tmp_path / "own.jsonl"
    assert "5 traces" in cli("capture", file, own, "--response", "none", "--max-new-tokens", 2, *tiny_flags).out
    pooled = jx.load_study(write_jsonl(tmp_path / "both.jsonl", read_jsonl(out) + read_jsonl(own)))
    assert "5 of the 10 answers were given" in pooled.about.notes[0]
    assert pooled.to_frame().answer_source.tolist() == ["given"] * 5 + ["generated"] * 5


@pytest.mark.parametrize(
    ("name", "cells", "columns", "expected"),
    [
        ("hallucinated", ["yes", "no"], {}, [False, True]),
        ("label", ["correct", "incorrect"], {}, [True, False]),
        ("label", [1, 0], {"wrong": "label"}, [False, True]),
        ("support", [0.9, 0.2], {"correct": "support>0.5"}, [True, False]),
        ("label", [1, 0], {}, "could mean that a response is wrong, or that it is right"),
        ("correct", [1, "maybe"], {}, "a label must be 1/0"),
        ("correct", [1, 0], {"response": "reply"}, "no column 'reply'"),
        ("correct", [1, 0], {"response": "none", "correct": "correct"}, "belongs to a given answer"),
    ],
)
def test_a_label_is_kept_only_if_its_meaning_is_clear(tmp_path, name, cells, columns, expected):
    file = write_csv(tmp_path / "q.csv", ["question", "response", name], [("Why?", "So.", cell) for cell in cells])
    if isinstance(expected, str):
        with pytest.raises(UserError, match=expected):
            read_questions(file, responses=ResponseColumns(**columns))
    else:
        questions = read_questions(file, responses=ResponseColumns(**columns))
        assert [question.record["response_label"]["correct"] for question in questions] == expected


def toy_run(response, n_new=None):
    return assemble(toy_patches(Request(Prompt("stuv"), n_new, response=response)))


@pytest.mark.parametrize(("answer", "n_new", "stop"), [("wxyz", None, "end"), ("wx", 2, "limit")])
def test_a_run_reads_the_model_s_own_answer_as_it_generates_it(answer, n_new, stop, monkeypatch):
    monkeypatch.setattr(Vocabulary, "starts_afresh", lambda *_: True)
    own, given = toy_run(None, n_new), toy_run(answer, n_new)
    assert (given["answer"], given["stop"], given.pop("given")["is_own"]) == (answer, stop, True)
    assert given == own


def test_another_s_answer_has_its_own_surprises_and_a_warning_beside_its_risk(starter, monkeypatch):
    monkeypatch.setattr(Vocabulary, "starts_afresh", lambda *_: True)
    readout, log_z = toy_run("wab", 1), log(e**4 + len(LETTERS) - 1)
    assert ("".join(readout["tokens"]), readout["stop"]) == ("stuvwab", "end")
    assert readout["given"] == {"logprobs": pytest.approx([4 - log_z, -log_z, 4 - log_z], abs=1e-4), "is_own": False}
    assert "would not have given this answer" in assess(Starter(), readout, starter)["warnings"][-1]


def test_read_gives_a_stored_answer_the_features_and_the_risk_of_its_card(cli, starter, smollm2, monkeypatch):
    monkeypatch.setattr(loading, "load", lambda _: smollm2)
    table = starter.open("starter").study.table
    row = np.flatnonzero(table["wrong"] == 1)[0]
    asked = (table["prompt"][row], "--system", table["system"][row], "--response", table["answer"][row])
    result = cli("read", *asked, "--model", SMOLLM2.model, "--json", catalog=starter).json
    assert result["features"] == pytest.approx({name: table[name][row] for name in FEATURES}, abs=0.00101)
    card = ask(starter, "card", study="starter", trace=table["id"][row])
    assert result["given"]["is_own"] and result["risk"]["detector"] == card["risk"]["detector"]
    assert result["risk"]["score"] == pytest.approx(card["risk"]["score"], abs=0.001)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ((" ",), "is empty"),
        (("a" * 257,), "over the limit of 256 tokens"),
        (("a<bos>b",), "contains <bos>, a special token"),
        (("a", "--prefill", "b"), "not both"),
        (("a", "--steer", "b"), "needs a generated answer"),
    ],
)
def test_read_refuses_an_answer_that_it_cannot_read(cli, tiny_flags, flags, message):
    assert message in cli("read", "Why?", *tiny_flags, "--response", *flags).refusal
