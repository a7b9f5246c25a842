"""What evaluation logs share: a sample may have several rows, and a log may hold no score at all.

The label, the answer, the truth and the scores of a row must all describe the same reply.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ..errors import UserError
from ..grading.answers import MAX_SEARCHED, plain
from ..grading.final_answer import final_answer
from ..grading.quantities import as_quantity, quantities
from ..study.strata import BUILT_IN
from ..study.study import META, QUESTION_KEY, About, Dataset, Study
from ..tables.table import Record, Table, columns_of, records_of

SAMPLE_ID = META + "sample_id"
# What an importer may work out from a log, in the order in which they are shown. Higher means likelier right.
CONFIDENCES = {
    "choice_probability": "the pick's share of the choices' likelihood",
    "margin": "the pick's lead over the next choice, in the log-likelihood by which they are ranked",
    "answer_logprob": "the pick's log-likelihood",
    "mean_logprob": "the mean logprob of the answer's tokens",
    "min_logprob": "the lowest logprob of the answer's tokens",
    "first_token_logprob": "the logprob of the answer's first token",
    "agreement": "how often the sample's repeats give this final answer",
}
# Stands in as the score of a log that has none, until the user brings one.
LENGTH = "answer_length"
NO_SCORE = (
    "This log holds no confidence, so its only score is the answer's length. "
    "On the command line, add your own with --join FILE --on COL --score NAME, or with --activations."
)


def scalars(values: Any) -> Record:
    """Those of a sample's own fields that can be columns. One with a name of ours gets `sample.` before it."""
    items = values.items() if isinstance(values, dict) else ()
    named = ((f"sample.{key}" if key in (*BUILT_IN, *CONFIDENCES, LENGTH) else key, value) for key, value in items)
    return {META + key: value for key, value in named if isinstance(value, str | int | float)}


def log_rows(table: Table, title: str, row_of: Callable[[Record], Record]) -> list[Record]:
    """`row_of` each record. One that does not fit is refused by its number."""
    rows = []
    for number, record in records_of(table):
        try:
            rows.append(row_of(record))
        except UserError:
            raise
        except (KeyError, TypeError, ValueError, AttributeError, IndexError, StopIteration) as error:
            fault = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise UserError(f"{title}, sample {number}, does not fit the layout of such a log: {fault}.") from error
    return rows


def letter_set(text: str) -> str:
    """The options that a text lists by letter, as one word: "E, A" gives AE. Any other text gives an empty string."""
    if not re.fullmatch(r"[A-Z](?:(?:,? and |, ?| )[A-Z])*\.?", text):
        return ""
    return "".join(sorted(set(re.findall("[A-Z]", text))))


def answer_key(reply: str, reference: str) -> str:
    """What a reply answers, in a form that is equal for equal answers. Of the reference, only its kind is used."""
    final = final_answer(reply).text
    if as_quantity(reference) and (numbers := quantities(final[-MAX_SEARCHED:])):
        return str(numbers[-1].value)
    return plain(letter_set(final) or final)


def log_study(rows: Sequence[Record], title: str, notes: list[str], model: str = "", label_problem: str = "") -> Study:
    """The study of a log's rows. Each has the id of its question in `split_group`."""
    columns: Mapping[str, Any] = columns_of(rows)
    scores = {name: -1 for name in CONFIDENCES if META + name in columns}
    numbers = {META + name: np.array(columns[META + name], dtype=float) for name in scores}
    if not scores:
        scores, notes = {LENGTH: 1}, [*notes, NO_SCORE]
        numbers[META + LENGTH] = np.array([len(row["answer"]) for row in rows], dtype=float)
    about = About(
        "file",
        title,
        notes=notes,
        datasets={name: Dataset(model=model) for name in columns["dataset"]},
        score_columns=scores,
        derived_scores={name: CONFIDENCES.get(name, "the answer's length in characters") for name in scores},
        label_problem=label_problem,
    )
    return Study.build(about, {**columns, **numbers, QUESTION_KEY: columns["split_group"]})
