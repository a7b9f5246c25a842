"""A pandas DataFrame as a table. pandas itself is not imported."""

from collections import Counter
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import UserError
from .reading import LONG_LIST, SAMPLE_ROWS, Reading
from .table import UNNAMED_INDEX, Table

if TYPE_CHECKING:
    import pandas as pd


def frame_table(frame: "pd.DataFrame") -> Table:
    """A typed table whose rows are numbered by the frame's index. A name of several levels becomes `outer.inner`."""
    if not len(frame):
        raise UserError("The DataFrame has no rows.")
    Reading().check_shape("The DataFrame", 0, frame.shape[1])
    names = [".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in frame]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise UserError(f"The DataFrame has the column {twice[0]!r} twice. Rename one.")
    series: dict[str, Any] = {name: frame.iloc[:, position] for position, name in enumerate(names)}
    for level, name in enumerate(frame.index.names):
        if name is not None or frame.index.nlevels == 1:
            series.setdefault(UNNAMED_INDEX if name is None else str(name), frame.index.get_level_values(level))
    columns = {name: _cells(values) for name, values in series.items()}
    unread = {name: "it holds arrays or long lists" for name, cells in columns.items() if _holds_arrays(cells)}
    columns = {name: cells for name, cells in columns.items() if name not in unread}
    return Table(columns, list(map(str, frame.index)), is_typed=True, unread=unread)


def _cells(values: Any) -> Any:
    """Plain floats stay an array. Anything else becomes a list, with None for every kind of missing value."""
    if isinstance(values.dtype, np.dtype) and values.dtype.kind == "f":
        # A float32 that is shown as 0.1 must equal the 0.1 of a rule, as it does once saved as text.
        return values.to_numpy() if values.dtype == float else values.to_numpy().astype(str).astype(float)
    cells = values.astype(object).to_numpy(copy=True)
    cells[np.asarray(values.isna())] = None
    return cells.tolist()


def _holds_arrays(cells: Any) -> bool:
    first = islice((cell for cell in cells if cell is not None), SAMPLE_ROWS)
    return any(getattr(cell, "ndim", 0) or (isinstance(cell, list) and len(cell) > LONG_LIST) for cell in first)
