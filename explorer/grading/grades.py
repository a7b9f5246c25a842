"""The result of grading one answer."""

from dataclasses import dataclass
from typing import Literal

Method = Literal["none", "needs_judge", "unanswerable", "choice", "number", "expression", "alias"]


@dataclass(frozen=True)
class Grade:
    """Whether an answer is right. `correct` is None if a program cannot tell, and `reason` says why."""

    correct: bool | None
    reason: str
    method: Method = "none"
    # The option picked, written as the reference is: a letter, or words.
    choice: str = ""


def decided(correct: bool, method: Method, choice: str = "") -> Grade:
    """A grade of right or wrong, with its reason."""
    return Grade(correct, f"The final answer {'matches a' if correct else 'matches no'} reference.", method, choice)
