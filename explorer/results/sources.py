"""Open a user's source, with the roles that they gave its columns, as a selection of scores and groups."""

from collections.abc import Sequence
from dataclasses import replace

from ..catalog import Catalog
from ..importers.columns import ColumnRoles
from ..published.named_studies import TITLES
from ..study.study import Study
from .selection import Selection


def select(catalog: Catalog, source: str | Study, roles: ColumnRoles, scorers: Sequence[str] = ()) -> Selection:
    """Select from a study, a study's name or a file's path. `roles.wrong` may name labels that a study has already."""
    study = catalog.open_source(source, ColumnRoles()).study if source in TITLES else source
    own_labels: Sequence[str] = ()
    if isinstance(study, Study) and not roles.join and set(roles.wrong) <= set(study.label_names):
        own_labels, roles = roles.wrong, replace(roles, wrong=())
    # A flat table is divided as it is read. A study has datasets of its own, and is divided afterwards.
    by = ""
    if not roles.names_label:
        by, roles = roles.by, replace(roles, by="")
    selection = Selection.of(catalog.open_source(source, roles), by, scorers)
    return replace(selection, labels=own_labels or selection.labels)
