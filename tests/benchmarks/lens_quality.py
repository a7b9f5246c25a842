"""The shipped lens against the logit lens on jacobian-lens's evaluation prompts.

Run it as `python -m tests.benchmarks.lens_quality`.
A hit is an intermediate word whose best rank over all layers, at the prompt's last token, is within k.
"""

import json

import numpy as np
import torch

from jspace_explorer.explorer.pages.common.blocks import with_bounds
from jspace_explorer.explorer.stats.intervals import share_interval
from jspace_explorer.live.engine.generation import generate
from jspace_explorer.live.engine.lens import LOGIT_LENS
from jspace_explorer.live.engine.loading import load
from jspace_explorer.live.engine.readout import summarise
from jspace_explorer.live.engine.tokens import encode_raw
from jspace_explorer.live.presets import SMOLLM2
from tests.support import SHARED


def best_ranks(loaded, item):
    """[n_words, 2]: under the Jacobian lens and the logit lens. A word of several tokens is tracked by its first."""
    decoder, layers = loaded.decoder, loaded.lens.layers(loaded.decoder)
    hidden = next(generate(decoder, [encode_raw(decoder, item["prompt"])], 1, layers)).hidden[:, 0]
    targets = torch.tensor([loaded.vocabulary.pin(word).id for word in item["intermediates"]])
    reads = (
        summarise(decoder, lens.transport(hidden, layers), top_k=1, targets=targets)
        for lens in (loaded.lens, LOGIT_LENS)
    )
    return np.column_stack([read.ranks[:, 0].amin(dim=0) for read in reads])


if __name__ == "__main__":
    smollm2 = load(SMOLLM2)
    print("| prompts | words | k | Jacobian lens | logit lens |\n|---|---|---|---|---|")
    for path in sorted(SHARED.glob("data/prompts/lens-eval-*.json")):
        ranks = np.concatenate([best_ranks(smollm2, item) for item in json.loads(path.read_text())["items"]])
        for k in (1, 10, 100):
            shares = (with_bounds(share_interval(hits, len(ranks)), ".0%") for hits in (ranks < k).sum(axis=0))
            print(f"| {path.stem.removeprefix('lens-eval-')} | {len(ranks)} | {k} | {' | '.join(shares)} |")
