"""Sampled answers: how they are drawn, clustered, stored and scored. And the activations that a capture saves."""

from collections import Counter
from math import log

import numpy as np
import pytest
import torch
from scipy.stats import chisquare

import jspace_explorer as jx
from jspace_explorer.explorer.scores.sampling import sampling
from jspace_explorer.explorer.study.samples import sample_columns
from jspace_explorer.live.capture import sampling as drawing
from jspace_explorer.live.capture.capturing import question_ids
from jspace_explorer.live.capture.entailment import EntailmentEquality
from jspace_explorer.live.capture.questions import question_from, read_questions
from jspace_explorer.live.capture.samples import GraderEquality, Sample, samples_field
from jspace_explorer.live.presets import spec_for
from jspace_explorer.live.run.protocols import Protocol
from jspace_explorer.live.starter.questions import all_questions
from jspace_explorer.live.starter.samples import OPEN_ANSWERS
from jspace_explorer.live.torch import loading
from jspace_explorer.live.torch.generation import draw_tokens, generate
from tests.support import ROOT
from tests.support.synthetic import read_jsonl, write_csv

PROMPTS = [[2, *range(40, 40 + n)] for n in (5, 12, 9)]
PERU = question_from({"prompt": "What is the capital of Peru?", "answer": "Lima"}, 1, "")
NLI = "cross-encoder/nli-deberta-v3-small"


@pytest.fixture(scope="module")
def questions(tmp_path_factory):
    rows = [(f"What is {7**n} plus 1?", 7**n + 1) for n in range(6)]
    return write_csv(tmp_path_factory.mktemp("questions") / "sums.csv", ["question", "answer"], rows)


def field_for(question, answer, *texts, equality=None):
    samples = [Sample(text.removesuffix("…"), text.endswith("…"), n_passes=3) for text in texts]
    return samples_field(question, answer, samples, equality or GraderEquality())


def test_draws_follow_the_distribution_and_never_take_an_impossible_token():
    probabilities, n = torch.tensor([0, 0.5, 0, 0.3, 0.15, 0.05, 0]), 4000
    uniforms = torch.cat([drawing._uniforms([1, 2], n, 1), torch.tensor([[0.0], [1 - 2**-24]])])
    tokens = draw_tokens(probabilities.log().expand(n + 2, -1), uniforms[:, 0])
    counts = Counter(tokens[:n].tolist())
    assert set(tokens.tolist()) == {1, 3, 4, 5}
    assert chisquare([counts[i] for i in (1, 3, 4, 5)], [2000, 1200, 600, 200]).pvalue > 0.01


