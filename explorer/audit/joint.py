"""The joint check, for shortcuts that act together.

Put the score on a normal scale by rank. From it and from the label, take out whatever a flexible model of the
shortcuts can predict. Regress what is left of the score on what is left of the label. That shift, over the remaining
spread, gives an AUROC. This is partial regression (Robinson 1988), tested as in Shah and Peters's generalised
covariance measure (2020).

The model is kernel ridge regression, whose residuals are M v with M = (I + K)^-1. M does not depend on the score, so
the scores of a group share its cost.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from statistics import NormalDist

import numpy as np

from ..stats.arrays import Flags, Floats, Rows, crossed, normal_scores, percentile_ranks, renumbered
from ..stats.intervals import Interval, student_t
from .blocks import blocks_of, by_content, sampled
from .shortcuts import ANSWER, ANSWER_SIZE, MIN_CLASS_ROWS, TRUTH, WORDING, WORDS, Classes, Shortcuts

# The prior variance of each term, against noise of 1. It is large because overfitting costs power, and not safety.
PRIOR = 30.0
# A curve in one number is cheap to fit and is the commonest shortcut, so its prior is this many times larger still.
CURVE_PRIOR = 30.0
# In standard deviations of a number's normal scores: how far apart two values are before they are unrelated.
LENGTH_SCALE = 1.5
# The lower bound allows for the model having missed this share of what it changed. With a tenth, 3% of
# simulated confounded scores passed, which is all that we allow.
ALLOWANCE = 0.15
# Added to the variance that is left, so that a score which the model explains entirely gets a half and not 0 / 0.
NOISE_FLOOR = 0.02
# What must be left of the label's sum of squares: that of one pair, and more than the ridge leaves of any label.
MIN_INFORMATION, MIN_INFORMATION_SHARE = 0.5, 0.002
# Smaller slices are ranked together, as their own ranks would be too coarse.
MIN_SLICE_ROWS = 30
# A score's shape is read from its plain AUROC once that leads a half by about this many standard errors. Until then
# the ratio is mostly noise, which no interval allows for.
SHAPE_ERRORS = 11
NORMAL = NormalDist()
# The side of a control that gives the truth. It counts as the truth in the kernel, but blocks may be cut by it.
QUESTION = "question"
# With their interactions too, the model would leave too little of the label on a few hundred open answers.
MAIN_EFFECT_ONLY = (WORDS, ANSWER_SIZE, WORDING)


@dataclass(frozen=True, eq=False)
class Term:
    """One shortcut as the model sees it. A class has codes alone, and a number has its normal scores too."""

    codes: Rows
    scores: Floats | None = None
    # ANSWER, TRUTH or QUESTION if it describes one. The answer never interacts with those: that is the label.
    side: str = ""
    # False for a term that has only a main effect.
    interacts: bool = True

    def __getitem__(self, rows: Rows) -> "Term":
        return Term(self.codes[rows], None if self.scores is None else self.scores[rows], self.side, self.interacts)

    def kernels(self) -> tuple[Floats, Floats]:
        """Return how alike each two rows are, from 0 to 1, and the kernel of this term's main effect."""
        same = 1.0 * (self.codes[:, None] == self.codes)
        if self.scores is None:
            return same, same
        # A length has few distinct values, so the curve is worked out once for each pair of those.
        values, places = np.unique(self.scores, return_inverse=True)
        x, is_blank = np.nan_to_num(values), np.isnan(values)
        distance = np.abs(x[:, None] - x) * (3**0.5 / LENGTH_SCALE)
        matern = (1 + distance) * np.exp(-distance) * (is_blank[:, None] == is_blank)
        curve = CURVE_PRIOR * (matern + np.outer(x, x))
        return matern[places].take(places, axis=1), curve[places].take(places, axis=1) + same


def _terms(shortcuts: Shortcuts) -> list[Term]:
    terms = [Term(shortcuts.slices.codes)]
    terms += [Term(shortcuts.pooled(classes), side=name) for name, classes in shortcuts.sides.items()]
    sides = {
        **dict.fromkeys(shortcuts.question_controls, QUESTION),
        **shortcuts.measured_on,
        **shortcuts.repeated_sides,
    }
    for name, codes in shortcuts.control_codes.items():
        control, side = shortcuts.controls[name], sides.get(name, "")
        if isinstance(control, Classes) or codes[~np.isnan(control)].max() < 2:
            terms.append(Term(codes, side=side, interacts=name not in MAIN_EFFECT_ONLY))
        else:
            # A value that many rows share may be a code or a cap, so it also gets an effect of its own.
            common = np.where(np.bincount(codes)[codes] >= MIN_CLASS_ROWS, codes + 1, 0)
            scores = normal_scores(codes, np.isnan(control).astype(np.intp))
            terms.append(Term(common, np.where(np.isnan(control), np.nan, scores), side, name not in MAIN_EFFECT_ONLY))
    return terms


