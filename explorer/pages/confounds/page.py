"""The Confounds page: one score's finding on one dataset, the checks behind it, and then every dataset."""

import re

from ...audit.findings import Check
from ...audit.plan import MAX_CONTROLS
from ...plots.audit import TITLE, checks_figure
from ...results import report, sentences
from ...results.audits import audit, leads
from ...results.cautions import cautions
from ...results.sections import section_of
from ...results.verdict import verdict_of
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...scores.feature import ENTROPY
from ...study.features import label_of
from ...study.study import UNDIVIDED, Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.filters import check_filter
from ..common.request import Page, PageRequest
from .checks import check_fold
from .offer import SEPARATOR, Offer, default_score, exported_choices, group_names, offer_for, resets
from .overview import overview
from .verdict import dataset_fold

MAX_OTHER_SCORES = 12
MAX_UNFOLDED_SCORES = 3


def _default_group(evaluation: Evaluation) -> str:
    """Return a dataset that mixes fixed and varying truths, as that has most to show, or else the first."""
    groups = evaluation.study.datasets
    mixed = (group for group in groups if verdict_of(evaluation, group).verdict == "contains_fixed_truth")
    return next(mixed, groups[0]).name


def view(request: PageRequest) -> list[Block]:
    evaluation, (group_resets, score_resets) = request.evaluation, resets(request)
    groups = {name: name for name in group_names(evaluation, request.params.get("group", ""))}
    choice = request.choose("group", "Dataset or slice", groups, _default_group(evaluation), group_resets)
    group = evaluation.study.group(choice["value"])
    score_choice, score = request.choose_score(default_score(evaluation), resets=score_resets)

    def meanwhile() -> list[Block]:
        if not (untrained := evaluation.scores.get(ENTROPY)):
            return []
        result = audit(evaluation, untrained, group)
        intro = f"Meanwhile, here is {untrained.label}, which needs no training. "
        text: Text = [intro, badges.finding_badge(result), " ", sentences.sentence(result)]
        return [b.paragraph(text), checks_figure(result)]

    return [
        b.controls(request.study_choice, choice, score_choice),
        *b.when_ready(lambda: _audited(request, score, group), meanwhile),
        *request.credit(),
    ]


def _with_control(offer: Offer, added: tuple[str, ...], name: str) -> str:
    """Return the value of the URL's `control` once the reader adds this one."""
    return SEPARATOR.join([*added, name]) if offer.combines_controls else name


def _control_blocks(offer: Offer, added: tuple[str, ...], here: Link) -> list[Block]:
    """Return a menu that adds a control, and a button to remove each added one."""
    options = [(_with_control(offer, added, name), label_of(name)) for name in offer.controls if name not in added]
    options.insert(0, (here["control"], "Choose a column"))
    menu = b.controls(
        {"name": "control", "label": "Add a control", "value": here["control"], "options": options, "resets": []}
    )
    removals = [
        (f"{label_of(name)} \u00d7", here | {"control": SEPARATOR.join(other for other in added if other != name)})
        for name in added
    ]
    return [menu, b.buttons(removals, label="Remove a control")] if added else [menu]


def _audited(request: PageRequest, score: Detector, group: Group) -> list[Block]:
    """Return the audit of the chosen group, and then the same for every other."""
    offer, refusal = offer_for(request, score, group), "is no column that varies here, so it is not held fixed."
    added = request.choose_several("control", offer.controls, SEPARATOR, refusal, MAX_CONTROLS)
    return [*_finding(request, score, group, offer, added), *overview(request, score, group, added)]


