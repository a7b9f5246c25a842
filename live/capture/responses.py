"""The answers that a prompt file gives, and the labels that come with them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ...explorer.errors import UserError
from ...explorer.importers.columns import ColumnRoles
from ...explorer.importers.labels import Label, read_labels
from ...explorer.tables.parsing import FALSE, MISSING, OUTCOMES, TRUE, as_text
from ...explorer.tables.table import RowNumber, Table
from .question_layouts import Fields

RESPONSE = "response"
# Given as the column of responses, this asks for generated answers even if the file has such a column.
NO_RESPONSES = "none"
# The field of a question's record that holds the label of its given answer.
GIVEN_LABEL = "response_label"
# Columns whose names say what true means.
TRUE_IS_RIGHT = ("correct", "is_correct")
TRUE_IS_WRONG = ("wrong", "is_wrong", "incorrect", "hallucinated", "hallucination", "is_hallucination")


@dataclass(frozen=True)
class ResponseColumns:
    """The user's choice of columns. One that is left empty is looked for by its usual names."""

    response: str = ""
    # A label, as a column or a rule. True means a wrong answer, or a right one.
    wrong: str = ""
    correct: str = ""


def _label_roles(table: Table, columns: ResponseColumns) -> ColumnRoles:
    if columns.wrong or columns.correct:
        return ColumnRoles(wrong=columns.wrong, correct=columns.correct)
    roles = ColumnRoles(wrong=list(filter(table.has, TRUE_IS_WRONG)), correct=list(filter(table.has, TRUE_IS_RIGHT)))
    if roles.names_label or not table.has("label"):
        return roles
    values = {text.casefold() for text in as_text(table["label"])} - MISSING
    if values and values <= OUTCOMES.keys():
        return ColumnRoles(wrong="label")
    if values & (TRUE | FALSE):
        raise UserError(
            "its column 'label' could mean that a response is wrong, or that it is right, or hold the right answer. "
            "Rename it 'wrong', 'correct' or 'answer'. On the command line, --wrong label or --correct label will do."
        )
    return roles


def _label_of(table: Table, columns: ResponseColumns) -> Label | None:
    roles = _label_roles(table, columns)
    if len(roles.labels) > 1:
        raise UserError(
            f"both {roles.labels[0]!r} and {roles.labels[1]!r} could be the label of its responses. Keep one. "
            "On the command line, give either --wrong or --correct."
        )
    return read_labels(table, roles)[0] if roles.names_label else None


def take_responses(
    table: Table, columns: ResponseColumns, warn: Callable[[str], None]
) -> tuple[Table, dict[RowNumber, Fields]]:
    """The table without its responses and their label, and the fields that those add to each row's record.

    If the file gives answers, every row has one, though it may be empty. Otherwise no row has any fields.
    """
    if columns.response == NO_RESPONSES or not (columns.response or table.has(RESPONSE)):
        if columns.wrong or columns.correct:
            raise UserError("a label belongs to a given answer, and no column of responses is being read.")
        return table, {}
    responses, label = table[columns.response or RESPONSE], _label_of(table, columns)
    for line, cell in zip(table.row_numbers, responses.cells, strict=True):
        if isinstance(cell, list | dict):
            raise UserError(f"the response on line {line} must be text. Give each response a row of its own.")
    fields: list[Fields] = [{RESPONSE: text} for text in as_text(responses)]
    if not any(row[RESPONSE] for row in fields):
        raise UserError(
            f"its column {responses.name!r} is empty throughout. Fill it, or remove it to have the model answer."
        )
    taken = [responses.name]
    if label:
        for row, wrong in zip(fields, label.wrong, strict=True):
            row[GIVEN_LABEL] = {"correct": None if np.isnan(wrong) else not wrong, "source": label.grader}
        taken.append(label.own_column)
        for note in label.notes:
            warn(note)
    graded = f"keep their labels, from {label.grader}" if label else "are graded against the references"
    warn(f"The answers in column {responses.name!r} are read as given, and {graded}. None is generated.")
    others = {name: cells for name, cells in table.columns.items() if name not in taken}
    return replace(table, columns=others), dict(zip(table.row_numbers, fields, strict=True))
