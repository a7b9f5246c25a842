"""The Traces page: its controls and presets, and one page of search results at a time."""

from collections.abc import Iterator

import numpy as np

from ...errors import UserError
from ...formatting import listed
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...stats.arrays import Rows
from ...stats.curves import Curve
from ...store.memo import memoized
from ...study.features import label_of
from ...study.shortcuts import possible_controls
from ...study.study import Group, Study
from ..common import badges, filters
from ..common import blocks as b
from ..common.blocks import Block, Link, Span
from ..common.request import Page, PageRequest
from ..common.shapes import Card, Choice, ListedTrace, SearchResult
from ..confounds import offer
from ..confounds.offer import SEPARATOR
from ..datasets.routing import DEFAULT_BUDGET, risk_label
from .cards import cards, outcome_of
from .search import find_traces

PAGE_SIZE = 20
# Bounds are in one score's units, so they are dropped when the score or its training rows change.
BOUNDS = ["min", "below", "p"]


def _group_names(study: Study, asked: str = "") -> list[str]:
    """The pools, the datasets and slices that are listed, and any other that was asked for."""
    return [
        *study.pools,
        *(name for name, group in study.groups.items() if name == asked or group in study.listed_groups),
    ]


def _selection(request: PageRequest) -> tuple[list[Choice], Detector, Group]:
    study = request.evaluation.study
    options = {name: name for name in _group_names(study, request.params.get("group", ""))}
    choice = request.choose(
        "group", "Dataset or slice", options, resets=[*BOUNDS, "trace", "column", "value", "control"]
    )
    group = study.group(choice["value"])
    score_choice, score = request.choose_score(_default_score(request.evaluation, group), resets=[*BOUNDS, "control"])
    return [request.study_choice, choice, score_choice], score, group


@memoized
def _default_score(evaluation: Evaluation, group: Group) -> Detector:
    """The study's default score, unless it was not made for some of this group's datasets and an untrained one is."""
    study, score = evaluation.study, evaluation.default_score
    if score.is_trained and not score.trains_within_groups:
        datasets = map(study.group, study.datasets_in(group.rows))
        if not all(score.plan(study, dataset) for dataset in datasets):
            return _untrained_score(evaluation, group) or score
    return score


def _untrained_score(evaluation: Evaluation, group: Group) -> Detector | None:
    """The first scorer's main score that needs no training and covers some of the group."""
    untrained = (scorer.focus for scorer in evaluation.scorers.values() if not scorer.focus.is_trained)
    return next((score for score in untrained if len(evaluation.scored_rows(group, score))), None)


def view(request: PageRequest) -> list[Block]:
    """The menus, one sentence on the chosen rows, and the browser of their traces."""
    choices, score, group = _selection(request)
    offered = possible_controls(request.evaluation.study)
    added = request.choose_several("control", offered, SEPARATOR, "is not a column that can be held fixed.")
    return [b.controls(*choices), *b.when_ready(lambda: _browser(request, score, group, added)), *request.credit()]


def _browser(request: PageRequest, score: Detector, group: Group, added: tuple[str, ...]) -> list[Block]:
    evaluation = request.evaluation
    wrong, scored = evaluation.study.wrong[group.rows], evaluation.scored_rows(group, score)
    n_ungraded, n_wrong = int(np.isnan(wrong).sum()), int(np.nansum(wrong))
    sentence: list[Span] = [b.strong(f"{n_wrong:,} of {len(wrong) - n_ungraded:,}"), " graded answers are wrong."]
    if n_ungraded:
        sentence.append(f" {n_ungraded:,} more are ungraded.")
    if n_unscored := len(wrong) - n_ungraded - len(scored):
        sentence.append(f" {n_unscored:,} of the graded ones lack this score.")
    if group.dataset and (auroc := evaluation.estimate(score, group).auroc).defined:
        to = request.to("confounds", group=group.name, score=score.id, control=SEPARATOR.join(added))
        sentence.append(f" The score's AUROC is {b.with_bounds(auroc, '.2f')}.")
        sentence += badges.badge(evaluation, score, group, to, added)
        if added:
            sentence.append(f" Also held fixed: {listed([label_of(name) for name in added])}.")
    blocks = [b.finding(sentence)]
    if n_unscored > len(scored) and (other := _untrained_score(evaluation, group)) and other != score:
        reason = (
            f"No row here has this score: {score.why_unscored(evaluation.study, group)}. " if not len(scored) else ""
        )
        to = request.to("traces", group=group.name, score=other.id)
        blocks.append(b.warning([reason, b.link(f"Use another score: {other.label}", to)]))
    if not evaluation.study.has_text:
        blocks.append(b.warning("This study has no prompts or answers, so only ids can be searched."))
    browser: Block = {
        "type": "traces",
        "score_label": risk_label(score),
        "partition": group.partition,
        "page_size": PAGE_SIZE,
        "has_references": bool((evaluation.study.table["reference"][group.rows] != "").any()),
        "presets": _presets(evaluation, score, group),
    }
    return [*blocks, browser, b.note(f"Each row is a trace: one answer, with its grade and its score. {score.how}")]


