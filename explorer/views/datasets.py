"""The Datasets page: AUROC per dataset and score, then one dataset in detail."""

from collections.abc import Iterator
from statistics import fmean

from explorer.analysis.audit import audit_truth
from explorer.analysis.book import Book
from explorer.analysis.scores import CONFIDENCE, Scorer
from explorer.data.features import FEATURES
from explorer.data.study import Group
from explorer.views import blocks as b
from explorer.views import figures, verdicts
from explorer.views.blocks import Block, Link, Text
from explorer.views.extras import extras
from explorer.views.results import report_record
from explorer.views.routing import detail
from explorer.views.scene import Page, Scene

MAX_OPEN_ROWS = 16
WEAK_BASELINE = 0.01


def view(scene: Scene) -> list[Block]:
    book = scene.book
    choice = scene.choose("scorer", "Scored by", {s.id: s.label for s in book.scorers.values()}, resets=["score"])
    scorer = book.scorers[choice["value"]]
    return [
        b.controls(scene.study_choice, choice),
        *b.when_ready(lambda: _results(scene, scorer)),
        b.fold("Glossary", _glossary()),
        *scene.credit(),
    ]


def _shown(book: Book, scorer: Scorer) -> list[Group]:
    focus = scorer.focus
    groups = list(book.study.groups.values())
    return [g for g in groups if book.estimate(focus, g).n or book.estimate(focus, g).reason.startswith("every")]


def _results(scene: Scene, scorer: Scorer) -> list[Block]:
    book = scene.book
    groups = _shown(book, scorer)
    if not groups:
        reason = book.estimate(scorer.focus, book.study.datasets[0]).reason
        return [b.warning(f"These scores cover no dataset here: {reason}. Choose another way of scoring.")]
    plotted = [g for g in groups if any(book.estimate(score, g).auroc.defined for score in scorer.scores)]
    default = (plotted or groups)[0].name
    choice = scene.choose("group", "Dataset or slice", {g.name: g.name for g in groups}, default)
    table = _table(scene, scorer, groups)
    return [
        b.finding(_finding(scene, scorer, groups)),
        *_simpler_baseline(scene, scorer, groups),
        *([_forests(scene, scorer, plotted)] if plotted else []),
        b.note([scorer.how, " 0.5 is chance. Select a row to see its curves. ", *_not_covered(book, scorer, groups)]),
        table if len(groups) <= MAX_OPEN_ROWS else b.fold("The same as a table", table),
        b.heading("One dataset in detail", anchor="detail"),
        *detail(scene, scorer, choice),
        *extras(scene, book.study.group(choice["value"])),
    ]


def _averaged(book: Book, scorer: Scorer, groups: list[Group]) -> list[Group]:
    datasets = [g for g in groups if g.partition == "dataset"] or groups
    return [
        g for g in datasets if book.estimate(scorer.focus, g).auroc.defined and not book.study.info(g.dataset).caveat
    ]


def _simpler_baseline(scene: Scene, scorer: Scorer, groups: list[Group]) -> list[Block]:
    """A weak baseline flatters the increment, so say when one untrained logprob beats the trained one."""
    book, usable = scene.book, _averaged(scene.book, scorer, groups)
    if not (usable and scorer.baseline and scorer.baseline.family == "logprob" and CONFIDENCE in book.scores):
        return []
    trained, alone = (
        fmean(book.estimate(score, g).auroc.value for g in usable)
        for score in (scorer.baseline, book.scores[CONFIDENCE])
    )
    text = (
        f"That baseline is weak here: the logprob probe averages {trained:.3f}, "
        f"and the first token's logprob alone, untrained, {alone:.3f}."
    )
    return [b.paragraph(text)] * (alone > trained + WEAK_BASELINE)


def _finding(scene: Scene, scorer: Scorer, groups: list[Group]) -> Text:
    book = scene.book
    focus, usable = scorer.focus, _averaged(book, scorer, groups)
    if not usable:
        why = book.estimate(focus, groups[0]).reason or book.study.info(groups[0].dataset).caveat
        return f"There is no AUROC to trust here: {why.rstrip('.')}. An AUROC needs both right and wrong answers."
    n_flagged = sum(bool(verdicts.flag(book, g)) for g in usable)
    flagged = f" The audit flags {n_flagged} of these datasets." * bool(n_flagged)
    if len(usable) == 1:
        estimate, flag = book.estimate(focus, usable[0]), verdicts.flag(book, usable[0])
        verdict = flag or verdicts.NAMES[audit_truth(book, usable[0], focus).verdict]
        inverted = ", which is inverted," * verdicts.is_inverted(estimate.auroc)
        return [
            f"{focus.label} ranks wrong answers above right ones with AUROC ",
            b.strong(b.with_bounds(estimate.auroc)),
            f"{inverted} on {estimate.n_wrong:,} wrong and {estimate.n - estimate.n_wrong:,} right. Confound audit: ",
            b.link(verdict, scene.to("confounds", group=usable[0].name, score=focus.id)),
            ".",
        ]
    mean = b.strong(b.number(fmean(book.estimate(focus, g).auroc.value for g in usable)))
    opening: list[b.Span] = [f"{focus.short} averages AUROC ", mean, f" over {len(usable)} datasets"]
    if not scorer.baseline:
        return [*opening, "." + flagged]
    gains = [gain for g in usable if (gain := book.increment(focus, scorer.baseline, g)).defined]
    above, below = sum(gain.low > 0 for gain in gains), sum(gain.high < 0 for gain in gains)
    mean_gain = b.strong(b.number(fmean(gain.value for gain in gains) if gains else float("nan"), "+.3f"))
    against = (
        f" against {scorer.baseline.short}: clearly better on {above or 'none'}, clearly worse on {below or 'none'}."
    )
    return [*opening, ", ", mean_gain, against + flagged]


