"""The early traces of eight models, one dataset per task and model."""

import json
from pathlib import Path

import numpy as np

from ..importers.cross_model_names import NOTE, TASK_ORDER, describe, task_and_model
from ..importers.labels import Label, with_labels
from ..importers.layouts import cross_model_row
from ..store.records import stream_records
from ..study.study import META, About, Study
from ..tables.table import columns_of
from . import upstream

NAME = "cross-model"
TITLE = "Cross-model traces"
FILES = [name for name in upstream.HASHES if name.startswith("uncertainty_")]
ORIGINAL, REGRADED = "original", "regraded"
# Upstream's second look at the wrong answers of three datasets.
REGRADED_FILES = {
    "trivia/gemma-4-12b-it": "wrong_classified_12b.json",
    "trivia/gemma-4-e4b-it": "wrong_classified_e4b.json",
    "trivia/qwen3.6-27b": "wrong_classified_qwen.json",
}
REGRADED_NOTE = (
    f"Three trivia datasets have a second label, {REGRADED}. Only their wrong answers were rechecked, so it can turn "
    "a wrong answer into a right one, but never the reverse."
)


def files_at_hand(cache: Path) -> list[str]:
    """Those of its files that are in the cache, or none if they make no dataset."""
    cached = upstream.cached_names(cache)
    present = [name for name in FILES if name in cached]
    if all("_shape_" in name for name in present):
        return []
    return present + [name for name in REGRADED_FILES.values() if name in cached]


def build(cache: Path) -> Study:
    """The study of the files at hand. `shape_*` repeats `trivia_*`, so it only lends its shape arrays."""
    names = files_at_hand(cache)
    files = {key: name for name in names if (key := task_and_model(name))}
    rows, datasets = [], {}
    for task, model in sorted((key for key in files if key[0] != "shape"), key=lambda k: (TASK_ORDER.index(k[0]), k)):
        records = list(stream_records(upstream.verified_path(cache, files[task, model])))
        if task == "trivia" and ("shape", model) in files:
            repeats = stream_records(upstream.verified_path(cache, files["shape", model]))
            shapes = {record["q"]: record["shape"] for record in repeats}
            records = [record | {"shape": shapes[record["q"]]} for record in records]
        name = f"{task}/{model}"
        datasets[name] = describe(task, model)
        shared = {"dataset": name, META + "task": task, META + "model": model}
        rows += [cross_model_row(record) | shared | {"id": f"{name}/{n}"} for n, record in enumerate(records, start=1)]
    notes = [NOTE]
    if len(files) < len(FILES):
        notes.append(f"{len(FILES) - len(files)} of its files are not fetched yet.")
    source = upstream.JSPACE
    credit = f"Traces and labels by solarkyle, from {source.name} at commit {source.commit[:12]}. MIT licence."
    about = About(NAME, TITLE, credit=credit, url=source.url, notes=notes, datasets=datasets)
    rechecked = {name: file for name, file in REGRADED_FILES.items() if name in datasets and file in names}
    study = Study.build(about, columns_of(rows))
    return _with_second_label(study, cache, rechecked) if rechecked else study


def _with_second_label(study: Study, cache: Path, files: dict[str, str]) -> Study:
    """Add the label `REGRADED`, from each dataset's file. Under it, the other datasets are ungraded."""
    regraded = np.full(len(study), np.nan)
    for dataset, file in files.items():
        records = json.loads(upstream.verified_path(cache, file).read_bytes())
        now_right = {record["q"] for record in records if record["cls"] == "ACTUALLY_RIGHT"}
        rows = study.group(dataset).rows
        regraded[rows] = np.where([prompt in now_right for prompt in study.table["prompt"][rows]], 0, study.wrong[rows])
    labels = [
        Label(ORIGINAL, study.wrong, study.table["grader"][0]),
        Label(REGRADED, regraded, "upstream's second look at the wrong answers", notes=(REGRADED_NOTE,)),
    ]
    return with_labels(study, labels)
