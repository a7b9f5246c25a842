"""An intervention's effect, beside the effects of its random controls.

Steering names a word, so its effect is the change in that word's log probability as the first token. A swap or
an ablation names no answer, so its effect is the change in the log probability of the whole unedited answer.
"""

from collections.abc import Iterator
from dataclasses import asdict
from typing import cast

import torch
from torch import Tensor

from ...explorer.readouts.schema import InterventionFields, InterventionResult, Trial
from ..run.interventions import Intervention, counts_a_rise
from ..run.verdicts import verdict
from .edits import N_CONTROLS, N_VARIANTS
from .generation import PLAIN, Edit, batch_tokens, generate
from .loading import Loaded

# Effects this close count as tied.
ROUNDING = 1e-4


def _batches(loaded: Loaded, n_tokens: int) -> Iterator[list[int]]:
    """Yield the variants' indexes in batches. The batches are of equal size, so that rounding treats all alike."""
    room = max(1, batch_tokens(loaded.decoder, n_tokens) // n_tokens)
    size = max(size for size in range(1, N_VARIANTS + 1) if N_VARIANTS % size == 0 and size <= room)
    return (list(range(start, start + size)) for start in range(0, N_VARIANTS, size))


def _answers(
    loaded: Loaded, edit: Edit, prompt: list[int], n_new: int, stop_ids: frozenset[int]
) -> tuple[list[list[int]], Tensor]:
    """Each variant's tokens, and its first token's log probabilities [N_VARIANTS, vocab_size]."""
    answers: list[list[int]] = [[] for _ in range(N_VARIANTS)]
    firsts = []
    for variants in _batches(loaded, len(prompt) + n_new):
        prompts = [prompt] * len(variants)
        steps = generate(loaded.decoder, prompts, max(1, n_new), stop_ids=stop_ids, edit=edit, variants=variants)
        for index, step in enumerate(steps):
            if index == 0:
                firsts.append(step.logprobs)
            for row, token in zip(step.rows, step.tokens, strict=True):
                answers[variants[row]].append(token)
    return answers, torch.cat(firsts)


def _answer_logprobs(loaded: Loaded, edit: Edit, prompt: list[int], answer: list[int]) -> Iterator[float]:
    """Yield, for each variant of the edit, the log probability of the whole `answer`."""
    decoder, ids = loaded.decoder, prompt + answer[:-1]
    for variants in _batches(loaded, len(ids)):
        prompts, last = [ids] * len(variants), [decoder.n_layers - 1]
        step = next(generate(decoder, prompts, 1, last, whole_prompt=True, edit=edit, variants=variants))
        for hidden in step.hidden[0, :, len(prompt) - 1 :]:
            yield float(decoder.unembed(hidden).log_softmax(dim=-1)[range(len(answer)), answer].sum())


@torch.inference_mode()
def compare_with_controls(
    loaded: Loaded,
    intervention: Intervention,
    edit: Edit,
    prompt: list[int],
    n_new: int,
    stop_ids: frozenset[int],
    steered_token: int | None,
) -> InterventionResult:
    """Run every variant of the edit. `steered_token` is the one to measure, if the intervention names one."""
    vocabulary = loaded.vocabulary
    answers, firsts = _answers(loaded, edit, prompt, n_new, stop_ids)
    if steered_token is None:
        token, measured = answers[PLAIN][0], list(_answer_logprobs(loaded, edit, prompt, answers[PLAIN]))
    else:
        token, measured = steered_token, firsts[:, steered_token].tolist()
    plain, edited, *controls = (
        Trial(
            answer=vocabulary.answer_text([i for i in answer[:n_new] if i not in stop_ids]),
            logprob=float(first[token]),
            rank=int((first > first[token]).sum()),
            effect=value - measured[PLAIN],
            top=vocabulary.texts[answer[0]],
            top_prob=float(first.max().exp()),
        )
        for answer, first, value in zip(answers, firsts, measured, strict=True)
    )
    sign = 1 if counts_a_rise(intervention) else -1
    n_as_large = sum(sign * trial["effect"] >= sign * edited["effect"] - ROUNDING for trial in controls)
    comparison: InterventionResult = {
        "asked": cast(InterventionFields, asdict(intervention)),
        "words": [vocabulary.texts[vocabulary.pin(word).id] for word in intervention.words],
        "layers": list(edit.by_layer),
        "word": vocabulary.texts[token],
        "id": token,
        "plain": plain,
        "edited": edited,
        "controls": controls,
        "p_value": (1 + n_as_large) / (1 + N_CONTROLS),
        "stands_out": n_as_large == 0 and sign * edited["effect"] > 0,
        "verdict": "",
    }
    return comparison | {"verdict": verdict(intervention, comparison)}
