"""Which scores and groups of a study a command, an endpoint or a function asked for."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ..errors import UserError
from ..scores.base import Detector
from ..scores.evaluation import Evaluation
from ..study.strata import groups_by
from ..study.study import Group
from ..tables.table import find_column


@dataclass(frozen=True)
class Selection:
    """Some scores and groups of one evaluated study. Iterating gives each score's name, its detector and a group."""

    evaluation: Evaluation
    # By the name to print.
    scores: dict[str, Detector]
    groups: list[Group]
    # The names of the labels to judge by. With none, it is the study's first.
    labels: Sequence[str] = ()
    # The column that made the groups, if they are not the study's own datasets and slices.
    by: str = ""
    # The names of controls to hold fixed besides the study's own.
    added: tuple[str, ...] = ()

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
        # A published study's second label is used only on request.
        labels = () if study.about.is_published else study.label_names
        return cls(evaluation, scores, groups_by(study, by) if by else list(study.groups.values()), labels, by)

    def only(self, groups: Iterable[Group]) -> "Selection":
        """Return the selection with only these of the study's own groups. Groups made by a column all stay."""
        return self if self.by else replace(self, groups=list(groups))

    def without_slices(self) -> "Selection":
        return replace(self, groups=[group for group in self.groups if group.partition != "slice"])

    def under_each_label(self) -> list["Selection"]:
        """Return one selection for each label. A further label keeps only the groups that it grades."""
        found = []
        for label in self.labels or self.evaluation.study.label_names[:1]:
            own = self.evaluation.under_label(label)
            groups = [group for group in self.groups if own is self.evaluation or len(own.scored_rows(group))]
            found.append(replace(self, evaluation=own, groups=groups, labels=()))
        return found

    def baseline(self, name: str) -> tuple[str, Detector]:
        """Return the exact name and the detector of the score that the user named as the baseline."""
        known = self.evaluation.scores | self.scores
        try:
            name = find_column(known, name)
        except UserError as error:
            raise UserError(
                f"The baseline {name!r} is not one of the scores ({', '.join(self.scores)}). "
                "Name it as a score too, so that its direction is known. "
                "On the command line, give --score or --confidence."
            ) from error
        return name, known[name]

    def __iter__(self) -> Iterator[tuple[str, Detector, Group]]:
        """A trained score is skipped where it scores no row, as the frozen ones do on Stage 1."""
        for group in self.groups:
            for name, score in self.scores.items():
                if not score.is_trained or self.evaluation.estimate(score, group).n:
                    yield name, score, group
