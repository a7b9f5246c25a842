"""`jx.probe`."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..errors import UserError, first_line
from ..importers.arrays import ActivationFile, layered_shape
from ..plots.layers import auroc_by_layer
from ..scores.activations import aurocs_by_layer
from ..scores.layer_probes import train_layer_probes
from ..scores.layer_rows import Matrix
from ..scores.split_probe import train_on_split
from ..stats.arrays import Flags, Floats, Rows
from ..stats.intervals import Interval
from .inputs import aligned, as_clusters, as_labels, check_lengths


@dataclass(frozen=True, eq=False)
class ProbeResult:
    """`score` is higher for likelier wrong, and NaN for a row with no label or in `train`. `auroc` is its AUROC.

    `by_layer` has the AUROC of each layer in `layer_numbers`. Its largest was picked after the fact, so report `auroc`
    instead. `n_copies` counts the rows that are copies or near copies of another. If there are any, pass `cluster` to
    `audit`: it has one code for each set of rows that stayed in one fold.
    """

    score: Floats = field(repr=False)
    auroc: float
    ci_low: float
    ci_high: float
    by_layer: Floats
    # The layers that were chosen in training.
    layers: list[int]
    n_copies: int
    notes: list[str]
    layer_numbers: list[int] = field(repr=False)
    cluster: Rows = field(repr=False)
    _intervals: list[Interval] = field(repr=False)

    def plot(self) -> Any:
        """AUROC by layer, as a Plotly figure."""
        from plotly.graph_objects import Figure

        drawn = auroc_by_layer(self._intervals, Interval(self.auroc, self.ci_low, self.ci_high), self.layer_numbers)
        return Figure(drawn["data"], drawn["layout"] | {"title": drawn["title"], "template": "plotly_white"})


class _InMemory:
    def __init__(self, activations: Any) -> None:
        try:
            self._array: Any = activations if hasattr(activations, "detach") else np.ma.asarray(activations)
        except (ValueError, TypeError, RuntimeError) as error:
            raise UserError(f"activations must be one array or tensor: stack them ({first_line(error)}).") from error
        self.n_rows, n_layers, _ = layered_shape(tuple(self._array.shape), "activations")
        self.layer_numbers = list(range(n_layers))
        if isinstance(self._array, np.ndarray) and self._array.dtype.kind not in "biuf":
            raise UserError(f"activations must be numbers, but are {self._array.dtype}.")

    def layer(self, index: int) -> Matrix:
        part = self._array[:, index] if self._array.ndim == 3 else self._array
        if hasattr(part, "detach"):
            return np.array(part.detach().cpu().float().numpy(), order="C")
        return np.asarray(part.astype(np.float32, order="C").filled(np.nan))


def _as_mask(train: ArrayLike, n_rows: int) -> Flags:
    mask = np.asarray(train)
    if mask.shape != (n_rows,) or not set(mask.tolist()) <= {0, 1}:
        raise UserError(f"train must have True or False for each of the {n_rows:,} rows, as split == 'train' gives.")
    return mask.astype(bool)


def probe(
    activations: Any, wrong: ArrayLike, cluster: ArrayLike | None = None, train: ArrayLike | None = None
) -> ProbeResult:
    """Train a linear probe for wrong answers on each layer, and score every row out of fold.

    `activations` is [rows, width] or [rows, layers, width]: an array, a tensor, or the path of a .npy or .safetensors
    file, which is read one layer at a time. The layer is chosen inside each training fold, so noise scores 0.5. Rows
    that are equal in `cluster`, or nearly equal in their activations, stay in one fold. With 1,000 rows or fewer the
    folds are repeated and the scores averaged. A high AUROC may still be a shortcut, so pass `.score` to `audit`.

    `train` has True for each row to train on. One probe is then fitted on those, and only the others are scored, apart
    from near copies of a training row. The layer is chosen on the training rows alone. No cluster may be on both sides.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> wrong, activations = rng.random(300) < 0.4, rng.normal(size=(300, 3, 8))
    >>> activations[wrong, 1] += 1
    >>> result = probe(activations, wrong)
    >>> result.layers, result.auroc > 0.9
    ([1], True)
    >>> result = probe(activations, wrong, train=np.arange(300) < 200)
    >>> int(np.isnan(result.score).sum()), result.auroc > 0.9
    (200, True)
    """
    given = {"wrong": wrong, "cluster": cluster, "train": train, "activations": activations}
    wrong, cluster, train, activations = aligned(given).values()
    source = ActivationFile(Path(activations)) if isinstance(activations, str | os.PathLike) else _InMemory(activations)
    labels = as_labels(wrong)
    clusters = as_clusters(cluster, len(labels))
    check_lengths({"wrong": labels, "activations' first axis": range(source.n_rows), "cluster": clusters})
    if train is None:
        probes = train_layer_probes(source.layer, source.layer_numbers, labels, clusters)
    else:
        probes = train_on_split(source.layer, source.layer_numbers, labels, clusters, _as_mask(train, len(labels)))
    scores = np.column_stack([probes.score, probes.layer_scores])
    chosen, *by_layer = aurocs_by_layer(labels, scores, probes.clusters, probes.widening)
    return ProbeResult(
        probes.score,
        chosen.value,
        chosen.low,
        chosen.high,
        by_layer=np.array([one.value for one in by_layer]),
        layers=probes.layers,
        n_copies=probes.n_copies,
        notes=probes.notes,
        layer_numbers=source.layer_numbers,
        cluster=probes.clusters,
        _intervals=by_layer,
    )
