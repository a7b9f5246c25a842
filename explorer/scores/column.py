"""Detectors that are just a column: of the study's table, or of a user's file."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..stats.arrays import Floats, Rows
from ..stats.intervals import CROSS_VALIDATED_WIDENING
from ..study.study import META, Study
from .base import Detector, Scorer
from .fits import Fitted


@dataclass(frozen=True, kw_only=True)
class ColumnDetector(Detector):
    """An untrained detector that is one column of the study, negated if it is a confidence."""

    column: str

    def values(self, study: Study, fits: Sequence[Fitted]) -> Floats:
        return self.direction * study.numbers(self.column) + 0.0


class OwnColumn(ColumnDetector):
    """A score that came with the source, or was worked out from a log."""

    def how_scored(self, study: Study, rows: Rows, fits: Sequence[Fitted]) -> str:
        if self.short in study.about.derived_scores:
            return "worked out from the log"
        return "recorded by the study's authors" if _has_published_scores(study) else "the file's own column"


def _has_published_scores(study: Study) -> bool:
    """Whether every score column came with a named study. A user may have joined more to it."""
    return study.about.score_columns.keys() <= set(study.about.published_scores)


def _own_column(study: Study, name: str, direction: int) -> OwnColumn:
    origin = "Recorded by the study's authors" if _has_published_scores(study) else "The file's own column"
    if derived := study.about.derived_scores.get(name):
        origin = f"Worked out from the log as {derived}"
    how = f"{origin}; higher is taken as likelier {'wrong' if direction > 0 else 'right'}."
    # The study may have a built-in score of this name, in the other direction.
    is_taken = name in study.table and study.table[name].dtype != object
    may_be_trained = study.about.is_cross_validated and not derived and name not in study.about.published_scores
    return OwnColumn(
        id=f"column:{name}" if is_taken else name,
        family="own",
        short=name,
        label=name,
        how=how,
        column=META + name,
        direction=direction,
        cost="unknown",
        widening=CROSS_VALIDATED_WIDENING if may_be_trained else 1,
    )


def own_columns(study: Study, _cache: Path) -> Scorer | None:
    """The scorer of the source's own score columns, or None if it has none."""
    if not study.about.score_columns:
        return None
    scores = [_own_column(study, name, direction) for name, direction in study.about.score_columns.items()]
    scores.sort(key=lambda score: study.has(score.column))
    filled = [score for score in scores if study.has(score.column)]
    # The headline is the first score named, against the first confidence if there is one.
    filled.sort(key=lambda score: -score.direction)
    baseline = next((score for score in filled[1:] if score.direction < 0), filled[1] if len(filled) > 1 else None)
    pair = (filled[0] if baseline else None, baseline)
    if _has_published_scores(study):
        how = "Scores that the study's authors recorded. Nothing is trained here."
        return Scorer("columns", "The study's own scores", how, list(scores), *pair)
    named, derived, origins = study.about.score_columns.keys(), study.about.derived_scores.keys(), []
    if named - derived:
        origins.append("Columns of the file, as they are. Whether they were fitted on these rows is not known here.")
    if named & derived:
        origins.append("The log's scores are worked out from its answers and logprobs, with no training.")
    return Scorer("columns", "The file's own scores", " ".join(origins), list(scores), *pair)
