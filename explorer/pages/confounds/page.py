"""The Confounds page: one score's finding on one dataset, the checks behind it, and then every dataset."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ...audit.findings import Check
from ...audit.shortcuts import TOGETHER
from ...detectors.base import Detector
from ...detectors.evaluation import Evaluation
from ...detectors.feature import CONFIDENCE, ENTROPY
from ...errors import UserError
from ...experiments.audit import audit, leads
from ...experiments.filters import check_filter
from ...experiments.verdict import verdict_of
from ...plots.audit import checks_figure
from ...results import report, sentences
from ...results.records import finding_fields, report_record, report_section
from ...store.memo import memoized
from ...traces.features import label_of
from ...traces.shortcuts import control_named, default_controls, possible_controls
from ...traces.study import UNDIVIDED, Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.request import Links, Page, PageRequest
from .checks import check_fold
from .verdict import dataset_fold, strata_for

# Between the added controls in a URL.
SEPARATOR = "|"
MAX_OTHER_SCORES = 12
MAX_ADDED_CONTROLS = 8


def default_score(evaluation: Evaluation) -> Detector:
    """The confound shows most in a probe trained on the slice itself."""
    has_own = bool(evaluation.study.about.score_columns)
    return (
        evaluation.default_score if has_own else evaluation.scores.get("in_domain:workspace", evaluation.default_score)
    )


def _groups(evaluation: Evaluation) -> dict[str, str]:
    return {name: name for name in [*evaluation.study.groups, *list(evaluation.study.pools)[-1:]]}


def _default_group(evaluation: Evaluation) -> str:
    """One that mixes fixed and varying truths has most to show."""
    groups = evaluation.study.datasets
    mixed = (group for group in groups if verdict_of(evaluation, group).verdict == "contains_fixed_truth")
    return next(mixed, groups[0]).name


def view(request: PageRequest) -> list[Block]:
    evaluation, is_site = request.evaluation, request.exported is not None
    resets = ["within", *["control"] * is_site]
    choice = request.choose("group", "Dataset or slice", _groups(evaluation), _default_group(evaluation), resets)
    group = evaluation.study.group(choice["value"])
    score_choice, score = request.choose_score(default_score(evaluation), resets=resets * is_site)

    def meanwhile() -> list[Block]:
        if not (untrained := evaluation.scores.get(ENTROPY)):
            return []
        result = audit(evaluation, untrained, group)
        intro = f"Meanwhile, here is {untrained.label}, which needs no training. "
        return [
            b.paragraph([intro, badges.finding_badge(result), " ", sentences.sentence(result)]),
            checks_figure(result),
        ]

    return [
        b.controls(request.study_choice, choice, score_choice),
        *b.when_ready(lambda: _audited(request, score, group) + _overview(evaluation, request.to, score), meanwhile),
        *request.credit(),
    ]


@memoized
def _controls_for(evaluation: Evaluation, group: Group) -> list[str]:
    """The columns that could be added. On a large file they are listed unread."""
    study = evaluation.study

    def varies(name: str) -> bool:
        try:
            control = control_named(study, name)[group.rows]
        except UserError:
            return False
        return (
            len(np.unique(control[~np.isnan(control)])) > 1
            if isinstance(control, np.ndarray)
            else control.n_distinct > 1
        )

    names = [name for name in possible_controls(study) if name not in default_controls(study) and SEPARATOR not in name]
    return names if len(study) > 50_000 else list(filter(varies, names))


def _offered(request: PageRequest, score: Detector, group: Group) -> list[str]:
    """The site has one added control at a time, for the default score and the untrained entropy."""
    evaluation = request.evaluation
    names = _controls_for(evaluation, group)
    if request.exported is None:
        return names
    rivals = [name for name in names if name in (CONFIDENCE, "prompt_cut", *evaluation.study.about.score_columns)]
    return rivals[:MAX_OTHER_SCORES] if score.id in (default_score(evaluation).id, ENTROPY) else []


def _added_controls(request: PageRequest, score: Detector, group: Group) -> tuple[tuple[str, ...], list[Block]]:
    """The controls that the reader added, and the means to add or remove one."""
    offered, asked = _offered(request, score, group), request.params.get("control", "").split(SEPARATOR)
    added = tuple(name for name in offered if name in asked)[:MAX_ADDED_CONTROLS]
    if unknown := [name for name in asked if name and name not in added]:
        request.notices.append(b.warning(f"{unknown[0]!r} is no column that varies here, so it is not held fixed."))
    request.state["control"] = current = SEPARATOR.join(added)
    kept = added if request.exported is None else ()
    options = [(SEPARATOR.join([*kept, name]), label_of(name)) for name in offered if name not in added]
    menu = b.controls(
        {
            "name": "control",
            "label": "Add a control",
            "value": current,
            "options": [(current, "Choose a column"), *options],
            "resets": [],
        }
    )
    here = request.to("confounds", group=group.name, score=score.id)
    removals = [
        (f"{label_of(name)} \u00d7", here | {"control": SEPARATOR.join(other for other in added if other != name)})
        for name in added
    ]
    return added, [menu, *[b.buttons(removals, label="Remove a control")] * bool(added)]


def _audited(request: PageRequest, score: Detector, group: Group) -> list[Block]:
    evaluation, info = request.evaluation, request.evaluation.study.info(group.dataset)
    estimate = evaluation.estimate(score, group)
    added, control_blocks = _added_controls(request, score, group)
    is_full = request.exported is None or (score == default_score(evaluation) and not added)
    dataset = dataset_fold(request, score, group, offer_all=is_full)
    warnings = [b.warning(info.caveat)] * bool(info.caveat)
    if not estimate.auroc.defined:
        return [b.finding(f"{score.label} has no AUROC on {group.name}: {estimate.reason}."), *warnings, dataset]

    result = audit(evaluation, score, group, added)
    here = request.to("confounds", group=group.name, score=score.id, control=SEPARATOR.join(added))
    traces = request.to("traces", group=group.name, score=score.id, scored="1")
    links = [traces, *(here | {"at": f"check {check.name}"} for check in result.checks)]
    left_out = f", {estimate.n_left_out:,} left out" * bool(estimate.n_left_out)
    whose = f" of {group.name}" * (group.name != UNDIVIDED)
    how = (
        f"{whose}{left_out}; {score.label}, {evaluation.how_scored(score, group)}. Each check compares only "
        "wrong and right answers that agree on something. A check votes if it has enough pairs, "
        "and the score must pass every one that votes."
    )
    document = report.document(evaluation.study.about, [report_section(evaluation, score, group, added)])
    save: Block = {"type": "download", "label": "Download the report", "name": "audit-report.html", "content": document}
    chip = badges.badge(evaluation, score, group)[1] if info.caveat else badges.chip(result.finding)
    return [
        b.finding([chip, " ", sentences.sentence(result)]),
        *warnings,
        *_other_scores(request, score, group, added),
        checks_figure(result, links),
        b.note([b.link(b.counted(estimate.n, "row"), traces), how, *(f" {text}" for text in sentences.limits(result))]),
        {"type": "row", "blocks": [*control_blocks, save]},
        *_leads(request, score, group, added, here),
        *(check_fold(result, check, traces, check_filter(score, group, check.name, added)) for check in result.checks),
        dataset,
    ]


def _other_scores(request: PageRequest, shown: Detector, group: Group, added: tuple[str, ...]) -> list[Block]:
    """A user's other columns, so that all of a file's findings are on the first screen."""
    evaluation = request.evaluation
    own = [score for score in evaluation.scores.values() if score.family == "own" and score != shown]
    spans: list[b.Span] = []
    for score in own[:MAX_OTHER_SCORES]:
        result = audit(evaluation, score, group, added)
        to = request.to("confounds", group=group.name, score=score.id, control=SEPARATOR.join(added))
        spans += [
            b.link(score.label, to),
            f" {b.number(result.plain.value, '.2f')} ",
            badges.finding_badge(result),
            "  ",
        ]
    more = f"The menu has {len(own) - MAX_OTHER_SCORES} more." * (len(own) > MAX_OTHER_SCORES)
    return [b.paragraph([b.muted("Other scores: "), *spans, more])] * bool(own)


def _leads(request: PageRequest, score: Detector, group: Group, added: tuple[str, ...], here: Link) -> list[Block]:
    found, offered = leads(request.evaluation, score, group, added), _offered(request, score, group)
    kept = added if request.exported is None else ()

    def name_of(lead: Check) -> Text:
        to = here | {"control": SEPARATOR.join([*kept, lead.name]), "at": "top"}
        return b.link(label_of(lead.name), to) if lead.name in offered else label_of(lead.name)

    table = b.table(
        "", ["Column", "AUROC with it held fixed"], [[name_of(c), b.interval_cell(c.interval)] for c in found]
    )
    title = f"Leads: {b.counted(len(found), 'other column')} might explain it"
    return [b.fold(title, b.note(report.LEADS), table)] * bool(found)


@memoized
def _overview(evaluation: Evaluation, to: Links, score: Detector) -> list[Block]:
    groups = evaluation.study.groups.values()
    rows: list[list[Text]] = []
    csv = []
    for group in groups if len(groups) > 1 else ():
        result, estimate = audit(evaluation, score, group), evaluation.estimate(score, group)
        rows.append(
            [
                b.link(group.name, to("confounds", group=group.name, score=score.id, at="top")),
                badges.badge(evaluation, score, group)[1:],
                b.link(f"{estimate.n:,}", to("traces", group=group.name, score=score.id, scored="1")),
                b.interval_cell(estimate.auroc, reason=estimate.reason),
                b.interval_cell(result.adjusted),
            ]
        )
        csv.append(report_record(evaluation, score, group) | finding_fields(result))
    header = ["Dataset or slice", "Finding", "Scored", "AUROC", "Adjusted"]
    title = f"{score.label}, with the default controls"
    return [b.heading("Every dataset and slice"), b.table(title, header, rows, csv)] * bool(rows)


def _exported(request: PageRequest, study: str) -> Iterator[tuple[Group, Detector, tuple[str, ...]]]:
    request = replace(request, params={"study": study})
    for group in map(request.evaluation.study.group, _groups(request.evaluation)):
        for score in request.evaluation.headline_scores.values():
            yield from ((group, score, added) for added in [(), *zip(_offered(request, score, group))])


def linked_filters(request: PageRequest, study: str) -> Iterator[str]:
    """The strata that the site's audits link to."""
    for group, score, added in _exported(request, study):
        if (result := audit(request.open(study), score, group, added)).plain.defined:
            yield from (
                check_filter(score, group, check.name, added) for check in result.checks if check.name != TOGETHER
            )


def _choices(request: PageRequest) -> Iterator[Link]:
    for study in request.studies:
        evaluation = request.open(study)
        yield {"study": study}
        for name in _groups(evaluation):
            strata = strata_for(evaluation, evaluation.study.group(name))
            yield from ({"study": study, "group": name, "within": within} for within in strata)
        for group, score, added in _exported(request, study):
            yield {"study": study, "group": group.name, "score": score.id, "control": "".join(added)}


PAGE = Page("confounds", "Confounds", "Is this number real?", view, _choices)
