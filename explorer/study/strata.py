"""Ways to divide a study's rows: by answer, dataset, length, or any column of the source."""

from dataclasses import dataclass
from itertools import count, islice, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..stats.arrays import Flags, Floats, Rows, factorize
from ..store.memo import memoized
from ..tables.parsing import NUMBER, parse_numbers
from ..tables.table import Column, find_column
from .features import FEATURES, SCALARS
from .study import META, Group, Study

BLANK = "(blank)"
BINS = ":bins"
# A column with more values is offered only in fifths. MMLU has 57 subjects.
MAX_LISTED_VALUES = 60
# Each group gets an audit of its own, and a column with more values is probably an id.
MAX_GROUPS = 200
BUILT_IN = {"answer": "answer_class", "truth": "truth", "dataset": "dataset", "slice": "slice", "grader": "grader"}
SYNONYMS = {"relation": "prop"}


@dataclass(frozen=True, eq=False)
class Strata:
    """A division of the rows. Each row's code is the position of its stratum in `labels`."""

    codes: Rows
    labels: list[str]

    @classmethod
    def of(cls, values: NDArray[Any]) -> "Strata":
        """One stratum for each distinct value, in order, with the missing ones last."""
        if values.dtype != object:
            levels, codes = np.unique(values, return_inverse=True)
            return cls(codes, [BLANK if x != x else str(x).removesuffix(".0") for x in levels.tolist()])
        codes, distinct = factorize(values)
        order = sorted(range(len(distinct)), key=lambda code: (distinct[code] is None, distinct[code] or ""))
        return cls(np.argsort(order)[codes], [distinct[code] or BLANK for code in order])

    @classmethod
    def binned(cls, values: Floats, edges: Floats, labels: list[str]) -> "Strata":
        """A value equal to an edge goes below it. Only the bins that hold a row are kept."""
        bins = np.where(np.isnan(values), len(labels), np.searchsorted(edges, values))
        used, codes = np.unique(bins, return_inverse=True)
        return cls(codes, [[*labels, BLANK][index] for index in used])

    def matches(self, label: str) -> Flags:
        """Which rows are in the stratum with this label."""
        return np.isin(self.codes, [code for code, own in enumerate(self.labels) if own == label])


@memoized
def classes(study: Study, column: str) -> Strata:
    """The rows divided by a column of the study's own table."""
    return Strata.of(study.table[column])


def check_group_count(column: str, count: int) -> None:
    """Refuse a column that would make too many groups."""
    if count > MAX_GROUPS:
        raise UserError(f"Column {column!r} has {count:,} values, over the limit of {MAX_GROUPS} groups.")


def source_columns(study: Study) -> list[str]:
    """The names of the columns that came with the source."""
    return [name.removeprefix(META) for name in study.table if name.startswith(META)]


def nameable_columns(study: Study) -> dict[str, str]:
    """The table's columns by the names that a flag may give. The source's own outrank the built-in ones."""
    names = {name: name for name in (*FEATURES, "p_true", "grader", "dataset", "slice") if name in study.table}
    names |= {name: f"ws_{name}" for name in SCALARS if f"ws_{name}" in study.table}
    names |= {name: META + other for name, other in SYNONYMS.items() if META + other in study.table}
    return names | {name: META + name for name in source_columns(study)}


@memoized
def stratify(study: Study, name: str) -> Strata:
    """The rows divided by the column of that name. `name:bins` cuts a numeric one into fifths.

    The source's own columns outrank the built-in names.
    """
    table = study.table
    if name.endswith(BINS):
        column = find_column(source_columns(study), name.removesuffix(BINS))
        return _fifths(parse_numbers(Column.of(column, table[META + column].tolist())))
    if META + name in table and not (name == "answer" and (table["answer_class"] != "").any()):
        return Strata.of(table[META + name])
    if name in BUILT_IN:
        return Strata.of(table[BUILT_IN[name]])
    if name == "length":
        return _length_bins(study)
    return Strata.of(table[META + find_column(source_columns(study), SYNONYMS.get(name, name))])


def _fifths(values: Floats) -> Strata:
    known = values[~np.isnan(values)]
    edges = np.unique(np.quantile(known, np.linspace(0, 1, 6))) if len(known) else known
    if len(edges) < 2:
        return Strata(np.zeros(len(values), dtype=np.intp), [BLANK])

    def shown(edge: float, digits: int) -> float:
        zeros = -int(np.floor(np.log10(abs(edge)))) - 1 if 0 < abs(edge) < 1 else 0
        return round(edge, digits + zeros)

    digits = next(n for n in count(3) if len({shown(edge, n) for edge in edges.tolist()}) == len(edges))
    ends = [shown(edge, digits) for edge in edges.tolist()]
    ends[0] -= 10**-digits
    return Strata.binned(values, edges[1:-1], [f"({low}, {high}]" for low, high in pairwise(ends)])


def answer_lengths(study: Study) -> tuple[Floats, str]:
    """Each answer's length, and its unit: tokens if the study has them, and else characters."""
    if study.has("bl_answer_len"):
        return study.numbers("bl_answer_len"), "tokens"
    return np.fromiter(map(len, study.table["answer"]), float, len(study)), "characters"


def _length_bins(study: Study) -> Strata:
    lengths, unit = answer_lengths(study)
    if not lengths.any():
        raise UserError("There is no answer length to stratify by. Name the answer column.")
    labels = ["0-1", "2", *(f"{2**power + 1}-{2 ** (power + 1)}" for power in range(1, 8)), "over 256"]
    return Strata.binned(lengths, np.exp2(np.arange(9.0)), [f"{label} {unit}" for label in labels])


@memoized
def stratum_names(study: Study) -> list[str]:
    """The divisions worth offering: columns with a few values as they are, and numeric ones in fifths."""
    names = ["dataset", "slice", "grader"]
    if META + "length" not in study.table and (study.has("bl_answer_len") or study.about.has_answers):
        names.append("length")
    for column in (name for name in source_columns(study) if name not in study.about.score_columns):
        values = study.table[META + column][study.present(META + column)].tolist()
        if 1 < len(set(values)) <= MAX_LISTED_VALUES:
            names.append(column)
        elif all(
            NUMBER.fullmatch(str(value).lower() or "0") or isinstance(value, bool) for value in islice(values, 20)
        ):
            names.append(column + BINS)
    return list(dict.fromkeys(names))


@memoized
def groups_by(study: Study, column: str) -> list[Group]:
    """One group for each value of the column."""
    strata = stratify(study, column)
    check_group_count(column, len(strata.labels))
    return [_part(study, label, np.flatnonzero(strata.codes == i), column) for i, label in enumerate(strata.labels)]


def _part(study: Study, name: str, rows: Rows, column: str) -> Group:
    """Unreliable labels are never mixed with sound ones."""
    sound = np.compress(study.is_sound[rows], rows)
    names = study.datasets_in(sound if len(sound) else rows)
    notes = sorted({study.info(dataset).caveat for dataset in names})
    if 0 < len(sound) < len(rows):
        notes, rows = [f"{len(rows) - len(sound):,} more rows have unreliable labels, and are not counted."], sound
    return Group(name, rows, f"by:{column}", names[0] if len(names) == 1 else "", " ".join(notes))
