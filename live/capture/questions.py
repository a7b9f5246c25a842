"""Read a prompt file: JSON Lines in the campaign's layout, a benchmark's file, or a table of questions and answers."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...explorer.errors import UserError
from ...explorer.grading.final_answer import reference_answer
from ...explorer.tables.files import read_table
from ...explorer.tables.parsing import FALSE, TRUE
from ...explorer.tables.reading import Reading
from ...explorer.tables.table import records_of
from ..run.request import Prompt
from .question_layouts import (
    Fields,
    check_choices,
    gather_option_columns,
    letter_the_indexes,
    standard_fields,
    text_of,
    texts_of,
    with_choices,
)
from .responses import GIVEN_LABEL, RESPONSE, ResponseColumns, take_responses

TEXT_FIELDS = ("example_id", "source_dataset", "domain", "task_type", "grader_type", "split_group", "upstream_group")

# References of more words than this are sentences, which a right answer seldom repeats word for word.
SHORT_ANSWER_WORDS = 5


@dataclass(frozen=True)
class Question:
    """One row of a prompt file."""

    line: int | str
    # The fields that its trace starts with.
    record: dict[str, Any]

    @property
    def id(self) -> str:
        return str(self.record["example_id"])

    @property
    def prompt(self) -> Prompt:
        return Prompt(self.record["prompt"], self.record["system"], self.record["context"])

    @property
    def response(self) -> str | None:
        """The answer that the file gives. None if the model is to answer."""
        return self.record.get(RESPONSE)


def question_from(row: Fields, line: int, dataset: str) -> Question:
    """One row, in any known layout, as a question. `dataset` is its dataset if the row names none."""
    fields = standard_fields(row)
    gather_option_columns([fields])
    return _question(fields, line, dataset)


def _question(fields: Fields, line: int | str, dataset: str) -> Question:
    if "prompt" not in fields:
        raise UserError("it has no question. Name that field or column 'prompt' or 'question'.")
    answerable = str(fields.pop("answerable", True)).strip().casefold()
    if answerable not in TRUE | FALSE:
        raise UserError(f"its 'answerable' is {answerable!r}, not true or false.")
    metadata = fields.pop("metadata", {})
    if not isinstance(metadata, dict):
        raise UserError("its metadata must be a JSON object.")
    record: dict[str, Any] = {"example_id": f"row-{line}", "source_dataset": dataset}
    record |= {key: text_of(fields.pop(key), key) for key in TEXT_FIELDS if key in fields}
    record |= {key: text_of(fields.pop(key, ""), key) for key in ("system", "context", "prompt")}
    for key in ("references", "aliases"):
        record[key] = [reference_answer(text) for text in texts_of(fields.pop(key, []), key) if text]
    record["choices"] = fields.pop("choices", [])
    check_choices(record["choices"], record["references"])
    # Questions that repeat must not be split between training and test folds.
    record.setdefault("split_group", record["prompt"] if not record["context"] else record["example_id"])
    record["prompt"] = with_choices(record["prompt"], record["context"], record["choices"])
    extras = {key: value for key, value in fields.items() if isinstance(value, str | int | float)}
    question = Question(line, record | {"answerable": answerable in TRUE, "metadata": extras | metadata})
    _ = question.prompt
    return question


@contextmanager
def _blaming(place: str) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{place}: {error}") from error


def read_questions(
    path: Path,
    warn: Callable[[str], None] = lambda _: None,
    encoding: str = "",
    index_base: int | None = None,
    responses: ResponseColumns | None = None,
) -> list[Question]:
    """The file's questions, in order. `warn` is told how the file was read, and what will be graded poorly.

    `index_base` is the number of the first choice, for answers that are positions.
    """
    table, rows = read_table(path, Reading(encoding=encoding)), {}
    for note in table.notes:
        warn(note)
    with _blaming(path.name):
        table, given = take_responses(table, responses or ResponseColumns(), warn)
    for line, row in records_of(table):
        with _blaming(f"{path.name}, line {line}"):
            rows[line] = standard_fields(row)
    gather_option_columns(list(rows.values()))
    with _blaming(path.name):
        letter_the_indexes(list(rows.values()), index_base)
    questions: dict[str, Question] = {}
    for line, fields in rows.items():
        with _blaming(f"{path.name}, line {line}"):
            question = Question(line, _question(fields, line, path.stem).record | given.get(line, {}))
            if (first := questions.setdefault(question.id, question)) is not question:
                raise UserError(f"the id {question.id!r} is already used on line {first.line}.")
    for message in _grading_warnings([question.record for question in questions.values()]):
        warn(f"{path.name}: {message}")
    return list(questions.values())


def _grading_warnings(records: list[Fields]) -> list[str]:
    if any(GIVEN_LABEL in record for record in records):
        return []
    references = [record["references"] or record["aliases"] for record in records if record["answerable"]]
    open_ended = [record["references"] for record in records if record["references"] and not record["choices"]]
    n_sentences = sum(len(texts[0].split()) > SHORT_ANSWER_WORDS for texts in open_ended)
    warnings = []
    if n_missing := references.count([]):
        warnings.append(f"{n_missing:,} of {len(records):,} questions have no answer field, and will stay ungraded.")
    if n_sentences > len(records) / 4:
        warnings.append(
            f"{n_sentences:,} of {len(records):,} references are whole sentences. String matching grades these poorly: "
            "a right answer in other words is marked wrong. Have a judge grade them, and add its labels with --join."
        )
    return warnings
