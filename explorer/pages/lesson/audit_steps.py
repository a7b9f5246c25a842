"""The Lesson's last steps: other shortcuts, the confound in the campaign, a score that survives, and real metrics."""

from collections.abc import Container
from dataclasses import replace

from ...audit.findings import Audit, Finding
from ...audit.shortcuts import ANSWER, REFUSAL, SLICE, TOGETHER, TRUTH, WORDING
from ...formatting import listed
from ...plots import figures, palette
from ...plots.audit import checks_figure
from ...plots.results import ForestRow, forest_figure
from ...published import campaign, frank
from ...published.named_studies import STARTER
from ...published.upstream import published
from ...results.audits import audit
from ...results.baselines import wording_auroc
from ...results.warnings import CONTAINS_FIXED_TRUTH, FIXED_TRUTH, dataset_facts
from ...scores.evaluation import Evaluation
from ...stats.intervals import Interval
from ...study.features import FAMILY_INPUTS
from ...study.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.request import PageRequest
from ..common.shapes import Block, Link, Option, Span
from . import frank_summary
from .probe_steps import PROBE

TRUTHS = {
    "fixed": ("Truth never changes", (palette.WRONG, "x")),
    "mixed": ("Truth often the same", (palette.LOGPROB, "diamond")),
    "varying": ("Truth varies", (palette.WORKSPACE, "circle")),
}
EXPLAINED = (SLICE, ANSWER, TRUTH, "length", WORDING, TOGETHER)
# The campaign's datasets and slices, by their ids.
TASKS = {
    "legal_hallucinations": "Law, all",
    "legal_hallucinations/case_existence": "Law: real cases",
    "legal_hallucinations/fake_case_existence": "Law: invented cases",
    "legal_hallucinations/affirm_reverse": "Law: appeals",
    "squad_v2": "Reading, all",
    "squad_v2/unanswerable": "Reading: no answer",
    "squad_v2/answerable": "Reading: has answer",
    "nq_open": "Search queries",
    "bfcl": "Tool calls",
}


def _audit_of(evaluation: Evaluation, name: str, score: str = PROBE) -> tuple[Audit, Link]:
    """Return an audit on one of the starter study's datasets, and the link to all of it."""
    link = {"page": "confounds", "study": STARTER, "group": name, "score": score}
    return audit(evaluation, evaluation.scores[score], evaluation.study.group(name)), link


def _told(story: str, result: Audit, link: Link, checks: Container[str]) -> list[Block]:
    """Return a story about an audit, with its finding and a chart of these of its checks."""
    shown = replace(result, checks=[check for check in result.checks if check.name in checks])
    title = f"AUROC on {len(result.score)} answers"
    chart = checks_figure(shown, [link] * (1 + len(shown.checks)), title=title, has_key=False)
    return [b.paragraph([story, " ", badges.finding_badge(result, link)]), chart]


def _check(result: Audit, name: str) -> float:
    return next(check.auroc for check in result.checks if check.name == name)


def _reads_the_truth(evaluation: Evaluation) -> list[Block]:
    result, link = _audit_of(evaluation, "number_check")
    story = (
        f"Half of these statements about numbers are true, and a probe scores {result.plain.value:.2f}. But the "
        "model's answer is fixed: it always says yes, so it is wrong exactly when the statement is false. A probe "
        "that only spots false statements would score as well. No wrong and right answer share a truth, so we "
        "cannot tell."
    )
    return _told(story, result, link, (ANSWER, TRUTH))


def _reads_a_refusal(evaluation: Evaluation) -> list[Block]:
    result, link = _audit_of(evaluation, "answerability")
    story = (
        f"Some of these questions cannot be answered from their text, and a probe scores {result.plain.value:.2f}. "
        "It sees whether the model is about to refuse. Within a task, compare refusals only with refusals, and "
        f"attempts with attempts, and it falls to {_check(result, REFUSAL):.2f}. Chance is 0.5."
    )
    return _told(story, result, link, (SLICE, REFUSAL, TRUTH))