def _detail_link(scene: Scene, scorer: Scorer, group: Group) -> Link:
    return scene.to("datasets", scorer=scorer.id, group=group.name, at="detail")


def _forests(scene: Scene, scorer: Scorer, groups: list[Group]) -> Block:
    book, labels = scene.book, [group.name for group in groups]
    links = [_detail_link(scene, scorer, group) for group in groups]
    series = [
        figures.Series(score.short, figures.style_of(score, i), [book.estimate(score, g).auroc for g in groups])
        for i, score in enumerate(scorer.scores)
    ]
    x = figures.auroc_axis([interval for one in series for interval in one.intervals])
    flags = [verdicts.flag(book, group) for group in groups]
    aurocs = figures.forest(
        "Ranking wrong answers above right ones", labels, series, x, reference=0.5, links=links, flags=flags
    )
    if not (scorer.challenger and scorer.baseline):
        return aurocs
    gains = [book.increment(scorer.challenger, scorer.baseline, group) for group in groups]
    style = figures.style_of(scorer.challenger, scorer.scores.index(scorer.challenger))
    increments = figures.forest(
        "The increment, paired on the same rows",
        labels,
        [figures.Series(f"{scorer.challenger.short} \u2212 {scorer.baseline.short}", style, gains)],
        figures.axis("AUROC gained, with 95% interval"),
        reference=0,
        links=links,
        flags=flags,
        room_for=len(series),
    )
    return b.columns(aurocs, increments)


def _not_covered(book: Book, scorer: Scorer, shown: list[Group]) -> list[str]:
    focus = scorer.focus
    by_reason: dict[str, list[str]] = {}
    for group in book.study.groups.values():
        if group not in shown:
            by_reason.setdefault(book.estimate(focus, group).reason, []).append(group.name)
    unreliable = [g.name for g in shown if book.study.info(g.dataset).caveat]
    lines = [f"Not shown ({reason}): {', '.join(names)}. " for reason, names in by_reason.items()]
    return lines + [f"Left out of averages, as their labels are unreliable: {', '.join(unreliable)}."] * bool(
        unreliable
    )


def _table(scene: Scene, scorer: Scorer, groups: list[Group]) -> Block:
    book, focus = scene.book, scorer.focus
    rows, csv = [], []
    for group in groups:
        estimate = book.estimate(focus, group)
        traces = scene.to("traces", group=group.name, score=focus.id, scored="1")
        audit = scene.to("confounds", group=group.name, score=focus.id)
        how: b.Span = {"text": book.how_scored(focus, group), "style": "under"}
        row: list[Text] = [
            [b.link(group.name, _detail_link(scene, scorer, group)), *verdicts.badge(book, group, audit), how],
            b.link(f"{estimate.n:,}", traces),
            b.link(f"{estimate.n_wrong:,}", traces | {"outcome": "wrong"}) if estimate.n else "",
            f"{estimate.n_left_out:,}",
        ]
        for score in scorer.scores:
            own = book.estimate(score, group)
            other_n: list[b.Span] = [{"text": f"n = {own.n:,}", "style": "under"}] * (own.n != estimate.n)
            row.append(verdicts.auroc_cell(own.auroc, own.reason) + other_n)
            csv.append(report_record(book, score, group))
        if scorer.challenger and scorer.baseline:
            gain = book.increment(scorer.challenger, scorer.baseline, group)
            row.append(b.interval_cell(gain, "+.3f"))
            record = csv[scorer.scores.index(scorer.challenger) - len(scorer.scores)]
            record |= b.interval_fields("increment", gain)
        rows.append(row)
    names = [f"{s.short} (cost: {s.cost})" if scorer.id == "rivals" else s.short for s in scorer.scores]
    header = ["Dataset", "Scored", "Wrong", "Left out", *names, *["Increment"] * bool(scorer.baseline)]
    return b.table("AUROC by dataset", header, rows, csv)


def _glossary() -> Block:
    terms = {
        "AUROC": "The chance that a random wrong answer scores above a random right one. Ties count half.",
        "Lens": "A readout of what a layer is disposed to say, as a ranking of the whole vocabulary.",
        "Band, or workspace": "The middle half of the model's layers, where the lens is read.",
        "Logprob family": "Four features of the model's own output probabilities.",
        "Workspace family": "Up to 27 features of the lens readout. Combined is both families.",
        "Increment": "One score's AUROC less another's, on the same rows.",
        "Left out": "Rows with no label, or without this score.",
    }
    rows: list[list[Text]] = [[term, meaning] for term, meaning in terms.items()]
    rows += [[[f.label, {"text": name, "style": "under"}], f.meaning] for name, f in FEATURES.items()]
    return b.table("Terms and features", ["Term", "Meaning"], rows) | {"prose": True}


def _choices(scene: Scene) -> Iterator[Link]:
    for study in scene.studies:
        book = scene.open(study)
        for scorer in book.scorers.values():
            yield {"study": study, "scorer": scorer.id}
            yield from ({"study": study, "scorer": scorer.id, "group": g.name} for g in _shown(book, scorer))


PAGE = Page("datasets", "Datasets", "Where does the signal work?", view, _choices)
