"""A caller's columns as a study, and a row of its results as an object, for `jx.audit` and `jx.compare`."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from ..results.selection import Selection
from ..scores.base import Detector, Scorer
from ..scores.column import OwnColumn
from ..scores.evaluation import Evaluation
from ..stats.intervals import CROSS_VALIDATED_WIDENING
from ..study.study import META, UNDIVIDED, About, Group, Study
from .inputs import aligned, as_labels, as_scores, as_texts, as_vector, check_lengths, is_numeric


@dataclass(frozen=True)
class RowView:
    """A row of the table of results, whose keys can also be read as attributes."""

    row: Mapping[str, Any]

    def __getattr__(self, key: str) -> Any:
        if key not in vars(self).get("row", ()):
            raise AttributeError(f"This result has no {key!r}.")
        return self.row[key]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.row]


def _control(values: Any, name: str) -> Any:
    vector = as_vector(values, f"control {name!r}")
    if str(getattr(values, "dtype", "")) == "category":
        # Its codes must not be taken for amounts.
        return np.array([text and f"class {text}" for text in as_texts(vector, name)], object)
    return as_scores(vector, name) if is_numeric(vector) else as_texts(vector, name)


def selection_of(
    wrong: Any,
    scores: Mapping[str, Any],
    roles: Mapping[str, Any],
    controls: Mapping[str, Any] | None,
    cross_validated: bool,
) -> Selection:
    """Return these scores, by name, on a study of every row. `roles` has the answer, truth, slice and cluster."""
    if controls is not None and (not hasattr(controls, "items") or getattr(controls, "ndim", 2) < 2):
        raise UserError('controls must map names to columns, as in {"length": lengths}.')
    roles = {role: values for role, values in roles.items() if values is not None}
    controls = {} if controls is None else {str(name): values for name, values in controls.items()}
    # Each column goes by its name in a message.
    score_keys = {name: "score" if len(scores) == 1 else f"score {name!r}" for name in scores}
    control_keys = {name: f"control {name!r}" for name in controls}
    given = {"wrong": wrong, **{key: scores[name] for name, key in score_keys.items()}, **roles}
    given = aligned(given | {key: controls[name] for name, key in control_keys.items()})

    checked: dict[str, Any] = {"wrong": as_labels(given["wrong"])}
    checked |= {key: as_scores(given[key], key) for key in score_keys.values()}
    checked |= {role: as_texts(given[role], role) for role in roles}
    checked |= {key: _control(given[key], name) for name, key in control_keys.items()}
    check_lengths(checked)
    renamed = {"cluster": "split_group"} | {key: META + name for name, key in control_keys.items()}
    columns, n = {renamed.get(key, key): values for key, values in checked.items()}, len(checked["wrong"])
    names = {role: name for role, values in roles.items() if isinstance(name := getattr(values, "name", None), str)}
    about = About(
        "arrays", "scores given in Python", has_answers="answer" in roles, controls=list(controls), columns=names
    )
    study = Study.build(about, columns | {"id": list(map(str, range(n))), "dataset": [UNDIVIDED] * n})

    widening = CROSS_VALIDATED_WIDENING if cross_validated else 1
    detectors: dict[str, Detector] = {
        name: OwnColumn(id=name, family="own", short=name, label=name, how="", column=key, widening=widening)
        for name, key in score_keys.items()
    }
    evaluation = Evaluation(study, [Scorer("columns", "", "", list(detectors.values()))], Path())
    return Selection(evaluation, detectors, [Group(UNDIVIDED, np.arange(n), dataset=UNDIVIDED)])
