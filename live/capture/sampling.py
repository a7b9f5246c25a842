"""More answers to the same prompts, drawn at temperature 1 from the whole vocabulary.

Each prompt is run once, and its samples share that pass. The random numbers come from the prompt's own tokens, so a
sample does not depend on the batch that it is in, on the process that draws it, or on a resume.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..run.tokens import stop_ids_for
from ..torch.generation import batch_tokens, generate
from ..torch.loading import Loaded
from .samples import Sample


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
    uniforms = torch.stack([_uniforms(prompt, n_samples, n_new) for prompt in prompts])
    answers: list[list[int]] = [[] for _ in range(len(prompts) * n_samples)]
    for step in generate(loaded.decoder, prompts, n_new, stop_ids=stop_ids, uniforms=uniforms):
        for row, token in zip(step.rows, step.tokens, strict=True):
            answers[row].append(token)

    def sample(ids: list[int]) -> Sample:
        text = loaded.vocabulary.answer_text([token for token in ids if token not in stop_ids])
        return Sample(text, hit_token_limit=ids[-1] not in stop_ids, n_passes=len(ids))

    return [list(map(sample, answers[start : start + n_samples])) for start in range(0, len(answers), n_samples)]
