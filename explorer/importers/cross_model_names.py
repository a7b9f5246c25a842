"""What the name of a cross-model file says of its traces, whether it was fetched or a user opens it."""

import re

from ..study.study import Dataset

TASK_ORDER = ("trivia", "triviaq4", "triviabf16", "popqa", "clues", "fake", "tools")
CAVEATS = {
    "fake": "Every invented entity is marked wrong, even when the model said that it does not exist.",
    "tools": "Every answer is marked wrong, whatever the model said.",
}
NOTE = (
    "Most Gemma answers here ran past the end of the turn, and their logprobs omit the softcap. Answers are "
    "shown cut where the run-on is marked; lengths and logprobs are as recorded, and differ from a clean run."
)
LABEL_NOTE = (
    "The references were not published with these traces, so this label cannot be checked here. It comes from string "
    "matching, and some such labels are wrong."
)
_FILE_NAME = re.compile(rf"uncertainty_(shape|{'|'.join(TASK_ORDER)})_(.+)\.jsonl")


def task_and_model(file_name: str) -> tuple[str, str] | None:
    """The task and the model that a file's name gives, or None if it is not one of this study's."""
    match = _FILE_NAME.fullmatch(file_name)
    return (match[1], match[2]) if match else None


def describe(task: str, model: str) -> Dataset:
    """What is known about one model's dataset on one task."""
    return Dataset(cohort=model, model=model, caveat=CAVEATS.get(task, ""), note=LABEL_NOTE)
