"""The features that moved one score most."""

import numpy as np

from ..readouts.schema import RiskDriver
from ..stats.arrays import Floats
from ..study.features import label_of

N_DRIVERS = 6


def drivers(features: list[str], values: Floats, pushes: Floats) -> list[RiskDriver]:
    """The strongest features, with their values and their pushes on the score's log-odds."""
    strongest = np.argsort(-np.abs(pushes), kind="stable")[:N_DRIVERS]
    return [
        {"label": label_of(features[i]), "value": float(f"{values[i]:.3g}"), "push": round(float(pushes[i]), 2)}
        for i in strongest
    ]
