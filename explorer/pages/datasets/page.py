"""The Datasets page: AUROC per dataset and score, then one dataset in detail."""

from collections.abc import Iterator
from functools import cache
from statistics import fmean

from ...plots import figures, palette
from ...published import atlas, frank
from ...results import sentences
from ...results.audits import audit
from ...results.records import score_record
from ...scores.base import Scorer
from ...scores.evaluation import Evaluation
from ...scores.feature import CONFIDENCE, ENTROPY
from ...store.memo import memoized
from ...study.features import FEATURES
from ...study.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.request import Links, Page, PageRequest
from .breakdowns import breakdowns
from .detail import detail, offered_fallbacks
from .layers import by_layer
from .results import results
from .second_looks import offered, second_looks

WEAK_BASELINE = 0.01
OWN_SCORES = "columns"
QUESTIONS = {frank.NAME: "Which factuality metrics survive?", atlas.NAME: "Which models know when they are wrong?"}


def view(request: PageRequest) -> list[Block]:
    evaluation = request.evaluation
    choice = request.choose(
        "scorer",
        "Scored by",
        {s.id: s.label for s in evaluation.scorers.values()},
        resets=["score", "baseline", "look"],
    )
    scorer = evaluation.scorers[choice["value"]]
    others = [name for name in QUESTIONS if name in request.studies and name != request.study_choice["value"]]
    questions = b.buttons([(QUESTIONS[name], {"page": "datasets", "study": name}) for name in others])
    return [
        {"type": "row", "blocks": [b.controls(request.study_choice, choice), *([questions] if others else [])]},
        *b.when_ready(lambda: _results(request, scorer), lambda: _untrained(request)),
        b.fold("Glossary", _glossary(has_features=evaluation.study.has(ENTROPY))),
        *request.credit(),
    ]


def _untrained(request: PageRequest) -> list[Block]:
    """What can be shown while probes train."""
    if not (scorer := request.evaluation.scorers.get("single")) or not (groups := _shown(request.evaluation, scorer)):
        return []
    intro = "Meanwhile, here are the scores that need no training. "
    return [
        b.paragraph([intro, *_finding(request, scorer, groups)]),
        _forests(request.evaluation, request.to, scorer, *groups),
    ]


def _shown(evaluation: Evaluation, scorer: Scorer) -> list[Group]:
    """Return the listed groups that this scorer covers, or that have only one outcome."""
    focus, groups = scorer.focus, evaluation.study.listed_groups
    return [
        g for g in groups if evaluation.estimate(focus, g).n or evaluation.estimate(focus, g).reason.startswith("every")
    ]


def _results(request: PageRequest, scorer: Scorer) -> list[Block]:
    evaluation = request.evaluation
    groups = _shown(evaluation, scorer)
    if not groups:
        reason = evaluation.estimate(scorer.focus, evaluation.study.datasets[0]).reason
        return [b.warning(f"These scores cover no dataset here: {reason}. Choose another way of scoring.")]
    plotted = [g for g in groups if any(evaluation.estimate(score, g).auroc.defined for score in scorer.detectors)]
    default = (plotted or groups)[0].name
    study = evaluation.study
    names = [
        name
        for name, g in study.groups.items()
        if g in groups or (g not in study.listed_groups and name == request.params.get("group"))
    ]
    choice = request.choose(
        "group", "Dataset or slice", {name: name for name in names}, default, elsewhere=study.groups
    )
    group = study.group(choice["value"])
    overview = results(request, scorer) if scorer.id == OWN_SCORES else _overview(request, scorer, groups, plotted)
    return [
        *overview,
        *by_layer(evaluation, group),
        b.heading("What acting on a score gains", anchor="detail"),
        *detail(request, scorer, choice),
        *breakdowns(request, group),
        *([] if scorer.id == OWN_SCORES else second_looks(request, scorer)),
    ]


def _overview(request: PageRequest, scorer: Scorer, groups: list[Group], plotted: list[Group]) -> list[Block]:
    """Return the sentence, the forests and the table for a built-in scorer."""
    evaluation = request.evaluation
    table = _table(evaluation, request.to, scorer, *groups)
    how = f" 0.5 is chance. Under each name is the audit's finding for {scorer.focus.short}. "
    names = "".join(map(sentences.what_it_sees, scorer.detectors))
    return [
        b.finding(_finding(request, scorer, groups)),
        *_simpler_baseline(request, scorer, groups),
        *([_forests(evaluation, request.to, scorer, *plotted)] if plotted else []),
        b.note([names, scorer.how, how, "Select a row for its curves. ", *_not_covered(evaluation, scorer, groups)]),
        b.fold("The same as a table", table),
    ]


