"""A user's own file as a study: a known trace layout as it stands, or a flat table through a mapping."""

from dataclasses import replace
from typing import Protocol

from ..errors import UserError
from ..traces.features import FEATURES, SCALARS
from ..traces.parsing import parse_numbers
from ..traces.strata import source_columns
from ..traces.study import META, Study
from ..traces.table import Column, Table
from . import trace_files
from .columns import Columns
from .flat import flat_study, score_directions


class Importer(Protocol):
    """A layout that brings its own labels, answers and truths, and so needs no flags."""

    def recognises(self, table: Table) -> bool: ...

    def study(self, table: Table, title: str) -> Study: ...


# The first that recognises a table reads it.
IMPORTERS: tuple[Importer, ...] = (trace_files.FEATURE_TABLE, trace_files.TRACES, trace_files.CROSS_MODEL)


def importer_for(table: Table) -> Importer | None:
    return next((importer for importer in IMPORTERS if importer.recognises(table)), None)


def file_study(table: Table, mapping: Columns, title: str) -> Study:
    importer = importer_for(table)
    if importer is None or mapping.names_label:
        return flat_study(table, mapping, title)
    if mapping.answer or mapping.truth or mapping.by or mapping.cluster:
        raise UserError(
            f"{title} is in a known trace layout, which has its own answers, truths and groups. "
            "To choose other columns, name the label too, with --wrong or --correct."
        )
    return with_scores(importer.study(table, title), mapping)


def with_scores(study: Study, mapping: Columns) -> Study:
    """Add a study's own features or columns as scores, each under the name that the user gave."""
    if not mapping.scores and not mapping.confidences:
        return study
    table = study.table
    columns = {name: META + name for name in source_columns(study)}
    columns |= {name: name for name in [*FEATURES, "p_true"] if name in table}
    columns |= {name: f"ws_{name}" for name in SCALARS if f"ws_{name}" in table}
    directions = score_directions(list(columns), mapping)
    added = {META + name: parse_numbers(Column.of(name, table[columns[name]].tolist())) for name in directions}
    return Study(replace(study.about, score_columns=directions), table | added)
