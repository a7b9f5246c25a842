"""Rebuild the starter study, its detector and the recorded readouts: `python -m live.starter`.

The capture is kept in the cache, so a second run resumes it.
"""

import gzip
import json
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from explorer.analysis.fits import complete_rows, held_out_scores, matrix
from explorer.analysis.probes import train
from explorer.data import catalog
from explorer.data.cache import cache_dir
from explorer.data.examples import EXAMPLES
from explorer.data.features import FAMILIES
from explorer.data.readouts import RECORDED
from explorer.data.study import Study
from explorer.data.tables import read_table
from explorer.data.user_files import layout_study
from live.commands import Rival
from live.detectors import STARTER_DETECTOR
from live.engine.capturing import capture
from live.engine.loading import Loaded, load
from live.engine.running import run
from live.presets import SMOLLM2
from live.questions import question_from
from live.request import Prompt, Request
from live.results import collect
from live.starter.questions import all_questions

NEW_TOKENS = 48
RECORDED_CHAT_TOKENS, RECORDED_RAW_TOKENS = 32, 8
CREDIT = (
    f"Answers by {SMOLLM2.model} (Hugging Face, Apache-2.0), read through this project's lens. "
    "The questions are model-written and graded by program. MIT licence."
)


def write_study(traces: Path) -> Study:
    study = layout_study(read_table(traces), "traces", catalog.TITLES[catalog.STARTER])
    study = Study(replace(study.about, name=catalog.STARTER, credit=CREDIT), study.table)
    study.save(catalog.STARTER_PATH)
    return study


def write_detector(study: Study) -> None:
    """One logistic probe over all datasets, with out-of-fold scores to place a live answer among."""
    features = FAMILIES["combined"]
    rows = complete_rows(study, features, np.arange(len(study)))
    x, wrong = matrix(study, features, rows), study.wrong[rows]
    scores = held_out_scores(x, wrong, study.clusters[rows], np.arange(len(rows)))
    probe = train(x, wrong, features, "logistic regression")
    STARTER_DETECTOR.write_text(
        json.dumps({"probe": asdict(probe), "scores": scores.tolist(), "wrong": wrong.astype(int).tolist()})
    )


def write_readouts(loaded: Loaded) -> None:
    readouts = {
        name: collect(
            run(
                loaded,
                Request(
                    Prompt(e.prompt, e.system, raw=e.raw),
                    RECORDED_RAW_TOKENS if e.raw else RECORDED_CHAT_TOKENS,
                    e.pins,
                ),
            )
        )
        for name, e in EXAMPLES.items()
    }
    RECORDED.write_bytes(gzip.compress(json.dumps(readouts, separators=(",", ":")).encode(), mtime=0))


def main() -> None:
    loaded, traces = load(SMOLLM2), cache_dir() / "starter.jsonl"
    questions = [question_from(row, line, "") for line, row in enumerate(all_questions(), start=1)]
    capture(loaded, questions, traces, n_new=NEW_TOKENS, rivals=[str(rival) for rival in Rival])
    write_detector(write_study(traces))
    write_readouts(loaded)


if __name__ == "__main__":
    main()
