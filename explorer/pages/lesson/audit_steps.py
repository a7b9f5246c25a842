"""The Lesson's last steps: other shortcuts, the confound in the campaign, a score that survives, and real metrics."""

from dataclasses import replace

from ...audit.findings import Finding
from ...audit.shortcuts import ANSWER, SLICE, TRUTH
from ...formatting import listed
from ...plots import figures, palette
from ...plots.audit import checks_figure
from ...plots.results import ForestRow, forest_figure
from ...published import campaign, frank
from ...published.named_studies import STARTER
from ...published.upstream import published
from ...results.audits import audit
from ...results.warnings import CONTAINS_FIXED_TRUTH, FIXED_TRUTH, dataset_facts
from ...scores.evaluation import Evaluation
from ...stats.intervals import Interval
from ...study.features import FAMILY_INPUTS
from ...study.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.request import PageRequest
from ..common.shapes import Block, Link, Option, Text
from . import frank_summary
from .probe_steps import PROBE

TRUTHS = {
    "fixed": ("Truth never changes", (palette.WRONG, "x")),
    "mixed": ("Truth often the same", (palette.LOGPROB, "diamond")),
    "varying": ("Truth varies", (palette.WORKSPACE, "circle")),
}
EXPLAINED = (SLICE, ANSWER, TRUTH, "length")


def _audited(evaluation: Evaluation, name: str, story: str, score: str = PROBE) -> list[Block]:
    """Return a story, in which {} stands for the AUROC, and the chart of the audit behind it."""
    result = audit(evaluation, evaluation.scores[score], evaluation.study.group(name))
    to = {"page": "confounds", "study": STARTER, "group": name, "score": score}
    text: Text = [story.format(b.number(result.plain.value, ".2f")), " ", badges.finding_badge(result, to)]
    # The Lesson shows the checks that it has explained. The link leads to the rest.
    shown = replace(result, checks=[check for check in result.checks if check.name in EXPLAINED])
    title = f"AUROC on all {len(result.score)} answers, then among similar ones"
    return [b.paragraph(text), checks_figure(shown, [to] * (1 + len(shown.checks)), title=title, has_key=False)]


