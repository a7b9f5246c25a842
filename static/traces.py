"""A study's traces as files that the site loads on demand."""

import hashlib
from collections.abc import Callable, Iterable

import numpy as np

from ..explorer.cli.terminal import with_bar
from ..explorer.pages.common import filters
from ..explorer.pages.traces import facets
from ..explorer.pages.traces.cards import card_context, cards
from ..explorer.pages.traces.page import listed_groups
from ..explorer.pages.traces.parts import SHARD_SIZE, grid_place, part_of
from ..explorer.results.worth import fallbacks
from ..explorer.scores.evaluation import Evaluation
from ..explorer.scores.quadrants import QUADRANT
from ..explorer.study.packing import packed

CARD_SHARD = 100
# Stores a value and returns the key by which the site asks for it.
Store = Callable[[object], str]


def _write_checks(evaluation: Evaluation, store: Store, names: Iterable[str]) -> dict[str, str]:
    """Many scores share a check's strata, which are then written once."""
    written: dict[bytes, str] = {}
    keys = {}
    for name in names:
        content = hashlib.sha256(filters.filter_strata(evaluation, name).codes.tobytes()).digest()
        if content not in written:
            written[content] = store(part_of(evaluation, f"division:{name}"))
        keys[f"division:{name}"] = written[content]
    return keys


def write_traces(evaluation: Evaluation, store: Store, checks: Iterable[str]) -> str:
    """Return the key of the study's index. `checks` names the strata of the checks that the site's pages link to."""
    study, groups, scores = evaluation.study, listed_groups(evaluation), evaluation.headline_scores
    partitions = sorted({group.partition for group in groups})

    def card_shard(partition: str, start: int) -> str | None:
        """A row of a slice has a second card, scored by that slice's own probe."""
        evaluation.jobs.report(study.about.title)
        rows = np.arange(start, min(len(study), start + CARD_SHARD))
        is_needed = partition == "dataset" or (study.table["slice"][rows] != "").any()
        return store(cards(evaluation, evaluation.default_score, partition, rows)) if is_needed else None

    divisions = {facet["name"] for group in groups for facet in facets.facets_of(evaluation, group)}
    divisions |= {filters.FALLBACK + name for group in study.listed_groups for name in fallbacks(study, group)}
    divisions |= {facets.ANSWER, facets.TRUTH, QUADRANT, filters.CONFIDENCE, filters.LABELS}
    names = [
        *("outcomes", "clusters", *(f"rows:{group.name}" for group in groups)),
        *(f"score:{partition}:{score}" for partition in partitions for score in scores),
        *(f"division:{name}" for name in sorted(divisions)),
        *(f"text:{shard}" for shard in range(-(-len(study) // SHARD_SIZE))),
        *dict.fromkeys(place["part"] for row in range(len(study)) if (place := grid_place(study, row))),
    ]
    index = {
        "parts": {name: store(part_of(evaluation, name)) for name in names},
        # Few visitors follow a link to a check, so those parts have an index of their own.
        "checks": store(_write_checks(evaluation, store, checks)),
        "audited": store(packed(study)),
        "ids": store(study.table["id"].tolist()),
        # A card holds the default score. For another, the site puts in that score's value and these.
        "default_score": evaluation.default_score.id,
        "contexts": {
            score.id: {
                partition: store({name: card_context(evaluation, score, partition, name) for name in study.groups})
                for partition in partitions
            }
            for score in scores.values()
        },
        "card_shard": CARD_SHARD,
        "cards": {
            partition: [
                card_shard(partition, start) for start in with_bar(range(0, len(study), CARD_SHARD), "files of traces")
            ]
            for partition in partitions
        },
    }
    return store(index)
