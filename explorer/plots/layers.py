"""A probe's AUROC at each layer."""

from collections.abc import Sequence

from ..stats.intervals import Interval
from . import figures, palette


def auroc_by_layer(by_layer: Sequence[Interval], chosen: Interval, layers: list[int]) -> figures.Figure:
    """`chosen` is the AUROC with the layer chosen on training rows, which the best point of the curve overstates."""
    data = [
        *figures.line_with_band("Each layer", layers, by_layer, palette.RIVAL_2, mode="lines+markers"),
        figures.line("Layer chosen in training", [layers[0], layers[-1]], [chosen.value] * 2, palette.INK, dash="dash"),
    ]
    x = figures.axis("Layer", tickvals=layers[:: max(1, len(layers) // 8)])
    title = "The probe's AUROC by layer, on rows that it was not trained on"
    return figures.figure(title, data, x, figures.auroc_axis(by_layer), shapes=[figures.guide(y=0.5)])
