"""A guess at which column plays which part, for the user to confirm. It never says which label means wrong."""

from collections.abc import Callable
from functools import partial

import numpy as np

from ..errors import UserError
from ..stats.arrays import Floats
from ..tables.parsing import as_text, parse_labels, parse_numbers
from ..tables.table import Column, Table
from .flat import first_match

# A column with more values than this is not proposed for grouping.
MAX_GROUPS = 50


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

    return [name for name in table.columns if mostly_fits(table[name])]


def propose(table: Table) -> dict[str, list[str]]:
    """By part, the columns for it. `table` is the first rows, flattened."""
    labels = _mostly(table, partial(parse_labels, true_is_wrong=True))
    label = first_match(labels, r"^(is_?)?(wrong|error|correct|incorrect|label)$", r"wrong|error|correct|halluc")
    label = label or first_match(table.columns, r"^is_?(wrong|error|correct|incorrect)$") or first_match(labels, "")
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
