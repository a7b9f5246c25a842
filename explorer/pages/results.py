"""Results as flat records: what `report` and `audit` print, and what a CSV download holds."""

from collections.abc import Iterable, Sequence

from ..detectors.evaluation import Evaluation
from ..detectors.scores import Score
from ..errors import UserError
from ..experiments.audit import ANSWER, audit, audit_truth, within_interval
from ..traces.study import Group
from .blocks import Block
from .verdicts import in_words, is_inverted


def report_record(evaluation: Evaluation, score: Score, group: Group) -> Block:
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


def audit_record(evaluation: Evaluation, score: Score, group: Group, within: str = ANSWER) -> Block:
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


def applicable(evaluation: Evaluation, scores: Iterable[Score], groups: Iterable[Group]) -> list[tuple[Score, Group]]:
    """Every pair but those where a trained score has nothing to say, such as frozen scores on Stage 1."""
    scores = list(scores)
    return [(s, g) for g in groups for s in scores if s.column or evaluation.estimate(s, g).n]


def results(
    evaluation: Evaluation, by: str = "", scorers: Sequence[str] = (), within: str | None = None
) -> list[Block]:
    """A report, or with `within` an audit. If the user named columns, only those are scored by default."""
    if unknown := [name for name in scorers if name not in evaluation.scorers]:
        raise UserError(f"There is no scorer {unknown[0]!r} here. Choose from {', '.join(evaluation.scorers)}.")
    names = scorers or (["columns"] if "columns" in evaluation.scorers else list(evaluation.scorers))
    scores = {score.id: score for name in names for score in evaluation.scorers[name].scores}
    groups = evaluation.groups_by(by) if by else list(evaluation.study.groups.values())
    pairs = applicable(evaluation, scores.values(), groups)
    if not within:
        return [report_record(evaluation, score, group) for score, group in pairs]
    records = []
    for score, group in pairs:
        inside = within_interval(evaluation, score, group, within)
        records.append(
            audit_record(evaluation, score, group, within)
            | {"within_ci_low": inside.low, "within_ci_high": inside.high}
        )
    return records
