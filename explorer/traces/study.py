"""A study: graded traces in one table, whatever their origin.

One row per trace. `wrong` is 1 for a wrong answer, 0 for a right one and NaN if ungraded. Features have
their own names, `entropies` holds the onset read by layer, and the source's other columns are `meta.*`.
"""

import hashlib
import json
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from ..errors import UserError
from ..store.files import replacing
from .classes import add_classes

TEXT_COLUMNS = (
    *("id", "dataset", "slice", "split_group", "system", "prompt", "context"),
    *("answer", "raw_answer", "asserted", "reference", "truth", "grader", "grade_note"),
)
META = "meta."
# The dataset of a table that has only one, and the names of pools of several.
UNDIVIDED = "all"
EVERYTHING, ALL_SOUND = "(all)", "(all with sound labels)"

Floats = NDArray[np.float64]
Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Dataset:
    # Datasets of one cohort (a stage, or a model) may be trained on together.
    cohort: str = ""
    model: str = ""
    # The verdict known from the dataset's design, for when its references are not at hand.
    declared_verdict: str = ""
    # Why its labels cannot be trusted. It is then shown, but never averaged or trained on.
    caveat: str = ""


@dataclass(frozen=True)
class About:
    name: str
    title: str
    credit: str = ""
    url: str = ""
    notes: list[str] = field(default_factory=list)
    datasets: dict[str, Dataset] = field(default_factory=dict)
    # The source's own score columns: +1 if higher is likelier wrong, -1 if likelier right.
    score_columns: dict[str, int] = field(default_factory=dict)
    has_answers: bool = True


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
    about: About
    table: pd.DataFrame

    @classmethod
    def build(cls, about: About, table: pd.DataFrame, *, declared_slices: bool = False) -> "Study":
        table = table.reset_index(drop=True)
        blank = pd.Series("", index=table.index)
        text = {name: table.get(name, blank).fillna("").astype("str") for name in TEXT_COLUMNS}
        numbers = {name: table[name].astype(float) if name in table else np.nan for name in ("wrong", "abstained")}
        extras = {str(name): table[name].astype("str") for name in table if _is_mixed(table[name], str(name))}
        table = table.assign(**text, **numbers, **extras).copy()
        repeat = table.groupby("id").cumcount()
        table["id"] = table["id"].mask(repeat > 0, table["id"] + " #" + (repeat + 1).astype("str"))
        add_classes(table, has_answers=about.has_answers, declared_slices=declared_slices)
        return cls(about, table)

    def save(self, path: Path) -> None:
        arrow = pa.Table.from_pandas(self.table, preserve_index=False)
        with replacing(path) as scratch:
            described = arrow.replace_schema_metadata({"jspace": json.dumps(asdict(self.about))})
            pq.write_table(described, scratch, compression="zstd", write_page_checksum=True)

    @classmethod
    def load(cls, path: Path) -> "Study":
        arrow = pq.read_table(path, page_checksum_verification=True)
        about = json.loads(arrow.schema.metadata[b"jspace"])
        about["datasets"] = {name: Dataset(**info) for name, info in about["datasets"].items()}
        return cls(About(**about), arrow.to_pandas())

    def __len__(self) -> int:
        return len(self.table)

    def info(self, dataset: str) -> Dataset:
        return self.about.datasets.get(dataset, Dataset())

    @cached_property
    def present(self) -> dict[str, NDArray[np.bool_]]:
        """By column, which rows have a value."""
        return dict(zip(self.table.columns, self.table.notna().to_numpy().T, strict=True))

    def has(self, column: str) -> bool:
        return column in self.present and bool(self.present[column].any())

    def numbers(self, column: str) -> Floats:
        return self.table[column].to_numpy(dtype=float) if column in self.table else np.full(len(self), np.nan)

    @cached_property
    def wrong(self) -> Floats:
        return self.numbers("wrong")

    @cached_property
    def fingerprint(self) -> str:
        """Changes with anything that a probe could be trained on."""
        columns = ["dataset", "slice", "split_group", *self.table.select_dtypes("number").columns]
        return hashlib.sha256(pd.util.hash_pandas_object(self.table[columns]).to_numpy().data).hexdigest()

    @cached_property
    def has_text(self) -> bool:
        return bool((self.table["prompt"] != "").any() or (self.table["answer"] != "").any())

    @cached_property
    def clusters(self) -> Rows:
        """One code per split group. A row with none stands alone."""
        names = self.table["split_group"]
        return np.where(names == "", len(self) + np.arange(len(self)), names.factorize()[0])

    @cached_property
    def groups(self) -> dict[str, Group]:
        """Each dataset, followed by its slices."""
        groups = {}
        for dataset, frame in self.table[["dataset", "slice"]].groupby("dataset", sort=False):
            groups[str(dataset)] = Group(str(dataset), frame.index.to_numpy(), "dataset", str(dataset))
            for part, rows in frame.groupby("slice").groups.items():
                if part and len(rows) < len(frame):
                    name = f"{dataset}/{part}"
                    groups[name] = Group(name, np.asarray(rows), "slice", str(dataset))
        return groups

    @cached_property
    def datasets(self) -> list[Group]:
        return [group for group in self.groups.values() if group.partition == "dataset"]

    @cached_property
    def is_sound(self) -> NDArray[np.bool_]:
        """Which rows have labels that can be trusted."""
        unreliable = [name for name, info in self.about.datasets.items() if info.caveat]
        return ~self.table["dataset"].isin(unreliable).to_numpy()

    @cached_property
    def pools(self) -> dict[str, Group]:
        """All datasets together. Only the last pool is fit for statistics."""
        pools = {EVERYTHING: np.arange(len(self))} if len(self.datasets) > 1 else {}
        if pools and not self.is_sound.all():
            pools[ALL_SOUND] = np.flatnonzero(self.is_sound)
        return {name: Group(name, rows) for name, rows in pools.items()}

    def datasets_in(self, rows: Rows) -> list[str]:
        return list(self.table["dataset"].iloc[rows].unique())

    def group(self, name: str) -> Group:
        if found := self.groups.get(name) or self.pools.get(name):
            return found
        raise UserError(f"{self.about.title} has no dataset or slice named {name!r}.")

    def entropies(self, rows: Rows) -> tuple[Rows, Floats]:
        """Those of the rows that have the commonest number of layers, and their [n, n_layers] profiles."""
        if "entropies" not in self.table:
            return rows[:0], np.empty((0, 0))
        profiles: list[Any] = self.table["entropies"].iloc[rows].tolist()
        lengths = np.array([len(p) if isinstance(p, list | np.ndarray) else 0 for p in profiles])
        usable = np.flatnonzero((lengths == np.bincount(lengths, minlength=1).argmax()) & (lengths > 0))
        return rows[usable], np.array([profiles[i] for i in usable], dtype=float)


def _is_mixed(column: pd.Series, name: str) -> bool:
    return name.startswith(META) and column.dtype == object
