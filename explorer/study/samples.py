"""The columns that a study gains from a capture's sampled answers."""

from collections import Counter
from math import log
from statistics import fmean
from typing import Any

SELF_CONSISTENCY, SEMANTIC_ENTROPY = "self_consistency", "semantic_entropy"
# The samples' texts, and the forward passes that drawing them and clustering them took.
SAMPLES, SAMPLE_PASSES, ENTAILMENT_PASSES = "samples", "sample_passes", "entailment_passes"
# The name of the entailment model that grouped the samples, or GRADER.
CLUSTERED_BY, GRADER = "samples_clustered_by", "grader"


def semantic_entropy(clusters: list[int]) -> float:
    """The entropy in nats of the samples' shares by cluster: the discrete form of Farquhar et al. (2024).

    >>> round(semantic_entropy([0, 0, 1, 2]), 4)
    1.0397
    """
    # Summed in order of size, so that equal partitions give the very same number and tie.
    sizes = sorted(Counter(clusters).values())
    return sum(size / len(clusters) * log(len(clusters) / size) for size in sizes)


def sample_columns(samples: dict[str, Any] | None) -> dict[str, Any]:
    """One row's cells from its trace's `samples` field. A trace without that field gets none.

    `retry` is the samples' majority answer. `retry_wrong` is 1 if that is wrong, 0 if right and None if ungraded.
    """
    if not samples:
        return {}
    correct = samples["retry_grade"]["correct"]
    return {
        SAMPLES: [str(answer) for answer in samples["answers"]],
        SELF_CONSISTENCY: fmean(samples["equals_answer"]),
        SEMANTIC_ENTROPY: semantic_entropy(samples["clusters"]),
        CLUSTERED_BY: str(samples["clustered_by"]),
        SAMPLE_PASSES: float(samples["n_passes"]),
        ENTAILMENT_PASSES: float(samples["n_entailment_passes"]),
        "retry": str(samples["answers"][samples["retry"]]),
        "retry_wrong": None if correct is None else float(not correct),
    }
