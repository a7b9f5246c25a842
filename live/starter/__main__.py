"""Rebuild the starter study, its detector and grids, and the readouts: `python -m jspace_explorer.live.starter`.

The capture is kept in the cache, so a second run resumes it.
"""

import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from ...explorer.data import STARTER_DETECTOR, STARTER_PATH
from ...explorer.importers.trace_files import TRACES
from ...explorer.published import named_studies
from ...explorer.scores.fits import complete_rows, held_out_scores, matrix
from ...explorer.scores.learners import LOGISTIC
from ...explorer.store.cache import cache_dir
from ...explorer.study.features import FAMILIES
from ...explorer.study.grids import CAPTURE, GRID
from ...explorer.study.study import Study
from ...explorer.tables.files import read_table
from ..capture.capturing import capture
from ..capture.questions import question_from
from ..detectors import Starter
from ..presets import SMOLLM2
from ..run.request import Rival
from ..torch.loading import Loaded, load
from .grids import write_grids
from .questions import all_questions
from .readouts import write_readouts
from .samples import with_samples

CREDIT = (
    f"Answers by {SMOLLM2.model} (Hugging Face, Apache-2.0), read through this project's lens. "
    "The questions are model-written and graded by program. MIT licence."
)


def write_study(loaded: Loaded, traces: Path) -> Study:
    """Save the capture, with its sampled answers, as the shipped study. Returns that study."""
    study = TRACES.study(read_table(traces), named_studies.TITLES[named_studies.STARTER])
    # These two columns ship in the file of grids.
    table = {name: values for name, values in study.table.items() if name not in (GRID, CAPTURE)}
    study = Study(replace(study.about, name=named_studies.STARTER, credit=CREDIT), table)
    study = with_samples(loaded, study)
    study.save(STARTER_PATH)
    return study


def write_detector(loaded: Loaded, study: Study) -> None:
    """One logistic probe over all datasets, with out-of-fold scores to place a live answer among."""
    features = FAMILIES["combined"]
    rows = complete_rows(study, features, np.arange(len(study)))
    x, wrong = matrix(study, features, rows), study.wrong[rows]
    scores = held_out_scores(x, wrong, study.clusters[rows], np.arange(len(rows)))
    probe = LOGISTIC.train(x, wrong, features)
    made_for = {"model": loaded.decoder.name, "lens_sha256": loaded.lens_sha256}
    fitted = {"probe": asdict(probe), "scores": scores.tolist(), "wrong": wrong.astype(int).tolist()}
    STARTER_DETECTOR.write_text(json.dumps(made_for | fitted))


def main() -> None:
    loaded, traces = load(SMOLLM2), cache_dir() / "starter.jsonl"
    questions = [question_from(row, line, "") for line, row in enumerate(all_questions(), start=1)]
    capture(loaded, questions, traces, n_new=Starter.new_tokens, rivals=list(Rival))
    study = write_study(loaded, traces)
    write_detector(loaded, study)
    write_grids(loaded, study)
    write_readouts(loaded)


if __name__ == "__main__":
    main()
