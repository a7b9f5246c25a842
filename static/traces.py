"""A study's traces as shards that the site loads on demand."""

from collections.abc import Callable

import numpy as np

from ..explorer.detectors.evaluation import Evaluation
from ..explorer.experiments.audit import ANSWER
from ..explorer.experiments.quadrants import QUADRANT, quadrant_axes, strata_of
from ..explorer.pages.cards import cards, outcome_of
from ..explorer.pages.confounds import strata_for
from ..explorer.pages.traces import listing
from ..explorer.traces.strata import Strata, classes

TEXT_SHARD, CARD_SHARD = 250, 100

# Stores a value and returns the key by which the site asks for it.
Store = Callable[[object], str]


def write_traces(evaluation: Evaluation, store: Store) -> str:
    study, everything = evaluation.study, np.arange(len(evaluation.study))
    partitions = sorted({group.partition for group in study.groups.values()})

    def strata(division: Strata) -> str:
        return store({"codes": division.codes, "labels": division.labels})

    def shards(size: int) -> list[np.ndarray]:
        return [everything[start : start + size] for start in range(0, len(study), size)]

    def card_shard(partition: str, rows: np.ndarray) -> str | None:
        """A row of a slice has a second card, scored by that slice's own probe."""
        evaluation.jobs.report(f"{study.about.title}: trace {rows[0]:,} of {len(study):,}")
        is_needed = partition == "dataset" or (study.table["slice"][rows] != "").any()
        return store(cards(evaluation, evaluation.default_score, partition, rows)) if is_needed else None

    groups = [*study.groups.values(), *study.pools.values()]
    columns = {name for group in groups for name in strata_for(evaluation, group)} - {ANSWER}
    columns |= {QUADRANT} if quadrant_axes(evaluation) else set()
    index = {
        "outcomes": [outcome_of(wrong)[0] for wrong in study.wrong],
        "ids": store(study.table["id"].tolist()),
        "groups": {group.name: store(group.rows) for group in groups},
        "scores": {
            score.id: {partition: store(evaluation.values(score, partition)) for partition in partitions}
            for score in evaluation.headline_scores.values()
        },
        "answer": strata(classes(evaluation.study, "answer_class")),
        "truth": strata(classes(evaluation.study, "truth")),
        "columns": {name: strata(strata_of(evaluation, name)) for name in sorted(columns)},
        "text": {"size": TEXT_SHARD, "shards": [store(listing(evaluation, rows)) for rows in shards(TEXT_SHARD)]},
        "cards": {
            partition: {"size": CARD_SHARD, "shards": [card_shard(partition, rows) for rows in shards(CARD_SHARD)]}
            for partition in partitions
        },
    }
    return store(index)
