"""Which column of a user's table plays which part."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Columns:
    # The label: one in which true means a wrong answer, or one in which it means a right answer.
    wrong: str = ""
    correct: str = ""
    # Higher is likelier wrong in a score, and likelier right in a confidence.
    scores: Sequence[str] = ()
    confidences: Sequence[str] = ()
    answer: str = ""
    truth: str = ""
    by: str = ""
    cluster: str = ""
    # The task that a row belongs to, and further columns for the audit to hold fixed.
    slice: str = ""
    controls: Sequence[str] = ()

    @property
    def names_label(self) -> bool:
        return bool(self.wrong or self.correct)
