"""The lens grid and the fit on SmolLM2, against the bare matmul and against TransformerLens."""

import json
import subprocess
import sys
from functools import cache

import numpy as np
import torch

from jspace_explorer.live.lens.jacobian import passage_jacobians
from jspace_explorer.live.presets import SMOLLM2
from jspace_explorer.live.run.tokens import encode_raw
from jspace_explorer.live.torch.generation import generate
from jspace_explorer.live.torch.loading import load
from jspace_explorer.live.torch.readout import summarise
from tests.benchmarks import at_most, faster, medians, timed
from tests.support import ROOT, SHARED

RIVAL_VENV = ROOT / ".venv-transformer-lens"
PINNED = 4649


@cache
def smollm2():
    return load(SMOLLM2)


def passage():
    return json.loads((SHARED / "data/prompts/fitting_corpus.json").read_text())[1]


def transformer_lens(folder, **task):
    """It needs another release of transformers, and so an environment of its own."""
    if not RIVAL_VENV.is_dir():
        subprocess.run([sys.executable, "-m", "venv", RIVAL_VENV], check=True)
    install = [RIVAL_VENV / "bin/pip", "install", "torch==2.13.0", "transformer-lens==4.5.*"]
    subprocess.run(install, check=True, capture_output=True)
    task |= {"model": SMOLLM2.model, "lens": SMOLLM2.lens, "out": str(folder / "rival.pt")}
    script = ROOT / "tests/benchmarks/rival.py"
    subprocess.run([RIVAL_VENV / "bin/python", "-P", script, json.dumps(task)], check=True, stdout=sys.stderr)
    return torch.load(task["out"], weights_only=True)


def grid_work():
    """From token ids to entropies, top ten and one word's ranks. The forward pass is included."""
    decoder, lens = smollm2().decoder, smollm2().lens
    ids, layers = encode_raw(decoder, passage())[:64], lens.layers(decoder)

    def ours():
        hidden = next(generate(decoder, [ids], 1, layers, whole_prompt=True)).hidden[:, 0]
        return summarise(decoder, lens.transport(hidden, layers), top_k=10, targets=torch.tensor([PINNED]))

    return ids, ours


def grid(_folder):
    (ids, ours), decoder = grid_work(), smollm2().decoder
    rows, head = torch.randn(decoder.n_layers * len(ids), decoder.d_model), decoder.head.weight
    out = rows @ head.T
    seconds, reused = medians(9, ours, lambda: torch.mm(rows, head.T, out=out))
    yield at_most("lens grid, 64 tokens by 30 layers", seconds, "its matmul into a reused buffer", reused, 1.35)


def grid_rival(folder):
    ids, ours = grid_work()
    [seconds] = medians(5, ours)

    theirs, found = transformer_lens(folder, ids=ids, pinned=PINNED), ours()
    assert np.allclose(theirs["entropy"], found.entropy, atol=0.002)
    assert (theirs["top_ids"].numpy() == found.top_ids).mean() > 0.999
    assert np.allclose(theirs["ranks"], found.ranks[..., 0], rtol=0.002, atol=1)
    yield faster("lens grid, 64 tokens by 30 layers", seconds, "TransformerLens 4.5", theirs["seconds"], 1.5)


def fit(folder):
    decoder, n_tokens, found = smollm2().decoder, 48, []
    ids, layers = encode_raw(decoder, passage())[:n_tokens], list(range(decoder.n_layers - 1))
    seconds = timed(lambda: found.append(passage_jacobians(decoder, ids, layers, 16)))
    theirs = transformer_lens(folder, text=passage(), n_tokens=n_tokens)
    assert torch.allclose(theirs["jacobians"], found[0], atol=0.01, rtol=0.01)
    yield faster("fit-lens, one passage of 48 tokens", seconds, "TransformerLens 4.5", theirs["seconds"], 1)
