"""Rows in classes, such as their answers, and the pooling of those too rare to compare within."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .arrays import Flags, Floats, Rows, rows_by
from .checks import BIN_ROWS, LEFT_OUT, counts_beside, neighbours

REFUSAL, RARE = "(refusal)", "(rare)"
MIN_CLASS_ROWS = 5
# Up to this many classes are a closed set of options, and none of them is pooled as rare.
FEW_CLASSES = 10


@dataclass(frozen=True, eq=False)
class Classes:
    """A class for each row, or LEFT_OUT where it is not known."""

    codes: Rows
    labels: list[str]

    def __getitem__(self, rows: Rows | Flags) -> "Classes":
        return Classes(self.codes[rows], self.labels)

    def are(self, label: str) -> Flags:
        return self.codes == self.labels.index(label) if label in self.labels else np.zeros(len(self.codes), bool)

    @cached_property
    def n_distinct(self) -> int:
        return int(np.count_nonzero(np.bincount(self.codes[self.codes != LEFT_OUT])))

    @cached_property
    def is_rare(self) -> Flags:
        sizes = counts_beside(np.ones(len(self.codes), bool), self.codes)
        return (sizes > 0) & (sizes < MIN_CLASS_ROWS) & ~self.are(REFUSAL) & (self.n_distinct > FEW_CLASSES)

    @cached_property
    def pooled(self) -> "Classes":
        """Rare classes become one. Numbers are pooled only with their neighbours, as a score can read their size."""
        codes, labels = np.where(self.is_rare, len(self.labels), self.codes), [*self.labels, RARE]
        rare = np.flatnonzero(self.is_rare)
        values = np.array([_number(self.labels[code]) for code in self.codes[rare].tolist()], float)
        if 2 * np.isnan(values).sum() < len(values):
            for part, rows in rows_by(neighbours(values, np.zeros(len(rare), np.intp), BIN_ROWS)).items():
                if part != LEFT_OUT:
                    codes[rare[rows]] = len(labels)
                    labels.append(f"{RARE} {span_of(values[rows])}")
        return Classes(codes, labels)


def _number(label: str) -> float:
    digits = label.replace(",", "")
    return float(digits) if digits.removeprefix("-").replace(".", "", 1).isdecimal() else np.nan


def span_of(values: Floats) -> str:
    return " to ".join(dict.fromkeys(f"{end:.4g}" for end in (values.min(), values.max())))