def _presets(evaluation: Evaluation, score: Detector, group: Group) -> list[tuple[str, Link, str]]:
    """Each preset's name, filters and meaning. Rows with unreliable labels are in none of them."""
    study, presets = evaluation.study, list[tuple[str, Link, str]]()
    rows = evaluation.scored_rows(group, score)
    rows = rows[study.is_sound[rows]]
    if (confidence := filters.confidence_of(evaluation)) and study.is_sound[group.rows].any():
        wanted = {"outcome": "wrong", "column": filters.CONFIDENCE, "value": filters.CONFIDENT, "sort": "safest"}
        meaning = f"Wrong answers in the more confident half of their own dataset, by {confidence.label}."
        presets.append(("Confidently wrong", wanted, meaning))
    if len(rows):
        curve = Curve.of(study.wrong[rows], evaluation.values(score, group.partition)[rows])
        cut = repr(float(curve.thresholds[curve.at_budget(DEFAULT_BUDGET / 100)]))
        sound = {} if study.is_sound[group.rows].all() else {"column": filters.LABELS, "value": filters.SOUND}
        routed = f"the riskiest {DEFAULT_BUDGET}% by this score."
        presets += [
            ("Flagged errors", sound | {"outcome": "wrong", "min": cut}, f"Wrong answers among {routed}"),
            ("False alarms", sound | {"outcome": "right", "min": cut}, f"Right answers among {routed}"),
            (
                "Missed errors",
                sound | {"outcome": "wrong", "below": cut, "sort": "safest"},
                f"Wrong answers outside {routed}",
            ),
        ]
    return presets


def listing(evaluation: Evaluation, rows: Rows) -> list[ListedTrace]:
    """What the results table shows of each row, apart from its score."""
    table = evaluation.study.table
    return [
        ListedTrace(
            id=table["id"][row],
            dataset=table["dataset"][row],
            prompt=table["prompt"][row],
            answer=table["answer"][row],
            reference=table["reference"][row],
            outcome=outcome_of(table["wrong"][row]),
        )
        for row in rows.tolist()
    ]


def search(request: PageRequest) -> SearchResult:
    """One page of results, or all of them for a download if `p` is "all"."""
    _, score, group = _selection(request)
    found = find_traces(request.evaluation, score, group, request.params)
    wanted = request.params.get("p", "")
    page = min(max(1, int(wanted[:9]) if wanted.isdecimal() else 1), max(1, -(-len(found) // PAGE_SIZE)))
    rows = found if wanted == "all" else found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    values = request.evaluation.values(score, group.partition)[rows]
    results = [
        row | {"score": value} for row, value in zip(listing(request.evaluation, rows), values.tolist(), strict=True)
    ]
    return {"total": len(found), "page": page, "rows": results}


def card(request: PageRequest) -> Card:
    """The card of the trace that the request names."""
    _, score, group = _selection(request)
    wanted = request.params.get("trace", "")
    rows = np.flatnonzero(request.evaluation.study.table["id"] == wanted)
    if not len(rows):
        raise UserError(f"This study has no trace {wanted!r}.")
    return cards(request.evaluation, score, group.partition, rows)[0]


def _choices(request: PageRequest) -> Iterator[Link]:
    for study in request.studies:
        evaluation = request.open(study)
        for group in _group_names(evaluation.study):
            yield {"study": study, "group": group}
            yield from ({"study": study, "group": group, "score": score} for score in evaluation.headline_scores)
    # Confounds links here with its added control.
    yield from (choices for choices in offer.exported_choices(request) if choices.get("control"))


PAGE = Page("traces", "Traces", "What happened in this answer?", view, _choices)
