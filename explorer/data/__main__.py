"""Rebuild the starter study's scores and the Lesson's summary of FRANK, which must have been fetched."""

import io
import json
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ..catalog import Catalog
from ..pages.gates.transfer_probes import CURVE_FAMILIES, learning_curve, trainable, transfer_matrix, without_labels
from ..pages.lesson.claims import scored_claims
from ..pages.lesson.frank_summary import summarise
from ..published import frank
from ..scores.evaluation import Evaluation
from ..scores.registry import scorers_for
from ..store.cache import cache_dir
from ..store.results import ResultCache
from ..study.features import FAMILIES
from ..study.study import Study
from . import FRANK_SUMMARY, STARTER_PATH, STARTER_SCORES

MAX_BYTES = 30_000


def train_all(folder: Path) -> set[Path]:
    """Every slow result that a page of the starter study needs, as files in this folder."""
    study = Study.load(STARTER_PATH)
    evaluation = Evaluation(study, scorers_for(study, folder), folder, results=ResultCache(folder))
    for score in evaluation.headline_scores.values():
        for partition in ("dataset", "slice"):
            evaluation.values(score, partition)
    scored_claims(evaluation)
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
    summary = summarise(Catalog(cache_dir()).open(frank.NAME))
    FRANK_SUMMARY.write_text(json.dumps(summary) + "\n", encoding="utf-8")
    with TemporaryDirectory() as folder, zipfile.ZipFile(STARTER_SCORES, "w") as archive:
        for path in sorted(train_all(Path(folder))):
            archive.writestr(zipfile.ZipInfo(path.name), _small(path))


if __name__ == "__main__":
    main()
