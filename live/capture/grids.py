"""The band at every token of an answer, for a trace's heatmap. Each token is read at the position that produced it."""

import torch

from ...explorer.study.grids import Grid
from ..torch.generation import Answer
from ..torch.loading import Loaded
from ..torch.readout import summarise

# A read keeps its small results among its large buffers until it ends. In a long one, that fragments the memory.
TOKENS_PER_READ = 16


def read_grid(loaded: Loaded, answer: Answer) -> Grid:
    """The grid of an answer whose `hidden` holds the band."""
    decoder, vocabulary = loaded.decoder, loaded.vocabulary
    entropy: list[list[float]] = []
    words: list[list[str]] = []
    for start in range(0, len(answer.ids), TOKENS_PER_READ):
        hidden = torch.stack(answer.hidden[start : start + TOKENS_PER_READ], dim=1)
        moved = loaded.lens.transport(hidden, decoder.band)
        summary = summarise(decoder, moved, top_k=1, targets=torch.empty(0), not_words=loaded.not_words)
        entropy += summary.entropy.T.round(2).tolist()
        words += [[vocabulary.texts[word] for word in column] for column in summary.word_ids[..., 0].T.tolist()]
    logprobs = [round(logprob, 3) for logprob in answer.logprobs]
    return Grid(tokens=vocabulary.labels(answer.ids), logprobs=logprobs, entropy=entropy, words=words)
