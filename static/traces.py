"""A study's traces as shards that the site loads on demand."""

import hashlib
from collections.abc import Callable, Iterable

import numpy as np

from ..explorer.cli.terminal import with_bar
from ..explorer.pages.common import filters
from ..explorer.pages.confounds.verdict import strata_for
from ..explorer.pages.traces.cards import card_context, cards, outcome_of
from ..explorer.pages.traces.page import listing
from ..explorer.results.verdict import ANSWER
from ..explorer.scores.evaluation import Evaluation
from ..explorer.scores.quadrants import QUADRANT, quadrant_axes
from ..explorer.study.strata import Strata, classes

TEXT_SHARD, CARD_SHARD = 250, 100

# Stores a value and returns the key by which the site asks for it.
Store = Callable[[object], str]


def write_traces(evaluation: Evaluation, store: Store, linked: Iterable[str]) -> str:
    """`linked` names the strata of the checks that the site's pages link to."""
    study, everything = evaluation.study, np.arange(len(evaluation.study))
    partitions = sorted({group.partition for group in study.groups.values()})

    written: dict[bytes, str] = {}

    def strata(division: Strata) -> str:
        """Many scores share a check's strata, which are then written once."""
        key = hashlib.sha256(division.codes.tobytes() + repr(division.labels).encode()).digest()
        return written.get(key) or written.setdefault(key, store({"codes": division.codes, "labels": division.labels}))

    def shards(size: int) -> list[np.ndarray]:
        return [everything[start : start + size] for start in range(0, len(study), size)]

    def card_shard(partition: str, rows: np.ndarray) -> str | None:
        """A row of a slice has a second card, scored by that slice's own probe."""
        evaluation.jobs.report(study.about.title)
        is_needed = partition == "dataset" or (study.table["slice"][rows] != "").any()
        return store(cards(evaluation, evaluation.default_score, partition, rows)) if is_needed else None

    groups = [*study.groups.values(), *study.pools.values()]
    columns = {name for group in groups for name in strata_for(evaluation, group)} - {ANSWER}
    columns |= {QUADRANT} if quadrant_axes(evaluation) else set()
    columns |= {filters.CONFIDENCE} if filters.confidence_of(evaluation) else set()
    columns |= {filters.LABELS, *linked}
    index = {
        "outcomes": [outcome_of(wrong)[0] for wrong in study.wrong],
        "ids": store(study.table["id"].tolist()),
        "groups": {group.name: store(group.rows) for group in groups},
        "scores": {
            score.id: {partition: store(evaluation.values(score, partition)) for partition in partitions}
            for score in evaluation.headline_scores.values()
        },
        # A card holds the default score. For another, the site puts in that score's value and these.
        "default_score": evaluation.default_score.id,
        "contexts": {
            score.id: {
                partition: store({name: card_context(evaluation, score, partition, name) for name in study.groups})
                for partition in partitions
            }
            for score in evaluation.headline_scores.values()
        },
        "answer": strata(classes(evaluation.study, "answer_class")),
        "truth": strata(classes(evaluation.study, "truth")),
        "columns": {name: strata(filters.filter_strata(evaluation, name)) for name in sorted(columns)},
        "text": {"size": TEXT_SHARD, "shards": [store(listing(evaluation, rows)) for rows in shards(TEXT_SHARD)]},
        "cards": {
            partition: {
                "size": CARD_SHARD,
                "shards": [card_shard(partition, rows) for rows in with_bar(shards(CARD_SHARD), "files of traces")],
            }
            for partition in partitions
        },
    }
    return store(index)