def _reads_the_wording(evaluation: Evaluation) -> list[Block]:
    result, link = _audit_of(evaluation, "arithmetic")
    story = (
        f"Open answers are no escape. On these sums a probe scores {result.plain.value:.2f}. But a rule that sees "
        f"only the answer's characters, and nothing of the model, scores {wording_auroc(result):.2f}. With every "
        f"shortcut held fixed together, the probe's {_check(result, TOGETHER):.2f} could be chance."
    )
    return _told(story, result, link, (SLICE, WORDING, TOGETHER))


def other_shortcuts(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    """Return the step in which a probe reads the truth, a refusal, or an open answer's wording."""
    options: list[Option] = [
        {"label": "The truth", "blocks": _reads_the_truth(evaluation)},
        {"label": "A refusal", "blocks": _reads_a_refusal(evaluation)},
        {"label": "The wording", "blocks": _reads_the_wording(evaluation)},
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
    result, link = _audit_of(evaluation, name, score.id)
    story = (
        f"A second probe sees {FAMILY_INPUTS[score.family]}. On {name.replace('_', ' ')} it scores "
        f"{result.plain.value:.2f}. It stays above chance under each check below, and all together leave "
        f"{_check(result, TOGETHER):.2f}. It passes on {sum(own == score for own, _ in surviving)} of our "
        f"{len(groups)} datasets."
    )
    return [*_told(story, result, link, EXPLAINED), b.note(evaluation.study.about.credit)]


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
        "These published metrics look for errors in summaries. Some summarising systems err far more than others, "
        "so a metric can look good by telling the systems apart. ",
        b.strong(f"Compare only summaries by the same system, and {falls}."),
    ]
    links = [("Try it yourself in the lab", {"page": "lab"}), ("Audit your own file", {"page": "upload"})]
    title = f"AUROC on {summary['n']:,} summaries: plain, and adjusted for the system"
    source: list[Span] = [f"FRANK's authors noted this confound themselves. {summary['credit']} "]
    if frank.NAME in request.studies:
        source.append(b.link("See all the metrics", {"page": "datasets", "study": frank.NAME}))
    chart = forest_figure(title, rows, row_height=44)
    return [b.paragraph(story), chart, b.buttons(links), b.note(source)]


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
    how = "Figures as published by solarkyle, with no intervals. The app recomputes them once it has their traces."
    return _tasks("Published", rows, b.note(how))


def _tasks(label: str, rows: list[tuple[str, Interval, str, str, Link]], source: Block) -> list[Block]:
    """Each row is a task's name, AUROC, kind of truth, finding and link."""
    names, points, truths, notes, links = zip(*rows, strict=True)
    names = tuple(TASKS.get(name, name.replace("_", " ").replace("/", ": ")) for name in names)

    def spread(truth: str) -> str:
        values = [point.value for point, own in zip(points, truths, strict=True) if own == truth]
        return " to ".join(dict.fromkeys(f"{end(values):.2f}" for end in (min, max))) if values else b.UNDEFINED

    def chart(series: list[figures.Series]) -> Block:
        data = [figures.points(one, names, 0, size=10, notes=notes) for one in series]
        title, x = f"{label}: a probe's AUROC on each task", figures.axis("AUROC", range=[0.2, 1.03])
        return figures.by_rows(title, names, data, x, reference=0.5, row_height=24, links=[*filter(None, links)])

    by_truth = figures.series_by_kind(points, [TRUTHS[truth][0] for truth in truths], dict(TRUTHS.values()))
    opening = (
        f"A study that had published its plan in advance ran such probes on {campaign.N_TRACES:,} answers by Gemma."
    )
    opening += " Some look superb."
    moral = f"Where the right answer never changes, they score {spread('fixed')}. Where it varies, {spread('varying')}."
    plain = figures.Series("Each task", (palette.MUTED, "circle"), points)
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
