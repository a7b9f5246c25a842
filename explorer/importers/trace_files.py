"""A file in one of the known trace layouts: a capture, or a file of the campaign or the cross-model study."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ..errors import UserError
from ..grading.answers import ABSTAIN
from ..stats.arrays import rows_by
from ..study.features import FEATURES
from ..study.samples import sample_columns
from ..study.study import META, UNDIVIDED, About, Dataset, Study
from ..tables.parsing import parse_numbers
from ..tables.table import Column, Record, Table, columns_of, records_of
from . import cross_model_names
from .layouts import ANSWER_SOURCE, GENERATED, GIVEN, cross_model_row, feature_row, trace_row

# A field `task` with more values than this describes questions, and does not divide them into tasks.
MAX_SLICES = 12


@dataclass(frozen=True)
class TraceLayout:
    """An importer for one layout of traces. `row_of` turns a record into a study's row."""

    row_of: Callable[[Record], Record]
    # A file has this layout if it has all the fields of one of these sets.
    signatures: tuple[set[str], ...]
    has_answers: bool = True

    def recognises(self, table: Table) -> bool:
        # Delimited text has only strings, so it cannot hold a layout's nested fields.
        return table.is_typed and any(fields <= table.columns.keys() for fields in self.signatures)

    def study(self, table: Table, title: str) -> Study:
        rows, model = [], ""
        for number, record in records_of(table):
            try:
                rows.append({"id": f"row {number}"} | self.row_of(record))
                model = model or (record.get("capture") or {}).get("model", "")
            except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
                fault = f"it has no {error}" if isinstance(error, KeyError) else str(error)
                raise UserError(
                    f"{title}, line {number}, does not fit the layout of the other traces: {fault}."
                ) from error
        columns: dict[str, Any] = columns_of(rows)
        for name in columns.keys() & FEATURES:
            columns[name] = parse_numbers(Column(name, columns[name], table.row_numbers))

        about = About("file", title, has_answers=self.has_answers)
        if ANSWER_SOURCE in columns:
            columns[ANSWER_SOURCE] = [source or GENERATED for source in columns[ANSWER_SOURCE]]
            about = replace(about, notes=[_given_note(columns[ANSWER_SOURCE])])
        if self is CROSS_MODEL and (key := cross_model_names.task_and_model(title)):
            columns["dataset"] = ["/".join(key)] * len(rows)
            about = replace(
                about, datasets={"/".join(key): cross_model_names.describe(*key)}, notes=[cross_model_names.NOTE]
            )
        else:
            columns["dataset"] = [UNDIVIDED if row.get("dataset") is None else str(row["dataset"]) for row in rows]
            columns["slice"] = [""] * len(rows)
            for positions in rows_by(columns["dataset"]).values():
                for position, name in zip(positions, _slices([rows[i] for i in positions]), strict=True):
                    columns["slice"][position] = name
            about = replace(about, datasets={name: Dataset(model=model) for name in columns["dataset"]})
        return Study.build(about, columns)


def _given_note(sources: list[str]) -> str:
    n_given = sources.count(GIVEN)
    if n_given == len(sources):
        return "These answers were given, not generated. The features show how the model read them."
    return (
        f"{n_given:,} of the {len(sources):,} answers were given and the rest were generated, so a score may only "
        f"tell the two kinds apart. Hold {ANSWER_SOURCE.removeprefix(META)} fixed to see if it matters."
    )


def _slices(dataset: list[Record]) -> list[Any]:
    """A dataset's tasks are its slices; failing that, whether a question can be answered."""
    tasks = [row.get(META + "task") for row in dataset]
    if 1 < len(set(tasks) - {None}) <= MAX_SLICES:
        return tasks
    kinds = ["unanswerable" if row.get("truth") == ABSTAIN else "answerable" for row in dataset]
    return kinds if len(set(kinds)) > 1 else [""] * len(dataset)


def _trace_row_with_samples(record: Record) -> Record:
    return trace_row(record) | sample_columns(record.get("samples"))


FEATURE_TABLE = TraceLayout(feature_row, ({"example_id", "features"},), has_answers=False)
TRACES = TraceLayout(
    _trace_row_with_samples,
    ({"example_id", "answer", "logprob_features"}, {"example_id", "answer", "deterministic_grade"}),
)
CROSS_MODEL = TraceLayout(cross_model_row, ({"q", "answer", "correct", "mean_entropy"},))
