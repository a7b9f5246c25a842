"""A guess at which column plays which part, for the user to confirm. It never says which label means wrong."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from ..errors import UserError
from ..stats.arrays import Floats
from ..tables.parsing import FALSE, TRUE, as_text, parse_labels, parse_numbers
from ..tables.table import UNNAMED_INDEX, Column, Table
from .flat import first_match
from .joining import keys_of

# A column with more values than this is not proposed for grouping. MMLU has 57 subjects.
MAX_PROPOSED_GROUPS = 60
_ID = re.compile(r"(?i:(^|[_ .])([qu]?id|idx|index|row|hash|seed|epoch|fold)$)|[a-z]I[dD]$")


def _mostly(table: Table, parse: Callable[[Column], Floats]) -> list[str]:
    """A column with a few bad cells is still proposed, so the user hears of them and gets no other instead."""

    def fits(column: Column) -> bool:
        try:
            return not np.isnan(parse(column)).all()
        except UserError:
            return False

    def mostly_fits(column: Column) -> bool:
        cells = [text for text in as_text(column) if text]
        return fits(column) or sum(fits(Column.of("", [text])) for text in cells) > 0.7 * len(cells)

    return [name for name in table.columns if name != UNNAMED_INDEX and mostly_fits(table[name])]


def numeric_columns(table: Table) -> list[str]:
    """The columns that could be scores. One that is empty in these first rows may be filled further down."""
    numbers = _mostly(table, parse_numbers)
    return [name for name in table.columns if name in numbers or not any(as_text(table[name]))]


def likely_scores(table: Table) -> list[str]:
    """The numeric columns that are not ids, row numbers or labels. These are the ones that "Tick all" ticks."""

    def is_likely(name: str) -> bool:
        texts = [text.lower() for text in as_text(table[name]) if text]
        if _ID.search(name) or set(texts) <= TRUE | FALSE:
            return False
        is_whole = all(text.isdecimal() for text in texts)
        return not (is_whole and len(texts) > 2 and all(int(b) == int(a) + 1 for a, b in pairwise(texts)))

    return list(filter(is_likely, _mostly(table, parse_numbers)))


def propose_keys(first: Table, second: Table) -> list[str]:
    """The fewest leading columns of both tables that tell the second one's rows apart, or none if there are none."""
    shared = [name for name in second.columns if first.has(name)]
    for count in range(1, len(shared) + 1):
        if len(set(keys_of([second.columns[name] for name in shared[:count]]))) == len(second):
            return shared[:count]
    return []


def propose(table: Table) -> dict[str, list[str]]:
    """For each field of the form, the columns to propose. `table` is the file's first rows, flattened."""
    labels = _mostly(table, partial(parse_labels, true_is_wrong=True))
    label = first_match(labels, r"^(is_?)?(wrong|error|correct|incorrect|label)$", r"wrong|error|correct|halluc")
    label = label or first_match(table.columns, r"^is_?(wrong|error|correct|incorrect)$")
    # With no name to go by, only a column with two values is likely to be the label.
    label = label or next((name for name in labels if len(set(as_text(table[name])) - {""}) == 2), "")
    numbers = [name for name in _mostly(table, parse_numbers) if name != label]
    scores = [name for name in numbers if name not in labels or len(set(as_text(table[name]))) > 5]
    others = [name for name in table.columns if name != label]
    confidence = first_match(scores, r"prob(?!e)", r"conf|p_true|margin")
    unused = [name for name in scores if name != confidence]
    texts = [name for name in others if name not in scores or name.lower() in ("answer", "truth", "target", "gold")]

    found = {
        "label": label,
        "scores": first_match(unused, r"score|risk|probe", r"uncertain|entropy|noise"),
        "confidences": confidence,
        "answer": first_match(texts, r"^(model_)?answer$", r"^predict(ed|ion)", r"response|output|generated"),
        "truth": first_match(
            texts, r"^(ground_)?truth$|^gold|^reference|^target$|^expected", r"^correct_(letter|answer)$"
        ),
        "by": first_match(texts, r"^(source_)?dataset$|^group$|^model$|^split$"),
        "slice": first_match(texts, r"^task$|^slice$|^category$|^domain$|^subject$|^prop$"),
    }
    return {part: [name] for part, name in found.items() if name}
