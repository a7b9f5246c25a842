"""The shortcuts: what a score might be reading instead of the error."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from ..stats.arrays import Flags, Floats, Rows, counts_beside, crossed

# The names of the built-in checks. A control's check has the control's name.
SLICE, REFUSAL, ANSWER, TRUTH = "slice", "refusal", "answer", "truth"
BALANCED, TOGETHER = "answer and truth", "all together"
# The names of the controls that are measured on open answers and truths.
WORDS, ANSWER_SIZE, WORDING, TRUTH_SIZE = "length in words", "size of the answer", "wording", "size of the truth"
# A user's control that has one of the names above gets this after it.
RENAMED = " (control)"
# The labels of two special classes of answer or truth.
BLANK, REFUSED = "", "(refusal)"
# A class with fewer rows says too little about itself to have an effect of its own.
MIN_CLASS_ROWS = 5
# Up to this many truths are a closed set of options, as in a multiple-choice test.
MAX_OPTIONS = 10
# A class with this share of a slice is taken never to change there.
FIXED_SHARE = 0.95


@dataclass(frozen=True, eq=False)
class Classes:
    """A class for each row, as an index into `labels`. A blank is a class like any other."""

    codes: Rows
    labels: list[str]

    def __getitem__(self, rows: Rows | Flags) -> "Classes":
        return Classes(self.codes[rows], self.labels)

    def _are(self, label: str) -> Flags:
        return self.codes == self.labels.index(label) if label in self.labels else np.zeros(len(self.codes), bool)

    @cached_property
    def is_blank(self) -> Flags:
        return self._are(BLANK)

    @cached_property
    def is_refusal(self) -> Flags:
        return self._are(REFUSED)

    @cached_property
    def n_distinct(self) -> int:
        """The number of classes that occur, apart from the blank one."""
        return int(np.count_nonzero(np.bincount(self.codes[~self.is_blank])))


# A control is a column of classes, or of numbers with NaN for a blank.
Control = Classes | Floats


def codes_of(control: Control) -> Rows:
    """Return one code for each distinct value. Numbers keep their order, with the blanks last."""
    return control.codes if isinstance(control, Classes) else np.unique(control, return_inverse=True)[1]


def determines(first: Rows, second: Rows) -> bool:
    """Return whether rows that share a code in `first` always share one in `second`."""
    example = np.zeros(first.max(initial=0) + 1, second.dtype)
    example[first] = second
    return bool((example[first] == second).all())


@dataclass(frozen=True, eq=False)
class Shortcuts:
    """The label and the shortcuts of the rows to audit. Answers and truths share one list of labels."""

    wrong: Flags
    slices: Classes
    answers: Classes
    truths: Classes
    controls: Mapping[str, Control] = field(default_factory=dict)
    # The default controls. Each was measured on the answer or on the truth, and has ANSWER or TRUTH here.
    measured_on: Mapping[str, str] = field(default_factory=dict)
    # The user's own names for the slice, the answer and the truth.
    column_names: Mapping[str, str] = field(default_factory=dict)
    # Where answers are open: each row's error as predicted from its text, out of fold. It is a baseline to beat.
    wording: Floats | None = None

    @cached_property
    def sides(self) -> dict[str, Classes]:
        """Whichever of the answer and the truth were given. Together they are the label."""
        return {name: side for name, side in {ANSWER: self.answers, TRUTH: self.truths}.items() if side.n_distinct}

    @cached_property
    def control_codes(self) -> dict[str, Rows]:
        """`codes_of` each control that varies. A constant one is fixed already."""
        coded = {name: codes_of(control) for name, control in self.controls.items()}
        return {name: codes for name, codes in coded.items() if (codes != codes[:1]).any()}

    def holds(self, control: str) -> bool:
        """Return whether a control of this name varies on these rows, and so is really held fixed."""
        return control in self.control_codes or control + RENAMED in self.control_codes

    def is_rare(self, side: Classes) -> Flags:
        """Return which rows have an open-ended answer or truth that few others share."""
        if (self.truths.n_distinct or self.answers.n_distinct) <= MAX_OPTIONS:
            return np.zeros(len(self.wrong), bool)
        return (np.bincount(side.codes)[side.codes] < MIN_CLASS_ROWS) & ~side.is_refusal & ~side.is_blank

    def pooled(self, side: Classes) -> Rows:
        """Return the codes of the answer or the truth, with all the rare ones as one class."""
        return np.where(self.is_rare(side), len(side.labels), side.codes)

    @cached_property
    def repeated_sides(self) -> dict[str, str]:
        """For each control that the answer or the truth determines, ANSWER or TRUTH."""
        pairs = product(self.control_codes.items(), self.sides.items())
        return {control: name for (control, codes), (name, side) in pairs if determines(self.pooled(side), codes)}

    @cached_property
    def question_controls(self) -> list[str]:
        """The controls that name the question, or anything else whose every class has a single truth."""
        if self.truths.n_distinct < 2:
            return []
        classes = (name for name in self.control_codes if isinstance(self.controls[name], Classes))
        return [name for name in classes if determines(self.control_codes[name], self.truths.codes)]

    def never_changes(self, side: Classes) -> Flags:
        """Return which rows are in a slice that has one answer, or one truth, nearly throughout."""
        known, slices = ~side.is_blank, self.slices.codes
        sizes = counts_beside(known, crossed(slices, side.codes))
        fills = known & ~self.is_rare(side) & (sizes >= FIXED_SHARE * counts_beside(known, slices))
        return counts_beside(fills, slices) > 0

    @cached_property
    def has_fixed_truth(self) -> Flags:
        """Which rows are in a slice whose truth never changes."""
        return self.never_changes(self.truths)

    @cached_property
    def can_check(self) -> Flags:
        """Where the truth never changes the label is the answer, and the reverse. If the column that would show
        this was not given, the rows of such a slice are evidence of nothing."""
        if len(self.sides) == 1:
            return ~self.never_changes(*self.sides.values())
        return np.ones(len(self.wrong), bool)
