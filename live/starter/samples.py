"""Add sampled answers to the starter study: `python -m jspace_explorer.live.starter.samples`.

Its greedy answers, their grades and their features stay as they are. The draws are kept in the cache, so a second run
resumes them, or only clusters and grades them again.
"""

import json
from dataclasses import asdict
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ...explorer.data import STARTER_PATH
from ...explorer.store.cache import cache_dir
from ...explorer.store.records import stream_records
from ...explorer.study.samples import sample_columns
from ...explorer.study.study import Study
from ..capture.capturing import question_ids
from ..capture.questions import Question, question_from
from ..capture.samples import GraderEquality, Sample, samples_field
from ..capture.sampling import draw_samples
from ..detectors import Starter
from ..presets import SMOLLM2
from ..torch.loading import Loaded, load
from .questions import all_questions

# The datasets whose verdict is `open_answers`. In the others, samples could only repeat a few options.
OPEN_ANSWERS = ("capital_recall", "element_recall", "grounded_qa", "arithmetic")
N_SAMPLES, QUESTIONS_PER_WRITE = 5, 32


def _drawn(loaded: Loaded, questions: list[Question], path: Path) -> dict[str, list[Sample]]:
    """Each question's samples by its id. Those that the file lacks are drawn, and added to it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    done = {record["id"] for record in stream_records(path)}
    todo = [question for question in questions if question.id not in done]
    for start in tqdm(range(0, len(todo), QUESTIONS_PER_WRITE), unit="batch"):
        batch = todo[start : start + QUESTIONS_PER_WRITE]
        prompts = [question_ids(loaded.decoder, question, Starter.new_tokens, Starter.protocol) for question in batch]
        drawn = draw_samples(loaded, prompts, N_SAMPLES, Starter.new_tokens)
        with path.open("a", encoding="utf-8") as file:
            for question, samples in zip(batch, drawn, strict=True):
                file.write(json.dumps({"id": question.id, "samples": list(map(asdict, samples))}) + "\n")
    return {record["id"]: [Sample(**fields) for fields in record["samples"]] for record in stream_records(path)}


def with_samples(loaded: Loaded, study: Study) -> Study:
    """The study with the columns of `explorer.study.samples`, which are empty outside the open-answer datasets."""
    rows = (row for row in all_questions() if row["source_dataset"] in OPEN_ANSWERS)
    questions = [question_from(row, line, "") for line, row in enumerate(rows, start=1)]
    drawn = _drawn(loaded, questions, cache_dir() / "starter_samples.jsonl")
    answers = dict(zip(study.table["id"], study.table["answer"], strict=True))
    cells = {
        question.id: sample_columns(samples_field(question, answers[question.id], drawn[question.id], GraderEquality()))
        for question in questions
    }
    columns = {}
    for name, example in cells[questions[0].id].items():
        values = (cells.get(trace, {}).get(name) for trace in answers)
        columns[name] = np.fromiter(values, object).astype(object if isinstance(example, str | list) else float)
    return Study(study.about, study.table | columns)


if __name__ == "__main__":
    with_samples(load(SMOLLM2), Study.load(STARTER_PATH)).save(STARTER_PATH)
