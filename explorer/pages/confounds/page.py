"""The Confounds page: one score's finding on one dataset, the checks behind it, and then every dataset."""

import re

from ...audit.findings import Check
from ...plots.audit import TITLE, checks_figure
from ...results import report, sentences
from ...results.audits import audit, leads
from ...results.baselines import wording_auroc
from ...results.cautions import cautions
from ...results.rows import facts_of
from ...results.sections import section_of
from ...results.warnings import CONTAINS_FIXED_TRUTH, dataset_facts
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...scores.feature import ENTROPY
from ...study.features import label_of
from ...study.study import UNDIVIDED, Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.filters import check_filter
from ..common.request import SEPARATOR, Page, PageRequest
from .answers import answers_fold
from .checks import check_fold
from .curves import curves_figure
from .offer import additions, default_score, exported_choices, listed_groups, offered_controls
from .overview import overview

MAX_OTHER_SCORES = 12
MAX_UNFOLDED_SCORES = 3


def _default_group(evaluation: Evaluation) -> str:
    """Return a dataset that mixes fixed and varying truths, as that has most to show, or else the first."""
    groups = evaluation.study.datasets
    mixed = (
        group
        for group in groups
        if CONTAINS_FIXED_TRUTH in dataset_facts(evaluation.study, evaluation.scored_rows(group)).warnings
    )
    return next(mixed, groups[0]).name


def view(request: PageRequest) -> list[Block]:
    evaluation = request.evaluation
    choice, group = request.choose_group(listed_groups(evaluation), _default_group(evaluation))
    # The site has an added control for only some of the scores.
    score_choice, score = request.choose_score(
        default_score(evaluation), resets=["control"] if request.exported else []
    )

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


def _control_blocks(addable: dict[str, str], added: tuple[str, ...], here: Link) -> list[Block]:
    """Return a menu that adds a control, and a button to remove each added one."""
    options = [(control, label_of(name)) for name, control in addable.items()]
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
    added = request.choose_controls(offered_controls(request, score, group))
    return [*_finding(request, score, group, added), *overview(request, score, group, added)]


def _finding(request: PageRequest, score: Detector, group: Group, added: tuple[str, ...]) -> list[Block]:
    evaluation, info = request.evaluation, request.evaluation.study.info(group.dataset)
    estimate = evaluation.estimate(score, group)
    warnings = [b.warning(info.caveat)] if info.caveat else []
    if not estimate.auroc.defined:
        return [b.finding(f"{score.label} has no AUROC on {group.name}: {estimate.reason}."), *warnings]

    result, addable = audit(evaluation, score, group, added), additions(request, score, group, added)
    here = request.to.audit(score, group, control=SEPARATOR.join(added))
    traces = request.to.traces(score, group, control=here["control"])
    links = [traces, *(here | {"at": f"check {check.name}"} for check in result.checks)]
    left_out = f", {estimate.n_left_out:,} left out" if estimate.n_left_out else ""
    whose = f" of {evaluation.study.name_of(group)}" if group.name != UNDIVIDED else ""
    how = (
        f"{whose}{left_out}; {score.label}, {evaluation.how_scored(score, group)}. {sentences.what_it_sees(score)}"
        "Each check compares only wrong and right answers that agree on something. The score must pass every check "
        "that has enough pairs, by staying above chance."
    )
    document = report.document(evaluation.study.about, [section_of(evaluation, score, group, added)])
    where = evaluation.study.name_of(group)
    name = re.sub(r"\W+", "-", f"audit of {score.label} on {where}").strip("-")[:100]
    save = b.download("Download this score's report", f"{name}.html", document)
    marks = badges.warning_badges(evaluation, group, result)
    if not info.caveat:
        marks.insert(0, badges.chip(result.finding))
    warnings = [b.warning(caution.text) for caution in cautions(evaluation.study, group, result)]
    about_the_data = list(facts_of(evaluation, score, group).warnings.values())
    if result.shortcuts.wording is not None:
        alone = wording_auroc(result)
        about_the_data.append(f"The answer's wording alone, with no look inside the model, has AUROC {alone:.2f} here.")
    return [
        b.finding([*marks, " ", badges.on_a_page(sentences.sentence(result))]),
        *warnings,
        b.columns(curves_figure(result), checks_figure(result, links, title=f"{score.label} on {where}: {TITLE}")),
        *map(b.paragraph, about_the_data),
        b.note([b.link(b.counted(estimate.n, "row"), traces), how, *(f" {text}" for text in sentences.limits(result))]),
        {"type": "row", "blocks": [*_control_blocks(addable, added, here), save]},
        *_other_scores(request, score, group, added),
        *_leads(leads(evaluation, score, group, added), addable, here),
        *(check_fold(result, check, traces, check_filter(score, group, check.name, added)) for check in result.checks),
        *answers_fold(evaluation, score, group, traces),
    ]


def _other_scores(request: PageRequest, shown: Detector, group: Group, added: tuple[str, ...]) -> list[Block]:
    """Return the findings of the user's other columns. A few are unfolded."""
    evaluation = request.evaluation
    own = [score for score in evaluation.scores.values() if score.family == "own" and score != shown]
    if not own:
        return []
    rows: list[list[Text]] = []
    for score in own[:MAX_OTHER_SCORES]:
        result = audit(evaluation, score, group, added)
        to = request.to.audit(score, group, control=SEPARATOR.join(added))
        rows.append([b.link(score.label, to), badges.finding_badge(result), b.number(result.plain.value, ".2f")])
    blocks: list[Block] = [b.table("", ["Score", "Finding", "AUROC"], rows)]
    if len(own) > MAX_OTHER_SCORES:
        blocks.append(b.note(f"The menu has {len(own) - MAX_OTHER_SCORES} more."))
    return [b.fold("Other scores", *blocks, is_open=len(own) <= MAX_UNFOLDED_SCORES)]


def _leads(found: list[Check], addable: dict[str, str], here: Link) -> list[Block]:
    if not found:
        return []

    def name_of(lead: Check) -> Text:
        if lead.name not in addable:
            return label_of(lead.name)
        return b.link(label_of(lead.name), here | {"control": addable[lead.name], "at": "top"})

    rows = [[name_of(lead), b.interval_cell(lead.interval)] for lead in found]
    title = f"Leads: {b.counted(len(found), 'other column')} might explain it"
    return [b.fold(title, b.note(report.LEADS), b.table("", ["Column", "AUROC with it held fixed"], rows))]


PAGE = Page("confounds", "Confounds", "Is this number real?", view, exported_choices)
