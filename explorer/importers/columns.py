"""Which column of a user's table plays which role, and what is added to the table."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import UserError

# The fields that take several names. One name may be given as it is.
REPEATABLE = ("wrong", "correct", "scores", "confidences", "probabilities", "slice", "controls", "on")


@dataclass(frozen=True)
class ColumnRoles:
    """The user's choice of columns, as the flags give it. After construction each repeatable field is a tuple."""

    # The labels, each a column or a rule such as `Factuality<1`. True means a wrong answer, or a right one.
    wrong: Sequence[str] = ()
    correct: Sequence[str] = ()
    # Higher is likelier wrong in a score, and likelier right in a confidence.
    scores: Sequence[str] = ()
    confidences: Sequence[str] = ()
    answer: str = ""
    truth: str = ""
    by: str = ""
    cluster: str = ""
    # The columns that together name a row's task, and further columns for the audit to hold fixed.
    slice: Sequence[str] = ()
    controls: Sequence[str] = ()
    # A second table, and its columns that together name a row.
    join: str = ""
    on: Sequence[str] = ()
    # An array in row order, to train a probe on.
    activations: str = ""
    encoding: str = ""
    # Rows that are equal in this column answer the same question.
    question: str = ""
    # Confidences that are the chance that the answer is right, in 0 to 1 or in percent.
    probabilities: Sequence[str] = ()
    # Whether the scores may come from cross-validation on these same rows.
    cross_validated: bool = True
    # As COLUMN=VALUE, the rows that the probe on the activations is trained on. It then scores only the others.
    train: str = ""

    def __post_init__(self) -> None:
        for field in REPEATABLE:
            given = getattr(self, field)
            names = [given] if isinstance(given, str) else given
            object.__setattr__(self, field, tuple(dict.fromkeys(name for name in names if name)))
        if self.train and not self.activations:
            raise UserError("Training rows are for a probe, and there is none. On the command line, add --activations.")
        if self.train and not all(self.training_rows):
            raise UserError(f"Training rows are named by a column and a value, as in split=train, not {self.train!r}.")

    @property
    def training_rows(self) -> tuple[str, str]:
        """The column and the value in `train`."""
        column, _, value = self.train.partition("=")
        return column.strip(), value.strip()

    @property
    def labels(self) -> list[str]:
        """Every label, with the main one first."""
        return [*self.wrong, *self.correct]

    @property
    def names_label(self) -> bool:
        return bool(self.labels)

    @property
    def all_scores(self) -> list[str]:
        """The scores, confidences and probabilities."""
        return [*self.scores, *self.confidences, *self.probabilities]

    @property
    def by_role(self) -> dict[str, Sequence[str]]:
        """The columns given for each role, under its name in a report. Scores and controls are not among them."""
        roles = {"label (true is wrong)": self.wrong, "label (true is right)": self.correct}
        roles |= {"answer": [self.answer], "truth": [self.truth], "group": [self.by], "cluster": [self.cluster]}
        roles |= {"slice": self.slice, "question": [self.question]}
        return {role: names for role, names in roles.items() if any(names)}

    @property
    def named(self) -> list[str]:
        """Every column that has a role other than label or join key."""
        single = [self.answer, self.truth, self.by, self.cluster, self.question, self.training_rows[0]]
        return [*filter(None, single), *self.slice, *self.all_scores, *self.controls]
