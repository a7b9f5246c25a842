"""Group prompts into batches by length, within the free memory."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TypeVar

from tqdm import tqdm

from ..lens.agreement import can_batch
from ..torch.decoder import Decoder
from ..torch.devices import BatchSize
from ..torch.generation import batch_tokens

T = TypeVar("T")


class Batching:
    """Batches of at most `max_prompts` prompts and `max_tokens` padded tokens. A batch is a list of indexes."""

    def __init__(self, lengths: Sequence[int], max_prompts: int, max_tokens: int) -> None:
        self.lengths, self.max_prompts, self.max_tokens = lengths, max_prompts, max_tokens
        self._tokens_that_fit = BatchSize(min(max_tokens, max_prompts * max(lengths)))

    @staticmethod
    def limits(decoder: Decoder, lengths: Sequence[int], batch_size: int) -> tuple[int, int]:
        """The `max_prompts` and `max_tokens` that this model and this machine allow."""
        if batch_size > 1 and not can_batch(decoder):
            tqdm.write(f"{decoder.name} answers differently in a padded batch, so prompts go singly.", sys.stderr)
            batch_size = 1
        return batch_size, batch_tokens(decoder, max(lengths))

    def plan(self, indexes: Iterable[int]) -> Iterator[list[int]]:
        """The longest prompts come first, so that memory runs out at the start or not at all."""
        order = sorted(indexes, key=lambda index: -self.lengths[index])
        start = 0
        while start < len(order):
            size = max(1, min(self.max_prompts, self.max_tokens // self.lengths[order[start]]))
            yield order[start : start + size]
            start += size

    def run(self, work: Callable[[list[int]], list[T]], batch: list[int]) -> Iterator[T]:
        """Yield `work`'s result for each index. If memory runs out, the batch goes in smaller parts."""

        def work_on_first(remaining: list[int], n_tokens: int) -> list[T]:
            return work(remaining[: max(1, n_tokens // self.lengths[remaining[0]])])

        while batch:
            results = self._tokens_that_fit.attempt(partial(work_on_first, batch))
            yield from results
            batch = batch[len(results) :]
