"""Read a batch of given answers in one pass, and gather what generating them would have gathered."""

from collections.abc import Sequence

import torch
from torch import Tensor

from ..run.responses import could_become, may_spell_otherwise
from .decoder import Decoder
from .generation import Answer, generate, prepare, record
from .readout import next_token_logprobs


@torch.inference_mode()
def _residuals(
    decoder: Decoder, prompts: Sequence[list[int]], responses: Sequence[list[int]], layers: Sequence[int]
) -> list[Tensor]:
    """For each response, [len(layers), its tokens + 1, d_model]: from the prompt's last token to its own last."""
    texts = [prompt + response for prompt, response in zip(prompts, responses, strict=True)]
    ids, mask, cache = prepare(decoder, texts, most_shared=min(map(len, prompts)) - 1)
    positions = (mask.cumsum(dim=1) - 1).clamp(min=0)[:, -ids.shape[1] :]
    n_kept = [len(response) + 1 for response in responses]
    kept: dict[int, Tensor] = {}

    def tap(layer: int, hidden: Tensor) -> None:
        kept[layer] = torch.cat([row[-n:] for row, n in zip(hidden, n_kept, strict=True)])

    decoder.forward(ids, layers, tap, attention_mask=mask, position_ids=positions, cache=cache)
    return list(torch.split(torch.stack([kept.pop(layer) for layer in layers]), n_kept, dim=1))


def read_responses(
    decoder: Decoder,
    prompts: Sequence[list[int]],
    responses: Sequence[list[int]],
    *,
    n_new: int,
    stop_ids: frozenset[int],
    keep_end: bool = False,
) -> list[Answer]:
    """Each response as an answer whose `hidden` holds the band. `n_new` is where generating would have stopped.

    With `keep_end`, the likeliest token that ends a turn is added. The model's own answer has no end if it fills
    the limit, just as when it is generated.
    """
    residuals = _residuals(decoder, prompts, responses, [*decoder.band, decoder.n_layers - 1])
    outputs = [hidden[-1] for hidden in residuals]
    # After a response's last token, any token will do where the end is not kept.
    ends = _likeliest_ends(decoder, torch.stack([output[-1] for output in outputs])) if keep_end else [0] * len(outputs)
    wanted = [token for response, end in zip(responses, ends, strict=True) for token in (*response, end)]
    logprobs, likeliest = next_token_logprobs(decoder, torch.cat(outputs), wanted)

    answers, doubtful, start = [], [], 0
    for index, (response, hidden) in enumerate(zip(responses, residuals, strict=True)):
        choices = likeliest[start : start + len(response) + 1]
        is_cut_off = response == choices[:-1] and len(response) == n_new
        n = len(response) + 1 if keep_end and not is_cut_off else len(response)
        own = slice(start, start + n)
        answers.append(Answer(wanted[own], logprobs[own], list(hidden[:-1, :n].unbind(dim=1)), ended=not is_cut_off))
        if not is_cut_off and may_spell_otherwise(decoder.vocabulary, response, choices, stop_ids):
            doubtful.append(index)
        start += len(response) + 1

    if doubtful:
        texts = [decoder.vocabulary.answer_text(responses[i]) for i in doubtful]
        generated = _generate_towards(decoder, [prompts[i] for i in doubtful], texts, n_new, stop_ids, keep_end)
        for index, text, answer in zip(doubtful, texts, generated, strict=True):
            if (answer.ended or len(answer.ids) == n_new) and decoder.vocabulary.answer_text(answer.ids) == text:
                answers[index] = answer
    return answers


@torch.inference_mode()
def _likeliest_ends(decoder: Decoder, outputs: Tensor) -> list[int]:
    """After each of the last block's outputs [n, d_model], the likeliest of the tokens that end a turn."""
    ends = sorted(decoder.stop_ids)
    return [ends[n] for n in decoder.unembed(outputs)[:, ends].argmax(dim=1).tolist()]


def _generate_towards(
    decoder: Decoder, prompts: list[list[int]], texts: list[str], n_new: int, stop_ids: frozenset[int], keep_end: bool
) -> list[Answer]:
    """The greedy answers, which are left unfinished as soon as none of them can still become its text."""
    answers = [Answer() for _ in prompts]
    for step in generate(decoder, prompts, n_new, decoder.band, stop_ids=stop_ids):
        record(answers, step, stop_ids, keep_end=keep_end)
        if not any(could_become(decoder.vocabulary, answers[row].ids, texts[row]) for row in step.rows):
            break
    return answers