def _averaged(evaluation: Evaluation, scorer: Scorer, groups: list[Group]) -> list[Group]:
    datasets = [g for g in groups if g.partition == "dataset"] or groups
    return [
        g
        for g in datasets
        if evaluation.estimate(scorer.focus, g).auroc.defined and not evaluation.study.info(g.dataset).caveat
    ]


def _simpler_baseline(request: PageRequest, scorer: Scorer, groups: list[Group]) -> list[Block]:
    """A weak baseline flatters the increment, so say when one untrained logprob beats the trained one."""
    evaluation, usable = request.evaluation, _averaged(request.evaluation, scorer, groups)
    if not (usable and scorer.baseline and scorer.baseline.family == "logprob" and CONFIDENCE in evaluation.scores):
        return []
    trained, alone = (
        fmean(evaluation.estimate(score, g).auroc.value for g in usable)
        for score in (scorer.baseline, evaluation.scores[CONFIDENCE])
    )
    text = (
        f"That baseline is weak here: the logprob probe averages {trained:.3f}, "
        f"and the first token's logprob alone, untrained, {alone:.3f}."
    )
    return [b.paragraph(text)] if alone > trained + WEAK_BASELINE else []


def _finding(request: PageRequest, scorer: Scorer, groups: list[Group]) -> list[b.Span]:
    evaluation = request.evaluation
    focus, usable = scorer.focus, _averaged(evaluation, scorer, groups)
    if not usable:
        why = evaluation.estimate(focus, groups[0]).reason or evaluation.study.info(groups[0].dataset).caveat
        return [f"There is no AUROC to trust here: {why.rstrip('.')}. An AUROC needs both right and wrong answers."]
    if len(usable) == 1:
        estimate, result = evaluation.estimate(focus, usable[0]), audit(evaluation, focus, usable[0])
        return [
            f"{focus.label} ranks wrong answers above right ones with AUROC ",
            b.strong(b.with_bounds(estimate.auroc)),
            f" on {estimate.n_wrong:,} wrong and {estimate.n - estimate.n_wrong:,} right. ",
            badges.finding_badge(result, request.to("confounds", group=usable[0].name, score=focus.id)),
            f" {sentences.sentence(result)}",
        ]
    flagged = f" Audited, it {sentences.tally(audit(evaluation, focus, g).finding for g in usable)}."
    mean = b.strong(b.number(fmean(evaluation.estimate(focus, g).auroc.value for g in usable)))
    opening: list[b.Span] = [f"{focus.short} averages AUROC ", mean, f" over {len(usable)} datasets"]
    if not scorer.baseline:
        return [*opening, "." + flagged]
    gains = [gain for g in usable if (gain := evaluation.increment(focus, scorer.baseline, g)).defined]
    above, below = sum(gain.low > 0 for gain in gains), sum(gain.high < 0 for gain in gains)
    mean_gain = b.strong(b.number(fmean(gain.value for gain in gains) if gains else float("nan"), "+.3f"))
    against = (
        f" against {scorer.baseline.short}: clearly better on {above or 'none'}, clearly worse on {below or 'none'}."
    )
    return [*opening, ", ", mean_gain, against + flagged]


def _detail_link(to: Links, scorer: Scorer, group: Group) -> Link:
    return to("datasets", scorer=scorer.id, group=group.name, at="detail")


@memoized
def _forests(evaluation: Evaluation, to: Links, scorer: Scorer, *groups: Group) -> Block:
    labels = [group.name for group in groups]
    links = [_detail_link(to, scorer, group) for group in groups]
    styles = dict(zip(scorer.detectors, figures.styles_of([score.family for score in scorer.detectors]), strict=True))
    series = [
        figures.Series(
            score.short,
            style,
            [evaluation.estimate(score, group).auroc for group in groups],
            [badges.flag(evaluation, score, group).text for group in groups],
        )
        for score, style in styles.items()
    ]
    x = figures.auroc_axis([interval for one in series for interval in one.intervals])
    flags = [badges.flag(evaluation, scorer.focus, group) for group in groups]
    aurocs = figures.forest(
        f"{scorer.label} scores, with the findings for {scorer.focus.short}",
        labels,
        series,
        x,
        reference=0.5,
        links=links,
        flags=flags,
    )
    if not (scorer.challenger and scorer.baseline):
        return aurocs
    gains = [evaluation.increment(scorer.challenger, scorer.baseline, group) for group in groups]
    style = styles[scorer.challenger]
    increments = figures.forest(
        f"{scorer.challenger.short} less {scorer.baseline.short}, on the same rows",
        labels,
        [figures.Series(f"{scorer.challenger.short} \u2212 {scorer.baseline.short}", style, gains)],
        figures.axis("AUROC gained, with 95% interval"),
        reference=0,
        links=links,
        # That a score survives says nothing of its increment, so only the warnings are repeated.
        flags=[flag if flag.colour == palette.WRONG else figures.Flag("\u00a0") for flag in flags],
        room_for=len(series),
    )
    return b.columns(aurocs, increments)


