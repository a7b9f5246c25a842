"""Record the starter study's grids: `python -m jspace_explorer.live.starter.grids`.

The study's own answers are captured again as given answers, so its answers, grades and features stay as they are.
That capture is kept in the cache, so a second run resumes it.
"""

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ...explorer.data import STARTER_GRIDS, STARTER_PATH
from ...explorer.importers.trace_files import TRACES
from ...explorer.store.cache import cache_dir
from ...explorer.study.features import FEATURES
from ...explorer.study.grids import CAPTURE, GRID, as_json
from ...explorer.study.study import Study
from ...explorer.tables.files import read_table
from ..capture.capturing import capture
from ..capture.questions import Question, question_from
from ..capture.responses import RESPONSE
from ..detectors import Starter
from ..presets import SMOLLM2
from ..torch.loading import Loaded, load


def questions_of(study: Study) -> list[Question]:
    """Each trace's prompt as it is stored, with its answer as the response."""
    questions = []
    for row, answer in enumerate(study.table["answer"]):
        fields = {name: study.table[name][row] for name in ("id", "system", "context", "prompt")}
        questions.append(Question(row, question_from(fields, row, "").record | {RESPONSE: answer}))
    return questions


def write_grids(loaded: Loaded, study: Study) -> None:
    """Replace the shipped grids, and print how closely this reading gave the study's own features."""
    path = cache_dir() / "starter_given.jsonl"
    capture(loaded, questions_of(study), path, n_new=Starter.new_tokens, every_token=True)
    table = read_table(path)
    read = TRACES.study(table, path.name)
    # The study's answers were generated. They were given only to this second reading.
    settings = as_json({name: value for name, value in table.columns[CAPTURE][0].items() if name != "given_answers"})
    columns = {"id": read.table["id"], GRID: read.table[GRID], CAPTURE: [settings] * len(read)}
    pq.write_table(pa.table(columns), STARTER_GRIDS, compression="zstd", compression_level=19)

    gaps = np.max([np.abs(read.numbers(name) - study.numbers(name)) for name in FEATURES], axis=0).round(9)
    print(f"{(gaps <= 0.001).sum():,} of {len(study):,} answers have all their stored features within 0.001.")


if __name__ == "__main__":
    write_grids(load(SMOLLM2), Study.load(STARTER_PATH))
