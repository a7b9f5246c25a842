"""The Traces page. Its filters, its figures and its list are worked out in the browser, from the study's parts."""

from collections.abc import Iterator

import numpy as np

from ...errors import UserError
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...scores.feature import ENTROPY
from ...scores.quadrants import QUADRANT
from ...study.study import Group
from ..common import blocks as b
from ..common import filters
from ..common.blocks import Block, Link
from ..common.request import Page, PageRequest
from ..common.shapes import Card, Choice, TraceBrowser
from .cards import cards
from .facets import facets_of
from .parts import SHARD_SIZE
from .selection import audit_blocks


def listed_groups(evaluation: Evaluation) -> list[Group]:
    return [*evaluation.study.pools.values(), *evaluation.study.listed_groups]


def _selection(request: PageRequest) -> tuple[list[Choice], Detector, Group]:
    """The page opens on the source's own score, or on the mean entropy, which every row has and needs no training."""
    evaluation = request.evaluation
    choice, group = request.choose_group(listed_groups(evaluation))
    untrained = evaluation.default_score if "columns" in evaluation.scorers else evaluation.scores.get(ENTROPY)
    score_choice, score = request.choose_score(untrained or evaluation.default_score)
    return [request.study_choice, choice, score_choice], score, group


def view(request: PageRequest) -> list[Block]:
    choices, score, group = _selection(request)
    return [b.controls(*choices), *b.when_ready(lambda: _browser(request.evaluation, score, group)), *request.credit()]


def _browser(evaluation: Evaluation, score: Detector, group: Group) -> list[Block]:
    study, blocks = evaluation.study, []
    if caveat := study.info(group.dataset).caveat or study.info(group.dataset).score_caveat:
        blocks.append(b.warning(caveat))
    if not len(evaluation.scored_rows(group, score)) and len(evaluation.scored_rows(group)):
        blocks.append(b.warning(f"No row here has this score: {score.why_unscored(study, group)}. Choose another."))
    presets = []
    if (confidence := filters.confidence_of(evaluation)) and study.is_sound[group.rows].any():
        wanted = {"score": confidence.id, "outcome": "wrong", "column": filters.CONFIDENCE, "value": filters.CONFIDENT}
        meaning = f"Wrong answers in the more confident half of their own dataset, by {confidence.label}."
        presets.append(("Confidently wrong", wanted | {"sort": "safest"}, meaning))
    browser = TraceBrowser(
        type="traces",
        group=group.name,
        score=score.id,
        score_label=score.label,
        direction=score.direction,
        widening=score.widening,
        partition=group.partition,
        shard_size=SHARD_SIZE,
        has_text=study.has_text,
        has_references=bool((study.table["reference"][group.rows] != "").any()),
        facets=facets_of(evaluation, group),
        score_columns=[filters.CONFIDENCE, QUADRANT],
        presets=presets,
    )
    return [*blocks, browser, b.note(f"Each row is a trace: one answer, with its grade and its score. {score.how}")]


def card(request: PageRequest) -> Card:
    """Return the card of the trace that the request names."""
    _, score, group = _selection(request)
    wanted = request.params.get("trace", "")
    rows = np.flatnonzero(request.evaluation.study.table["id"] == wanted)
    if not len(rows):
        raise UserError(f"This study has no trace {wanted!r}.")
    return cards(request.evaluation, score, group.partition, rows)[0]


def audit_selection(request: PageRequest, selected: str) -> list[Block]:
    _, score, group = _selection(request)
    values, controls = request.evaluation.values(score, group.partition), request.params.get("control", "")
    return audit_blocks(request.evaluation.study, values, score.widening, selected, controls)


def _choices(request: PageRequest) -> Iterator[Link]:
    for study in request.studies:
        evaluation = request.open(study)
        for group in listed_groups(evaluation):
            yield from (
                {"study": study, "group": group.name, "score": score} for score in ("", *evaluation.headline_scores)
            )


PAGE = Page("traces", "Traces", "Where is the model wrong, and does the score know?", view, _choices)
