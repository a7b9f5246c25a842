"""`jx.probe`."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..detectors.activations import aurocs_by_layer
from ..detectors.layer_probes import Matrix, train_layer_probes
from ..errors import UserError, first_line
from ..importers.arrays import ActivationFile, layered_shape
from ..plots.layers import auroc_by_layer
from ..stats.arrays import Floats
from ..stats.intervals import Interval
from .inputs import as_clusters, as_labels, check_lengths


@dataclass(frozen=True, eq=False)
class ProbeResult:
    """`score` is out of fold, higher for likelier wrong, and NaN for a row with no label. `auroc` is its AUROC.

    `by_layer` has each layer's own AUROC. Its largest was picked after the fact, so report `auroc` instead.
    """

    score: Floats = field(repr=False)
    auroc: float
    ci_low: float
    ci_high: float
    by_layer: Floats
    # The layers that the folds chose.
    layers: list[int]
    _intervals: list[Interval] = field(repr=False)

    def plot(self) -> Any:
        """AUROC by layer, as a Plotly figure."""
        from plotly.graph_objects import Figure

        drawn = auroc_by_layer(self._intervals, Interval(self.auroc, self.ci_low, self.ci_high))
        return Figure(drawn["data"], drawn["layout"] | {"title": drawn["title"], "template": "plotly_white"})


class _InMemory:
    def __init__(self, activations: Any) -> None:
        try:
            self._array = activations if hasattr(activations, "detach") else np.asarray(activations)
        except (ValueError, TypeError, RuntimeError) as error:
            raise UserError(f"activations must be one array or tensor: stack them ({first_line(error)}).") from error
        self.n_rows, self.n_layers, _ = layered_shape(tuple(self._array.shape), "activations")
        if isinstance(self._array, np.ndarray) and self._array.dtype.kind not in "biuf":
            raise UserError(f"activations must be numbers, but are {self._array.dtype}.")

    def layer(self, index: int) -> Matrix:
        part = self._array[:, index] if self._array.ndim == 3 else self._array
        return np.array(part.detach().cpu().float().numpy() if hasattr(part, "detach") else part, np.float32, order="C")


def probe(activations: Any, wrong: ArrayLike, cluster: ArrayLike | None = None) -> ProbeResult:
    """Train a linear probe for wrong answers on each layer, and score every row out of fold.

    `activations` is [rows, width] or [rows, layers, width]: an array, a tensor, or the path of a .npy or .safetensors
    file, which is read one layer at a time. The layer is chosen inside each training fold, so noise scores 0.5. Rows
    that are equal in `cluster`, or in their activations, stay in one fold. Pass `.score` to `audit`: a high AUROC may
    still be a shortcut.

    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> wrong, activations = rng.random(300) < 0.4, rng.normal(size=(300, 3, 8))
    >>> activations[wrong, 1] += 1
    >>> result = probe(activations, wrong)
    >>> result.layers, result.auroc > 0.9
    ([1], True)
    """
    source = ActivationFile(Path(activations)) if isinstance(activations, str | os.PathLike) else _InMemory(activations)
    labels = as_labels(wrong)
    clusters = as_clusters(cluster, len(labels))
    check_lengths({"wrong": labels, "activations' first axis": range(source.n_rows), "cluster": clusters})
    probes = train_layer_probes(source.layer, source.n_layers, labels, clusters)
    scores = np.column_stack([probes.score, probes.layer_scores])
    chosen, *by_layer = aurocs_by_layer(labels, scores, probes.clusters)
    layers = [int(layer) for layer in np.unique(probes.layer[~np.isnan(labels)])]
    aurocs = np.array([one.value for one in by_layer])
    return ProbeResult(probes.score, chosen.value, chosen.low, chosen.high, aurocs, layers, by_layer)
