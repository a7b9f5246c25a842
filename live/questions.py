"""Read a prompt file: JSON Lines in the campaign's layout, or a table of questions and answers."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..explorer.errors import UserError
from ..explorer.importers.tables import read_table
from ..explorer.traces.parsing import FALSE, TRUE
from ..explorer.traces.table import records_of
from .request import Prompt

SYNONYMS = {
    "question": "prompt",
    "q": "prompt",
    "id": "example_id",
    "dataset": "source_dataset",
    "group": "split_group",
    **dict.fromkeys(("answer", "answers", "reference", "truth"), "references"),
}
TEXT_FIELDS = ("example_id", "source_dataset", "domain", "task_type", "grader_type", "split_group", "upstream_group")


@dataclass(frozen=True)
class Question:
    line: int
    # The fields that its trace starts with.
    record: dict[str, Any]

    @property
    def id(self) -> str:
        return str(self.record["example_id"])

    @property
    def prompt(self) -> Prompt:
        return Prompt(self.record["prompt"], self.record["system"], self.record["context"])


def _text(value: Any, field: str) -> str:
    if not isinstance(value, str | int | float):
        raise UserError(f"its {field} must be text.")
    return str(value).strip()


def _texts(value: Any, field: str) -> list[str]:
    """A list, or in a table's cell a JSON list or several answers with | between them."""
    if isinstance(value, str):
        try:
            value = json.loads(value) if value.lstrip().startswith("[") else value.split("|")
        except (ValueError, RecursionError) as error:
            raise UserError(f"its {field} start like a JSON list but are not one. Put | between answers.") from error
    return [text for item in (value if isinstance(value, list) else [value]) if (text := _text(item, field))]


def question_from(row: dict[str, Any], line: int, dataset: str) -> Question:
    fields: dict[str, Any] = {}
    for key, value in row.items():
        name = SYNONYMS.get(key.strip().casefold(), key.strip().casefold())
        if name in fields:
            raise UserError(f"two of its fields both give the {name}. Keep one.")
        if value != "":
            fields[name] = value
    if "prompt" not in fields:
        raise UserError("it has no question. Name that field or column 'prompt' or 'question'.")
    answerable = str(fields.pop("answerable", True)).strip().casefold()
    if answerable not in TRUE | FALSE:
        raise UserError(f"its 'answerable' is {answerable!r}, not true or false.")
    metadata = fields.pop("metadata", {})
    if not isinstance(metadata, dict):
        raise UserError("its metadata must be a JSON object.")
    record: dict[str, Any] = {"example_id": f"row-{line}", "source_dataset": dataset}
    record |= {key: _text(fields.pop(key), key) for key in TEXT_FIELDS if key in fields}
    record |= {key: _text(fields.pop(key, ""), key) for key in ("system", "context", "prompt")}
    record |= {key: _texts(fields.pop(key, []), key) for key in ("references", "aliases", "choices")}
    # Questions that repeat must not be split between training and test folds.
    record.setdefault("split_group", record["prompt"] if not record["context"] else record["example_id"])
    extras = {key: value for key, value in fields.items() if isinstance(value, str | int | float)}
    question = Question(line, record | {"answerable": answerable in TRUE, "metadata": extras | metadata})
    _ = question.prompt
    return question


def read_questions(path: Path) -> list[Question]:
    questions: dict[str, Question] = {}
    for line, row in records_of(read_table(path)):
        try:
            question = question_from(row, line, path.stem)
        except UserError as error:
            raise UserError(f"{path.name}, line {line}: {error}") from error
        if (first := questions.setdefault(question.id, question)) is not question:
            raise UserError(f"{path.name}, line {line}: the id {question.id!r} is already used on line {first.line}.")
    return list(questions.values())
