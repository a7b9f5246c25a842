"""A caller's lists, arrays, Series and tensors as checked arrays. Series are aligned by their index."""

import sys
import warnings
from collections.abc import Mapping, Sized
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError
from ..stats.arrays import Floats, Rows, factorize
from ..tables.parsing import LARGEST


def as_vector(values: Any, name: str) -> NDArray[Any]:
    """Numbers stay numbers. Anything else becomes objects, with None where a value is missing."""
    if isinstance(values, list | tuple) and values and hasattr(values[0], "detach"):
        values = [cell.tolist() for cell in values]
    if hasattr(values, "detach"):
        values = values.tolist()
    if isinstance(values, np.ma.MaskedArray):
        values = values.tolist()
    # A nullable type would come out as floats, in which long ids collide.
    array = np.asarray(values, dtype=None if isinstance(getattr(values, "dtype", None), np.dtype) else object)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        found = f"has shape {array.shape}" if array.ndim else f"is a {type(values).__name__}"
        raise UserError(f"{name} must have one value for each row, but it {found}.")
    if array.dtype.kind in "biuf":
        return array
    if set(map(type, array.tolist())) == {str}:
        return array.astype(object)
    if any(isinstance(cell, list | np.ndarray) for cell in array[:100]):
        raise UserError(f"{name} must have one value for each row, but it holds lists. Choose one item of each.")
    # pandas's NA cannot be compared, and is known by its name so that pandas need not be imported.
    cells = (None if type(cell).__name__ == "NAType" or cell != cell else cell for cell in array.tolist())
    return np.fromiter((cell.item() if isinstance(cell, np.generic) else cell for cell in cells), object, len(array))


def is_numeric(vector: NDArray[Any]) -> bool:
    return vector.dtype != object or all(cell is None or isinstance(cell, Real) for cell in vector)


def as_scores(values: Any, name: str = "score") -> Floats:
    """Return floats, with NaN where missing. Raises `UserError` on anything but a number."""
    vector = as_vector(values, name)
    if not is_numeric(vector):
        at = next(i for i, cell in enumerate(vector) if not (cell is None or isinstance(cell, Real)))
        raise UserError(f"{name} must be numbers, but has {str(vector[at])[:80]!r} at position {at}.")
    return vector.astype(float).clip(-LARGEST, LARGEST)


def as_labels(values: Any, name: str = "wrong") -> Floats:
    """Return 1 for wrong, 0 for right and NaN where missing. Raises `UserError` on anything else."""
    vector = as_vector(values, name)
    labels = vector.astype(float) if is_numeric(vector) else vector
    bad = (i for i, label in enumerate(labels.tolist()) if label == label and label not in (0, 1, None))
    if (at := next(bad, None)) is not None:
        raise UserError(
            f"{name} must be 1 or True for a wrong answer and 0 or False for a right one, "
            f"but has {vector.tolist()[at]!r} at position {at}."
        )
    return labels


def as_texts(values: Any, name: str) -> NDArray[Any]:
    """Return each value as text. A missing one is empty, and 1.0 becomes 1."""
    codes, distinct = factorize(map(_text, as_vector(values, name).tolist()))
    return np.array(distinct, dtype=object)[codes]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return "" if cell != cell else str(cell).removesuffix(".0")
    return "" if cell is None else str(cell).strip()


def as_clusters(values: Any, n: int) -> Rows:
    """Return a code for each row's cluster. A row with none stands alone."""
    if values is None:
        return np.arange(n)
    texts = as_texts(values, "cluster")
    return np.where(texts == "", len(texts) + np.arange(len(texts)), factorize(texts)[0])


def check_lengths(columns: Mapping[str, Sized]) -> None:
    """Raise `UserError` unless every column is as long as the first."""
    (first, expected), *others = ((name, len(column)) for name, column in columns.items())
    for name, length in others:
        if length != expected:
            raise UserError(f"{name} has {length:,} rows, but {first} has {expected:,}.")


def warn(message: str) -> None:
    """Raise a Python warning that points at the first line outside this package."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(__name__.partition(".")[0] + "."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def aligned(columns: Mapping[str, Any]) -> dict[str, Any]:
    """Return the columns, with each Series or DataFrame in the order of the first one's index.

    Raises `UserError` where the indexes do not say which rows belong together.
    """
    indexed = {name: own for name, own in columns.items() if hasattr(getattr(own, "index", None), "equals")}
    first, found = next(iter(indexed), ""), dict(columns)
    for name, own in indexed.items():
        if own.index.equals(index := indexed[first].index):
            continue
        if not (index.is_unique and own.index.is_unique and len(own) == len(index) and own.index.isin(index).all()):
            raise UserError(
                f"{first} and {name} have different indexes, which cannot be matched one to one. Take both from one "
                "DataFrame, or pass .to_numpy() of each to match them by position."
            )
        if first != next(iter(columns)):
            raise UserError(
                f"{first} and {name} are in different orders, and {next(iter(columns))} has no index to say which is "
                "its own. Pass it as a Series."
            )
        found[name] = own.reindex(index)
    return found


def checked_columns(labels: Mapping[str, Any], score: Any, cluster: Any) -> tuple[list[Floats], Floats, Rows]:
    """Return the labels, the score and the clusters as aligned arrays of one length, with NaN where one is missing."""
    given = aligned({**labels, "score": score, "cluster": cluster})
    checked, scores = {name: as_labels(given[name], name) for name in labels}, as_scores(given["score"])
    clusters = as_clusters(given["cluster"], len(scores))
    check_lengths({**checked, "score": scores, "cluster": clusters})
    return list(checked.values()), scores, clusters


def complete_rows(wrong: Any, score: Any, cluster: Any) -> tuple[Floats, Floats, Rows, int]:
    """Return the label, the score and the cluster of the rows that have the first two, and how many do not."""
    (labels,), scores, clusters = checked_columns({"wrong": wrong}, score, cluster)
    kept = ~np.isnan(labels + scores)
    return labels[kept], scores[kept], clusters[kept], int((~kept).sum())
