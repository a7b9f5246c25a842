"""The study's three reads of an answer, in the campaign's trace layout. Live runs and captures share this."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

import numpy as np

from ...explorer.study.features import router_features, trace_features
from .engine import BandReads, Model

FRACTIONS = (0.0, 0.5, 1.0)
IGNITION_RANK = 10


def covers_band(model: Model, lens_layers: Sequence[int]) -> bool:
    """Whether a lens has every layer that the features need."""
    return set(model.band) <= set(lens_layers)


def _token_index(fraction: float, length: int) -> int:
    return round(fraction * (length - 1))


def read_indices(length: int) -> list[int]:
    """The tokens of an answer of this length that are read. A short answer has fewer than three."""
    return sorted({_token_index(fraction, length) for fraction in FRACTIONS})


def read_records(reads: BandReads, length: int) -> list[dict[str, Any]]:
    """An answer's three reads as a trace holds them. `reads` has a position for each of its `read_indices`."""
    records = []
    for fraction in FRACTIONS:
        index = _token_index(fraction, length)
        n = read_indices(length).index(index)
        record = _read(reads.entropy[n], reads.top_probs[n], reads.rank[n], reads.hedge_rank[n])
        records.append(record | {"frac": fraction, "token_index": index})
    return records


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


def all_features(logprobs: list[float], reads: list[dict[str, Any]]) -> dict[str, float]:
    """An answer's 31 features by name, and the two more that the published routers use."""
    return trace_features(measurements(logprobs, reads)) | router_features(reads[0]["layer_entropies"])


def measurements(logprobs: list[float], reads: list[dict[str, Any]]) -> dict[str, Any]:
    """The fields of a trace that come from the model. `logprobs` has one for each token of the answer."""
    if not reads:
        return {"token_count": len(logprobs)}
    confidence = {
        "bl_first_token_logprob": logprobs[0],
        "bl_mean_logprob": fmean(logprobs),
        "bl_min_logprob": min(logprobs),
        "bl_answer_len": len(logprobs),
    }
    return {
        "token_count": len(logprobs),
        "logprob_features": confidence,
        "onset_workspace_features": reads[0],
        "prefix_workspace_features": reads,
    }