def _not_covered(evaluation: Evaluation, scorer: Scorer, shown: list[Group]) -> list[str]:
    focus = scorer.focus
    by_reason: dict[str, list[str]] = {}
    for group in evaluation.study.listed_groups:
        if group not in shown:
            by_reason.setdefault(evaluation.estimate(focus, group).reason, []).append(group.name)
    unreliable = [g.name for g in shown if evaluation.study.info(g.dataset).caveat]
    lines = [f"Not shown ({reason}): {', '.join(names)}. " for reason, names in by_reason.items()]
    if unreliable:
        lines.append(f"Left out of averages, as their labels are unreliable: {', '.join(unreliable)}.")
    return lines


@memoized
def _table(evaluation: Evaluation, to: Links, scorer: Scorer, *groups: Group) -> Block:
    focus = scorer.focus
    rows, csv = [], []
    for group in groups:
        estimate = evaluation.estimate(focus, group)
        traces = to("traces", group=group.name, score=focus.id, scored="1")
        how = b.under(evaluation.how_scored(focus, group))
        row: list[Text] = [
            [b.link(group.name, _detail_link(to, scorer, group)), how],
            b.link(f"{estimate.n:,}", traces),
            b.link(f"{estimate.n_wrong:,}", traces | {"outcome": "wrong"}) if estimate.n else "",
            f"{estimate.n_left_out:,}",
        ]
        for score in scorer.detectors:
            own = evaluation.estimate(score, group)
            other_n: list[b.Span] = [b.under(f"n = {own.n:,}")] if own.n != estimate.n else []
            audited = to("confounds", group=group.name, score=score.id)
            row.append(badges.audited_cell(evaluation, score, group, audited) + other_n)
            csv.append(dict(score_record(evaluation, score, group)))
        if scorer.challenger and scorer.baseline:
            gain = evaluation.increment(scorer.challenger, scorer.baseline, group)
            row.append(b.interval_cell(gain, "+.3f"))
            record = csv[scorer.detectors.index(scorer.challenger) - len(scorer.detectors)]
            record |= b.interval_fields("increment", gain)
        rows.append(row)
    names = [f"{s.short} (cost: {s.cost})" if scorer.id == "rivals" else s.short for s in scorer.detectors]
    header = ["Dataset", "Scored", "Wrong", "Left out", *names]
    if scorer.baseline:
        header.append("Increment")
    return b.table("AUROC by dataset", header, rows, csv)


@cache
def _glossary(*, has_features: bool) -> Block:
    terms = {
        "AUROC": "The chance that a random wrong answer scores above a random right one. Ties count half.",
        "Adjusted AUROC": "The AUROC among answers that are alike in task, answer, truth and length.",
        "Finding": "Whether an AUROC is still there once it is adjusted.",
        "Slice": "A task, or a kind of question, within a dataset.",
        "Increment, or gain": "One score's AUROC less another's, on the same rows.",
        "PRR": "How much accuracy is gained by rejecting the riskiest answers, as a share of the most that could be.",
        "Out of fold": "Each answer was scored by a probe that was not trained on it.",
        "Holm's correction": "It makes each test stricter, so that making many does not produce a lucky result.",
        "Left out": "Rows with no label, or without this score.",
    }
    if has_features:
        terms |= {
            "Lens": "A readout of what a layer is disposed to say, as a ranking of the whole vocabulary.",
            "Band, or workspace": "The middle half of the model's layers, where the lens is read.",
            "Logprob family": "Four features of the model's own output probabilities.",
            "Workspace family": "Up to 27 features of the lens readout. Combined is both families.",
        }
    rows: list[list[Text]] = [[term, meaning] for term, meaning in terms.items()]
    if has_features:
        rows += [[[f.label, b.under(name)], f.meaning] for name, f in FEATURES.items()]
    return b.table("Terms", ["Term", "Meaning"], rows, prose=True)


def _choices(request: PageRequest) -> Iterator[Link]:
    for study in request.studies:
        evaluation = request.open(study)
        for scorer in evaluation.scorers.values():
            base = {"study": study, "scorer": scorer.id}
            yield base
            for group in evaluation.study.listed_groups:
                names = offered_fallbacks(request, evaluation, scorer, group) or [""]
                yield from (base | {"group": group.name, "fallback": name} for name in names)
        if len(evaluation.scorers) == 1:
            yield from ({"study": study, "score": score} for score in evaluation.headline_scores)
        yield from ({"study": study, "look": look} for look in offered(evaluation))


PAGE = Page("datasets", "Datasets", "Where does the signal work?", view, _choices)
