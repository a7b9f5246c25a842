"""The form's choices of columns: the roles that they give, and which of them to question afterwards."""

from collections.abc import Mapping

from ...errors import UserError
from ...importers.columns import ColumnRoles
from ...importers.inspect_logs import GRADE
from ...scores.base import Detector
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


def grade_roles(chosen: Mapping[str, list[str]]) -> ColumnRoles:
    """The label of a log whose grades only the user can read: the ticked `grades`, or else the `rule`."""
    label = f"{GRADE} in {','.join(chosen['grades'])}" if chosen.get("grades") else "".join(chosen.get("rule", []))
    if not label.strip():
        raise UserError("Say which grades mean a right answer.")
    return ColumnRoles(correct=label.strip())


def _leaning(evaluation: Evaluation, score: Detector) -> int:
    """In how many more datasets the score's whole interval lies above 0.5 than below."""
    aurocs = [evaluation.estimate(score, group).auroc for group in evaluation.study.datasets]
    return sum(auroc.low > 0.5 for auroc in aurocs) - sum(auroc.high < 0.5 for auroc in aurocs)


def scores_to_turn(evaluation: Evaluation, roles: ColumnRoles) -> tuple[list[str], list[str]]:
    """The chosen scores that clearly point the other way, and those that are unclear but share their mistake.

    If most of the clear scores that were given one direction are inverted, that direction was the mistake. A weak score
    that was given it too must turn with them, or it would be left backwards.
    """
    own = (score for score in evaluation.scores.values() if score.family == "own" and score.label in roles.all_scores)
    leanings = {score.label: _leaning(evaluation, score) for score in own}
    inverted, unclear = list[str](), list[str]()
    for names in (roles.scores, [*roles.confidences, *roles.probabilities]):
        below = [name for name in names if leanings.get(name, 0) < 0]
        inverted += below
        if len(below) > sum(leanings.get(name, 0) > 0 for name in names):
            unclear += [name for name in names if leanings.get(name) == 0]
    return inverted, unclear
