"""The trace card's contents: text, grading, layer profile, and the features that drove the score."""

from functools import partial

import numpy as np
import pandas as pd

from ..detectors.evaluation import Evaluation
from ..detectors.fits import HIDDEN, matrix
from ..detectors.scores import Score
from ..traces.features import label_of
from ..traces.study import META, Floats, Group, Rows
from . import verdicts
from .blocks import Block
from .routing import risk_label

N_DRIVERS = 6
MAX_DETAILS = 12
TEXT = (
    "id",
    "dataset",
    "slice",
    "system",
    "context",
    "prompt",
    "answer",
    "raw_answer",
    "reference",
    "grader",
    "grade_note",
)


def outcome_of(wrong: float) -> str:
    return "ungraded" if np.isnan(wrong) else "wrong" if wrong else "right"


def drivers(features: list[str], values: Floats, pushes: Floats) -> list[Block]:
    """The features that moved one score most, with their values and their pushes on its log-odds."""
    strongest = np.argsort(-np.abs(pushes), kind="stable")[:N_DRIVERS]
    return [
        {"label": label_of(features[i]), "value": float(f"{values[i]:.3g}"), "push": round(float(pushes[i]), 2)}
        for i in strongest
    ]


def _typical(evaluation: Evaluation, dataset: Group) -> Block:
    rows, profiles = evaluation.study.entropies(dataset.rows)
    wrong = evaluation.study.wrong[rows]
    outcomes = [label for label in (0, 1) if (wrong == label).any()]
    return {outcome_of(label): np.median(profiles[wrong == label], axis=0).round(2) for label in outcomes}


def _drivers_by_row(evaluation: Evaluation, score: Score, partition: str, rows: Rows) -> dict[int, list[Block]]:
    found: dict[int, list[Block]] = {}
    for fit in evaluation.fits(score, partition):
        own = np.intersect1d(rows, fit.rows)
        own = own[~np.isnan(evaluation.values(score, partition)[own])]
        if len(own) and fit.features != [HIDDEN]:
            parts = zip(own.tolist(), matrix(evaluation.study, fit.features, own), fit.contributions(own), strict=True)
            found |= {row: drivers(fit.features, values, pushes) for row, values, pushes in parts}
    return found


def cards(evaluation: Evaluation, score: Score, partition: str, rows: Rows) -> list[Block]:
    study = evaluation.study
    values, explained = evaluation.values(score, partition), _drivers_by_row(evaluation, score, partition, rows)
    details = [name for name in study.table.columns if name.startswith(META)][:MAX_DETAILS]
    frame = study.table[[*TEXT, *details, *(["entropies"] if "entropies" in study.table else [])]].iloc[rows]

    def context(name: str) -> Block:
        group = study.group(name)
        dataset = study.group(group.dataset)
        trained_on = group if partition == "slice" else dataset
        return {
            "typical": _typical(evaluation, dataset),
            "flag": verdicts.flag(evaluation, group),
            "caveat": study.info(group.dataset).caveat,
            "score_label": risk_label(score),
            "scored": evaluation.how_scored(score, trained_on),
        }

    result = []
    for row, record in zip(rows.tolist(), frame.to_dict("records"), strict=True):
        name = name if (name := f"{record['dataset']}/{record['slice']}") in study.groups else record["dataset"]
        profile = record.get("entropies")
        result.append(
            {key: record[key] for key in TEXT if record[key]}
            | evaluation.remember(("card", score.id, partition, name), partial(context, name))
            | {
                "outcome": outcome_of(study.wrong[row]),
                "score": values[row],
                "drivers": explained.get(row, []),
                "profile": np.round(profile, 2) if isinstance(profile, list | np.ndarray) else [],
                "details": {
                    k.removeprefix(META): str(record[k]) for k in details if pd.notna(record[k]) and record[k] != ""
                },
            }
        )
    return result
