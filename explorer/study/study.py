"""A study: graded traces in one table, whatever their origin.

One row per trace. `wrong` is 1 for a wrong answer, 0 for a right one and NaN if ungraded. Features have
their own names, `entropies` holds the onset read by layer, and the source's other columns are `meta.*`.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from types import NoneType
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..stats.arrays import Flags, Floats, Rows, factorize, rows_by
from ..store.files import replacing
from ..store.memo import memoized
from ..store.results import digest
from ..tables.table import is_missing
from .classes import add_classes

if TYPE_CHECKING:
    import pandas as pd

TEXT_COLUMNS = (
    *("id", "dataset", "slice", "split_group", "system", "prompt", "context"),
    *("answer", "raw_answer", "asserted", "reference", "truth", "grader", "grade_note"),
)
# A text column, in the studies that have it: rows with the same key answer the same question.
QUESTION_KEY = "question_key"
DIVISIONS = ("dataset", "slice", "split_group", "answer", "truth", QUESTION_KEY)
# A study with several labels has a column `label.NAME` for each.
LABEL = "label."
META = "meta."
# The dataset of a table that has only one, and the names of pools of several.
UNDIVIDED = "all"
EVERYTHING, ALL_SOUND = "(all)", "(all with sound labels)"


@dataclass(frozen=True)
class Dataset:
    """What is known about one dataset of a study."""

    # Datasets of one cohort (a stage, or a model) may be trained on together.
    cohort: str = ""
    model: str = ""
    # Whether its design gives some task one right answer throughout, for when its references are not at hand.
    has_fixed_truth: bool = False
    # Why its labels cannot be trusted. It is then shown, but never averaged or trained on.
    caveat: str = ""
    # Why its scores cannot be trusted, though its labels can.
    score_caveat: str = ""
    # What a reader of its traces should know: how they were labelled, or their licence.
    note: str = ""
    # Its name for a reader, where its own is an id.
    title: str = ""


@dataclass(frozen=True)
class About:
    """A study's description: its name and credit, its notes, and the roles of its source's columns."""

    name: str
    title: str
    credit: str = ""
    url: str = ""
    notes: list[str] = field(default_factory=list)
    datasets: dict[str, Dataset] = field(default_factory=dict)
    # The source's own score columns: +1 if higher is likelier wrong, -1 if likelier right.
    score_columns: dict[str, int] = field(default_factory=dict)
    # Those of them that were worked out from a log, and what each is.
    derived_scores: dict[str, str] = field(default_factory=dict)
    # Those that a named study's authors recorded. None of them was trained on that study's labels.
    published_scores: list[str] = field(default_factory=list)
    has_answers: bool = True
    # Columns that the audit holds fixed: in every check, and one at a time.
    slice_column: str = ""
    controls: list[str] = field(default_factory=list)
    # For a report on a user's file: its hash, and the column that plays each part.
    sha256: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    # The score columns that hold the chance that the answer is right, from 0 to 1.
    probability_columns: list[str] = field(default_factory=list)
    # Whether the user's score columns may come from cross-validation on these same rows.
    is_cross_validated: bool = True
    # The number of each layer of a probe that was trained on the user's activations.
    probe_layers: list[int] = field(default_factory=list)
    # The rows that it was trained on, as COLUMN=VALUE. Empty if it was scored out of fold.
    probe_training: str = ""
    # Why the source's own grades cannot be used, if so. The user must then name a label.
    label_problem: str = ""
    # The labels by name, each with where it comes from. The first is the column `wrong`.
    labels: dict[str, str] = field(default_factory=dict)

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> "About":
        return replace(cls(**fields), datasets={name: Dataset(**info) for name, info in fields["datasets"].items()})

    @property
    def is_published(self) -> bool:
        """Whether it is one of the named studies, whose design is known."""
        return bool(self.credit)


@dataclass(frozen=True, eq=False)
class Group:
    """Some rows with a name. In-domain probes are trained within each value of `partition`."""

    name: str
    rows: Rows
    partition: str = "dataset"
    dataset: str = ""
    note: str = ""


@dataclass(frozen=True, eq=False)
class Study:
    """Graded traces with their description. `len()` counts them, and `to_frame()` gives them as a DataFrame."""

    about: About
    # Numbers are numeric arrays, with NaN where missing. Text and lists are arrays of objects.
    table: dict[str, NDArray[Any]] = field(repr=False)

    @classmethod
    def build(cls, about: About, columns: Mapping[str, Any], *, declared_slices: bool = False) -> "Study":
        """From columns of equal length. Only `id` is required."""
        n = len(columns["id"])
        table = {name: _as_array(cells) for name, cells in columns.items() if name not in TEXT_COLUMNS}
        table |= {name: _as_text(columns[name]) if name in columns else np.full(n, "", object) for name in TEXT_COLUMNS}
        table |= {name: np.array(columns.get(name, np.full(n, np.nan)), float) for name in ("wrong", "abstained")}
        if len(set(table["id"])) < n:
            for name, rows in rows_by(table["id"]).items():
                table["id"][rows[1:]] = [f"{name} #{count}" for count in range(2, len(rows) + 1)]
        add_classes(table, has_answers=about.has_answers, declared_slices=declared_slices)
        return cls(about, table)

    def save(self, path: Path) -> None:
        """Write the study as one Parquet file, with its description in the metadata."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        arrow = pa.table(self.table, metadata={"jspace": json.dumps(asdict(self.about))})
        with replacing(path) as scratch:
            pq.write_table(arrow, scratch, compression="zstd", write_page_checksum=True)

    @classmethod
    def load(cls, path: Path) -> "Study":
        """The study that `save` wrote."""
        import pyarrow.parquet as pq

        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            about = json.loads(file.schema_arrow.metadata[b"jspace"])
            table = {name: _from_arrow(file.read([name])[name]) for name in file.schema_arrow.names}
        return cls(About.from_json(about), table)

    def to_frame(self) -> "pd.DataFrame":
        """One row per trace. The source's own columns keep their names, or get `meta.` before one that is taken."""
        import pandas as pd

        def name_of(column: str) -> str:
            return column if column.removeprefix(META) in self.table else column.removeprefix(META)

        first = [
            name for name in ("id", "dataset", "slice", "prompt", "answer", "truth", "wrong") if name in self.table
        ]
        return pd.DataFrame({name_of(name): self.table[name] for name in dict.fromkeys([*first, *self.table])})

    def __len__(self) -> int:
        return len(self.table["id"])

    def info(self, dataset: str) -> Dataset:
        """What is known about the dataset of that name."""
        return self.about.datasets.get(dataset, Dataset())

    @memoized
    def present(self, column: str) -> Flags:
        """Which rows have a value."""
        values = self.table.get(column, np.full(len(self), np.nan))
        if values.dtype == object:
            return np.array([cell is not None for cell in values], dtype=bool)
        return np.asarray(~np.isnan(values))

    def has(self, column: str) -> bool:
        """Whether any row has a value in this column."""
        return bool(self.present(column).any())

    def numbers(self, column: str) -> Floats:
        """A column as floats: all NaN if the study lacks it."""
        return self.table[column].astype(float, copy=False) if column in self.table else np.full(len(self), np.nan)

    @cached_property
    def wrong(self) -> Floats:
        """1 for a wrong answer, 0 for a right one, NaN if ungraded."""
        return self.numbers("wrong")

    def ungraded_share(self, rows: Rows) -> float:
        """The share of these rows that have no label, from 0 to 1."""
        return float(np.isnan(self.wrong[rows]).mean()) if len(rows) else 0.0

    @property
    def label_names(self) -> list[str]:
        """The name of each label. The first is the one in `wrong`."""
        return list(self.about.labels) or ["wrong"]

    def with_label(self, name: str) -> "Study":
        """The same traces with that label first, and so in `wrong`. Rows that it does not cover are ungraded."""
        if name not in self.label_names:
            raise UserError(f"{self.about.title} has no label {name!r}. It has {', '.join(self.label_names)}.")
        return self if name == self.label_names[0] else self._relabelled(name)

    @memoized
    def _relabelled(self, name: str) -> "Study":
        grader = self.about.labels[name]
        table = self.table | {"wrong": self.table[LABEL + name], "grader": np.full(len(self), grader, object)}
        return Study(replace(self.about, labels={name: grader} | self.about.labels), table)

    @cached_property
    def questions(self) -> Rows | None:
        """A code for each row's question, or -1 where it is blank. None if the study does not name questions."""
        if QUESTION_KEY not in self.table:
            return None
        keys = self.table[QUESTION_KEY]
        return np.where(keys == "", -1, factorize(keys)[0])

    @cached_property
    def fingerprint(self) -> str:
        """A digest that changes with anything that a probe could be trained on, or audited against."""
        names = sorted(name for name, values in self.table.items() if values.dtype != object)
        divisions = [factorize(self.table[name])[0].astype(np.int64) for name in DIVISIONS if name in self.table]
        return digest(repr([names, list(self.groups)]), *divisions, *map(self.numbers, names))

    @cached_property
    def has_text(self) -> bool:
        return bool((self.table["prompt"] != "").any() or (self.table["answer"] != "").any())

    @cached_property
    def clusters(self) -> Rows:
        """A code for each row's cluster: its split group, or else its question. A row with neither stands alone."""
        names = self.table["split_group"]
        if QUESTION_KEY in self.table and (names == "").all():
            names = self.table[QUESTION_KEY]
        return np.where(names == "", len(self) + np.arange(len(self)), factorize(names)[0])

    @cached_property
    def groups(self) -> dict[str, Group]:
        """Each dataset, followed by its slices."""
        groups = {}
        for dataset, rows in rows_by(self.table["dataset"]).items():
            groups[dataset] = Group(dataset, rows, "dataset", dataset)
            for part, positions in sorted(rows_by(self.table["slice"][rows]).items()):
                if part and len(positions) < len(rows):
                    groups[f"{dataset}/{part}"] = Group(f"{dataset}/{part}", rows[positions], "slice", dataset)
        return groups

    @cached_property
    def datasets(self) -> list[Group]:
        return [group for group in self.groups.values() if group.partition == "dataset"]

    @cached_property
    def listed_groups(self) -> list[Group]:
        """The datasets, with their slices unless those come from a column that was named only to be held fixed."""
        return self.datasets if "slice" in self.about.columns else list(self.groups.values())

    @cached_property
    def is_sound(self) -> Flags:
        """Which rows have labels that can be trusted."""
        sound = np.ones(len(self), dtype=bool)
        for group in self.datasets:
            sound[group.rows] = not self.info(group.name).caveat
        return sound

    @cached_property
    def pools(self) -> dict[str, Group]:
        """All datasets together. Only the last pool is fit for statistics."""
        pools = {EVERYTHING: np.arange(len(self))} if len(self.datasets) > 1 else {}
        if pools and not self.is_sound.all():
            pools[ALL_SOUND] = np.flatnonzero(self.is_sound)
        return {name: Group(name, rows) for name, rows in pools.items()}

    def name_of(self, group: Group) -> str:
        """The group's name for a title. The only dataset of a file goes by the file's name."""
        if group.name == UNDIVIDED:
            return self.about.title.partition(":")[0]
        return group.name.replace(group.dataset, self.info(group.dataset).title or group.dataset, 1)

    def datasets_in(self, rows: Rows) -> list[str]:
        """The names of the datasets that these rows belong to."""
        return list(dict.fromkeys(self.table["dataset"][rows]))

    def group(self, name: str) -> Group:
        """The dataset, slice or pool of that name."""
        if found := self.groups.get(name) or self.pools.get(name):
            return found
        raise UserError(f"{self.about.title} has no dataset or slice named {name!r}.")

    def entropies(self, rows: Rows) -> tuple[Rows, Floats]:
        """Those of the rows that have the commonest number of layers, and their [n, n_layers] profiles."""
        if "entropies" not in self.table:
            return rows[:0], np.empty((0, 0))
        profiles: list[Any] = self.table["entropies"][rows].tolist()
        lengths = np.array([len(p) if isinstance(p, list | np.ndarray) else 0 for p in profiles])
        usable = np.flatnonzero((lengths == np.bincount(lengths, minlength=1).argmax()) & (lengths > 0))
        return rows[usable], np.array([profiles[i] for i in usable], dtype=float)


