"""Train the starter study's scores, which ship with it so that its first view trains nothing.

Rebuild them with `python -m jspace_explorer.explorer.experiments.starter_scores`.
"""

import io
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..detectors.evaluation import Evaluation
from ..importers.named_studies import STARTER_PATH, STARTER_SCORES
from ..store.results import ResultCache
from ..traces.features import FAMILIES
from ..traces.study import Study
from .lesson import claims
from .transfer import CURVE_FAMILIES, learning_curve, trainable, transfer_matrix, without_labels

MAX_BYTES = 30_000


def train_all(folder: Path) -> set[Path]:
    """Every slow result that a page of the starter study needs, as files in this folder."""
    evaluation = Evaluation(Study.load(STARTER_PATH), folder, results=ResultCache(folder))
    for score in evaluation.headline_scores.values():
        for partition in ("dataset", "slice"):
            evaluation.values(score, partition)
    claims(evaluation)
    for family in FAMILIES:
        transfer_matrix(evaluation, family)
    for target in trainable(evaluation):
        for family in CURVE_FAMILIES:
            learning_curve(evaluation, target, family)
            without_labels(evaluation, target, family)
    return evaluation.results.used


def _small(path: Path) -> bytes:
    """Trees take many times the room of their scores. A card that needs some trains them again."""
    if path.stat().st_size < MAX_BYTES:
        return path.read_bytes()
    with np.load(path) as saved, io.BytesIO() as buffer:
        np.savez_compressed(buffer, scores=saved["scores"], folds=saved["folds"])
        return buffer.getvalue()


def main() -> None:
    with TemporaryDirectory() as folder, zipfile.ZipFile(STARTER_SCORES, "w") as archive:
        for path in sorted(train_all(Path(folder))):
            archive.writestr(zipfile.ZipInfo(path.name), _small(path))


if __name__ == "__main__":
    main()
