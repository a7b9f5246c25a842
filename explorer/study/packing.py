"""A study as JSON, for the site's worker, which cannot read Parquet."""

from collections.abc import Container
from dataclasses import asdict
from typing import Any

import numpy as np

from ..stats.arrays import factorize
from .study import META, QUESTION_KEY, About, Study

# The columns that the audit reads, besides the source's own.
AUDITED = (
    *(
        "id",
        "dataset",
        "slice",
        "template",
        "split_group",
        QUESTION_KEY,
        "prompt",
        "answer",
        "asserted",
        "answer_class",
    ),
    *("truth", "abstained", "wrong", "grader", "bl_answer_len", "bl_first_token_logprob", "ws_mean_entropy"),
)


def packed(study: Study, more_columns: Container[str] = ()) -> dict[str, Any]:
    """Return what the audit needs of a study, and any more columns. Each distinct text is written once."""
    numbers, texts = {}, {}
    for name, values in study.table.items():
        if name not in AUDITED and name not in more_columns and not name.startswith(META):
            continue
        if values.dtype != object:
            numbers[name] = values.astype(float)
        else:
            texts[name] = factorize(cell if cell is None else str(cell) for cell in values)
    return {"about": asdict(study.about), "numbers": numbers, "texts": texts}


def unpacked(content: dict[str, Any]) -> Study:
    table = {name: np.array(values, float) for name, values in content["numbers"].items()}
    table |= {name: np.array(distinct, object)[codes] for name, (codes, distinct) in content["texts"].items()}
    return Study(About.from_json(content["about"]), table)
