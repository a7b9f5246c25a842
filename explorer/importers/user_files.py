"""A user's own file as a study: a known layout as it stands, or a flat table through the columns that they name."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from ..errors import UserError
from ..store.files import sha256
from ..study.study import Study
from ..tables.files import read_table
from ..tables.frame import frame_table
from ..tables.reading import SAMPLE_ROWS, Limits, Reading
from ..tables.table import UNNAMED_INDEX, Table
from . import inspect_logs, lm_eval, trace_files
from .columns import ColumnRoles
from .extending import extended
from .flat import first_match, flat_study, flatten
from .joining import columns_to_add
from .labels import has_labels, label_columns

if TYPE_CHECKING:
    import pandas as pd


class Importer(Protocol):
    """A layout that brings its own labels, answers and truths, and so needs no flags. A module can be one."""

    def recognises(self, table: Table) -> bool: ...

    def study(self, table: Table, title: str) -> Study: ...


# The first that recognises a table reads it.
IMPORTERS: tuple[Importer, ...] = (
    trace_files.FEATURE_TABLE,
    trace_files.TRACES,
    trace_files.CROSS_MODEL,
    lm_eval,
    inspect_logs,
)
DEFAULT_LIMITS = Limits()


def importer_for(table: Table) -> Importer | None:
    """The importer of the table's layout, or None for a flat table."""
    return next((importer for importer in IMPORTERS if importer.recognises(table)), None)


def _chosen_metric(table: Table, roles: ColumnRoles) -> str:
    """The metric that the user chose of an lm-eval log, if they name none of its other fields.

    The answer and its margin depend on the metric, so the importer must know it.
    """
    if not lm_eval.recognises(table) or roles.wrong or len(roles.correct) != 1:
        return ""
    if roles.answer or roles.truth or roles.cluster or any(map(_fields(table).has, roles.named)):
        return ""
    return roles.correct[0] if roles.correct[0] in lm_eval.grades_in(table) else ""


def _fields(table: Table) -> Table:
    """The table's first rows, with nested fields as columns."""
    return flatten(replace(table, columns={name: cells[:SAMPLE_ROWS] for name, cells in table.columns.items()}))


def _is_read_flat(table: Table, roles: ColumnRoles) -> bool:
    """Whether the user names a label among a known layout's own fields, and so chooses every column themselves."""
    return roles.names_label and has_labels(_fields(table), roles) and not _chosen_metric(table, roles)


def _columns_in_use(table: Table, roles: ColumnRoles) -> list[str]:
    names = [*roles.named, *label_columns(roles), *roles.on]
    if roles.join:
        names.append(_id_column(table))
    return [*names, UNNAMED_INDEX] if "index" in map(str.casefold, names) else names


def reading_for(roles: ColumnRoles, limits: Limits = DEFAULT_LIMITS) -> Reading:
    """How to read a source: a known layout needs all its columns, and a flat table those that have a role."""

    def needed(sample: Table) -> Iterable[str]:
        is_whole = importer_for(sample) and (roles.join or not _is_read_flat(sample, roles))
        return sample.columns if is_whole else _columns_in_use(sample, roles)

    return Reading(needed, roles.encoding, limits)


def open_file(
    path: Path, roles: ColumnRoles, limits: Limits = DEFAULT_LIMITS, report: Callable[[str], None] = lambda _: None
) -> Study:
    """The study in a file, or in a folder of files. `report` is told of progress."""
    table = read_table(path, replace(reading_for(roles, limits), report=report))
    report("Checking the labels, scores and answers")
    return file_study(table, roles, path.name or path.resolve().name, sha256(path) if path.is_file() else "", limits)


def frame_study(data_frame: "pd.DataFrame", roles: ColumnRoles) -> Study:
    """The study in a pandas DataFrame, read as a typed file is. Named levels of its index count as columns."""
    return file_study(frame_table(data_frame), roles, "DataFrame")


def file_study(
    table: Table, roles: ColumnRoles, title: str, digest: str = "", limits: Limits = DEFAULT_LIMITS
) -> Study:
    """The study in a table. That of a known layout needs no roles, but takes any that add to it."""
    importer, extra = importer_for(table), _extra_table(roles, limits)
    if metric := _chosen_metric(table, roles):
        study = extended(lm_eval.study(table, title, metric), replace(roles, correct=()), extra)
    elif importer and not _is_read_flat(table, roles):
        study = extended(importer.study(table, title), roles, extra)
    else:
        table = _joined(flatten(table), extra, roles) if extra else table
        study = flat_study(table, roles, title)
    notes = list(table.notes)
    if table.unread:
        notes.append(f"Columns that were not read: {', '.join(table.unread)}.")
    return Study(replace(study.about, sha256=digest, notes=[*notes, *study.about.notes]), study.table)


def with_columns(study: Study, roles: ColumnRoles) -> Study:
    """A named study with the scores, controls and joined table that the user asked for."""
    return extended(study, roles, _extra_table(roles, DEFAULT_LIMITS))


def _extra_table(roles: ColumnRoles, limits: Limits) -> Table | None:
    if bool(roles.join) != bool(roles.on):
        raise UserError(
            "A second file and the columns to match it on go together. On the command line, give --join FILE --on COL. "
            "COL is the column of FILE that holds the rows' ids, or index for a first column with no name."
        )
    reading = Reading(lambda sample: _columns_in_use(sample, roles), roles.encoding, limits)
    return flatten(read_table(Path(roles.join), reading)) if roles.join else None


def _id_column(table: Table) -> str:
    return first_match(table.columns, r"^id$", r"^(example|sample|doc)_id$", f"^{UNNAMED_INDEX}$")


def _joined(table: Table, extra: Table, roles: ColumnRoles) -> Table:
    ids = list(table.columns[name]) if (name := _id_column(table)) else None
    added = columns_to_add(table, extra, roles, ids)
    return replace(table, columns={**table.columns, **added.columns}, notes=[*table.notes, *added.notes])