def _kernel(terms: list[Term], size: int) -> Floats:
    """Return K: every main effect, and every interaction except those of the answer with the truth."""
    terms = [term for term in terms if term.scores is not None or np.ptp(term.codes)]
    # With more terms each one counts for less, so that interactions of two or three keep most of the prior.
    share = min(0.95, 3 / (2 + sum(not term.side for term in terms) + any(term.side for term in terms)))
    main, products = np.ones((size, size)), dict[str, Floats]()
    for term in terms:
        alike, effect = term.kernels()
        main += effect
        if term.interacts:
            side = TRUTH if term.side == QUESTION else term.side
            products[side] = products.get(side, 1) * (1 - share + share * alike)
    sides = [products[side] for side in (ANSWER, TRUTH) if side in products]
    return PRIOR * (main + products.get("", 1) * (sum(sides) / len(sides) if sides else 1))


def _cells_and_blocks(terms: list[Term], wrong: Flags) -> tuple[Rows, list[Rows]]:
    """Return each row's cell, and the cells of each block."""
    # Blanks go beyond every normal score. Sorting by content makes the order of the controls irrelevant.
    numbers = [np.nan_to_num(term.scores, nan=9) for term in terms if term.scores is not None]
    numbers.sort(key=lambda x: -round(abs(float(x @ wrong)), 6))
    classes = [(by_content(t.codes, wrong, numbers), t.codes, t.side) for t in terms if t.scores is None]
    classes[1:] = sorted(classes[1:], key=lambda own: (-len(np.unique(own[1])), int(own[0] @ wrong)))
    cells = reduce(crossed, [*map(renumbered, numbers), *(own[0] for own in classes), *(own[1] for own in classes)])
    first = np.unique(cells, return_index=True)[1]
    # Cutting by the answer or by the truth would let the other give the label. Errors stay with their mirror images.
    keys = [key[first] for content, codes, side in classes if side not in (ANSWER, TRUTH) for key in (content, codes)]
    options = sum(
        (content[first] for content, _, side in classes if side in (ANSWER, TRUTH)), np.zeros(len(first), np.intp)
    )
    return cells, blocks_of(sampled(cells, wrong), keys, [x[first] for x in numbers], options)


def _spread(noise: float, z: Floats) -> float:
    """Return the spread of the difference between two rows. Ties count half, so the variance they took is noise too."""
    return float(np.sqrt(2 * (noise + max(1 - z.var(), 0) + NOISE_FLOOR)))


def _shape_factor(z: Floats, wrong: Flags) -> float:
    """Return the exact plain AUROC's lead over a half, divided by the lead that the normal model gives on these rows.

    It is 1 for a bell-shaped score, and corrects the joint figure for any other, such as a flag. Near a half that
    ratio is noise, so it gives way to the ratio's limit for a small shift.
    """
    if not z.var() > 1e-12:
        return 1.0
    ranks = percentile_ranks(z)
    exact, shift = (float(values[wrong].mean() - values[~wrong].mean()) for values in (ranks, z))
    modelled = NORMAL.cdf(shift / _spread(z.var() - shift**2 * wrong.var(), z)) - 0.5
    limit = np.cov(ranks, z, bias=True)[0, 1] / z.var() * _spread(z.var(), z) / NORMAL.pdf(0)
    doubt = SHAPE_ERRORS**2 / (12 * len(z) * wrong.var())
    return float((exact * modelled + limit * doubt) / (modelled**2 + doubt))


def _as_auroc(shift: float, shape: float) -> float:
    return min(1.0, max(0.0, 0.5 + shape * (NORMAL.cdf(shift) - 0.5)))


