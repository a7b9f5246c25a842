"""The `wording` control: how well an answer's text alone predicts an error, out of fold.

Open answers mostly occur once, so comparing equal answers holds nothing fixed. A score could still read that an answer
is hedged, or a round number. So each text is cut into pieces of one to three characters, and ridge regression predicts
the label from their counts. It is solved by conjugate gradients, of which only the first steps are taken: later ones
add more noise than signal, and a noisy control holds less fixed.
"""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..stats.arrays import Flags, Floats, Rows, crossed, factorize

N_BUCKETS = 2**16
# Of a longer answer, half as many are taken from its start and half from its end.
MAX_CHARACTERS = 200
PENALTY, MAX_STEPS = 1.0, 12
# Large studies get fewer folds, as each fold then has rows enough.
N_FOLDS, N_FOLDS_IF_LARGE, LARGE_FROM = 10, 4, 2000
# The model is fitted on a sample with at most this many characters, and predicts as many at a time.
CHARACTERS_AT_ONCE = 400_000
# Any odd constant with well-mixed bits will do for hashing. This is 2^64 over the golden ratio.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class _Pieces:
    """Some texts as a sparse matrix [texts, buckets]. Each text's pieces lie together, from its place in `starts`."""

    buckets: Rows
    starts: Rows
    sizes: Rows

    @classmethod
    def of(cls, texts: Sequence[str]) -> "_Pieces":
        # Two marks follow each text, so that no piece reaches into the next one.
        points = np.frombuffer("".join(f"^{text}$$" for text in texts).encode("utf-32-le", "replace"), np.uint32)
        lengths = np.array([len(text) + 3 for text in texts])
        hashes, columns = np.zeros(len(points), np.uint64), []
        for offset in range(3):
            hashes = (hashes + np.roll(points, -offset) + np.uint64(1)) * _MIXER
            columns.append((hashes >> np.uint64(40)).astype(np.intp) % N_BUCKETS)
        is_inside = np.ones(len(points), bool)
        is_inside[lengths.cumsum() - 1] = is_inside[lengths.cumsum() - 2] = False
        sizes = 3 * (lengths - 2)
        return cls(np.column_stack(columns)[is_inside].ravel(), sizes.cumsum() - sizes, sizes)

    def times(self, weights: Floats) -> Floats:
        """Return each text's prediction. Dividing by the root of its size gives long and short ones an equal say."""
        return np.asarray(np.add.reduceat(weights.take(self.buckets), self.starts) / np.sqrt(self.sizes))

    def transposed_times(self, values: Floats) -> Floats:
        return np.bincount(self.buckets, np.repeat(values / np.sqrt(self.sizes), self.sizes)).astype(float, copy=False)


def _steps(pieces: _Pieces, wrong: Flags, is_training: Flags) -> Iterator[tuple[Floats, Floats]]:
    """Yield the weights after each step of conjugate gradients, with their prediction for every text."""

    def centred(values: Floats) -> Floats:
        return np.where(is_training, values - values[is_training].mean(), 0)

    residual = pieces.transposed_times(centred(wrong.astype(float)))
    weights, direction, predicted = np.zeros(len(residual)), residual, np.zeros(len(wrong))
    for _ in range(MAX_STEPS):
        if (size := residual @ residual) > 1e-12:
            change = pieces.times(direction)
            product = pieces.transposed_times(centred(change)) + PENALTY * direction
            step = size / (direction @ product)
            weights, residual, predicted = (
                weights + step * direction,
                residual - step * product,
                predicted + step * change,
            )
            direction = residual + residual @ residual / size * direction
        yield weights, predicted


def _ends(text: str) -> str:
    half = MAX_CHARACTERS // 2
    return (text if len(text) <= MAX_CHARACTERS else text[:half] + text[-half:]).lower()


def checksums(texts: Sequence[str]) -> Rows:
    """Return a number for each text that does not depend on where it stands."""
    codes, distinct = factorize(texts)
    return np.array([zlib.crc32(text.encode(errors="replace")) >> 1 for text in distinct], np.intp)[codes]


def _folds(order: Rows, clusters: Rows) -> Rows:
    """Deal the clusters out to the folds, in the order in which their first rows come."""
    _, first, codes = np.unique(clusters[order], return_index=True, return_inverse=True)
    folds = np.zeros(len(order), np.intp)
    folds[order] = np.argsort(np.argsort(first))[codes] % (N_FOLDS if len(order) < LARGE_FROM else N_FOLDS_IF_LARGE)
    return folds


def wording(
    answers: Sequence[str], wrong: Flags, clusters: Rows, questions: Rows, tie_breaks: Sequence[Rows]
) -> Floats:
    """Return each row's predicted error, from a model that saw neither its cluster nor its answer to its question.

    `tie_breaks` order the rows that have the same answer and label, so that the order of the rows does not matter.
    """
    texts = np.array(list(map(_ends, answers)), object)
    content, n_characters = checksums(texts.tolist()), np.array([len(text) + 1 for text in texts])
    order = np.lexsort([*tie_breaks, wrong, content])
    folds, same_reply = _folds(order, clusters), crossed(questions, factorize(texts)[0])
    n_parts = -(-int(n_characters.sum()) // CHARACTERS_AT_ONCE)
    sample = order if n_parts == 1 else np.random.default_rng(0).permutation(order)[: len(order) // n_parts]
    pieces = _Pieces.of(texts[sample].tolist())
    used, buckets = np.unique(pieces.buckets, return_inverse=True)
    pieces = _Pieces(buckets, pieces.starts, pieces.sizes)

    # For each fold and step: the weights and the mean prediction. Then the squared error on the held-out rows.
    models, errors = dict[int, list[tuple[Floats, float]]](), np.zeros(MAX_STEPS)
    for fold in np.unique(folds).tolist():
        is_held_out, is_training = folds[sample] == fold, ~np.isin(same_reply[sample], same_reply[folds == fold])
        if is_training.any():
            models[fold], target = [], wrong[sample] - wrong[sample][is_training].mean()
            for step, (weights, predicted) in enumerate(_steps(pieces, wrong[sample], is_training)):
                models[fold].append((weights, mean := float(predicted[is_training].mean())))
                errors[step] += np.sum((predicted - mean - target)[is_held_out] ** 2)

    found, best = np.zeros(len(texts)), int(errors.argmin())
    for fold, steps in models.items():
        weights = np.zeros(N_BUCKETS)
        weights[used], mean = steps[best]
        for rows in filter(len, np.array_split(np.flatnonzero(folds == fold), n_parts)):
            found[rows] = _Pieces.of(texts[rows].tolist()).times(weights) - mean
    # Rounding error must not part answers that are alike.
    return found.round(9)
