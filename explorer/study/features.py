"""The study's 31 features: what each means, and how it is computed from a trace record."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import sqrt
from statistics import fmean, linear_regression
from typing import Any, NamedTuple


class Feature(NamedTuple):
    label: str
    # +1 if a higher value suggests a wrong answer. Fixed here in advance, never from the data.
    direction: int
    meaning: str


FEATURES = {
    "bl_first_token_logprob": Feature("First-token logprob", -1, "Log probability of the answer's first token."),
    "bl_mean_logprob": Feature("Mean logprob", -1, "Mean log probability of the answer's tokens."),
    "bl_min_logprob": Feature("Lowest logprob", -1, "Log probability of the least likely answer token."),
    "bl_answer_len": Feature("Answer length", 1, "Tokens in the answer."),
    "ws_mean_entropy": Feature("Mean entropy", 1, "Entropy of the lens at answer onset, averaged over the band."),
    "ws_ignition_frac": Feature("Ignition share", -1, "Share of band layers that rank the coming token 0 to 10."),
    "ws_ignition_depth": Feature("Ignition depth", 1, "How far into the band that first happens; 1 if never."),
    "ws_mean_log_rank_answer": Feature("Answer's log rank", 1, "Mean log(1 + rank) of the coming token."),
    "ws_band_agreement": Feature("Band agreement", -1, "Share of band layers whose top token is the coming one."),
    "ws_best_hedge_rank_log": Feature("Hedge-word log rank", -1, "Best log(1 + rank) of words such as 'maybe'."),
    "shape_top1_p_mean": Feature("Top probability, mean", -1, "Probability of the top token, over the band."),
    "shape_top1_p_late": Feature("Top probability, last", -1, "The same at the band's last layer."),
    "shape_rival_mass_mean": Feature("Rival mass, mean", 1, "Probability of the four runners-up, over the band."),
    "shape_rival_mass_late": Feature("Rival mass, last", 1, "The same at the band's last layer."),
    "shape_tail_mass_mean": Feature("Tail mass, mean", 1, "Probability beyond the top 20, over the band."),
    "shape_tail_mass_late": Feature("Tail mass, last", 1, "The same at the band's last layer."),
    "shape_eff_k20_mean": Feature("Candidates, mean", 1, "Effective number of tokens in the top 20, over the band."),
    "shape_eff_k20_late": Feature("Candidates, last", 1, "The same at the band's last layer."),
    "ent_early": Feature("Early entropy", 1, "Mean entropy in the band's first third."),
    "ent_mid": Feature("Middle entropy", 1, "Mean entropy in its second third."),
    "ent_late": Feature("Late entropy", 1, "Mean entropy in its last third."),
    "ent_slope": Feature("Entropy slope", 1, "Least-squares change in entropy per layer."),
    "ent_std": Feature("Entropy spread", 1, "Standard deviation of entropy over the band."),
    "ent_max_jump": Feature("Largest entropy jump", 1, "Largest change between neighbouring layers."),
    "ent_n_dir_changes": Feature("Entropy reversals", 1, "How often that change switches sign."),
    "pfx_rank_delta": Feature("Log rank, end less onset", 1, "Change in log rank from the first read to the last."),
    "pfx_ent_delta": Feature("Entropy, end less onset", 1, "The same for mean entropy."),
    "pfx_ign_delta": Feature("Ignition, end less onset", -1, "The same for ignition share."),
    "pfx_rank_max": Feature("Worst log rank", 1, "Highest log rank among the onset, midpoint and end reads."),
    "pfx_ent_max": Feature("Highest entropy", 1, "Highest mean entropy among the three reads."),
    "pfx_ign_min": Feature("Lowest ignition", -1, "Lowest ignition share among the three reads."),
}
FAMILIES = {
    "logprob": sorted(name for name in FEATURES if name.startswith("bl_")),
    "workspace": sorted(name for name in FEATURES if not name.startswith("bl_")),
    "combined": sorted(FEATURES),
}
# What a probe on each family sees, in words.
FAMILY_INPUTS = {
    "logprob": "the model's own confidence",
    "workspace": "the lens",
    "combined": "both the lens and the model's own confidence",
}
SCALARS = [name.removeprefix("ws_") for name in FEATURES if name.startswith("ws_")]
# The published routers call some features by other names, and use two of their own.
ROUTER_NAMES = {
    "ws_entropy_slope": "ent_slope",
    "ws_entropy_std": "ent_std",
    "ws_mean_log_rank": "ws_mean_log_rank_answer",
    "ws_hedge_rank": "ws_best_hedge_rank_log",
}
ROUTER_LABELS = {"ws_max_entropy": "Peak entropy", "ws_late_entropy": "Late entropy"}


def label_of(name: str) -> str:
    if name.startswith("logit."):
        return f"{label_of(name.removeprefix('logit.'))} (logit lens)"
    return FEATURES[name].label if name in FEATURES else ROUTER_LABELS.get(name, name)


def router_features(entropies: Sequence[float]) -> dict[str, float]:
    return {"ws_max_entropy": max(entropies), "ws_late_entropy": fmean(entropies[2 * len(entropies) // 3 :])}


def onset_features(read: Mapping[str, Any]) -> dict[str, float]:
    """Whichever features this read has the fields for."""
    features = {f"ws_{key}": read[key] for key in SCALARS if key in read}
    for key, values in (read.get("shape") or {}).items():
        features |= {f"shape_{key}_mean": fmean(values), f"shape_{key}_late": values[-1]}
    curve = read.get("layer_entropies") or []
    if len(curve) > 1:
        third, mean = max(1, len(curve) // 3), fmean(curve)
        steps = [after - before for before, after in pairwise(curve)]
        signs = [(step > 0) - (step < 0) for step in steps]
        features |= {
            "ent_early": fmean(curve[:third]),
            "ent_mid": fmean(curve[third : 2 * third]),
            "ent_late": fmean(curve[-third:]),
            "ent_slope": linear_regression(range(len(curve)), curve).slope,
            "ent_std": sqrt(fmean((value - mean) ** 2 for value in curve)),
            "ent_max_jump": max(map(abs, steps)),
            "ent_n_dir_changes": float(sum(a != b for a, b in pairwise(signs))),
        }
    return features


def workspace_features(reads: Sequence[Mapping[str, Any]]) -> dict[str, float]:
    """The 27 workspace features, from the reads at onset, midpoint and end."""
    features = onset_features(reads[0])
    for name, key, extreme in (
        ("rank", "mean_log_rank_answer", max),
        ("ent", "mean_entropy", max),
        ("ign", "ignition_frac", min),
    ):
        values = [read[key] for read in reads]
        features[f"pfx_{name}_delta"] = values[-1] - values[0]
        features[f"pfx_{name}_{extreme.__name__}"] = extreme(values)
    return features


def trace_features(trace: Mapping[str, Any]) -> dict[str, float]:
    """The features of a record in the campaign's trace layout."""
    reads = trace.get("prefix_workspace_features")
    workspace = workspace_features(reads) if reads else onset_features(trace.get("onset_workspace_features") or {})
    return {**(trace.get("logprob_features") or {}), **workspace}
