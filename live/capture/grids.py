"""The band at every token of an answer, for a trace's heatmap. Each token is read at the position that produced it."""

from collections.abc import Sequence

import torch

from ...explorer.study.grids import Grid
from ..torch.generation import Answer
from ..torch.loading import Loaded
from ..torch.readout import summarise


def grids_of(loaded: Loaded, answers: Sequence[Answer]) -> dict[int, Grid]:
    """The grid of each answer that has any tokens, by its index. The answers' `hidden` holds the band."""
    filled = {index: answer for index, answer in enumerate(answers) if answer.ids}
    if not filled:
        return {}
    decoder, vocabulary = loaded.decoder, loaded.vocabulary
    hidden = torch.stack([position for answer in filled.values() for position in answer.hidden], dim=1)
    moved = loaded.lens.transport(hidden, decoder.band)
    summary = summarise(decoder, moved, top_k=1, targets=torch.empty(0), not_words=loaded.not_words)
    lengths = [len(answer.ids) for answer in filled.values()]
    entropies, word_ids = torch.split(summary.entropy.T, lengths), torch.split(summary.word_ids[..., 0].T, lengths)
    return {
        index: Grid(
            tokens=vocabulary.labels(answer.ids),
            logprobs=[round(logprob, 3) for logprob in answer.logprobs],
            entropy=entropy.double().numpy().round(2).tolist(),
            words=[[vocabulary.texts[word] for word in column] for column in words.tolist()],
        )
        for (index, answer), entropy, words in zip(filled.items(), entropies, word_ids, strict=True)
    }
