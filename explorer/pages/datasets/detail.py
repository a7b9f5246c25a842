"""One dataset in detail: its headline, its curve with the threshold control, and what acting on the score gains."""

from ...audit.findings import Finding
from ...plots import figures, roc, worth
from ...results.baselines import against_strongest_baseline
from ...results.worth import calibration_of, curve_of, fallbacks, rejection_of, routing_of
from ...scores.base import Detector, Scorer
from ...scores.evaluation import Evaluation
from ...store.memo import memoized
from ...study.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Span
from ..common.filters import FALLBACK, UNANSWERED
from ..common.request import SEPARATOR, PageRequest
from .threshold import threshold_control

NO_FALLBACK = "none"
# More curves than this cannot be told apart.
MAX_CURVES = 5
# The site carries only the most accurate fallbacks, and only for a study's default score.
MAX_EXPORTED_FALLBACKS = 3


def headline(
    request: PageRequest, score: Detector, group: Group, added: tuple[str, ...], *, is_lucky: bool = False
) -> list[Block]:
    """Return the score's AUROC on this dataset beside that of the best cheap baseline, with its finding.

    A score `is_lucky` if it survives here, but not once the table below allows for its many rows.
    """
    evaluation, where = request.evaluation, request.evaluation.study.name_of(group)
    estimate, caveat = evaluation.estimate(score, group), evaluation.study.info(group.dataset).caveat
    warnings = [b.warning(caveat)] if caveat else []
    if not estimate.auroc.defined:
        return [
            b.finding(f"{score.label} has no AUROC on {where}: {estimate.reason}. Choose another dataset or score."),
            *warnings,
        ]
    to = request.to.audit(score, group, control=SEPARATOR.join(added))
    text: list[Span] = [
        f"On {where}, {score.label} finds wrong answers with AUROC ",
        b.strong(b.with_bounds(estimate.auroc, ".2f")),
        ".",
    ]
    if rival := against_strongest_baseline(evaluation, score, group):
        name, auroc, gain = rival
        verdict = "clearly beats" if gain.low > 0 else "is clearly below" if gain.high < 0 else "cannot be told from"
        text.append(f" That {verdict} the strongest cheap baseline, {name}, at {auroc:.2f}.")
    marks = badges.badge(evaluation, score, group, to, added)
    if is_lucky and not caveat:
        marks[1] = badges.chip(Finding.CANNOT_TELL, "survives only if tested alone") | {"link": to}
    return [b.finding([*text, *marks]), *warnings]


def offered_fallbacks(request: PageRequest, evaluation: Evaluation, score: Detector, group: Group) -> list[str]:
    """Return the names of the fallbacks that the reader may route this group to, the most accurate first."""
    names = fallbacks(evaluation.study, group)
    if request.exported is None:
        return names
    return names[:MAX_EXPORTED_FALLBACKS] if score == evaluation.default_score else []


def curve_panel(request: PageRequest, scorer: Scorer, score: Detector, group: Group) -> list[Block]:
    """Return the curves with the threshold control, and the menu of fallbacks."""
    evaluation, study = request.evaluation, request.evaluation.study
    if not evaluation.estimate(score, group).auroc.defined:
        return []
    options = {name: study.info(name).title or name for name in offered_fallbacks(request, evaluation, score, group)}
    menu = request.choose(
        "fallback", "Send flagged answers to", {NO_FALLBACK: "Nothing"} | options, elsewhere=study.groups
    )
    fallback = "" if menu["value"] == NO_FALLBACK else menu["value"]
    others = scorer.detectors if len(scorer.detectors) <= MAX_CURVES else []
    scores = [one for one in dict.fromkeys([*others, score]) if evaluation.estimate(one, group).auroc.defined]
    control = threshold_control(evaluation, request.to, group, scores, score, fallback)
    return [control, b.controls(menu), *(_routing(request, score, group, fallback) if fallback else [])]


def _routing(request: PageRequest, score: Detector, group: Group, fallback: str) -> list[Block]:
    study = request.evaluation.study
    routing, unanswered = routing_of(request.evaluation, score, group, fallback)
    if routing is None:
        return [b.warning("The fallback answered too few of the questions that have this score.")]
    text: list[Span] = [f"With no routing, {routing.own_accuracy:.1%} of these {routing.n:,} answers are right."]
    if len(unanswered):
        to = request.to.traces(score, group, column=FALLBACK + fallback, value=UNANSWERED)
        overall = 1 - study.wrong[request.evaluation.scored_rows(group, score)].mean()
        text += [" That leaves out ", b.link(b.counted(len(unanswered), "question"), to)]
        text.append(f" which the fallback did not answer. With those it is {overall:.1%}.")
    outcomes = [routing.at(budget / 100) for budget in worth.BUDGETS]
    return [b.note(text), worth.routing_figure(f"Routing by {score.label}, at every budget", outcomes)]


@memoized
def worth_fold(evaluation: Evaluation, score: Detector, group: Group) -> list[Block]:
    """Return the folded charts of rejection, precision, calibration and entropy."""
    if not evaluation.estimate(score, group).auroc.defined:
        return []
    study, found = evaluation.study, rejection_of(evaluation, score, group)
    what = f"{score.label} on {study.name_of(group)}"
    notes = [
        f"The prediction rejection ratio (PRR) is {b.with_bounds(found.prr, '.2f')}, where 0 is random and 1 perfect."
    ]
    charts: list[Block] = [
        worth.rejection_figure(f"Rejection: {what}", found),
        roc.precision_figure(f"Precision and recall: {what}", curve_of(evaluation, score, group)),
    ]
    if stated := calibration_of(evaluation, score, group):
        charts.insert(0, worth.reliability_figure(f"Calibration: {what}", stated))
        notes.append(
            f"The stated chance is off by {stated.ece:.2f} on average (ECE), where perfect calibration would be off by "
            f"{stated.ece_if_calibrated:.2f} on these rows. Its Brier score is {stated.brier:.3f}."
        )
    with_profile, profiles = study.entropies(evaluation.scored_rows(group, score))
    if len(with_profile):
        charts.append(figures.layer_profiles(study.name_of(group), study.wrong[with_profile], profiles))
    title = "Rejecting risky answers, and calibration" if stated else "Rejecting risky answers"
    return [b.fold(title, b.paragraph(" ".join(notes)), b.columns(*charts))]
