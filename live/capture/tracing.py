"""A batch of questions, answered and measured in one pass, with the rival signals if asked."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..run.protocols import MAX_NEW_TOKENS, Protocol
from ..run.request import MAX_PROMPT_TOKENS, Prompt, Rival
from ..torch.features import measurements, reads_of
from ..torch.generation import Answer, generate, record
from ..torch.lens import LOGIT_LENS
from ..torch.loading import Loaded
from ..torch.running import stop_ids_for
from ..torch.tokens import encode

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
) -> list[dict[str, Any]]:
    """For each prompt, the fields of its trace that come from the model."""
    decoder, stop_ids = loaded.decoder, stop_ids_for(loaded)
    answers = [Answer() for _ in encoded]
    for step in generate(decoder, encoded, n_new, decoder.band, stop_ids=stop_ids):
        record(answers, step, stop_ids, keep_end=protocol.keeps_end)
    texts = [loaded.vocabulary.decode(answer.ids, skip_special=True).strip() for answer in answers]

    signals: dict[str, Sequence[Any]] = {}
    if Rival.LOGIT_LENS in rivals:
        signals["logit_lens"] = reads_of(loaded, LOGIT_LENS, answers)
    if Rival.HIDDEN in rivals:
        # The band's last layer: the deepest residual that the workspace features see.
        onsets = [answer.hidden[0][-1].tolist() if answer.ids else None for answer in answers]
        signals["hidden_onset"] = [onset and [float(f"{value:.4g}") for value in onset] for onset in onsets]
    if Rival.P_TRUE in rivals:
        signals["p_true"] = _p_true(loaded, prompts, texts)

    traces = []
    for index, (answer, reads) in enumerate(zip(answers, reads_of(loaded, loaded.lens, answers), strict=True)):
        trace = {"answer": texts[index], "hit_token_limit": not answer.ended, **measurements(answer, reads)}
        own = {name: values[index] for name, values in signals.items()}
        traces.append(trace | {"rivals": own} if own and answer.ids else trace)
    return traces


def _p_true(loaded: Loaded, prompts: Sequence[Prompt], answers: Sequence[str]) -> list[float]:
    """The model's own verdict: P(yes) over P(yes) + P(no), when asked whether its answer is correct."""
    asked = [
        replace(prompt, system="", text=P_TRUE_QUESTION.format(question=prompt.text, answer=answer))
        for prompt, answer in zip(prompts, answers, strict=True)
    ]
    encoded = [
        encode(loaded.decoder, prompt, limit=MAX_PROMPT_TOKENS + 2 * MAX_NEW_TOKENS, n_new=1) for prompt in asked
    ]
    logprobs = next(generate(loaded.decoder, encoded, 1)).logprobs
    yes, no = (logprobs[:, loaded.vocabulary.first_ids(words)].logsumexp(dim=1) for words in (YES, NO))
    return list((yes - no).sigmoid().tolist())
