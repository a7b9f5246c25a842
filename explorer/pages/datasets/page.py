"""The Datasets page: one score's curve on one dataset, beside the table of results. Every study takes this one path."""

from collections.abc import Iterator

from ...results import sentences
from ...scores.base import Scorer
from ...scores.evaluation import Evaluation
from ...scores.feature import ENTROPY
from ...study.shortcuts import possible_controls
from ...study.study import Group
from ..common import blocks as b
from ..common.blocks import Block, Link
from ..common.request import Page, PageRequest
from ..common.shapes import Choice
from . import results
from .breakdowns import breakdowns
from .detail import curve_panel, headline, offered_fallbacks, worth_fold
from .gain import gain_section
from .glossary import glossary
from .layers import by_layer


def view(request: PageRequest) -> list[Block]:
    evaluation, carried = request.evaluation, request.params.get("score", "")
    scorers = evaluation.scorers
    default = next((name for name, one in scorers.items() if carried in (score.id for score in one.detectors)), "")
    options = {name: scorer.label for name, scorer in scorers.items()}
    choice = request.choose("scorer", "Scored by", options, default, resets=["score", "baseline", "look", "fallback"])
    menus, scorer = [request.study_choice, choice], scorers[choice["value"]]
    return b.when_ready(lambda: _scored(request, scorer, menus), lambda: [b.controls(*menus), *_untrained(request)])


def _untrained(request: PageRequest) -> list[Block]:
    """Return what can be shown while probes train."""
    if not (scorer := request.evaluation.scorers.get("single")):
        return []
    intro = b.note("Meanwhile, here is a score that needs no training.")
    group = request.evaluation.study.datasets[0]
    return [intro, *headline(request, scorer.focus, group, ()), *curve_panel(request, scorer, scorer.focus, group)]


def _scored(request: PageRequest, scorer: Scorer, menus: list[Choice]) -> list[Block]:
    evaluation, study = request.evaluation, request.evaluation.study
    if not (datasets := results.covered(evaluation, scorer)):
        reason = evaluation.estimate(scorer.focus, study.datasets[0]).reason
        return [
            b.controls(*menus),
            b.warning(f"These scores cover no dataset here: {reason}. Choose another way of scoring."),
        ]
    added = request.choose_controls(possible_controls(study)) if request.exported is None else ()
    table_menus, chosen = results.choose_table(request, scorer, added)
    if (suffix := request.params.get("download")) in results.DOWNLOADS:
        request.choose("download", "File", {end: end for end in results.DOWNLOADS})
        return [results.saved_file(evaluation, chosen, str(suffix))]

    default = next((group for group in datasets if evaluation.estimate(scorer.focus, group).auroc.defined), datasets[0])
    unscored = [group.name for group in study.datasets if not evaluation.estimate(scorer.focus, group).n]
    group_menu, group = request.choose_group(study.listed_groups, default.name, left_out=unscored)
    options = {score.id: score.short for score in scorer.detectors}
    if request.exported is None and (carried := evaluation.scores.get(request.params.get("score", ""))):
        options.setdefault(carried.id, carried.label)
    score_menu = request.choose("score", "Score", options, scorer.focus.id, ["fallback"])
    score = evaluation.scores[score_menu["value"]]

    overview = results.overview(evaluation, request.to, chosen, score)
    return [
        b.controls(*menus, group_menu, score_menu),
        *headline(request, score, group, added, is_lucky=(group.name, score.label) in overview.lucky),
        *overview.sentences,
        b.columns(
            b.stack(*curve_panel(request, scorer, score, group), *worth_fold(evaluation, score, group)),
            b.stack(*overview.plot),
        ),
        b.note([*_how_scored(scorer), *_not_covered(evaluation, scorer, datasets)]),
        *by_layer(evaluation, group),
        table_menus,
        *overview.rest,
        *gain_section(evaluation, scorer, *datasets),
        *breakdowns(request, group),
        b.fold("Glossary", glossary(has_features=study.has(ENTROPY))),
        *request.credit(),
    ]


def _how_scored(scorer: Scorer) -> list[str]:
    """Return what the scores see, how they were scored, and what any of them costs beyond the first."""
    dearer = [score for score in scorer.detectors if score.cost != scorer.detectors[0].cost]
    costs = [f" {score.short} costs {score.cost}." for score in dearer if score.cost not in scorer.how]
    return [*map(sentences.what_it_sees, scorer.detectors), scorer.how, *costs]


def _not_covered(evaluation: Evaluation, scorer: Scorer, covered: list[Group]) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for group in evaluation.study.datasets:
        if group not in covered:
            reason = (
                "unreliable labels"
                if evaluation.study.info(group.name).caveat
                else evaluation.estimate(scorer.focus, group).reason
            )
            by_reason.setdefault(reason, []).append(group.name)
    return [f" Not in the results ({reason}): {', '.join(names)}." for reason, names in by_reason.items()]


def _choices(request: PageRequest) -> Iterator[Link]:
    for study in request.studies:
        evaluation = request.open(study)
        looks = [results.FIRST_LABEL, results.EVERY_LABEL] if len(evaluation.study.label_names) > 1 else []
        for scorer in evaluation.scorers.values():
            base = {"study": study, "scorer": scorer.id}
            yield base
            for group in evaluation.study.listed_groups:
                for score in dict.fromkeys([scorer.focus, *scorer.detectors]):
                    fallbacks = ["", *offered_fallbacks(request, evaluation, score, group)]
                    yield from (base | {"group": group.name, "score": score.id, "fallback": name} for name in fallbacks)
            for look in looks or [""]:
                yield from (base | {"look": look, "download": suffix} for suffix in ("", *results.DOWNLOADS))


PAGE = Page("datasets", "Datasets", "Where does the signal work?", view, _choices)
