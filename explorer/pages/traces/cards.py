"""The trace card's contents: text, grading, risk, layer profile, and the features that drove the score."""

from typing import cast

import numpy as np

from ...scores.base import Detector
from ...scores.drivers import drivers
from ...scores.evaluation import Evaluation
from ...scores.fits import HIDDEN, matrix
from ...stats.arrays import Rows
from ...store.memo import memoized
from ...study.study import META, Group, Study
from ...tables.table import is_missing
from ..common.shapes import Card, CardContext, CardText, Driver, Outcome
from .parts import grid_place
from .risks import made_with, risks

MAX_DETAILS = 12


def outcome_of(wrong: float) -> Outcome:
    """A label as the word that the page shows."""
    return "ungraded" if np.isnan(wrong) else "wrong" if wrong else "right"


def _typical(study: Study, dataset: Group) -> dict[str, list[float]]:
    rows, profiles = study.entropies(dataset.rows)
    wrong = study.wrong[rows]
    outcomes = [label for label in (0, 1) if (wrong == label).any()]
    return {outcome_of(label): np.median(profiles[wrong == label], axis=0).round(2).tolist() for label in outcomes}


def _drivers_by_row(evaluation: Evaluation, score: Detector, partition: str, rows: Rows) -> dict[int, list[Driver]]:
    found: dict[int, list[Driver]] = {}
    for fitted in evaluation.fits_of(score, partition):
        fit = fitted.fit
        own = np.intersect1d(rows, fit.rows)
        own = own[~np.isnan(evaluation.values(score, partition)[own])]
        if len(own) and fit.features != [HIDDEN]:
            parts = zip(
                own.tolist(), matrix(evaluation.study, fit.features, own), fitted.contributions(own), strict=True
            )
            found |= {row: drivers(fit.features, values, pushes) for row, values, pushes in parts}
    return found


@memoized
def card_context(evaluation: Evaluation, score: Detector, partition: str, name: str) -> CardContext:
    """What the cards of one dataset or slice share: its typical profiles, and how it was scored."""
    study = evaluation.study
    group = study.group(name)
    dataset, info = study.group(group.dataset), study.info(group.dataset)
    scored_on = group if partition == "slice" else dataset
    return {
        "typical": _typical(study, dataset),
        "caveat": " ".join(filter(None, [info.caveat, info.note])),
        "score_label": score.label,
        "direction": score.direction,
        "scored": evaluation.how_scored(score, scored_on),
    }


def cards(evaluation: Evaluation, score: Detector, partition: str, rows: Rows) -> list[Card]:
    """The card of each of these rows."""
    study, table = evaluation.study, evaluation.study.table
    values, explained = evaluation.values(score, partition), _drivers_by_row(evaluation, score, partition, rows)
    # The scores go last, so that many of them cannot crowd out what says which row this is.
    own = [name for name in table if name.startswith(META)]
    columns = sorted(own, key=lambda name: name.removeprefix(META) in study.about.score_columns)[:MAX_DETAILS]
    risk_by_row = risks(evaluation, rows.tolist())

    def card(row: int) -> Card:
        text = cast(CardText, {key: table[key][row] for key in CardText.__annotations__ if table[key][row]})
        part = f"{table['dataset'][row]}/{table['slice'][row]}"
        profile = table["entropies"][row] if "entropies" in table else None
        details = {name.removeprefix(META): table[name][row] for name in columns}
        return {
            **text,
            **card_context(evaluation, score, partition, part if part in study.groups else table["dataset"][row]),
            "outcome": outcome_of(study.wrong[row]),
            "score": score.direction * values[row] + 0.0,
            "drivers": explained.get(row, []),
            "profile": np.round(profile, 2).tolist() if isinstance(profile, list | np.ndarray) else [],
            "made_with": made_with(study, row),
            "risk": risk_by_row.get(row),
            "grid": grid_place(study, row),
            "details": {name: str(cell) for name, cell in details.items() if not is_missing(cell) and cell != ""},
        }

    return list(map(card, rows.tolist()))
