"""Results as flat records: what `report` and `audit` print, and what a CSV download holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..detectors.base import Detector
from ..detectors.evaluation import Evaluation
from ..errors import UserError
from ..experiments.audit import ANSWER, audit, audit_truth, within_interval
from ..traces.strata import groups_by
from ..traces.study import Group
from ..traces.table import Record
from .verdicts import in_words, is_inverted


def report_record(evaluation: Evaluation, score: Detector, group: Group) -> Record:
    estimate = evaluation.estimate(score, group)
    return {
        "group": group.name,
        "score": score.id,
        "n": estimate.n,
        "n_wrong": estimate.n_wrong,
        "n_left_out": estimate.n_left_out,
        "auroc": estimate.auroc.value,
        "ci_low": estimate.auroc.low,
        "ci_high": estimate.auroc.high,
        "inverted": is_inverted(estimate.auroc),
        "scored": evaluation.how_scored(score, group),
        "verdict": audit_truth(evaluation, group, score).verdict,
        "note": " ".join(filter(None, [estimate.reason, group.note or evaluation.study.info(group.dataset).caveat]))
        or None,
    }


def audit_record(evaluation: Evaluation, score: Detector, group: Group, within: str = ANSWER) -> Record:
    result = audit(evaluation, score, group, within)
    fixes = f" Knowing {within} alone all but fixes the label." * result.stratum_fixes_label
    return report_record(evaluation, score, group) | {
        "truth_share": result.truth.truth_share,
        "answer_only_auroc": result.truth.answer_only.auroc,
        "answer_only_p": result.truth.answer_only.p_value,
        "n_other": result.truth.n_other,
        "within": within,
        "within_auroc": result.split.within,
        "between_auroc": result.split.between,
        "within_pair_share": result.split.pair_share,
        "stratum_fixes_label": result.stratum_fixes_label,
        "explanation": in_words(result.truth) + fixes,
    }


@dataclass(frozen=True)
class Selection:
    """The scores and groups that a command or an endpoint asked for."""

    evaluation: Evaluation
    # By the name to print.
    scores: dict[str, Detector]
    groups: list[Group]

    @classmethod
    def of(cls, evaluation: Evaluation, by: str = "", scorers: Sequence[str] = ()) -> "Selection":
        """If the user named columns, only those are scored by default."""
        if unknown := [name for name in scorers if name not in evaluation.scorers]:
            raise UserError(f"There is no scorer {unknown[0]!r} here. Choose from {', '.join(evaluation.scorers)}.")
        names = scorers or (["columns"] if "columns" in evaluation.scorers else list(evaluation.scorers))
        by_id = {score.id: score for name in names for score in evaluation.scorers[name].scores}
        # A column goes by its own name, unless a built-in score of that name stands beside it.
        scores = {s.label if s.family == "own" and s.label not in by_id else s.id: s for s in by_id.values()}
        study = evaluation.study
        return cls(evaluation, scores, groups_by(study, by) if by else list(study.groups.values()))

    def __iter__(self) -> Iterator[tuple[str, Detector, Group]]:
        """Every pair but those where a trained score has nothing to say, such as frozen scores on Stage 1."""
        for group in self.groups:
            for name, score in self.scores.items():
                if not score.is_trained or self.evaluation.estimate(score, group).n:
                    yield name, score, group


def report_records(selection: Selection) -> list[Record]:
    return [report_record(selection.evaluation, score, group) | {"score": name} for name, score, group in selection]


def audit_records(selection: Selection, within: str = ANSWER) -> list[Record]:
    records = []
    for name, score, group in selection:
        inside = within_interval(selection.evaluation, score, group, within)
        more = {"score": name, "within_ci_low": inside.low, "within_ci_high": inside.high}
        records.append(audit_record(selection.evaluation, score, group, within) | more)
    return records
