"""The form's choices of columns: the roles that they give, and which of them to question afterwards."""

from collections.abc import Mapping

from ...errors import UserError
from ...importers.columns import ColumnRoles
from ...scores.evaluation import Evaluation

# By field of the form, the names chosen in it. `meaning` holds "wrong" or "correct", and `rule` the rule as typed.
Chosen = dict[str, list[str]]


def roles_of(chosen: Mapping[str, list[str]], join: str = "") -> ColumnRoles:
    """The roles that the form's choices give. `join` is the path of a second file."""

    def one(part: str) -> str:
        return next(iter(chosen.get(part, [])), "").strip()

    label = one("rule") or one("label")
    if not label or one("meaning") not in ("wrong", "correct"):
        raise UserError(
            "Choose the label column or write a rule, and say whether true means a wrong answer or a right one."
        )
    if join and not chosen.get("on"):
        raise UserError("Tick the columns on which the two files are to be matched.")
    roles = ColumnRoles(
        wrong=label if one("meaning") == "wrong" else "",
        correct=label if one("meaning") == "correct" else "",
        scores=chosen.get("scores", []),
        confidences=chosen.get("confidences", []),
        probabilities=chosen.get("probabilities", []),
        cross_validated=not one("untrained"),
        answer=one("answer"),
        truth=one("truth"),
        by=one("by"),
        cluster=one("cluster"),
        question=one("question"),
        slice=chosen.get("slice", []),
        controls=chosen.get("controls", []),
        join=join,
        on=chosen.get("on", []) if join else [],
    )
    if not roles.all_scores:
        raise UserError("Tick at least one score.")
    return roles


def inverted_scores(evaluation: Evaluation, roles: ColumnRoles) -> list[str]:
    """The chosen scores whose whole interval lies below 0.5 in more datasets than it lies above."""
    names = []
    for score in evaluation.scores.values():
        if score.family == "own" and score.label in roles.all_scores:
            aurocs = [evaluation.estimate(score, group).auroc for group in evaluation.study.datasets]
            if sum(auroc.high < 0.5 for auroc in aurocs) > sum(auroc.low > 0.5 for auroc in aurocs):
                names.append(score.label)
    return names
