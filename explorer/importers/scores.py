"""The columns that a user named as scores, confidences or probabilities."""

from dataclasses import dataclass

from ..errors import UserError
from ..stats.arrays import Floats
from ..tables.parsing import parse_numbers, parse_probabilities
from ..tables.table import Table
from .columns import ColumnRoles


@dataclass(frozen=True)
class ScoreColumns:
    """Each score is keyed by its name as the table spells it."""

    values: dict[str, Floats]
    # +1 if higher is likelier wrong, -1 if likelier right.
    directions: dict[str, int]
    probabilities: list[str]
    notes: list[str]


def read_scores(table: Table, roles: ColumnRoles) -> ScoreColumns:
    """The numbers and direction of every score that `roles` names. Probabilities come out from 0 to 1."""
    scores, confidences, probabilities = (
        [table[name].name for name in names] for names in (roles.scores, roles.confidences, roles.probabilities)
    )
    if both := set(scores) & {*confidences, *probabilities}:
        raise UserError(f"Column {min(both)!r} is named both as a score and as a confidence. Choose one.")
    values, notes = {name: parse_numbers(table[name]) for name in scores + confidences}, []
    for name in probabilities:
        values[name], scale_notes = parse_probabilities(table[name])
        notes += scale_notes
    directions = dict.fromkeys(confidences + probabilities, -1) | dict.fromkeys(scores, 1)
    return ScoreColumns(values, directions, probabilities, notes)
