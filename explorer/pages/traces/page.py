"""The Traces page: its controls and shortcuts, and one page of search results at a time."""

from collections.abc import Iterator

import numpy as np

from ...detectors.base import Detector
from ...detectors.evaluation import Evaluation
from ...errors import UserError
from ...experiments import filters
from ...experiments.search import find_traces
from ...stats.arrays import Rows
from ...stats.curves import Curve
from ...traces.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Link
from ..common.request import Page, PageRequest
from ..common.shapes import Card, Choice, ListedTrace, SearchResult
from ..datasets.routing import DEFAULT_BUDGET, risk_label
from .cards import cards, outcome_of

PAGE_SIZE = 20
# Bounds are in one score's units, so they are dropped when the score or its training rows change.
BOUNDS = ["min", "below", "p"]


def _selection(request: PageRequest) -> tuple[list[Choice], Detector, Group]:
    study = request.evaluation.study
    options = {name: name for name in study.pools | study.groups}
    group = request.choose("group", "Dataset or slice", options, resets=[*BOUNDS, "trace", "column", "value"])
    score_choice, score = request.choose_score(request.evaluation.default_score, resets=BOUNDS)
    return [request.study_choice, group, score_choice], score, study.group(group["value"])


def view(request: PageRequest) -> list[Block]:
    choices, score, group = _selection(request)
    return [b.controls(*choices), *b.when_ready(lambda: _browser(request, score, group)), *request.credit()]


def _browser(request: PageRequest, score: Detector, group: Group) -> list[Block]:
    evaluation = request.evaluation
    wrong, scored = evaluation.study.wrong[group.rows], evaluation.scored_rows(group, score)
    n_ungraded, n_wrong = int(np.isnan(wrong).sum()), int(np.nansum(wrong))
    n_unscored = len(wrong) - n_ungraded - len(scored)
    sentence = [
        b.strong(f"{n_wrong:,} of {len(wrong) - n_ungraded:,}"),
        " graded answers are wrong.",
        f" {n_ungraded:,} more are ungraded." * bool(n_ungraded),
        f" {n_unscored:,} of the graded ones lack this score." * bool(n_unscored),
    ]
    if group.dataset and (auroc := evaluation.estimate(score, group).auroc).defined:
        to = request.to("confounds", group=group.name, score=score.id)
        sentence += [
            f" The score's AUROC is {b.with_bounds(auroc, '.2f')}.",
            *badges.badge(evaluation, score, group, to),
        ]
    browser: Block = {
        "type": "traces",
        "score_label": risk_label(score),
        "partition": group.partition,
        "page_size": PAGE_SIZE,
        "has_references": bool((evaluation.study.table["reference"][group.rows] != "").any()),
        "shortcuts": _shortcuts(evaluation, score, group),
    }
    no_text = b.warning("This study has no prompts or answers, so only ids can be searched.")
    return [
        b.finding(sentence),
        *[no_text] * (not evaluation.study.has_text),
        browser,
        b.note(score.how),
    ]


def _shortcuts(evaluation: Evaluation, score: Detector, group: Group) -> list[tuple[str, Link, str]]:
    """Rows with unreliable labels are in none of them."""
    study, shortcuts = evaluation.study, list[tuple[str, Link, str]]()
    rows = evaluation.scored_rows(group, score)
    rows = rows[study.is_sound[rows]]
    if (confidence := filters.confidence_of(evaluation)) and study.is_sound[group.rows].any():
        wanted = {"outcome": "wrong", "column": filters.CONFIDENCE, "value": filters.CONFIDENT, "sort": "safest"}
        meaning = f"Wrong answers in the more confident half of their own dataset, by {confidence.label}."
        shortcuts.append(("Confidently wrong", wanted, meaning))
    if len(rows):
        curve = Curve.of(study.wrong[rows], evaluation.values(score, group.partition)[rows])
        cut = repr(float(curve.thresholds[curve.at_budget(DEFAULT_BUDGET / 100)]))
        sound = {} if study.is_sound[group.rows].all() else {"column": filters.LABELS, "value": filters.SOUND}
        routed = f"the riskiest {DEFAULT_BUDGET}% by this score."
        shortcuts += [
            ("Caught errors", sound | {"outcome": "wrong", "min": cut}, f"Wrong answers among {routed}"),
            ("False alarms", sound | {"outcome": "right", "min": cut}, f"Right answers among {routed}"),
            (
                "Missed errors",
                sound | {"outcome": "wrong", "below": cut, "sort": "safest"},
                f"Wrong answers outside {routed}",
            ),
        ]
    return shortcuts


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
    _, score, group = _selection(request)
    wanted = request.params.get("trace", "")
    rows = np.flatnonzero(request.evaluation.study.table["id"] == wanted)
    if not len(rows):
        raise UserError(f"This study has no trace {wanted!r}.")
    return cards(request.evaluation, score, group.partition, rows)[0]


def _choices(request: PageRequest) -> Iterator[Link]:
    for study in request.studies:
        evaluation = request.open(study)
        for group in evaluation.study.pools | evaluation.study.groups:
            yield {"study": study, "group": group}
            yield from ({"study": study, "group": group, "score": score} for score in evaluation.headline_scores)


PAGE = Page("traces", "Traces", "What happened in this answer?", view, _choices)
