"""More answers to the same prompts, drawn at temperature 1 from the whole vocabulary.

Each prompt is run once, and its samples share that pass. The random numbers come from the prompt's own tokens, so a
sample does not depend on the batch that it is in, on the process that draws it, or on a resume.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..run.tokens import stop_ids_for
from ..torch.generation import Chooser, batch_tokens, generate
from ..torch.loading import Loaded
from .samples import Sample


@dataclass(frozen=True)
class _Draws(Chooser):
    """Picks each token by where a uniform number falls in the cumulative distribution."""

    uniforms: Tensor  # [n_answers, max_new_tokens], in [0, 1)

    def tokens(self, logprobs: Tensor, rows: list[int], n_generated: int) -> Tensor:
        cumulative = logprobs.exp().cumsum(dim=-1)
        # Rounding leaves the total a little off 1. Scaling by it keeps every draw on a token that is possible.
        targets = (1 - self.uniforms[rows, n_generated, None]).to(cumulative.device) * cumulative[:, -1:]
        return (cumulative < targets).sum(dim=-1)


def _uniforms(prompt: list[int], n_samples: int, n_new: int) -> Tensor:
    """[n_samples, n_new]. Asking for more samples or more tokens leaves the earlier numbers as they were."""
    rows = [np.random.default_rng([index, *prompt]).random(n_new, np.float32) for index in range(n_samples)]
    return torch.from_numpy(np.stack(rows))


def draw_samples(loaded: Loaded, prompts: Sequence[list[int]], n_samples: int, n_new: int) -> list[list[Sample]]:
    """`n_samples` answers of up to `n_new` tokens for each prompt, in as few batches as the memory allows."""
    length = max(map(len, prompts)) + n_new
    at_once = max(1, batch_tokens(loaded.decoder, length) // (length * n_samples))
    batches = (prompts[start : start + at_once] for start in range(0, len(prompts), at_once))
    return [samples for batch in batches for samples in _draw_batch(loaded, batch, n_samples, n_new)]


def _draw_batch(loaded: Loaded, prompts: Sequence[list[int]], n_samples: int, n_new: int) -> list[list[Sample]]:
    stop_ids = stop_ids_for(loaded.decoder)
    draws = _Draws(n_samples, torch.cat([_uniforms(prompt, n_samples, n_new) for prompt in prompts]))
    answers: list[list[int]] = [[] for _ in range(len(prompts) * n_samples)]
    for step in generate(loaded.decoder, prompts, n_new, stop_ids=stop_ids, chooser=draws):
        for row, token in zip(step.rows, step.tokens, strict=True):
            answers[row].append(token)

    def sample(ids: list[int]) -> Sample:
        text = loaded.vocabulary.tokenizer.decode([token for token in ids if token not in stop_ids], skip_special=True)
        return Sample(text.strip(), hit_token_limit=ids[-1] not in stop_ids, n_passes=len(ids))

    return [list(map(sample, answers[start : start + n_samples])) for start in range(0, len(answers), n_samples)]