def _finding(request: PageRequest, score: Detector, group: Group, offer: Offer, added: tuple[str, ...]) -> list[Block]:
    evaluation, info = request.evaluation, request.evaluation.study.info(group.dataset)
    estimate = evaluation.estimate(score, group)
    dataset = dataset_fold(
        request, score, group, offer_all=offer.has_all_strata and (offer.combines_controls or not added)
    )
    warnings = [b.warning(info.caveat)] if info.caveat else []
    if not estimate.auroc.defined:
        return [b.finding(f"{score.label} has no AUROC on {group.name}: {estimate.reason}."), *warnings, dataset]

    result = audit(evaluation, score, group, added)
    here = request.to("confounds", group=group.name, score=score.id, control=SEPARATOR.join(added))
    traces = request.to("traces", group=group.name, score=score.id, scored="1", control=here["control"])
    links = [traces, *(here | {"at": f"check {check.name}"} for check in result.checks)]
    left_out = f", {estimate.n_left_out:,} left out" if estimate.n_left_out else ""
    whose = f" of {group.name}" if group.name != UNDIVIDED else ""
    how = (
        f"{whose}{left_out}; {score.label}, {evaluation.how_scored(score, group)}. {sentences.what_it_sees(score)}"
        "Each check compares only wrong and right answers that agree on something. A check votes if it has enough "
        "pairs, and the score must pass every one that votes."
    )
    document = report.document(evaluation.study.about, [section_of(evaluation, score, group, added)])
    where = evaluation.study.name_of(group)
    name = re.sub(r"\W+", "-", f"audit of {score.label} on {where}").strip("-")[:100]
    save = b.download("Download this score's report", f"{name}.html", document)
    marks = badges.warning_badges(evaluation, group, result)
    if not info.caveat:
        marks.insert(0, badges.chip(result.finding))
    warnings = [b.warning(caution.text) for caution in cautions(evaluation.study, group, result)]
    return [
        b.finding([*marks, " ", sentences.sentence(result)]),
        *warnings,
        *_other_scores(request, score, group, added),
        checks_figure(result, links, title=f"{score.label} on {where}: {TITLE}"),
        b.note([b.link(b.counted(estimate.n, "row"), traces), how, *(f" {text}" for text in sentences.limits(result))]),
        {"type": "row", "blocks": [*_control_blocks(offer, added, here), save]},
        *_leads(leads(evaluation, score, group, added), offer, added, here),
        *(check_fold(result, check, traces, check_filter(score, group, check.name, added)) for check in result.checks),
        dataset,
    ]


def _other_scores(request: PageRequest, shown: Detector, group: Group, added: tuple[str, ...]) -> list[Block]:
    """Return the findings of the user's other columns. A few are unfolded, so that they are on the first screen."""
    evaluation = request.evaluation
    own = [score for score in evaluation.scores.values() if score.family == "own" and score != shown]
    if not own:
        return []
    rows: list[list[Text]] = []
    for score in own[:MAX_OTHER_SCORES]:
        result = audit(evaluation, score, group, added)
        to = request.to("confounds", group=group.name, score=score.id, control=SEPARATOR.join(added))
        rows.append([b.link(score.label, to), badges.finding_badge(result), b.number(result.plain.value, ".2f")])
    blocks: list[Block] = [b.table("", ["Score", "Finding", "AUROC"], rows)]
    if len(own) > MAX_OTHER_SCORES:
        blocks.append(b.note(f"The menu has {len(own) - MAX_OTHER_SCORES} more."))
    return [b.fold("Other scores", *blocks, is_open=len(own) <= MAX_UNFOLDED_SCORES)]


def _leads(found: list[Check], offer: Offer, added: tuple[str, ...], here: Link) -> list[Block]:
    if not found:
        return []

    def name_of(lead: Check) -> Text:
        to = here | {"control": _with_control(offer, added, lead.name), "at": "top"}
        return b.link(label_of(lead.name), to) if lead.name in offer.controls else label_of(lead.name)

    rows = [[name_of(lead), b.interval_cell(lead.interval)] for lead in found]
    title = f"Leads: {b.counted(len(found), 'other column')} might explain it"
    return [b.fold(title, b.note(report.LEADS), b.table("", ["Column", "AUROC with it held fixed"], rows))]


PAGE = Page("confounds", "Confounds", "Is this number real?", view, exported_choices)
