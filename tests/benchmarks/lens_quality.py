"""The shipped lenses against the logit lens on jacobian-lens's evaluation prompts.

Run it as `python -m tests.benchmarks.lens_quality`.
A hit is an intermediate word whose best rank, at the prompt's last token, is within k: over all layers, or the band's.
"""

import json

import numpy as np
import torch

from jspace_explorer.explorer.formatting import with_bounds
from jspace_explorer.explorer.stats.intervals import share_interval
from jspace_explorer.live.presets import SMOLLM2
from jspace_explorer.live.run.tokens import encode_raw
from jspace_explorer.live.torch.generation import generate
from jspace_explorer.live.torch.loading import load
from jspace_explorer.live.torch.readout import summarise
from tests.support import SHARED

KINDS = ("relevance", "jacobian", "logit")


def ranks_of(loaded, item):
    """[n_words, len(KINDS), n_layers]. A word of several tokens is tracked by its first."""
    decoder, layers = loaded.decoder, loaded.lens.layers(loaded.decoder)
    hidden = next(generate(decoder, [encode_raw(decoder, item["prompt"])], 1, layers)).hidden[:, 0, 0, None]
    targets = torch.tensor([loaded.vocabulary.pin(word).id for word in item["intermediates"]])
    moved = torch.stack([loaded.lenses[kind].transport(hidden, layers)[:, 0] for kind in KINDS])
    return summarise(decoder, moved, top_k=1, targets=targets).ranks.transpose(2, 0, 1)


if __name__ == "__main__":
    smollm2 = load(SMOLLM2)
    print(f"| prompts | words | layers | k | {' | '.join(KINDS)} |\n" + "|---" * (4 + len(KINDS)) + "|")
    for path in sorted(SHARED.glob("data/prompts/lens-eval-*.json")):
        ranks = np.concatenate([ranks_of(smollm2, item) for item in json.loads(path.read_text())["items"]])
        for name, layers in (("all", slice(None)), ("band", smollm2.decoder.band)):
            for k in (1, 10, 100):
                hits = (ranks[..., layers].min(axis=-1) < k).sum(axis=0)
                shares = " | ".join(with_bounds(share_interval(n, len(ranks)), ".0%") for n in hits)
                print(f"| {path.stem.removeprefix('lens-eval-')} | {len(ranks)} | {name} | {k} | {shares} |")
