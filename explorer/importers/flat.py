"""A flat table as a study: which column is the label, which are scores, and a first proposal."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import pandas as pd

from ..errors import UserError
from ..traces.parsing import as_text, parse_labels, parse_numbers
from ..traces.study import META, UNDIVIDED, About, Study
from .tables import find_column, records_of

MAX_GROUPS = 200


@dataclass(frozen=True)
class Columns:
    wrong: str = ""
    correct: str = ""
    scores: list[str] = field(default_factory=list)
    confidences: list[str] = field(default_factory=list)
    answer: str = ""
    truth: str = ""
    by: str = ""
    cluster: str = ""

    @property
    def names_label(self) -> bool:
        return bool(self.wrong or self.correct)


def flatten(frame: pd.DataFrame) -> pd.DataFrame:
    """Spread nested objects over columns named `outer.inner`."""
    if not any(isinstance(cell, dict) for name in frame for cell in frame[name].head(50)):
        return frame
    return pd.json_normalize([record for _, record in records_of(frame)]).set_index(frame.index)


def flat_study(frame: pd.DataFrame, mapping: Columns, title: str) -> Study:
    if bool(mapping.wrong) == bool(mapping.correct):
        raise UserError(
            f"Say which column of {title} is the label: --wrong COL if true means a wrong answer, "
            "or --correct COL if true means a right one. Give one of the two."
        )
    if not mapping.scores and not mapping.confidences:
        raise UserError("Name a score: --score COL if higher is likelier wrong, or --confidence COL if likelier right.")
    frame = flatten(frame)

    def column(name: str) -> pd.Series:
        return frame[find_column(frame.columns, name)]

    def text(name: str) -> pd.Series:
        return as_text(column(name)) if name else pd.Series("", index=frame.index)

    label = column(mapping.wrong or mapping.correct)
    columns = {META + name: as_text(frame[name]) for name in frame.columns if name != label.name}
    directions = score_directions(list(frame.columns), mapping)
    columns |= {META + name: parse_numbers(frame[name]) for name in directions}
    columns |= {
        "id": "row " + frame.index.to_series().astype("str"),
        "wrong": parse_labels(label, true_is_wrong=bool(mapping.wrong)),
        "grader": pd.Series(f"column {label.name}", index=frame.index),
        "dataset": text(mapping.by).replace("", "(blank)" if mapping.by else UNDIVIDED),
        "split_group": text(mapping.cluster),
        "prompt": text(_best(list(frame.columns), r"^(question|prompt|q|query|input)$")),
        "answer": text(mapping.answer),
        "reference": text(mapping.truth),
        "truth": text(mapping.truth),
    }
    check_group_count(mapping.by, columns["dataset"].nunique())
    about = About("file", title, score_columns=directions, has_answers=bool(mapping.answer))
    return Study.build(about, pd.DataFrame(columns))


def check_group_count(column: str, count: int) -> None:
    if count > MAX_GROUPS:
        raise UserError(f"Column {column!r} has {count:,} values, over the limit of {MAX_GROUPS} groups.")


def score_directions(columns: list[str], mapping: Columns) -> dict[str, int]:
    scores = [find_column(columns, name) for name in mapping.scores]
    confidences = [find_column(columns, name) for name in mapping.confidences]
    if both := set(scores) & set(confidences):
        raise UserError(f"Column {min(both)!r} is named both as a score and as a confidence. Choose one.")
    return dict.fromkeys(confidences, -1) | dict.fromkeys(scores, 1)


def _best(columns: list[str], *patterns: str) -> str:
    """The first column that matches the earliest pattern that any does."""
    return next((name for pattern in patterns for name in columns if re.search(pattern, name, re.I)), "")


def _readable(frame: pd.DataFrame, parse: Callable[[pd.Series], pd.Series]) -> list[str]:
    names = []
    for name in frame.columns:
        try:
            if parse(frame[name].head(500)).notna().any():
                names.append(name)
        except UserError:
            continue
    return names


def propose(frame: pd.DataFrame) -> dict[str, str | list[str]]:
    """A guess from the column names, for the user to confirm. It never says which label means wrong."""
    frame = flatten(frame)
    labels = _readable(frame, lambda column: parse_labels(column, true_is_wrong=True))
    numbers = [name for name in _readable(frame, parse_numbers) if name not in labels]
    texts = [name for name in frame.columns if name not in numbers]
    few = [name for name in texts if 1 < as_text(frame[name]).nunique() <= 50]
    confidence = _best(numbers, r"prob(?!e)", r"conf|p_true|margin")
    score = _best([name for name in numbers if name != confidence], r"score|risk|probe", r"uncertain|entropy|noise")
    return {
        "label": _best(labels, r"^(is_?)?(wrong|error|correct|incorrect|label)$", r"wrong|error|correct|halluc", ""),
        "scores": [score] if score else [],
        "confidences": [confidence] if confidence else [],
        "answer": _best(texts, r"^(model_)?answer$", r"^predict(ed|ion)", r"response|output|generated"),
        "truth": _best(texts, r"^(ground_)?truth$|^gold|^reference|^target$|^expected", r"^correct_(letter|answer)$"),
        "by": _best(few, r"^(source_)?dataset$|^task$|^group$|^category$|^domain$|^model$|^split$"),
    }
