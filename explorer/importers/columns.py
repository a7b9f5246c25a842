"""Which column of a user's table plays which part, and what is added to the table."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class ColumnRoles:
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
    # A second table, whose column `on` holds the rows' ids.
    join: str = ""
    on: str = ""
    # An array in row order, to train a probe on.
    activations: str = ""
    encoding: str = ""

    @property
    def label(self) -> str:
        return self.wrong or self.correct

    @property
    def names_label(self) -> bool:
        return bool(self.label)

    @property
    def roles(self) -> dict[str, str]:
        """The columns that play a part, by its name. Scores and controls are not among them."""
        labels = {"label (true is wrong)": self.wrong, "label (true is right)": self.correct}
        others = {"answer": self.answer, "truth": self.truth, "group": self.by, "cluster": self.cluster}
        return {role: name for role, name in (labels | others | {"slice": self.slice}).items() if name}

    @property
    def named(self) -> list[str]:
        return [*self.roles.values(), *self.scores, *self.confidences, *self.controls, *filter(None, [self.on])]
