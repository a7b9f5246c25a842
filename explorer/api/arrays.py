"""A caller's columns as the audit's shortcuts, for `jx.audit` and `jx.compare`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..errors import UserError
from ..stats.arrays import Floats
from ..study.study import META, UNDIVIDED, About, Study
from .inputs import as_labels, as_scores, as_texts, as_vector, check_lengths, is_numeric, warn_if_indexes_differ


def _control(values: Any, name: str) -> Any:
    vector = as_vector(values, f"control {name!r}")
    if str(getattr(values, "dtype", "")) == "category":
        # Its codes must not be taken for amounts.
        return np.array([text and f"class {text}" for text in as_texts(vector, name)], object)
    return as_scores(vector, name) if is_numeric(vector) else as_texts(vector, name)


def study_of_arrays(
    wrong: Any, scores: Mapping[str, Any], roles: Mapping[str, Any], controls: Mapping[str, Any] | None
) -> tuple[Study, list[Floats]]:
    """Return a study of every row, and the scores as arrays.

    `scores` are keyed by their names in a message. `roles` has the answer, truth, slice and cluster, or None for each.
    """
    if controls is not None and (not hasattr(controls, "items") or getattr(controls, "ndim", 2) < 2):
        raise UserError('controls must map names to columns, as in {"length": lengths}.')
    given = {role: values for role, values in roles.items() if values is not None}
    named = {str(name): values for name, values in ({} if controls is None else controls).items()}
    labels, numbers = as_labels(wrong), {name: as_scores(values, name) for name, values in scores.items()}
    texts = {role: as_texts(values, role) for role, values in given.items()}
    held = {name: _control(values, name) for name, values in named.items()}
    check_lengths({"wrong": labels, **numbers, **texts, **{f"control {name!r}": own for name, own in held.items()}})
    warn_if_indexes_differ({"wrong": wrong, **scores, **given, **{f"control {n!r}": own for n, own in named.items()}})

    columns: dict[str, Any] = {"split_group" if role == "cluster" else role: own for role, own in texts.items()}
    columns |= {META + name: values for name, values in held.items()}
    columns |= {"id": list(map(str, range(len(labels)))), "wrong": labels, "dataset": [UNDIVIDED] * len(labels)}
    names = {role: name for role, values in given.items() if isinstance(name := getattr(values, "name", None), str)}
    about = About("arrays", "", has_answers="answer" in given, controls=list(held), columns=names)
    return Study.build(about, columns), list(numbers.values())
