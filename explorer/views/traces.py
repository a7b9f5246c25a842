"""The Traces page: its controls and shortcuts, and one page of search results at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from explorer.analysis.book import Book
from explorer.analysis.curves import Curve
from explorer.analysis.scores import Score
from explorer.analysis.search import find_traces
from explorer.data.study import Group, Rows
from explorer.errors import UserError
from explorer.views import blocks as b
from explorer.views import verdicts
from explorer.views.blocks import Block, Link
from explorer.views.cards import cards, outcome_of
from explorer.views.routing import DEFAULT_BUDGET, risk_label
from explorer.views.scene import Page, Scene

PAGE_SIZE = 20
LISTED = ("id", "dataset", "prompt", "answer", "reference")
# Bounds are in one score's units, so they are dropped when the score or its training rows change.
BOUNDS = ["min", "below", "p"]


def _selection(scene: Scene) -> tuple[list[Block], Score, Group]:
    study = scene.book.study
    options = {name: name for name in study.pools | study.groups}
    group = scene.choose("group", "Dataset or slice", options, resets=[*BOUNDS, "trace"])
    score_choice, score = scene.choose_score(scene.book.default_score, resets=BOUNDS)
    return [scene.study_choice, group, score_choice], score, study.group(group["value"])


def view(scene: Scene) -> list[Block]:
    choices, score, group = _selection(scene)
    return [b.controls(*choices), *b.when_ready(lambda: _browser(scene, score, group)), *scene.credit()]


def _browser(scene: Scene, score: Score, group: Group) -> list[Block]:
    book = scene.book
    wrong, scored = book.study.wrong[group.rows], book.scored_rows(group, score)
    n_ungraded, n_wrong = int(np.isnan(wrong).sum()), int(np.nansum(wrong))
    n_unscored = len(wrong) - n_ungraded - len(scored)
    sentence = [
        b.strong(f"{n_wrong:,} of {len(wrong) - n_ungraded:,}"),
        " graded answers are wrong.",
        f" {n_ungraded:,} more are ungraded." * bool(n_ungraded),
        f" {n_unscored:,} of the graded ones lack this score." * bool(n_unscored),
        *verdicts.badge(book, group, scene.to("confounds", group=group.name, score=score.id)) * bool(group.dataset),
    ]
    browser = {"type": "traces", "score_label": risk_label(score), "partition": group.partition, "page_size": PAGE_SIZE}
    no_text = b.warning("This study has no prompts or answers, so only ids can be searched.")
    return [
        b.finding(sentence),
        *[no_text] * (not book.study.has_text),
        b.buttons(_shortcuts(scene, score, group), label="Shortcuts"),
        browser,
        b.note(score.how),
    ]


def _shortcuts(scene: Scene, score: Score, group: Group) -> list[tuple[str, Link]]:
    book = scene.book

    def cut(by: Score, share: float) -> str:
        rows = book.scored_rows(group, by)
        curve = Curve.of(book.study.wrong[rows], book.values(by, group.partition)[rows])
        return repr(float(curve.thresholds[curve.at_budget(share)])) if len(rows) else ""

    def to(by: Score, **filters: str) -> Link:
        return scene.to("traces", group=group.name, score=by.id, **filters)

    shortcuts = [("All", to(score))]
    confidence = next((s for s in book.headline_scores.values() if s.direction < 0), None)
    if confidence and (median := cut(confidence, 0.5)):
        shortcuts.append(("Confidently wrong", to(confidence, outcome="wrong", below=median, sort="safest")))
    if routed := cut(score, DEFAULT_BUDGET / 100):
        shortcuts += [
            ("Caught errors", to(score, outcome="wrong", min=routed)),
            ("False alarms", to(score, outcome="right", min=routed)),
            ("Missed errors", to(score, outcome="wrong", below=routed, sort="safest")),
        ]
    return shortcuts


def listing(book: Book, rows: Rows) -> list[dict[str, Any]]:
    """What the results table shows of each row, apart from its score."""
    table = book.study.table[list(LISTED)].iloc[rows]
    outcomes = map(outcome_of, book.study.wrong[rows])
    return [
        dict(zip(LISTED, cells, strict=True), outcome=outcome)
        for cells, outcome in zip(table.itertuples(index=False), outcomes, strict=True)
    ]


def search(scene: Scene) -> Block:
    """One page of results, or all of them for a download if `p` is "all"."""
    _, score, group = _selection(scene)
    found = find_traces(scene.book, score, group, scene.params)
    wanted = scene.params.get("p", "")
    page = min(max(1, int(wanted[:9]) if wanted.isdecimal() else 1), max(1, -(-len(found) // PAGE_SIZE)))
    rows = found if wanted == "all" else found[(page - 1) * PAGE_SIZE : page * PAGE_SIZE]
    values = scene.book.values(score, group.partition)[rows]
    results = [row | {"score": value} for row, value in zip(listing(scene.book, rows), values.tolist(), strict=True)]
    return {"total": len(found), "page": page, "rows": results}


def card(scene: Scene) -> Block:
    _, score, group = _selection(scene)
    wanted = scene.params.get("trace", "")
    rows = np.flatnonzero(scene.book.study.table["id"] == wanted)
    if not len(rows):
        raise UserError(f"This study has no trace {wanted!r}.")
    return cards(scene.book, score, group.partition, rows)[0]


def _choices(scene: Scene) -> Iterator[Link]:
    for study in scene.studies:
        book = scene.open(study)
        for group in book.study.pools | book.study.groups:
            yield {"study": study, "group": group}
            yield from ({"study": study, "group": group, "score": score} for score in book.headline_scores)


PAGE = Page("traces", "Traces", "What happened in this answer?", view, _choices)
