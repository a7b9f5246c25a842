"""Add a user's scores, labels and roles to a study that has its own layout: a log, a capture or a named study."""

from dataclasses import replace
from typing import Any

import numpy as np

from ..errors import UserError
from ..stats.arrays import joined
from ..study.strata import BLANK, check_group_count, nameable_columns, source_columns
from ..study.study import META, QUESTION_KEY, Study
from ..tables.parsing import as_text
from ..tables.table import UNNAMED_INDEX, Table
from . import logs
from .columns import ColumnRoles
from .flat import check_classes, combined
from .joining import columns_to_add
from .labels import has_labels, read_labels, with_labels
from .scores import read_scores


def extended(study: Study, roles: ColumnRoles, extra: Table | None) -> Study:
    """The study with the columns of `extra` joined to it, and with the roles that the user gave."""
    if roles.answer or roles.truth or roles.cluster:
        way_out = "To choose other columns, name the label too. On the command line, that is --wrong or --correct."
        if study.about.is_published:
            way_out = "Leave those flags out."
        raise UserError(f"{study.about.title} has its own labels, answers, truths and clusters. {way_out}")
    # That a study's scores are untrained says nothing of those that are added now.
    may_be_trained = roles.cross_validated and (study.about.is_cross_validated or bool(roles.all_scores))
    study = Study(replace(study.about, is_cross_validated=may_be_trained), study.table)
    if extra:
        study = _joined(study, roles, extra)
    if roles.labels:
        study = _relabelled(study, roles)
    if study.about.label_problem:
        raise UserError(study.about.label_problem)
    return _with_scores(_with_divisions(study, roles), roles)


def _as_table(study: Study, names: dict[str, str]) -> Table:
    """Columns of the study, each under its key in `names`."""
    columns: dict[str, Any] = {name: study.table[column] for name, column in names.items()}
    return Table(columns, range(1, len(study) + 1))


def nameable(study: Study) -> Table:
    """The columns that a flag may name."""
    return _as_table(study, nameable_columns(study))


def _joined(study: Study, roles: ColumnRoles, extra: Table) -> Study:
    names = {name: META + name for name in source_columns(study)}
    if len(roles.on) == 1:
        # A single key is always the sample's id, even if the question has a field of that name.
        names = {name: column for name, column in names.items() if name.casefold() != roles.on[0].casefold()}
    else:
        names = {name: name for name in ("dataset", "slice") if name in roles.on} | names
    ids = study.table.get(logs.SAMPLE_ID, study.table["id"]).tolist()
    added = columns_to_add(_as_table(study, names), extra, roles, ids, study.questions)
    # Row labels say nothing about shortcuts, so they are kept only if they have a role.
    kept = [name for name in added.columns if name != UNNAMED_INDEX or name in roles.named]
    table = {META + name: np.array(as_text(added[name]), object) for name in kept}
    return Study(replace(study.about, notes=[*study.about.notes, *added.notes]), study.table | table)


def _relabelled(study: Study, roles: ColumnRoles) -> Study:
    """The study with the user's labels, from its source's columns or joined ones."""
    source = _as_table(study, {name: META + name for name in source_columns(study)})
    if study.about.is_published and not has_labels(source, roles):
        raise UserError(
            f"{study.about.title} has its own labels, and no such column. On the command line, --join brings others."
        )
    labels = read_labels(source, roles)
    dropped = {META + label.own_column for label in labels if label.own_column not in roles.named}
    table = {name: values for name, values in study.table.items() if name not in dropped}
    columns = {role: " and ".join(given) for role, given in roles.by_role.items()}
    return with_labels(Study(replace(study.about, columns=study.about.columns | columns), table), labels)


def _with_divisions(study: Study, roles: ColumnRoles) -> Study:
    """The study with the user's groups, slice, questions and controls."""
    about = replace(study.about, controls=list(dict.fromkeys([*study.about.controls, *roles.controls])))
    table, source = dict(study.table), nameable(study)
    # A named study keeps its datasets, and is divided by this column when its results are listed.
    if roles.by and (not about.is_published or roles.labels):
        table["dataset"] = np.array([text or BLANK for text in as_text(source[roles.by])], object)
        check_group_count(roles.by, len(set(table["dataset"])))
    if roles.question:
        table[QUESTION_KEY] = np.array(as_text(source[roles.question]), object)
        # Answers to one question are one cluster, and so are those that the study already kept together.
        by_question = Study(about, table | {"split_group": table[QUESTION_KEY]}).clusters
        table["split_group"] = joined(study.clusters, by_question).astype(str).astype(object)
    if roles.slice:
        texts = {source[name].name: as_text(source[name]) for name in roles.slice}
        name = " and ".join(texts)
        if len(texts) > 1:
            table[META + name] = np.array(combined(list(texts.values())), object)
        notes = [note for column, cells in texts.items() for note in check_classes(column, cells)]
        about = replace(about, slice_column=name, columns=about.columns | {"slice": name}, notes=about.notes + notes)
    return Study(about, table)


def _with_scores(study: Study, roles: ColumnRoles) -> Study:
    """The user's scores come first, and replace the answer's length where that stood in for a score."""
    if not (roles.all_scores or roles.activations):
        return study
    about, scores = study.about, read_scores(nameable(study), roles)
    kept = {name: sign for name, sign in about.score_columns.items() if name not in (logs.LENGTH, *scores.values)}
    probabilities = [name for name in about.probability_columns if scores.directions.get(name, -1) < 0]
    about = replace(
        about,
        score_columns=scores.directions | kept,
        probability_columns=list(dict.fromkeys(scores.probabilities + probabilities)),
        notes=[note for note in about.notes if note != logs.NO_SCORE] + scores.notes,
    )
    return Study(about, study.table | {META + name: values for name, values in scores.values.items()})
