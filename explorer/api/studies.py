"""`jx.load_study`."""

import os
from collections.abc import Sequence
from dataclasses import fields

from ..catalog import Catalog
from ..errors import UserError
from ..importers.columns import ColumnRoles
from ..store.cache import cache_dir
from ..traces.study import Study

# The command line's repeatable flags, and the fields that they fill.
PLURALS = {"score": "scores", "confidence": "confidences", "control": "controls"}


def load_study(name_or_path: str | os.PathLike[str], **columns: str | Sequence[str]) -> Study:
    """Open "starter", "cross-model" or "campaign", or a file.

    A flat table needs its columns named, as on the command line: `wrong` or `correct`, `score` or `confidence` (one
    name or several), and optionally `answer`, `truth`, `slice`, `by` and `cluster`.

    >>> frame = load_study("starter").to_frame()
    >>> frame.loc[0, ["dataset", "prompt"]].tolist()
    ['capital_recall', 'What is the capital of France?']
    """
    singular = {plural: name for name, plural in PLURALS.items()}
    known = [singular.get(field.name, field.name) for field in fields(ColumnRoles)]
    chosen: dict[str, str | Sequence[str]] = {}
    for name, value in columns.items():
        if name not in known:
            raise UserError(f"load_study has no argument {name!r}. It takes {', '.join(known)}.")
        names = value if name in PLURALS and isinstance(value, list | tuple) else [value]
        if not all(isinstance(item, str) for item in names):
            raise UserError(f"{name} must be a column's name, as text.")
        chosen[PLURALS.get(name, name)] = names if name in PLURALS else value  # type: ignore[assignment]
    return Catalog(cache_dir()).open_source(os.fspath(name_or_path), ColumnRoles(**chosen)).study  # type: ignore[arg-type]
