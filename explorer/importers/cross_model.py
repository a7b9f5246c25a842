"""The early traces of eight models, one dataset per task and model."""

import re
from pathlib import Path

from ..store import upstream
from ..store.records import stream_records
from ..tables.table import columns_of
from ..traces.study import META, About, Dataset, Study
from .layouts import cross_model_row

NAME = "cross-model"
TITLE = "Cross-model traces"
FILES = [name for name in upstream.HASHES if name.startswith("uncertainty_")]
TASK_ORDER = ("trivia", "triviaq4", "triviabf16", "popqa", "clues", "fake", "tools")
CAVEATS = {
    "fake": "Every invented entity is marked wrong, even when the model said that it does not exist.",
    "tools": "Every answer is marked wrong, whatever the model said.",
}
NOTE = (
    "Most Gemma answers here ran past the end of the turn, and their logprobs omit the softcap. Answers are "
    "shown cut where the run-on is marked; lengths and logprobs are as recorded, and differ from a clean run."
)
LABEL_NOTE = (
    "The references were not published with these traces, so this label cannot be checked here. It comes from string "
    "matching, and some such labels are wrong."
)
_FILE_NAME = re.compile(rf"uncertainty_(shape|{'|'.join(TASK_ORDER)})_(.+)\.jsonl")


def task_and_model(file_name: str) -> tuple[str, str] | None:
    match = _FILE_NAME.fullmatch(file_name)
    return (match[1], match[2]) if match else None


def describe(task: str, model: str) -> Dataset:
    return Dataset(
        cohort=model, model=model, declared_verdict="open_answers", caveat=CAVEATS.get(task, ""), note=LABEL_NOTE
    )


def build(cache: Path, names: list[str]) -> Study:
    """`shape_*` repeats `trivia_*`, so it only lends its shape arrays. The `v1` and `v2` runs are repeats too."""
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
    about = About(
        NAME,
        TITLE,
        credit=f"Traces and labels by solarkyle, from solarkyle/jspace at commit {upstream.COMMIT[:12]}. MIT licence.",
        url=f"https://github.com/solarkyle/jspace/tree/{upstream.COMMIT}",
        notes=[NOTE] + [f"{len(FILES) - len(names)} of its files are not fetched yet."] * (len(names) < len(FILES)),
        datasets=datasets,
    )
    return Study.build(about, columns_of(rows))
