"""Which scores and groups of a study a command, an endpoint or a function asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ..catalog import Catalog
from ..detectors.base import Detector
from ..detectors.evaluation import Evaluation
from ..errors import UserError
from ..importers.columns import ColumnRoles
from ..traces.strata import groups_by
from ..traces.study import Group


@dataclass(frozen=True)
class Selection:
    """Some scores and groups of one evaluated study. Iterating gives each score's name, its detector and a group."""

    evaluation: Evaluation
    # By the name to print.
    scores: dict[str, Detector]
    groups: list[Group]

    @classmethod
    def of(cls, evaluation: Evaluation, by: str = "", scorers: Sequence[str] = ()) -> "Selection":
        """Select these scorers, or by default the user's own columns if there are any, and else every scorer."""
        if unknown := [name for name in scorers if name not in evaluation.scorers]:
            raise UserError(f"There is no scorer {unknown[0]!r} here. Choose from {', '.join(evaluation.scorers)}.")
        names = scorers or (["columns"] if "columns" in evaluation.scorers else list(evaluation.scorers))
        by_id = {score.id: score for name in names for score in evaluation.scorers[name].detectors}
        # A column goes by its own name, unless a built-in score of that name stands beside it.
        scores = {s.label if s.family == "own" and s.label not in by_id else s.id: s for s in by_id.values()}
        study = evaluation.study
        return cls(evaluation, scores, groups_by(study, by) if by else list(study.groups.values()))

    @classmethod
    def open(cls, catalog: Catalog, source: str, roles: ColumnRoles, scorers: Sequence[str] = ()) -> "Selection":
        """Open a study by its name or a file by its path."""
        # A flat table is divided as it is read. A study has datasets of its own, and is divided afterwards.
        roles, by = (roles, "") if roles.names_label else (replace(roles, by=""), roles.by)
        return cls.of(catalog.open_source(source, roles), by, scorers)

    def __iter__(self) -> Iterator[tuple[str, Detector, Group]]:
        """A trained score is skipped where it scores no row, as the frozen ones do on Stage 1."""
        for group in self.groups:
            for name, score in self.scores.items():
                if not score.is_trained or self.evaluation.estimate(score, group).n:
                    yield name, score, group
