"""A user's own file as a study: a known trace layout as it stands, or a flat table through a mapping."""

from dataclasses import replace

import pandas as pd

from ..errors import UserError
from ..traces.answers import ABSTAIN
from ..traces.features import FEATURES, SCALARS
from ..traces.parsing import parse_numbers
from ..traces.strata import source_columns
from ..traces.study import META, UNDIVIDED, About, Dataset, Study
from . import cross_model
from .flat import Columns, flat_study, score_directions
from .layouts import ROW_BUILDERS, layout_of
from .tables import records_of

MAX_SLICES = 12


def known_layout(frame: pd.DataFrame) -> str | None:
    # Delimited text has only strings, so it cannot hold a layout's nested fields.
    return layout_of(frame.columns) if (frame.dtypes == "object").all() else None


def file_study(frame: pd.DataFrame, mapping: Columns, title: str) -> Study:
    layout = known_layout(frame)
    if layout is None or mapping.names_label:
        return flat_study(frame, mapping, title)
    if mapping.answer or mapping.truth or mapping.by or mapping.cluster:
        raise UserError(
            f"{title} is in a known trace layout, which has its own answers, truths and groups. "
            "To choose other columns, name the label too, with --wrong or --correct."
        )
    return with_scores(layout_study(frame, layout, title), mapping)


def layout_study(frame: pd.DataFrame, layout: str, title: str) -> Study:
    rows, model = [], ""
    for number, record in records_of(frame):
        try:
            rows.append({"id": f"row {number}"} | ROW_BUILDERS[layout](record))
            model = model or (record.get("capture") or {}).get("model", "")
        except (KeyError, TypeError, ValueError, AttributeError, IndexError) as error:
            fault = f"it has no {error}" if isinstance(error, KeyError) else str(error)
            raise UserError(f"{title}, line {number}, does not fit the layout of the other traces: {fault}.") from error
    table = pd.DataFrame(rows, index=frame.index)
    for name in table.columns.intersection(list(FEATURES)):
        table[name] = parse_numbers(table[name])

    about = About("file", title, has_answers=layout != "features")
    if layout == "cross-model" and (key := cross_model.task_and_model(title)):
        table["dataset"] = "/".join(key)
        about = replace(about, datasets={"/".join(key): cross_model.describe(*key)}, notes=[cross_model.NOTE])
    else:
        table["dataset"] = table["dataset"].fillna(UNDIVIDED) if "dataset" in table else UNDIVIDED
        table["slice"] = pd.concat(_slices(part) for _, part in table.groupby("dataset"))
        about = replace(about, datasets={str(name): Dataset(model=model) for name in table["dataset"].unique()})
    return Study.build(about, table)


def _slices(dataset: pd.DataFrame) -> pd.Series:
    """A dataset's tasks are its slices; failing that, whether a question can be answered."""
    if META + "task" in dataset and 1 < dataset[META + "task"].nunique() <= MAX_SLICES:
        return dataset[META + "task"]
    if "truth" in dataset and (unanswerable := dataset["truth"] == ABSTAIN).nunique() > 1:
        return unanswerable.map({True: "unanswerable", False: "answerable"})
    return pd.Series("", index=dataset.index)


def with_scores(study: Study, mapping: Columns) -> Study:
    """Add a study's own features or columns as scores, each under the name that the user gave."""
    if not mapping.scores and not mapping.confidences:
        return study
    table = study.table
    columns = {name: META + name for name in source_columns(study)}
    columns |= {name: name for name in [*FEATURES, "p_true"] if name in table}
    columns |= {name: f"ws_{name}" for name in SCALARS if f"ws_{name}" in table}
    directions = score_directions(list(columns), mapping)
    added = {META + name: parse_numbers(table[columns[name]].rename(name)) for name in directions}
    return Study(replace(study.about, score_columns=directions), table.assign(**added))
