"""`jx.load_study`."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..catalog import Catalog
from ..errors import UserError
from ..importers.columns import REPEATABLE, ColumnRoles
from ..store.cache import cache_dir
from ..study.study import Study
from ..tables.table import find_column

if TYPE_CHECKING:
    import pandas as pd

# The command line's flags whose fields are named in the plural. Either name is taken.
PLURALS = {"score": "scores", "confidence": "confidences", "probability": "probabilities", "control": "controls"}


class LoadedStudy(Study):
    """A study whose DataFrame can also hold its built-in scores."""

    def to_frame(self, scores: bool | Sequence[str] = False) -> "pd.DataFrame":
        """Return one row for each trace. With `scores`, add a column for each trained or router score, or for these.

        They are named by id, such as "in_domain:workspace", and higher means likelier wrong. Some take time to train.
        """
        frame = super().to_frame()
        if not scores:
            return frame
        evaluation = Catalog(cache_dir()).evaluate(self)
        known = evaluation.scores
        names = [name for name, score in known.items() if score.is_trained] if scores is True else scores
        names = [find_column(known, name) for name in ([names] if isinstance(names, str) else names)]
        return frame.assign(**{name: evaluation.values(known[name]) for name in names})


def load_study(name_or_path: str | os.PathLike[str], **columns: str | Sequence[str] | bool) -> LoadedStudy:
    """Open "starter", "cross-model", "campaign", "frank" or "atlas", or a file or a folder of files.

    A flat table needs its columns named, as on the command line: `wrong` or `correct` (a column, or a rule such as
    "Factuality<1"), and `score`, `confidence` or `probability`. Each of those takes one name or a list, as do `slice`,
    `control` and `on`. `answer`, `truth`, `by`, `cluster`, `question` and `join` take one. Give
    `cross_validated=False` if no score was trained on these rows.

    >>> frame = load_study("starter").to_frame()
    >>> frame.loc[0, ["dataset", "prompt"]].tolist()
    ['capital_recall', 'What is the capital of France?']
    """
    study = Catalog(cache_dir()).open_source(os.fspath(name_or_path), roles_from(columns, "load_study")).study
    return LoadedStudy(study.about, study.table)


def roles_from(arguments: Mapping[str, Any], function: str) -> ColumnRoles:
    """The roles that a function's keyword arguments give. Those that are None are left out."""
    known = [field.name for field in fields(ColumnRoles)]
    chosen: dict[str, Any] = {}
    for name, value in arguments.items():
        if (field := PLURALS.get(name, name)) not in known:
            raise UserError(f"{function} has no argument {name!r}. It takes {', '.join(known)}.")
        if value is None:
            continue
        if field == "cross_validated":
            if value not in (True, False):
                raise UserError("cross_validated must be True or False.")
            chosen[field] = bool(value)
            continue
        is_several = field in REPEATABLE and isinstance(value, Iterable) and not isinstance(value, str)
        names = [str(item) if isinstance(item, Path) else item for item in (value if is_several else [value])]
        if not all(isinstance(item, str) for item in names):
            raise UserError(f"{name} must be a column's name, as text.")
        chosen[field] = [*chosen.get(field, []), *names] if field in REPEATABLE else names[0]
    return ColumnRoles(**chosen)