class JointCheck:
    """The model of the shortcuts on these rows, ready for any score."""

    def __init__(self, shortcuts: Shortcuts, report: Callable[[str], None] = lambda _: None) -> None:
        self._wrong, slices = shortcuts.wrong, shortcuts.slices.codes
        self._ranked_within = np.where(np.bincount(slices)[slices] >= MIN_SLICE_ROWS, slices + 1, 0)
        rows, terms = np.flatnonzero(shortcuts.can_check), _terms(shortcuts)
        cells, self._blocks = _cells_and_blocks([term[rows] for term in terms], self._wrong[rows])
        self._sizes, examples = np.bincount(cells), rows[np.unique(cells, return_index=True)[1]]
        # Equal rows are solved for as one, whose mean has noise 1 / size. `freedom` is the diagonal of M squared.
        self._inverses, freedom, self.n_pairs = [], np.zeros(len(examples)), 0
        n_wrong = np.bincount(cells, self._wrong[rows])
        for done, block in enumerate(self._blocks):
            report(f"Modelling the shortcuts: block {done + 1} of {len(self._blocks)}")
            sizes, kernel = self._sizes[block], _kernel([term[examples[block]] for term in terms], len(block))
            self._inverses.append(inverse := np.linalg.inv(kernel + np.diag(1 / sizes)) / sizes[:, None])
            freedom[block] = 1 - 1 / sizes + inverse**2 @ (1 / sizes)
            self.n_pairs += int(n_wrong[block].sum() * (sizes - n_wrong[block]).sum())
        is_kept = freedom[cells] > 0
        self.rows, self._cells, self._freedom = rows[is_kept], cells[is_kept], freedom[cells[is_kept]]

        label = self._wrong[self.rows].astype(float)
        self._label_left = self._residuals(label)
        self._weights, self._information = self._residuals(self._label_left), float(self._label_left @ self._label_left)
        self.null_variance = np.inf
        if self._information >= max(MIN_INFORMATION, MIN_INFORMATION_SHARE * len(label) * label.var()):
            self.null_variance = float(self._weights @ self._weights / self._information**2 / (4 * np.pi))

    def _residuals(self, values: Floats) -> Floats:
        means = np.bincount(self._cells, values, len(self._sizes)) / self._sizes
        left = np.zeros(len(means))
        for block, inverse in zip(self._blocks, self._inverses, strict=True):
            left[block] = inverse @ means[block]
        return np.asarray(values + (left - means)[self._cells])

    def _regress(self, levels: Rows) -> tuple[float, Floats, float, float, float]:
        """Return the shift of wrong answers, each row's error, their variance, a pair's spread and the shape factor."""
        z = normal_scores(levels, self._ranked_within)
        score_left = self._residuals(z[self.rows])
        shift = float(self._label_left @ score_left / self._information)
        errors = score_left - shift * self._label_left
        noise = float(errors @ errors / self._freedom.sum())
        shape = _shape_factor(z[self.rows], self._wrong[self.rows])
        return shift, errors / np.sqrt(self._freedom), noise, _spread(noise, z), shape

    def measure(self, levels: Rows) -> tuple[float, Floats]:
        """Return the AUROC of a score, given as its dense ranks, and each row's influence on that figure."""
        shift, errors, noise, spread, shape = self._regress(levels)
        on_shift = self._weights * errors / self._information
        on_noise = self._freedom * (errors**2 - noise) / self._freedom.sum()
        influence = np.zeros(len(levels))
        influence[self.rows] = NORMAL.pdf(shift / spread) * (on_shift / spread - on_noise * shift / spread**3)
        return _as_auroc(shift / spread, shape), shape * influence

    def auroc(self, levels: Rows, clusters: Rows | None = None, widening: float = 1) -> Interval:
        """Return the AUROC with its 95% interval, times `widening`. It is undefined if the shortcuts fix the label."""
        if self.null_variance == np.inf:
            return Interval()
        shift, errors, noise, spread, shape = self._regress(levels)
        margin = widening * self._margin(
            errors, noise, np.arange(len(errors)) if clusters is None else clusters[self.rows]
        )
        plain = normal_scores(levels)
        changed = abs(plain[self._wrong].mean() - plain[~self._wrong].mean() - shift)
        shifts = shift, shift - margin - ALLOWANCE * changed, shift + margin
        # The ridge leaves a trace of any score, which must not lift a figure that is a half.
        return Interval(*(round(_as_auroc(own / spread, shape), 5) for own in shifts))

    def _margin(self, errors: Floats, noise: float, clusters: Rows) -> float:
        """Return half the width of the shift's interval, by the jackknife sandwich (MacKinnon and White 1985)."""
        sizes, own_information = np.bincount(clusters), np.bincount(clusters, self._label_left**2)
        if np.count_nonzero(sizes) < 2:
            return np.inf
        others = np.maximum(self._information - own_information, 1e-12)
        jackknife = ((np.bincount(clusters, self._weights * errors) / others) ** 2).sum()
        # A sandwich is too narrow when few clusters hold the errors. Its floor takes all clusters to be equally alike.
        products, n_pairs = (np.bincount(clusters, errors) ** 2).sum() - errors @ errors, sizes @ (sizes - 1.0)
        alike = np.clip(products / max(n_pairs * np.mean(errors**2), 1e-12), 0, 1) if n_pairs else 0
        together = (np.bincount(clusters, self._weights) ** 2).sum()
        floor = noise * ((1 - alike) * self._weights @ self._weights + alike * together) / self._information**2
        # A few clusters that hold most of the information count as few degrees of freedom (Satterthwaite 1946).
        n_effective = max(2, round(self._information**2 / float(own_information @ own_information)))
        n_clusters = int(np.count_nonzero(sizes))
        return float(max(student_t(n_effective - 1) * jackknife**0.5, student_t(n_clusters - 1) * floor**0.5))
