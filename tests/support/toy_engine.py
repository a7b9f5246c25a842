"""An engine in NumPy whose numbers can be worked out by hand. It recites the alphabet, and ends its turn after z.

Layer l gives the next letter a logit of l + 1, and every other token 0.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from string import ascii_lowercase

import numpy as np

from jspace_explorer.live.run.engine import FEATURES_TOP, GRID_TOP, BandReads, Columns, Lenses, Model, band_of
from jspace_explorer.live.run.running import run
from jspace_explorer.live.run.vocabulary import Vocabulary

LETTERS, N_LAYERS = ascii_lowercase + ".", 4


class ToyTokenizer:
    """One token for each letter. Any other character is the full stop, which ends a turn."""

    bos_id, added_ids, has_chat_template = None, frozenset(), True

    def encode(self, text, *, add_special=False):
        return [LETTERS.index(character if character in LETTERS else ".") for character in text]

    def decode(self, ids, *, skip_special=False):
        return "".join(LETTERS[i] for i in ids)

    def chat(self, turns):
        return turns[-1]["content"]

    def tokens(self):
        return [(letter, letter) for letter in LETTERS]


class ToyPass:
    def __init__(self, ids):
        self.ids = list(ids)

    async def probabilities(self, positions):
        """[n_positions, n_layers, vocab_size]. It gives way to the event loop first, as the browser's engine does."""
        await asyncio.sleep(0)
        next_letters = np.eye(len(LETTERS))[[(self.ids[position] + 1) % len(LETTERS) for position in positions]]
        odds = np.exp(next_letters[:, None] * np.arange(1, N_LAYERS + 1)[:, None])
        return odds / odds.sum(axis=-1, keepdims=True)

    async def step(self):
        p = (await self.probabilities([-1]))[0, -1]
        self.ids.append(int(p.argmax()))
        return self.ids[-1], float(np.log(p.max()))

    async def columns(self, lens, positions, pins):
        p = await self.probabilities(positions)
        top = np.argsort(-p, kind="stable")[..., :GRID_TOP]
        top_probs, ranks = np.take_along_axis(p, top, -1), (p[..., None, :] > p[..., pins, None]).sum(-1)
        return Columns(-(p * np.log(p)).sum(-1), top, top_probs, top, top_probs, ranks)

    async def band_reads(self, positions, tokens):
        p = (await self.probabilities(positions))[:, band_of(N_LAYERS)]
        ranks = np.array([(own > own[:, [token]]).sum(-1) for own, token in zip(p, tokens, strict=True)])
        return BandReads(-(p * np.log(p)).sum(-1), -np.sort(-p)[..., :FEATURES_TOP], ranks, (p > p[..., -1:]).sum(-1))

    async def logprobs(self, positions, tokens):
        p = (await self.probabilities(positions))[:, -1]
        return np.log(p[range(len(tokens)), tokens]).tolist(), p.argmax(-1).tolist()


class ToyEngine:
    model = Model("toy", Vocabulary(ToyTokenizer(), len(LETTERS)), band_of(N_LAYERS), frozenset([LETTERS.index(".")]))
    lenses, precision, columns_per_read = Lenses(["logit"], list(range(N_LAYERS))), "float64", 3

    def start(self, ids):
        return nullcontext(ToyPass(ids))


def toy_patches(request):
    """Every patch of a run. It gets a thread of its own, as this one may have Playwright's event loop."""

    async def patches():
        return [patch async for patch in run(ToyEngine(), request)]

    with ThreadPoolExecutor() as pool:
        return pool.submit(asyncio.run, patches()).result()
