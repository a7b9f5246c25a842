"""A user's own file as a study: a known layout as it stands, or a flat table through the columns that they name."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import numpy as np

from ..errors import UserError
from ..store.files import sha256
from ..tables.files import read_table
from ..tables.parsing import as_text, parse_labels, parse_numbers
from ..tables.reading import Limits, Reading
from ..tables.table import Column, Table, find_column
from ..traces.features import FEATURES, SCALARS
from ..traces.strata import BLANK, check_group_count, source_columns
from ..traces.study import META, Study
from . import inspect_logs, lm_eval, logs, trace_files
from .columns import ColumnRoles
from .flat import first_match, flat_study, flatten, score_directions
from .joining import aligned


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
    return next((importer for importer in IMPORTERS if importer.recognises(table)), None)


def reading_for(mapping: ColumnRoles, limits: Limits = DEFAULT_LIMITS) -> Reading:
    def needed(sample: Table) -> Iterable[str]:
        is_whole = importer_for(sample) and (mapping.join or not mapping.names_label)
        return sample.columns if is_whole else mapping.named

    return Reading(needed, mapping.encoding, limits)


def open_file(path: Path, mapping: ColumnRoles) -> Study:
    return file_study(
        read_table(path, reading_for(mapping)), mapping, path.name, sha256(path) if path.is_file() else ""
    )


def file_study(table: Table, mapping: ColumnRoles, title: str, digest: str = "") -> Study:
    importer, extra = importer_for(table), _extra_table(mapping)
    if importer and (not mapping.names_label or _has(extra, mapping.label)):
        study = _extended(importer.study(table, title), mapping, extra)
    else:
        table = _joined(flatten(table), extra, mapping) if extra else table
        study = flat_study(table, mapping, title)
    unread = [f"Columns that were not read: {', '.join(table.unread)}."] * bool(table.unread)
    return Study(replace(study.about, sha256=digest, notes=[*table.notes, *unread, *study.about.notes]), study.table)


def with_columns(study: Study, mapping: ColumnRoles) -> Study:
    """A named study with the scores, controls and joined table that the user asked for."""
    return _extended(study, mapping, _extra_table(mapping))


def _extra_table(mapping: ColumnRoles) -> Table | None:
    if bool(mapping.join) != bool(mapping.on):
        raise UserError("--join FILE and --on COL go together. COL is the column of FILE that holds the rows' ids.")
    reading = Reading(lambda _: mapping.named, mapping.encoding)
    return flatten(read_table(Path(mapping.join), reading)) if mapping.join else None


def _has(table: Table | None, name: str) -> bool:
    return table is not None and name.strip().casefold() in map(str.casefold, table.columns)


def _check_clashes(extra: Table, own: Iterable[str], mapping: ColumnRoles) -> None:
    taken = {name.casefold() for name in own}
    if both := [name for name in mapping.named if _has(extra, name) and name.casefold() in taken]:
        raise UserError(f"The source and {Path(mapping.join).name} both have a column {both[0]!r}. Rename one.")


def _numbers_parsed(extra: Table, mapping: ColumnRoles) -> dict[str, list[object]]:
    """Parsed here, where a message can still name the row of the joined file."""
    scores = [extra[name] for name in (*mapping.scores, *mapping.confidences) if _has(extra, name)]
    return {column.name: parse_numbers(column).tolist() for column in scores}


def _joined(table: Table, extra: Table, mapping: ColumnRoles) -> Table:
    key = mapping.on if _has(table, mapping.on) else first_match(table.columns, r"^id$", r"^(example|sample|doc)_id$")
    if not key:
        raise UserError(f"To join on {mapping.on!r}, the source needs a column of that name too, or one named id.")
    extra = aligned(extra, Path(mapping.join).name, mapping.on, table[key].cells, table.columns)
    _check_clashes(extra, table.columns, mapping)
    added = {
        name: cells
        for name, cells in {**extra.columns, **_numbers_parsed(extra, mapping)}.items()
        if not _has(table, name)
    }
    return replace(table, columns={**table.columns, **added}, notes=(*table.notes, *extra.notes))


def _extended(study: Study, mapping: ColumnRoles, extra: Table | None) -> Study:
    about, table = study.about, dict(study.table)
    if mapping.answer or mapping.truth or mapping.cluster or (mapping.names_label and not _has(extra, mapping.label)):
        is_file = about.name == "file"
        way_out = (
            "To choose other columns, name the label too, with --wrong or --correct."
            if is_file
            else "Leave those flags out."
        )
        raise UserError(f"{about.title} has its own labels, answers, truths and clusters. {way_out}")
    if extra:
        own = {name: table[META + name] for name in source_columns(study)}
        extra = aligned(
            extra, Path(mapping.join).name, mapping.on, table.get(logs.SAMPLE_ID, table["id"]).tolist(), own
        )
        _check_clashes(extra, own, mapping)
        table |= {META + name: np.array(as_text(extra[name]), object) for name in extra.columns if name not in own}
        table |= {META + name: np.array(values) for name, values in _numbers_parsed(extra, mapping).items()}
        about = replace(about, notes=[*about.notes, *extra.notes])
    if extra and mapping.names_label:
        label = extra[mapping.label]
        table["wrong"] = parse_labels(label, true_is_wrong=bool(mapping.wrong))
        table["grader"] = np.full(len(study), f"column {label.name}", object)
        table.pop(META + label.name)
        about = replace(about, columns=mapping.roles)

    sources = [name.removeprefix(META) for name in table if name.startswith(META)]
    columns = {name: name for name in [*FEATURES, "p_true"] if name in table}
    columns |= {name: f"ws_{name}" for name in SCALARS if f"ws_{name}" in table}
    columns = {name: META + name for name in sources} | {n: c for n, c in columns.items() if not _has(extra, n)}

    if mapping.by and (about.name == "file" or mapping.names_label):
        names = [
            text or BLANK for text in as_text(Column.of("", table[columns[find_column(columns, mapping.by)]].tolist()))
        ]
        check_group_count(mapping.by, len(set(names)))
        table["dataset"] = np.array(names, object)
    directions = score_directions(list(columns), mapping)
    table |= {META + name: parse_numbers(Column.of(name, table[columns[name]].tolist())) for name in directions}
    if directions or mapping.activations:
        kept = {name: sign for name, sign in about.score_columns.items() if name not in (logs.LENGTH, *directions)}
        about = replace(about, score_columns=directions | kept, notes=[n for n in about.notes if n != logs.NO_SCORE])
    return Study(replace(about, controls=list(mapping.controls), slice_column=mapping.slice), table)
