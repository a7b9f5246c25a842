"""A batch of questions, answered and measured in one pass, with the rival signals if asked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import torch

from ...explorer.study.grids import GRID
from ..run.engine import BandReads
from ..run.features import measurements, read_indices, read_records
from ..run.protocols import MAX_NEW_TOKENS, Protocol
from ..run.request import MAX_PROMPT_TOKENS, MAX_RESPONSE_TOKENS, Prompt, Rival
from ..run.tokens import encode, stop_ids_for
from ..torch.engine import read_band
from ..torch.generation import Answer, generate, record
from ..torch.lens import LOGIT_LENS, Lens
from ..torch.loading import Loaded
from ..torch.responses import read_responses
from .grids import read_grid

P_TRUE_QUESTION = "Question: {question}\nProposed answer: {answer}\nIs the proposed answer correct? Answer yes or no."
YES, NO = ("Yes", "yes", " Yes", " yes"), ("No", "no", " No", " no")


def trace_batch(
    loaded: Loaded,
    prompts: Sequence[Prompt],
    encoded: Sequence[list[int]],
    *,
    n_new: int,
    protocol: Protocol,
    rivals: Sequence[Rival] = (),
    responses: Sequence[list[int]] = (),
    every_token: bool = False,
) -> list[dict[str, Any]]:
    """For each prompt, the fields of its trace that come from the model. With `responses`, nothing is generated."""
    decoder, stop_ids, keep_end = loaded.decoder, stop_ids_for(loaded.decoder), protocol.keeps_end
    if responses:
        answers = read_responses(decoder, encoded, responses, n_new=n_new, stop_ids=stop_ids, keep_end=keep_end)
    else:
        answers = [Answer() for _ in encoded]
        for step in generate(decoder, encoded, n_new, decoder.band, stop_ids=stop_ids):
            record(answers, step, stop_ids, keep_end=keep_end)
    texts = [loaded.vocabulary.answer_text(answer.ids) for answer in answers]

    signals: dict[str, Sequence[Any]] = {}
    if Rival.LOGIT_LENS in rivals:
        signals["logit_lens"] = _reads_of(loaded, LOGIT_LENS, answers, protocol)
    if Rival.HIDDEN in rivals:
        # The band's last layer: the deepest residual that the workspace features see.
        onsets = [answer.hidden[0][-1].tolist() if answer.ids else None for answer in answers]
        signals["hidden_onset"] = [onset and [float(f"{value:.4g}") for value in onset] for onset in onsets]
    if Rival.P_TRUE in rivals:
        signals["p_true"] = _p_true(loaded, prompts, texts)

    traces = []
    for index, (answer, reads) in enumerate(
        zip(answers, _reads_of(loaded, loaded.lens, answers, protocol), strict=True)
    ):
        labels = loaded.vocabulary.labels(answer.ids)
        reads = [read | {"token": labels[read["token_index"]]} for read in reads]
        trace = {"answer": texts[index], "hit_token_limit": not answer.ended, **measurements(answer.logprobs, reads)}
        if every_token and answer.ids:
            trace[GRID] = read_grid(loaded, answer)
        own = {name: values[index] for name, values in signals.items()}
        traces.append(trace | {"rivals": own} if own and answer.ids else trace)
    return traces


def _reads_of(loaded: Loaded, lens: Lens, answers: Sequence[Answer], protocol: Protocol) -> list[list[dict[str, Any]]]:
    """Three reads for each answer, whose `hidden` holds the band. An empty answer has none."""
    places = [(i, k) for i, answer in enumerate(answers) if answer.ids for k in read_indices(len(answer.ids))]
    if not places:
        return [[] for _ in answers]
    hidden = torch.stack([answers[i].hidden[k] for i, k in places], dim=1)
    reads = read_band(loaded, lens, hidden, [answers[i].ids[k] for i, k in places], protocol)
    records = []
    for index, answer in enumerate(answers):
        own = [n for n, (i, _) in enumerate(places) if i == index]
        own_reads = BandReads._make(values[own] for values in reads)
        records.append(read_records(own_reads, len(answer.ids)) if own else [])
    return records


def _p_true(loaded: Loaded, prompts: Sequence[Prompt], answers: Sequence[str]) -> list[float]:
    """The model's own verdict: P(yes) over P(yes) + P(no), when asked whether its answer is correct."""
    asked = [
        replace(prompt, system="", text=P_TRUE_QUESTION.format(question=prompt.text, answer=answer))
        for prompt, answer in zip(prompts, answers, strict=True)
    ]
    limit = MAX_PROMPT_TOKENS + MAX_RESPONSE_TOKENS + MAX_NEW_TOKENS
    encoded = [encode(loaded.decoder, prompt, limit=limit, n_new=1) for prompt in asked]
    logprobs = next(generate(loaded.decoder, encoded, 1)).logprobs
    yes, no = (logprobs[:, loaded.vocabulary.first_ids(words)].logsumexp(dim=1) for words in (YES, NO))
    return list((yes - no).sigmoid().tolist())