def _as_text(cells: Sequence[Any]) -> NDArray[Any]:
    if set(map(type, cells)) <= {str}:
        return np.array(cells, object)
    texts = (cell if type(cell) is str else "" if is_missing(cell) else str(cell) for cell in cells)
    return np.fromiter(texts, object, len(cells))


def _as_array(cells: Sequence[Any] | NDArray[Any]) -> NDArray[Any]:
    """Numbers as numbers, lists as they are, and anything mixed as text. A missing object is None."""
    if isinstance(cells, np.ndarray):
        return cells
    kinds = set(map(type, cells))
    if kinds == {bool} or kinds <= {int, float, NoneType}:
        values = np.array(cells)
        return values.astype(float) if values.dtype == object else values
    if kinds <= {list, NoneType} or kinds <= {str, NoneType}:
        return np.fromiter(cells, object, len(cells))
    return np.fromiter((None if is_missing(cell) else str(cell) for cell in cells), object, len(cells))


def _from_arrow(column: Any) -> NDArray[Any]:
    """Rows that repeat a text share one string."""
    if "string" not in str(column.type) or "list" in str(column.type) or column.null_count:
        return np.asarray(column.to_numpy())
    encoded = column.combine_chunks().dictionary_encode()
    return np.asarray(np.array(encoded.dictionary.to_pylist(), dtype=object)[encoded.indices.to_numpy()])