def other_shortcuts(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    """Return the step in which a probe reads the truth, or a refusal."""
    truth = (
        "Half of these statements about numbers are true, and a probe scores {}. But the model always says yes, so it "
        "is wrong exactly when the statement is false. A probe that only spots false statements would score as well, "
        "and would fail once the model said no. With no wrong and right answer that share a truth, we cannot tell."
    )
    refusal = (
        "Some of these questions cannot be answered from their text, and a probe scores {}. It sees whether the model "
        "is about to refuse. Each row below compares only answers that are alike in one way. Under \u201cSame "
        "answer\u201d, where all refusals count as one, it falls to chance, which is 0.5."
    )
    options: list[Option] = [
        {"label": "The truth", "blocks": _audited(evaluation, "number_check", truth)},
        {"label": "A refusal", "blocks": _audited(evaluation, "answerability", refusal)},
    ]
    return [{"type": "reveal", "ask": "A probe can also read", "options": options}]


def survivor(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    """Return the step on the starter study's probe whose adjusted AUROC has the highest lower bound."""
    scores, groups = evaluation.scorers["in_domain"].detectors, evaluation.study.datasets
    audits = {(score, group.name): audit(evaluation, score, group) for score in scores for group in groups}
    surviving = [key for key, result in audits.items() if result.finding is Finding.SURVIVES]
    # After the earlier steps, a check that only informs and is not above chance would read as a failure.
    complete = [key for key in surviving if all(check.interval.low > 0.5 for check in audits[key].checks)]
    score, name = max(complete, key=lambda key: audits[key].adjusted.low)
    lowest = min(check.auroc for check in audits[score, name].checks)
    story = (
        f"A second probe sees {FAMILY_INPUTS[score.family]}. On {name.replace('_', ' ')} it scores {{}}. It stays "
        f"clearly above chance under each check below, and under all at once. The lowest figure is {lowest:.2f}. "
        f"It passes on {sum(own == score for own, _ in surviving)} of our {len(groups)} datasets."
    )
    return [
        *_audited(evaluation, name, story, score.id),
        b.note(evaluation.study.about.credit),
    ]


def published_metrics(request: PageRequest, _: Evaluation) -> list[Block]:
    """Return the last step, on FRANK. It is drawn from a shipped summary, so that it needs no download."""
    summary = frank_summary.shipped()
    rows = [
        ForestRow(name, Interval(*own["plain"]), Interval(*own["adjusted"]), Finding(own["finding"]))
        for name, own in summary["metrics"].items()
    ]
    failing = [row for row in rows if row.finding is Finding.SHORTCUT]
    falls = listed([f"{row.name} falls from {row.plain.value:.2f} to {row.adjusted.value:.2f}" for row in failing])
    story = [
        "FRANK is a benchmark of metrics that find factual errors in summaries. Here are four. Some summarising "
        "systems err far more than others, so a metric can look good by telling the systems apart. ",
        b.strong(f"Compare only summaries by the same system, and {falls}."),
    ]
    links = [("Audit your own file", {"page": "upload"})]
    if frank.NAME in request.studies:
        links.append(("See all the metrics", {"page": "datasets", "study": frank.NAME}))
    title = f"AUROC on {summary['n']:,} summaries: plain, and adjusted for the system"
    source = f"FRANK's authors noted this confound themselves. {summary['credit']}"
    return [b.paragraph(story), forest_figure(title, rows), b.buttons(links), b.note(source)]


def _kind_of_truth(evaluation: Evaluation, group: Group) -> str:
    warnings = dataset_facts(evaluation.study, evaluation.scored_rows(group)).warnings
    return "fixed" if FIXED_TRUTH in warnings else "mixed" if CONTAINS_FIXED_TRUTH in warnings else "varying"


def _computed(evaluation: Evaluation) -> list[tuple[str, Interval, str, str, Link]]:
    study, score = evaluation.study, evaluation.scores[PROBE]
    return [
        (
            group.name.removeprefix("stage2/"),
            auroc,
            _kind_of_truth(evaluation, group),
            badges.flag(evaluation, score, group).text,
            {"page": "confounds", "study": campaign.NAME, "group": group.name, "score": PROBE},
        )
        for group in study.groups.values()
        if study.info(group.dataset).cohort == "stage2" and (auroc := evaluation.estimate(score, group).auroc).defined
    ]


def _as_published() -> list[Block]:
    rows = [
        (f"{row['dataset']}/{row['slice']}".removesuffix("/all"), Interval(row["auroc"]), row["truth"], "", Link())
        for row in published()["in_domain_auroc"]
    ]
    how = [
        "Figures as published by solarkyle, with no intervals. To recompute the figures, run ",
        b.code("python app.py fetch"),
    ]
    return _tasks("Published", rows, b.note([*how, "."]))


def _tasks(label: str, rows: list[tuple[str, Interval, str, str, Link]], source: Block) -> list[Block]:
    """Each row is a task's name, AUROC, kind of truth, finding and link."""
    names, points, truths, notes, links = zip(*rows, strict=True)
    names = tuple(name.replace("legal_hallucinations", "legal").replace("/", ": ") for name in names)

    def spread(truth: str) -> str:
        values = [point.value for point, own in zip(points, truths, strict=True) if own == truth]
        return " to ".join(dict.fromkeys(f"{end(values):.2f}" for end in (min, max))) if values else b.UNDEFINED

    def chart(series: list[figures.Series]) -> Block:
        data, x = [figures.points(one, names, 0, size=10) for one in series], figures.axis("AUROC", range=[0.2, 1.03])
        title = f"{label}: a probe's AUROC on each task"
        return figures.by_rows(title, names, data, x, reference=0.5, row_height=24, links=[*filter(None, links)])

    by_truth = [
        figures.Series(
            name, style, [p if own == truth else Interval() for p, own in zip(points, truths, strict=True)], notes
        )
        for truth, (name, style) in TRUTHS.items()
    ]
    opening = (
        f"A study that had published its plan in advance ran such probes on {campaign.N_TRACES:,} answers by Gemma."
    )
    opening += " Some look superb."
    moral = f"Where the right answer never changes, they score {spread('fixed')}. Where it varies, {spread('varying')}."
    plain = figures.Series("Each task", (palette.MUTED, "circle"), points, notes)
    options: list[Option] = [
        {"label": "The scores", "blocks": [b.paragraph(opening), chart([plain])]},
        {
            "label": "Where the truth never changes",
            "blocks": [b.paragraph([b.strong(moral), " The authors caught this themselves."]), chart(by_truth)],
        },
    ]
    return [{"type": "reveal", "ask": "Show", "options": options}, source]


def in_the_campaign(request: PageRequest, _: Evaluation) -> list[Block]:
    """Return the step on the Gemma campaign: computed if its files are at hand, and else as published."""

    def computed() -> list[Block]:
        evaluation = request.open(campaign.NAME)
        if campaign.LEGAL + "/case_existence" not in evaluation.study.groups:
            return _as_published()
        how = "Computed here, each answer by a probe that was not trained on it. Select a point for its audit."
        return _tasks("Computed", _computed(evaluation), b.note(f"{how} {evaluation.study.about.credit}"))

    return b.when_ready(computed, _as_published) if campaign.NAME in request.studies else _as_published()
