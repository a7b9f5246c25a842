"""A study's traces in parts, each with a name. The app sends a part when asked, and the site has a file for each.

| name | holds, for each row of the study |
|---|---|
| `outcomes` | 0 for a right answer, 1 for a wrong one and 2 for an ungraded one |
| `clusters` | its cluster's number |
| `score:PARTITION:ID` | the score, higher for likelier wrong |
| `division:NAME` | its class under a facet, or under a filter that a link names |
| `text:N` | what the list shows, for the Nth shard of rows |
| `grids:N` | its grid or None, for the Nth shard of grids |
| `rows:GROUP` | (only the positions of that group's rows) |
"""

import json

import numpy as np

from ...errors import UserError
from ...scores.evaluation import Evaluation
from ...stats.arrays import renumbered
from ...store.memo import memoized
from ...study.controls import names_an_id
from ...study.grids import GRID
from ...study.strata import source_columns
from ...study.study import META, Study
from ...tables.table import is_missing
from ..common.shapes import GridPlace, ListedTrace
from .facets import division

SHARD_SIZE, GRID_SHARD_SIZE = 250, 50
MAX_LISTED_COLUMNS = 4


@memoized
def _listed_columns(study: Study) -> list[str]:
    """Return the source's own ids. A study with no prompts shows its other columns too, with the longest last."""
    names = [name for name in source_columns(study) if name not in study.about.score_columns]
    ids = [name for name in names if names_an_id(name)]
    if (study.table["prompt"] != "").any():
        return ids[:MAX_LISTED_COLUMNS]
    others = [
        name
        for name in names
        if name not in (*ids, study.about.columns.get("answer"), study.about.columns.get("truth"))
    ]
    return sorted([*ids, *others][:MAX_LISTED_COLUMNS], key=lambda name: len(str(study.table[META + name][0])) > 20)


def _text(study: Study, shard: int) -> list[ListedTrace]:
    table, names = study.table, _listed_columns(study)

    def columns(row: int) -> str:
        cells = ((name, table[META + name][row]) for name in names)
        return " \u00b7 ".join(
            f"{name}: {str(cell).removesuffix('.0')}" for name, cell in cells if not is_missing(cell) and cell != ""
        )

    return [
        ListedTrace(
            id=table["id"][row],
            dataset=study.info(table["dataset"][row]).title or table["dataset"][row],
            prompt=table["prompt"][row],
            answer=table["answer"][row],
            reference=table["reference"][row],
            columns=columns(row),
        )
        for row in range(len(study))[shard * SHARD_SIZE : (shard + 1) * SHARD_SIZE]
    ]


def grid_place(study: Study, row: int) -> GridPlace | None:
    """Return where this row's grid is among the parts, or None if it has none."""
    if not study.present(GRID)[row]:
        return None
    return {"part": f"grids:{row // GRID_SHARD_SIZE}", "index": row % GRID_SHARD_SIZE}


def _grids(study: Study, shard: int) -> list[object]:
    return [text and json.loads(text) for text in study.table[GRID][shard * GRID_SHARD_SIZE :][:GRID_SHARD_SIZE]]


def part_of(evaluation: Evaluation, name: str) -> object:
    """Return the part of that name, or None if the study has no such thing."""
    study = evaluation.study
    try:
        match name.split(":", 1):
            case ["outcomes"]:
                return np.nan_to_num(study.wrong, nan=2).astype(int)
            case ["clusters"]:
                return renumbered(study.clusters)
            case ["rows", group]:
                return study.group(group).rows
            case ["score", which]:
                partition, _, score = which.partition(":")
                return evaluation.values(evaluation.scores[score], partition)
            case ["division", column]:
                strata = division(evaluation, column)
                return {"codes": strata.codes, "labels": strata.labels}
            case ["text", shard] if shard.isdecimal():
                return _text(study, int(shard[:9]))
            case ["grids", shard] if shard.isdecimal():
                return _grids(study, int(shard[:9]))
    except (UserError, KeyError):
        return None
    return None
