"""The study's three reads of an answer, in the campaign's trace layout. Live runs and captures share this."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np
import torch

from ...explorer.errors import UserError
from ...explorer.study.features import router_features, trace_features
from .generation import Answer
from .lens import Lens
from .loading import Loaded
from .readout import summarise

FRACTIONS = (0.0, 0.5, 1.0)
IGNITION_RANK = 10
SHAPE_TOP = 20


def covers_band(loaded: Loaded) -> bool:
    """Whether the lens has every layer that the features need."""
    return set(loaded.decoder.band) <= set(loaded.lens.layers(loaded.decoder))


def require_band(loaded: Loaded) -> None:
    """Refuse a lens that cannot give the features."""
    if not covers_band(loaded):
        band = loaded.decoder.band
        raise UserError(f"The features need a lens at every layer from {band[0]} to {band[-1]}, and this one has gaps.")


def read_indices(length: int) -> list[int]:
    """The answer tokens at which the three reads are taken."""
    return [round(fraction * (length - 1)) for fraction in FRACTIONS]


def reads_of(loaded: Loaded, lens: Lens, answers: Sequence[Answer]) -> list[list[dict[str, Any]]]:
    """Three reads for each answer, whose `hidden` holds the band. An empty answer has none."""
    places = [(i, k) for i, a in enumerate(answers) if a.ids for k in sorted(set(read_indices(len(a.ids))))]
    if not places:
        return [[] for _ in answers]
    hidden = torch.stack([answers[i].hidden[k] for i, k in places], dim=1)
    targets = torch.tensor([[answers[i].ids[k]] for i, k in places])
    moved = lens.transport(hidden, loaded.decoder.band)
    summary = summarise(loaded.decoder, moved, top_k=SHAPE_TOP, targets=targets, best_of=loaded.vocabulary.hedge_ids)
    entropy, probs, ranks = summary.entropy.double().numpy(), summary.top_probs.double().numpy(), summary.ranks.numpy()
    by_place = {
        place: _read(entropy[:, n], probs[:, n], ranks[:, n, 0], ranks[:, n, 1]) for n, place in enumerate(places)
    }
    return [
        [
            by_place[i, k] | {"frac": f, "token_index": k}
            for f, k in zip(FRACTIONS, read_indices(len(a.ids)), strict=True)
        ]
        if a.ids
        else []
        for i, a in enumerate(answers)
    ]


def _read(entropy: np.ndarray, top: np.ndarray, rank: np.ndarray, hedge_rank: np.ndarray) -> dict[str, Any]:
    """Every argument has one entry per band layer; `top` has the 20 largest probabilities of each."""
    ignited = rank <= IGNITION_RANK
    mass = top.sum(axis=1)
    return {
        "ignition_frac": float(ignited.mean()),
        "ignition_depth": float(ignited.argmax() / len(rank)) if ignited.any() else 1.0,
        "mean_log_rank_answer": float(np.log1p(rank).mean()),
        "band_agreement": float((rank == 0).mean()),
        "mean_entropy": float(entropy.mean()),
        "best_hedge_rank_log": float(np.log1p(hedge_rank.min())),
        "layer_entropies": entropy.round(4).tolist(),
        "shape": {
            "top1_p": top[:, 0].round(5).tolist(),
            "rival_mass": top[:, 1:5].sum(axis=1).round(5).tolist(),
            "tail_mass": (1 - mass).clip(min=0).round(5).tolist(),
            "eff_k20": (mass**2 / (top**2).sum(axis=1)).round(3).tolist(),
        },
    }


def all_features(answer: Answer, reads: list[dict[str, Any]]) -> dict[str, float]:
    """An answer's 31 features by name, and the two more that the published routers use."""
    return trace_features(measurements(answer, reads)) | router_features(reads[0]["layer_entropies"])


def measurements(answer: Answer, reads: list[dict[str, Any]]) -> dict[str, Any]:
    """The fields of a trace that come from the model."""
    if not reads:
        return {"token_count": len(answer.ids)}
    logprobs = {
        "bl_first_token_logprob": answer.logprobs[0],
        "bl_mean_logprob": fmean(answer.logprobs),
        "bl_min_logprob": min(answer.logprobs),
        "bl_answer_len": len(answer.ids),
    }
    return {
        "token_count": len(answer.ids),
        "logprob_features": logprobs,
        "onset_workspace_features": reads[0],
        "prefix_workspace_features": reads,
    }
