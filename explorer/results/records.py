"""Results as flat records: what `report` and `audit` print, and what a CSV download holds."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

from ..audit.findings import Audit
from ..detectors.base import Detector
from ..detectors.evaluation import Evaluation
from ..errors import UserError
from ..experiments.audit import audit, leads
from ..experiments.verdict import ANSWER, pair_split, verdict_of, within_interval
from ..stats.curves import Curve
from ..tables.table import Record, find_column
from ..traces.shortcuts import possible_controls
from ..traces.strata import BINS, groups_by
from ..traces.study import UNDIVIDED, Group, Study
from . import report, sentences
from .sentences import is_inverted
from .verdicts import in_words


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
        "finding": audit(evaluation, score, group).finding.value,
        "verdict": verdict_of(evaluation, group, score).verdict,
        "note": " ".join(filter(None, [estimate.reason, group.note or evaluation.study.info(group.dataset).caveat]))
        or None,
    }


def finding_fields(result: Audit) -> Record:
    adjusted, explanation = result.adjusted, result.explained_by
    return {
        "finding": result.finding.value,
        "explained_by": explanation.name if explanation else None,
        "sentence": sentences.sentence(result),
        "adjusted_auroc": adjusted.value,
        "adjusted_ci_low": adjusted.low,
        "adjusted_ci_high": adjusted.high,
    }


def report_section(
    evaluation: Evaluation, score: Detector, group: Group, added: tuple[str, ...] = ()
) -> report.Section:
    info = evaluation.study.info(group.dataset)
    title = score.label + f" on {group.name}" * (group.name != UNDIVIDED)
    notes = [
        group.note or info.caveat,
        score.how if score.family == "own" else f"Scoring: {evaluation.how_scored(score, group)}. {score.how}",
    ]
    result, n_left_out = audit(evaluation, score, group, added), evaluation.estimate(score, group).n_left_out
    return report.Section(title, result, n_left_out, notes, leads(evaluation, score, group, added))


def operating_points(
    evaluation: Evaluation, score: Detector, group: Group, budget: float, false_alarms: float
) -> list[Record]:
    """Thresholds are in the score's own units, and were chosen on these same rows."""
    if not evaluation.estimate(score, group).auroc.defined:
        return []
    rows = evaluation.scored_rows(group, score)
    curve = Curve.of(evaluation.study.wrong[rows], evaluation.values(score, group.partition)[rows])

    def point(kind: str, target: float, at: int | None) -> Record:
        return {
            "kind": kind,
            "target": target,
            "threshold": None if at is None else score.direction * float(curve.thresholds[at]) + 0.0,
            "flag_if": ">=" if score.direction > 0 else "<=",
            "share_flagged": 0.0 if at is None else float(curve.flagged[at] / len(rows)),
            "errors_caught": 0.0 if at is None else float(curve.recall[at]),
            "false_alarm_rate": 0.0 if at is None else float(curve.false_alarm_rate[at]),
        }

    return [
        point("budget", budget, curve.at_budget(budget)),
        point("false_alarm_rate", false_alarms, curve.at_false_alarm_rate(false_alarms)),
    ]


def held_by(study: Study, within: str) -> tuple[str, ...]:
    """A column that the pairs are split by is a control too, or a score could survive beside its own collapse."""
    name = within.removesuffix(BINS)
    return (name,) * (name != ANSWER and name in possible_controls(study))


def audit_record(evaluation: Evaluation, score: Detector, group: Group, within: str = ANSWER) -> Record:
    result = pair_split(evaluation, score, group, within)
    fixes = f" Knowing {within} alone all but fixes the label." * result.stratum_fixes_label
    added = held_by(evaluation.study, within)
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
        **finding_fields(found := audit(evaluation, score, group, added)),
        "checks": list(map(asdict, found.checks)),
        "leads": list(map(asdict, leads(evaluation, score, group, added))),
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
        by_id = {score.id: score for name in names for score in evaluation.scorers[name].detectors}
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


def report_records(selection: Selection, budget: float = 0.2, false_alarms: float = 0.05) -> list[Record]:
    evaluation = selection.evaluation
    return [
        report_record(evaluation, score, group)
        | {"score": name, "operating_points": operating_points(evaluation, score, group, budget, false_alarms)}
        for name, score, group in selection
    ]


def compare_records(selection: Selection, baseline: str) -> list[Record]:
    evaluation = selection.evaluation
    known = evaluation.scores | selection.scores
    try:
        baseline = find_column(known, baseline)
    except UserError as error:
        raise UserError(
            f"The baseline {baseline!r} is not one of the scores ({', '.join(selection.scores)}). "
            "Name a column with --score or --confidence as well, so that its direction is known."
        ) from error
    records = [
        {
            "group": group.name,
            "score": name,
            "baseline": baseline,
            "n": len(evaluation.scored_rows(group, score, known[baseline])),
            "difference": (gain := evaluation.increment(score, known[baseline], group)).value,
            "ci_low": gain.low,
            "ci_high": gain.high,
        }
        for name, score, group in selection
        if name != baseline
    ]
    if not records:
        raise UserError("There is no other score to compare with the baseline. Name one with --score or --confidence.")
    return records


def audit_records(selection: Selection, within: str = ANSWER) -> list[Record]:
    records = []
    for name, score, group in selection:
        inside = within_interval(selection.evaluation, score, group, within)
        more = {"score": name, "within_ci_low": inside.low, "within_ci_high": inside.high}
        records.append(audit_record(selection.evaluation, score, group, within) | more)
    return records
