"""Ways to divide a study's rows: by answer, dataset, length, or any column of the source."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import UserError
from ..importers.tables import find_column
from .parsing import parse_numbers
from .study import META, Rows, Study

BLANK = "(blank)"
BINS = ":bins"
MAX_LISTED_VALUES = 60
BUILT_IN = {"answer": "answer_class", "truth": "truth", "dataset": "dataset", "slice": "slice", "grader": "grader"}
SYNONYMS = {"relation": "prop"}


@dataclass(frozen=True, eq=False)
class Strata:
    codes: Rows
    labels: list[str]

    @classmethod
    def of(cls, values: pd.Series) -> "Strata":
        codes, uniques = values.factorize(sort=True, use_na_sentinel=False)
        return cls(codes, [_label(value) for value in uniques])

    def matches(self, label: str) -> np.ndarray:
        return np.isin(self.codes, [code for code, own in enumerate(self.labels) if own == label])


def _label(value: object) -> str:
    if isinstance(value, float):
        return BLANK if np.isnan(value) else str(value).removesuffix(".0")
    return str(value) or BLANK


def source_columns(study: Study) -> list[str]:
    return [name.removeprefix(META) for name in study.table.columns if name.startswith(META)]


def stratify(study: Study, name: str) -> Strata:
    """`name:bins` cuts a numeric column into fifths. The source's own columns outrank built-in names."""
    table = study.table
    if name.endswith(BINS):
        column = find_column(source_columns(study), name.removesuffix(BINS))
        return Strata.of(pd.qcut(parse_numbers(table[META + column].rename(column)), 5, duplicates="drop"))
    if META + name in table and not (name == "answer" and (table["answer_class"] != "").any()):
        return Strata.of(table[META + name])
    if name in BUILT_IN:
        return Strata.of(table[BUILT_IN[name]])
    if name == "length":
        return _length_bins(study)
    return Strata.of(table[META + find_column(source_columns(study), SYNONYMS.get(name, name))])


def _length_bins(study: Study) -> Strata:
    in_tokens = study.has("bl_answer_len")
    lengths = study.table["bl_answer_len"] if in_tokens else study.table["answer"].str.len()
    if not lengths.any():
        raise UserError("There is no answer length to stratify by. Name the answer column.")
    unit = "tokens" if in_tokens else "characters"
    edges = [-1, *(2**power for power in range(9)), np.inf]
    labels = ["0-1", "2", *(f"{2**power + 1}-{2 ** (power + 1)}" for power in range(1, 8)), "over 256"]
    return Strata.of(pd.cut(lengths, edges, labels=[f"{label} {unit}" for label in labels]))


def stratum_names(study: Study) -> list[str]:
    """The divisions worth offering: columns with a few values as they are, and numeric ones in fifths."""
    names = ["dataset", "slice", "grader"]
    if META + "length" not in study.table and (study.has("bl_answer_len") or study.about.has_answers):
        names.append("length")
    for column in (name for name in source_columns(study) if name not in study.about.score_columns):
        values = study.table[META + column]
        if 1 < values.nunique() <= MAX_LISTED_VALUES:
            names.append(column)
        elif pd.to_numeric(values.dropna().head(20).replace("", "0"), errors="coerce").notna().all():
            names.append(column + BINS)
    return list(dict.fromkeys(names))
