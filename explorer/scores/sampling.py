"""The field's usual rivals, which ask the model again: self-consistency and semantic entropy."""

from pathlib import Path
from statistics import fmean

from ..study import samples
from ..study.study import Study
from .base import Scorer
from .column import ColumnDetector
from .feature import has_both
from .probe import in_domain


def _cost(study: Study) -> str:
    """The mean extra work for a question that has samples, in words."""
    rows = study.present(samples.SEMANTIC_ENTROPY)
    n_samples = fmean(len(answers) for answers in study.table[samples.SAMPLES][rows])
    cost = f"{study.numbers(samples.SAMPLE_PASSES)[rows].mean():.0f} more forward passes for {n_samples:.3g} samples"
    if entailment_passes := study.numbers(samples.ENTAILMENT_PASSES)[rows].mean():
        cost += f", and {entailment_passes:.0f} of the entailment model"
    return cost


def _judged_by(study: Study) -> str:
    """What decided that two answers mean the same, in words."""
    names = sorted(set(study.table[samples.CLUSTERED_BY][study.present(samples.SEMANTIC_ENTROPY)]))
    return " or ".join("the grader" if name == samples.GRADER else f"entailment under {name}" for name in names)


def sampling(study: Study, cache: Path) -> Scorer | None:
    """Both rivals beside the in-domain workspace probe, or None if the study has no samples."""
    if not (study.has(samples.SEMANTIC_ENTROPY) and has_both(study) and (probes := in_domain(study, cache))):
        return None
    cost, meaning = _cost(study), f"Equal meaning is judged by {_judged_by(study)}"
    consistency = ColumnDetector(
        id=samples.SELF_CONSISTENCY,
        family="self_consistency",
        short="Self-consistency",
        label="Self-consistency",
        how=f"The share of sampled answers that mean the same as the greedy one; untrained. {meaning}.",
        column=samples.SELF_CONSISTENCY,
        direction=-1,
        cost=cost,
    )
    entropy = ColumnDetector(
        id=samples.SEMANTIC_ENTROPY,
        family="semantic_entropy",
        short="Semantic entropy",
        label="Semantic entropy",
        how=f"The entropy of the sampled answers over their meanings; untrained. {meaning}.",
        column=samples.SEMANTIC_ENTROPY,
        cost=cost,
    )
    [workspace] = (probe for probe in probes.detectors if probe.family == "workspace")
    how = (
        f"More answers were drawn at temperature 1. {meaning}. On average a question cost {cost}; "
        "the workspace probe needs only the answer's own passes, and is scored out of fold."
    )
    return Scorer("sampling", "Sampling rivals", how, [workspace, consistency, entropy], entropy, workspace)