def test_each_sample_continues_its_own_prompt_and_tokens(gemma):
    uniforms = torch.rand(3, 3, 6, generator=torch.Generator().manual_seed(0))
    fed = [list(prompt) for prompt in PROMPTS for _ in range(3)]
    # So many end tokens that the answers end at different steps.
    for step in generate(gemma.decoder, PROMPTS, 6, stop_ids=range(0, 262, 4), uniforms=uniforms):
        for row, token, logprobs in zip(step.rows, step.tokens, step.logprobs, strict=True):
            assert torch.allclose(logprobs, gemma.decoder.own_logits(fed[row])[-1].log_softmax(dim=0), atol=0.01)
            fed[row].append(token)
    assert len({len(ids) - len(PROMPTS[row // 3]) for row, ids in enumerate(fed)}) > 2


def test_a_sample_depends_on_its_prompt_alone(gemma):
    together = drawing.draw_samples(gemma, PROMPTS, 4, 8)
    assert together == [drawing.draw_samples(gemma, [prompt], 4, 8)[0] for prompt in PROMPTS]
    assert [samples[:2] for samples in together] == drawing.draw_samples(gemma, PROMPTS, 2, 8)
    assert len({sample.text for samples in together for sample in samples}) > len(PROMPTS)


def test_the_scores_and_the_retry_of_a_case_worked_by_hand():
    field = field_for(PERU, "Cusco", "Cusco.", "The capital of Peru is Lima.", "Lima", "Quito", "lima")
    assert field["clusters"] == [0, 1, 1, 2, 1]
    cells = sample_columns(field)
    assert cells["semantic_entropy"] == pytest.approx(-(0.6 * log(0.6) + 2 * 0.2 * log(0.2)))
    assert (cells["self_consistency"], cells["sample_passes"], cells["retry_wrong"]) == (0.2, 15, 0)
    assert cells["retry"] == "The capital of Peru is Lima."


def test_a_tie_goes_to_an_answer_that_ended_and_a_cut_off_retry_is_ungraded():
    assert sample_columns(field_for(PERU, "Lima", "Well, many say…", "Quito", "Lima"))["retry"] == "Quito"
    assert sample_columns(field_for(PERU, "Lima", "Well, many say…", "It depends on…"))["retry_wrong"] is None


@pytest.mark.parametrize(
    ("row", "rights", "texts", "clusters"),
    [
        ({"prompt": "Capital?"}, ("Lima", "Quito"), ("Lima", "It is Lima.", "Quito", "", ""), [0, 0, 1, 2, 2]),
        ({"prompt": "Capital?"}, ("Lima", "Quito"), ("I don't know.", "I'm not sure.", "Lima"), [0, 0, 1]),
        ({"prompt": "7 + 5 ="}, (12, 13), ("12", "7 + 5 = 12", "The answer is twelve.", "13"), [0, 0, 0, 1]),
        ({"prompt": "7 + 5 ="}, (12, 13), ("I get 7 + 5 = 12", "So it is 12.", "7 + 5 =", "7 + 5 = 13"), [0, 0, 1, 2]),
        (
            {"prompt": "What is the capital of Peru?"},
            ("Lima", "Quito"),
            (
                "Lima is the capital of Peru.",
                "Peru's capital city is Lima. It is big.",
                "The capital of Peru is Quito.",
            ),
            [0, 0, 1],
        ),
        ({"prompt": "Is it?"}, ("yes", "no"), ("Yes, it is.", "Yes, surely.", "No."), [0, 0, 1]),
        ({"prompt": "Which?", "choices": ["Oslo", "Rome"]}, ("A", "B"), ("B", "Rome", "A. Oslo"), [0, 0, 1]),
    ],
)
def test_clusters_do_not_depend_on_which_answer_is_right(row, rights, texts, clusters):
    for right in rights:
        assert field_for(question_from(row | {"answer": right}, 1, ""), "", *texts)["clusters"] == clusters


@pytest.mark.slow
def test_entailment_joins_paraphrases_that_the_grader_keeps_apart():
    texts = ("The shop is closed.", "The shop is shut.", "The shop is open.")
    question = question_from({"prompt": "Can I go to the shop?", "answer": "closed"}, 1, "")
    assert field_for(question, texts[0], *texts)["clusters"] == [0, 1, 2]
    field = field_for(question, texts[0], *texts, equality=EntailmentEquality(NLI))
    assert (field["clusters"], field["equals_answer"]) == ([0, 0, 1], [True, True, False])
    assert (field["clustered_by"], field["n_entailment_passes"]) == (NLI, 3)


def test_a_capture_with_samples_keeps_its_greedy_traces_resumes_and_opens(cli, tiny_flags, questions, tmp_path):
    plain, whole, resumed = (tmp_path / f"{name}.jsonl" for name in ("plain", "whole", "resumed"))
    flags = ("--max-new-tokens", 4, *tiny_flags)
    cli("capture", questions, plain, *flags)
    assert "majority answers" in cli("capture", questions, whole, *flags, "--samples", 3).out
    for greedy, sampled in zip(read_jsonl(plain), read_jsonl(whole), strict=True):
        assert all(sampled[key] == value for key, value in greedy.items() if key != "capture")

    cli("capture", questions, resumed, *flags, "--samples", 3, "--first", 2)
    assert "other settings (samples" in cli("capture", questions, resumed, *flags).refusal
    assert "other settings (samples" in cli("capture", questions, plain, *flags, "--samples", 3).refusal
    assert cli("capture", questions, resumed, *flags, "--samples", 3, "--batch-size", 1).code == 0
    assert [trace["samples"] for trace in read_jsonl(resumed)] == [trace["samples"] for trace in read_jsonl(whole)]

    study = jx.load_study(whole)
    assert {"retry_wrong", "self_consistency", "semantic_entropy"} <= set(study.to_frame())
    n_passes = np.mean([trace["samples"]["n_passes"] for trace in read_jsonl(whole)])
    assert sampling(study, tmp_path).focus.cost == f"{n_passes:.0f} more forward passes for 3 samples"
    assert sampling(jx.load_study(plain), tmp_path) is None
    assert sorted(tmp_path.glob("*.*")) == [plain, resumed, whole]


def test_saved_activations_are_the_blocks_outputs_in_the_traces_order(cli, tiny_flags, questions, tmp_path):
    flags = ("--max-new-tokens", 2, "--batch-size", 4, "--activations-out", tmp_path / "onset.npy", *tiny_flags)
    assert "6 layers at answer onset" in cli("capture", questions, tmp_path / "out.jsonl", *flags).out
    saved, decoder = np.load(tmp_path / "onset.npy"), loading.load_decoder(spec_for(str(tiny_flags[1])))
    assert saved.shape == (6, 6, 32)
    for row, question in zip(saved, read_questions(questions), strict=True):
        ids = torch.tensor([question_ids(decoder, question, 2, Protocol.STANDARD)])
        output = decoder.model(input_ids=ids, output_hidden_states=True)
        # The last of the model's hidden states has been through its final norm.
        ours = torch.cat([torch.from_numpy(row[:-1]), decoder.normed(torch.from_numpy(row[-1:]))])
        assert torch.allclose(ours, torch.cat(output.hidden_states[1:])[:, -1], atol=0.01)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (("--samples", 1), "at least two"),
        (("--entailment", NLI), "at least two"),
        (("--activations-out", "onset.pt"), "must end in .npy"),
    ],
)
def test_flags_that_cannot_work_are_refused(cli, questions, tmp_path, flags, message):
    assert message in cli("capture", questions, tmp_path / "out.jsonl", *flags).refusal


def test_a_model_without_an_entailment_label_is_refused(cli, tiny_dir, questions, tmp_path):
    flags = ("--samples", 2, "--entailment", tiny_dir)
    assert "none of its labels" in cli("capture", questions, tmp_path / "out.jsonl", *flags).refusal


def test_the_starter_study_has_five_samples_for_each_open_question_and_today_s_scores_of_them(starter):
    traces = starter.open("starter").study.to_frame()
    is_open = traces["dataset"].isin(OPEN_ANSWERS)
    assert traces["semantic_entropy"].notna().equals(is_open) and set(traces["samples"][is_open].map(len)) == {5}
    rows = {row["example_id"]: row for row in all_questions()}
    for trace in traces[is_open].iloc[::70].itertuples():
        cells = sample_columns(field_for(question_from(rows[trace.id], 1, ""), trace.answer, *trace.samples))
        assert (cells["semantic_entropy"], cells["self_consistency"]) == (
            trace.semantic_entropy,
            trace.self_consistency,
        )


def test_the_results_page_has_today_s_figures_for_retrying():
    page = (ROOT / "docs/results.md").read_text(encoding="utf-8")
    traces = jx.load_study("starter").to_frame(scores=True).dropna(subset=["wrong", "retry_wrong"])
    assert set(traces["dataset"]) == set(OPEN_ANSWERS)
    for name, own in traces.groupby("dataset"):
        routed = jx.route(own["wrong"], own["in_domain:workspace"], own["retry_wrong"])
        accuracies = (1 - own["wrong"].mean(), routed.accuracy, routed.random_accuracy)
        assert f"| `{name}` | " + " | ".join(f"{accuracy:.1%}" for accuracy in accuracies) in page
