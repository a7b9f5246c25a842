"""What a score might be reading instead of the error, and the comparisons that hold each such thing fixed."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from .arrays import Flags, Floats, Rows, expit, renumbered
from .checks import BIN_ROWS, LEFT_OUT, Comparison, counts_beside, crossed, neighbours, null_variance
from .classes import FEW_CLASSES, REFUSAL, Classes, span_of
from .confound import FIXED_TRUTH_SHARE
from .odds import contrasts, error_odds, normal_scores

SLICE, ANSWER, TRUTH, BALANCED, TOGETHER = "slice", "answer", "truth", "answer and truth", "all together"
# Rare classes are not pooled if exact matches alone give at most this many times the variance.
SHARP_ENOUGH = 1.5
# With fewer bins than this in a slice, a number still varies much inside each.
ENOUGH_BINS = 100
MAX_UNREAD_SHARE = 0.1

Control = Classes | Floats


@dataclass(frozen=True, eq=False)
class Shortcuts:
    """For rows that have a label and a score. Answers and truths share one list of labels."""

    wrong: Flags
    slices: Classes
    answers: Classes
    truths: Classes
    controls: Mapping[str, Control] = field(default_factory=dict)

    @cached_property
    def comparisons(self) -> dict[str, Comparison]:
        """Simplest first. A shortcut whose column is missing or constant has none."""
        found = [self._by_class(SLICE, None)] if self.slices.n_distinct > 1 else []
        found += [self._by_option(ANSWER, self.answers, self.truths)] if self.answers.n_distinct else []
        found += [self._by_option(TRUTH, self.truths, self.answers)] if self.truths.n_distinct else []
        found += [self._balanced(BALANCED, self._answer_strata)] if self.is_balanced else []
        found += [self._confirmed(name, control) for name, control in self._varying_controls.items()]
        found += filter(None, [self._together()])
        return {comparison.name: comparison for comparison in found}

    def decides(self, name: str) -> bool:
        return not (self.is_balanced and name in (ANSWER, TRUTH))

    @cached_property
    def by_refusal(self) -> Comparison | None:
        """Not a check of its own: it says whether it is the refusals that the answer check caught."""
        refused = self.answers.are(REFUSAL)
        return self._by_class(REFUSAL, Classes(refused.astype(np.intp), ["", REFUSAL])) if refused.any() else None

    @cached_property
    def _varying_controls(self) -> dict[str, Control]:
        def varies(control: Control) -> bool:
            if isinstance(control, Classes):
                return control.n_distinct > 1
            known = control[~np.isnan(control)]
            return bool((known != known[:1]).any())

        return {name: control for name, control in self.controls.items() if varies(control)}

    def _describing(self, describe: Callable[[int], str]) -> Callable[[int], str]:
        """A row's slice goes before its own class."""
        if self.slices.n_distinct < 2:
            return describe
        return lambda row: " \u00b7 ".join(filter(None, [self.slices.labels[self.slices.codes[row]], describe(row)]))

    def _by_class(self, name: str, classes: Classes | None) -> Comparison:
        strata = crossed(self.slices.codes, classes.codes) if classes else self.slices.codes
        describe = self._describing(lambda row: classes.labels[classes.codes[row]] if classes else "")
        return Comparison.within(name, self.wrong, strata, describe)

    def _by_option(self, name: str, own: Classes, other: Classes) -> Comparison:
        """Where the answer never changes, the label is the truth, and the reverse. With the other column at hand its
        own check shows that. Without it, such a slice must not count."""
        is_counted = np.ones(len(self.wrong), bool) if other.n_distinct else ~self.never_changes(own)
        counted = Classes(np.where(is_counted, own.codes, LEFT_OUT), own.labels)
        return (
            self._by_class(name, counted)
            if name == ANSWER and self.answers_miss_options
            else self._pooling(name, counted)
        )

    @cached_property
    def answers_miss_options(self) -> bool:
        """Whether the truths are a few options and many answers name none. Pooled, those would hide their choice."""
        unread = self.answers.is_rare & ~np.isin(self.answers.codes, self.truths.codes)
        return 1 < self.truths.n_distinct <= FEW_CLASSES and bool(unread.mean() > MAX_UNREAD_SHARE)

    def _pooling(self, name: str, classes: Classes) -> Comparison:
        unpooled = self._by_class(name, classes)
        if not classes.is_rare.any():
            return unpooled
        pooled = self._by_class(name, classes.pooled)
        return unpooled if unpooled.variance <= SHARP_ENOUGH * pooled.variance else replace(pooled, unpooled=unpooled)

    def never_changes(self, classes: Classes) -> Flags:
        """Which rows are in a slice that one class all but fills."""
        known, slices = classes.codes != LEFT_OUT, self.slices.codes
        sizes = counts_beside(known, crossed(slices, classes.codes))
        fills = ~classes.is_rare & (sizes > 0) & (sizes >= FIXED_TRUTH_SHARE * counts_beside(known, slices))
        return counts_beside(fills, slices) > 0

    def by_control(self, name: str, control: Control, bin_rows: int = BIN_ROWS) -> Comparison:
        if isinstance(control, Classes):
            # Pooling most of a control's rows would hold nothing fixed.
            return self._by_class(name, control) if control.is_rare.mean() > 0.5 else self._pooling(name, control)

        def within(strata: Rows, *binned: Floats) -> Comparison:
            describe = self._describing(lambda row: span_of(control[strata == strata[row]]))
            return Comparison.within(name, self.wrong, strata, describe, binned)

        bins = within(neighbours(control, self.slices.codes, bin_rows), control)
        values = np.where(np.isnan(control), LEFT_OUT, renumbered(control))
        if 2 * values.max(initial=0) > len(values):
            return bins
        exact = within(crossed(self.slices.codes, values))
        # A number with many ties may be a code, whose neighbours have nothing in common.
        return replace(bins, unpooled=exact) if exact.variance <= 2 * SHARP_ENOUGH * bins.variance else bins

    def _confirmed(self, name: str, control: Control) -> Comparison:
        """Small slices have wide bins, which let through a score that bends or steps with the number. So it must also
        pass among rows of any slice that have neighbouring values, and among those with equal odds of an error."""
        first, n_slices = self.by_control(name, control), max(1, self.slices.n_distinct)
        if isinstance(control, Classes) or not (first.binned and first.n_pairs):
            return first
        if len(control) >= ENOUGH_BINS * BIN_ROWS * n_slices:
            return first
        whole = replace(self, slices=Classes(np.zeros(len(control), np.intp), [""]))
        odds = np.where(
            np.isnan(control), np.nan, error_odds(self.wrong, [self.slices.codes], [control], self.slices.codes)
        )
        bins = neighbours(odds, whole.slices.codes, BIN_ROWS)
        by_odds = Comparison.within(name, self.wrong, bins, _in_words(odds, bins), [odds])
        return replace(first, confirmations=[whole.by_control(name, control, BIN_ROWS // 2), by_odds])

    @cached_property
    def _between_recurring(self) -> Flags:
        """The errors whose answer and truth are two recurring classes."""
        a, t = self.answers, self.truths
        recurs = ~a.is_rare & ~t.is_rare & (np.isin(a.codes, t.codes) | (a.n_distinct <= FEW_CLASSES))
        return np.asarray(self.wrong & recurs & (a.codes != t.codes) & (a.codes != LEFT_OUT) & (t.codes != LEFT_OUT))

    @cached_property
    def _answer_strata(self) -> Rows:
        """Those errors, each with the right rows (a, a) that gave its answer."""
        is_match = ~self.wrong & (self.answers.codes == self.truths.codes)
        return crossed(self.slices.codes, np.where(self._between_recurring | is_match, self.answers.codes, LEFT_OUT))

    @cached_property
    def _has_options(self) -> bool:
        """Whether most errors that are not refusals are between recurring classes."""
        errors = self.wrong & ~self.answers.are(REFUSAL) & (self.answers.codes != LEFT_OUT)
        errors &= self.truths.codes != LEFT_OUT
        return bool(2 * (errors & self._between_recurring).sum() > errors.sum())

    @cached_property
    def is_balanced(self) -> bool:
        """Among many options few errors may have a mirror image. The joint check then takes over, if it is sharper."""
        if not self._has_options or self.truths.n_distinct <= FEW_CLASSES:
            return self._has_options
        joint = self._by_error_odds([self.answers, self.truths], balance=False) if not self.wrong.all() else None
        return joint is None or self._balanced(BALANCED, self._answer_strata).variance <= 2 * joint.variance

    @property
    def has_open_answers(self) -> bool:
        """Open answers and their truths all but fix the label together, so the joint check can have few pairs even
        for a sound score. If so, it counts only against a score that it contradicts."""
        return not self._has_options and min(self.answers.pooled.n_distinct, self.truths.pooled.n_distinct) > 1

    def _balanced(self, name: str, strata: Rows, binned: Sequence[Floats] = ()) -> Comparison:
        """Average (a, t) against (a, a) with (t, a) against (t, t), so that any f(answer) + g(truth) cancels."""
        n_right, weights = counts_beside(~self.wrong, strata), np.zeros(len(strata))
        rows = np.flatnonzero(self.wrong & (n_right > 0))
        a, t = self.answers.codes[rows], self.truths.codes[rows]
        pair = crossed(self.slices.codes[rows], crossed(np.minimum(a, t), np.maximum(a, t)))
        cell, n_cells = 2 * pair + (a < t), 2 * (int(pair.max(initial=0)) + 1)
        sizes = np.bincount(cell, minlength=n_cells).astype(float)
        with np.errstate(divide="ignore", invalid="ignore"):
            variances = null_variance(sizes, np.bincount(cell, n_right[rows], n_cells) / sizes)
        weights[rows] = np.nan_to_num(1 / variances.reshape(-1, 2).sum(axis=1))[pair] / sizes[cell]
        describe = self._describing(lambda row: f"answered {self.answers.labels[self.answers.codes[row]]}")
        return Comparison(name, self.wrong, strata, weights, describe, binned)

    def _together(self) -> Comparison | None:
        """A score that adds up two shortcuts passes each one's check. So compare rows whose error is equally likely
        given them all: there, wrong and right rows are alike in every one of them."""
        options = [] if self.is_balanced else [c for c in (self.answers, self.truths) if c.pooled.n_distinct > 1]
        parts = [*options, *self._varying_controls.values()]
        if len(parts) + self.is_balanced < 2 or self.wrong.all() or not self.wrong.any():
            return None
        return self._by_error_odds(parts, balance=self.is_balanced)

    def _by_error_odds(self, parts: list[Control], *, balance: bool) -> Comparison:
        """Bin by the log-odds of an error under an additive model of these shortcuts."""
        strata = self._answer_strata if balance else self.slices.codes
        classes = [crossed(self.slices.codes, part.pooled.codes) for part in parts if isinstance(part, Classes)]
        numbers = [part for part in parts if not isinstance(part, Classes)]
        numbers += contrasts(numbers)
        is_blank = [codes == LEFT_OUT for codes in classes] + [np.isnan(number) for number in numbers]
        strata = np.where(np.any(is_blank, axis=0), LEFT_OUT, strata)
        odds, binned = error_odds(self.wrong, [strata, *classes], numbers), list(map(normal_scores, numbers))
        # One answer's rows are few, so balancing needs finer bins.
        bins = neighbours(odds, strata, BIN_ROWS // 2 if balance else BIN_ROWS)
        if balance:
            return self._balanced(TOGETHER, bins, binned)
        return Comparison.within(TOGETHER, self.wrong, bins, self._describing(_in_words(odds, bins)), binned)


def _in_words(odds: Floats, bins: Rows) -> Callable[[int], str]:
    return lambda row: f"about {expit(odds[bins == bins[row]]).mean():.0%} likely to be wrong"
