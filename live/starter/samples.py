"""Add sampled answers to the starter study: `python -m jspace_explorer.live.starter.samples`.

The study's own answers are captured again as given answers, so its answers, grades and features stay as they are.
That capture is kept in the cache, so a second run resumes it. Delete it after a change to the grader.
"""

import numpy as np

from ...explorer.data import STARTER_PATH
from ...explorer.store.cache import cache_dir
from ...explorer.store.records import stream_records
from ...explorer.study.samples import sample_columns
from ...explorer.study.study import Study
from ..capture.capturing import capture
from ..capture.questions import Question, question_from
from ..capture.responses import RESPONSE
from ..detectors import Starter
from ..presets import SMOLLM2
from ..torch.loading import Loaded, load
from .questions import all_questions

# The datasets with open answers. In the others, samples could only repeat a few options.
OPEN_ANSWERS = ("capital_recall", "element_recall", "grounded_qa", "arithmetic")
N_SAMPLES = 5


def with_samples(loaded: Loaded, study: Study) -> Study:
    """The study with the columns of `explorer.study.samples`, which are empty outside the open-answer datasets."""
    answers = dict(zip(study.table["id"], study.table["answer"], strict=True))
    questions = [
        Question(line, question_from(row, line, "").record | {RESPONSE: answers[row["example_id"]]})
        for line, row in enumerate(all_questions(), start=1)
        if row["source_dataset"] in OPEN_ANSWERS
    ]
    path = cache_dir() / "starter_sampled.jsonl"
    capture(loaded, questions, path, n_new=Starter.new_tokens, n_samples=N_SAMPLES)
    cells = {trace["example_id"]: sample_columns(trace["samples"]) for trace in stream_records(path)}
    columns = {}
    for name, example in cells[questions[0].id].items():
        values = (cells.get(trace, {}).get(name) for trace in answers)
        columns[name] = np.fromiter(values, object).astype(object if isinstance(example, str | list) else float)
    return Study(study.about, study.table | columns)


if __name__ == "__main__":
    with_samples(load(SMOLLM2), Study.load(STARTER_PATH)).save(STARTER_PATH)
