"""One dataset in detail: what acting on a score gains there."""

from ...plots import figures, worth
from ...results.worth import RISK, calibration_of, curve_of, fallbacks, guarantee_of, rejection_of
from ...scores.base import Detector, Scorer
from ...scores.evaluation import Evaluation
from ...store.memo import memoized
from ...study.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block
from ..common.request import PageRequest
from ..common.shapes import Choice
from .routing import budget_slider, risk_label

FALSE_ALARMS = 0.05
# More curves than this cannot be told apart.
MAX_CURVES = 7
# The site carries only the most accurate fallbacks, and for any scorer but the first only one.
MAX_EXPORTED_FALLBACKS = 3


def offered_fallbacks(request: PageRequest, evaluation: Evaluation, scorer: Scorer, group: Group) -> list[str]:
    """Return the names of the fallbacks that the reader may route this group to, the most accurate first."""
    names = fallbacks(evaluation.study, group)
    if request.exported is None:
        return names
    return names[: MAX_EXPORTED_FALLBACKS if scorer is next(iter(evaluation.scorers.values())) else 1]


def detail(request: PageRequest, scorer: Scorer, group_choice: Choice) -> list[Block]:
    """Return the section's menus, its budget slider, and the charts of rejection and calibration."""
    evaluation = request.evaluation
    group, focus = evaluation.study.group(group_choice["value"]), scorer.focus
    choices, fallback = [group_choice | {"resets": ["fallback", "look"]}], ""
    if request.exported is None or len(evaluation.scorers) == 1:
        choice, focus = request.choose_score(focus)
        choices.append(choice | {"label": "Flag by"})
    if names := offered_fallbacks(request, evaluation, scorer, group):
        options = {name: name for name in names}
        choices.append(
            request.choose("fallback", "Send flagged answers to", options, elsewhere=evaluation.study.groups)
        )
        fallback = choices[-1]["value"]
    blocks, estimate = [b.controls(*choices)], evaluation.estimate(focus, group)
    if caveat := evaluation.study.info(group.dataset).caveat:
        blocks.append(b.warning(caveat))
    if not estimate.auroc.defined:
        return [*blocks, b.warning(f"{group.name} has no curve: {estimate.reason}.")]

    audit = request.to("confounds", group=group.name, score=focus.id)
    summary = f"{focus.label} has AUROC {b.with_bounds(estimate.auroc)} on {b.counted(estimate.n, 'row')}"
    how = f" ({evaluation.how_scored(focus, group)})."
    line = [summary, how, *badges.badge(evaluation, focus, group, audit), " ", b.link("Audit it", audit)]
    others = scorer.detectors if len(scorer.detectors) <= MAX_CURVES else []
    scores = [s for s in dict.fromkeys([*others, focus]) if evaluation.estimate(s, group).auroc.defined]
    slider = budget_slider(evaluation, request.to, group, scores, focus, fallback)
    return [*blocks, b.paragraph(line), slider, *_worth(evaluation, focus, group)]


def _threshold_note(evaluation: Evaluation, score: Detector, group: Group) -> str:
    """Return the threshold that holds on new answers, beside the one that fits only these."""
    curve, safe = curve_of(evaluation, score, group), guarantee_of(evaluation, score, group, FALSE_ALARMS)
    at = curve.at_false_alarm_rate(FALSE_ALARMS)
    share = 0 if at is None else curve.recall[at]
    fitted = f"At {FALSE_ALARMS:.0%} false alarms on these rows, {share:.0%} of errors are flagged."
    if safe and not safe.errors_flagged:
        return f"{fitted} A threshold that is sure to keep to that rate on new answers would flag no error."
    if not safe:
        return f"{fitted} A promise for new answers would take more right ones that the score was not fitted on."
    rule = f"{'above' if score.direction > 0 else 'below'} {score.direction * safe.threshold + 0.0:.6g}"
    return (
        f"{fitted} To keep to that rate on new answers, with {1 - RISK:.0%} confidence, flag scores {rule}. "
        f"That flags {safe.errors_flagged:.0%} of errors."
    )


@memoized
def _worth(evaluation: Evaluation, score: Detector, group: Group) -> list[Block]:
    study, rows, found = evaluation.study, evaluation.scored_rows(group, score), rejection_of(evaluation, score, group)
    what = f"{score.label} on {study.name_of(group)}"
    notes = [
        f"The prediction rejection ratio (PRR) is {b.with_bounds(found.prr, '.2f')}, where 0 is random and 1 perfect."
    ]
    values = evaluation.values(score, group.partition)[rows]
    charts: list[Block] = [
        figures.histogram(f"Right and wrong answers: {what}", risk_label(score), study.wrong[rows], values)
    ]
    if stated := calibration_of(evaluation, score, group):
        charts.insert(0, worth.reliability_figure(f"Calibration: {what}", stated))
        notes.append(
            f"The stated chance is off by {stated.ece:.2f} on average (ECE), and its Brier score is {stated.brier:.3f}."
        )
    with_profile, profiles = study.entropies(rows)
    if len(with_profile):
        charts.append(figures.layer_profiles(study.name_of(group), study.wrong[with_profile], profiles))
    rejection, note = worth.rejection_figure(f"Rejection: {what}", found), " ".join(notes)
    blocks = b.paragraph(note), b.paragraph(_threshold_note(evaluation, score, group)), b.columns(rejection, *charts)
    return [b.fold("Rejecting risky answers, and choosing a threshold", *blocks, is_open=score.family == "own")]
