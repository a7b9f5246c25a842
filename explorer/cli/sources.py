"""The flags that say how to read a SOURCE, shared by every command that takes one."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..importers.columns import ColumnRoles
from . import terminal

if TYPE_CHECKING:
    from ..catalog import Catalog

Source = Annotated[
    str,
    typer.Argument(
        help="A study (campaign, cross-model, frank, atlas, starter), a file or a folder.", show_default=False
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object.")]


def _column(meaning: str) -> Any:
    return typer.Option(metavar="COL", help=meaning)


def column_flags(
    wrong: Annotated[
        list[str] | None, _column("The label, if true means a wrong answer: a column, or a rule as 'x<1'. Repeatable.")
    ] = None,
    correct: Annotated[list[str] | None, _column("The label, if true means a right answer. Repeatable.")] = None,
    score: Annotated[list[str] | None, _column("Higher is likelier wrong. Repeatable.")] = None,
    confidence: Annotated[list[str] | None, _column("Higher is likelier right. Repeatable.")] = None,
    probability: Annotated[
        list[str] | None, _column("The chance that the answer is right, in 0 to 1 or percent. Repeatable.")
    ] = None,
    cross_validated: Annotated[
        bool, typer.Option(help="The scores may be out of fold, so their intervals are wider. Say no if untrained.")
    ] = True,
    answer: Annotated[str, _column("The model's answer.")] = "",
    truth: Annotated[str, _column("The right answer.")] = "",
    by: Annotated[str, _column("One result per value of this column.")] = "",
    cluster: Annotated[str, _column("Rows equal in this column are resampled together.")] = "",
    question: Annotated[str, _column("Rows equal in this column answer the same question.")] = "",
    slice: Annotated[
        list[str] | None, _column("The task or kind of question. The audit always holds it fixed. Repeatable.")
    ] = None,
    control: Annotated[list[str] | None, _column("The audit also holds this fixed. Repeatable.")] = None,
    join: Annotated[str, typer.Option(metavar="FILE", help="Add this table's columns to the rows, by id.")] = "",
    on: Annotated[list[str] | None, _column("The column of the joined table that holds the ids. Repeatable.")] = None,
    activations: Annotated[
        str, typer.Option(metavar="FILE", help="Add the score probe, trained on this .npy or .safetensors array.")
    ] = "",
    train: Annotated[
        str, typer.Option(metavar="COL=VALUE", help="Train that probe on these rows, and score only the others.")
    ] = "",
    encoding: Annotated[str, typer.Option(help="Of a text file. Default: UTF-8, UTF-16 or Windows-1252.")] = "",
) -> ColumnRoles:
    """The roles that the flags give. Its signature is the flags' definition."""
    return ColumnRoles(
        wrong=wrong or (),
        correct=correct or (),
        scores=score or (),
        confidences=confidence or (),
        probabilities=probability or (),
        cross_validated=cross_validated,
        answer=answer,
        truth=truth,
        by=by,
        cluster=cluster,
        question=question,
        slice=slice or (),
        controls=control or (),
        join=join,
        on=on or (),
        activations=activations,
        train=train,
        encoding=encoding,
    )


def takes_columns(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the flags of `column_flags` in place of its parameter `columns`."""
    flags = inspect.signature(column_flags).parameters

    @wraps(command)
    def with_flags(**options: Any) -> None:
        columns = column_flags(**{name: options.pop(name) for name in flags})
        command(columns=columns, **options)

    parameters = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, own in inspect.signature(command).parameters.items()
        for parameter in (flags.values() if name == "columns" else [own])
    ]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return with_flags


def open_catalog() -> "Catalog":
    """The user's cached studies, with progress and notes going to standard error."""
    from ..catalog import Catalog
    from ..store.cache import cache_dir

    return Catalog(cache_dir(), report=terminal.progress, warn=terminal.warn)
