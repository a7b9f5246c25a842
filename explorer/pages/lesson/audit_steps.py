"""The Lesson's last three steps: other shortcuts, the confound in the campaign, and a score that survives."""

from dataclasses import replace

from ...audit.findings import Finding
from ...audit.shortcuts import TOGETHER
from ...detectors.evaluation import Evaluation
from ...experiments.audit import audit
from ...experiments.verdict import verdict_of
from ...importers import campaign
from ...importers.named_studies import STARTER
from ...plots import figures, palette
from ...plots.audit import checks_figure
from ...results import sentences
from ...stats.intervals import Interval
from ...store.upstream import published
from ..common import badges
from ..common import blocks as b
from ..common.request import PageRequest
from ..common.shapes import Block, Link, Option, Text
from .probe_steps import PROBE

TRUTHS = {
    "fixed": ("Truth never changes", (palette.WRONG, "x")),
    "mixed": ("Partly fixed", (palette.LOGPROB, "diamond")),
    "varying": ("Truth varies", (palette.WORKSPACE, "circle")),
}
TRUTH_BY_VERDICT = {"fixed_truth": "fixed", "contains_fixed_truth": "mixed"}


def _audited(evaluation: Evaluation, name: str, story: str) -> list[Block]:
    """A story, with {} for the AUROC, and the audit behind it."""
    result = audit(evaluation, evaluation.scores[PROBE], evaluation.study.group(name))
    to = {"page": "confounds", "study": STARTER, "group": name, "score": PROBE}
    text: Text = [story.format(b.number(result.plain.value, ".2f")), " ", badges.finding_badge(result, to)]
    # The joint check would need a step of its own. The link shows it.
    shown = replace(result, checks=[check for check in result.checks if check.name != TOGETHER])
    title = f"AUROC on {len(result.score)} answers: plain, then only among pairs that share\u2026"
    return [b.paragraph(text), checks_figure(shown, [to] * (1 + len(shown.checks)), title=title)]


def other_shortcuts(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    truth = (
        "Half of these claims about numbers are true, and a probe scores {}. But the model always says yes, so "
        "\u201cwrong\u201d just means \u201cthe claim is false\u201d. It passes the same-answer test, "
        "but hold the truth fixed and no pair is left."
    )
    refusal = (
        "Some of these questions cannot be answered from their text, and a probe scores {}. It sees whether the model "
        "is about to refuse. Hold the answer fixed, and it falls to chance."
    )
    options: list[Option] = [
        {"label": "The truth", "blocks": _audited(evaluation, "number_check", truth)},
        {"label": "A refusal", "blocks": _audited(evaluation, "answerability", refusal)},
    ]
    return [{"type": "reveal", "ask": "A probe can also read", "options": options}]


def survivor(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    audits = {group.name: audit(evaluation, evaluation.scores[PROBE], group) for group in evaluation.study.datasets}
    surviving = [name for name, result in audits.items() if result.finding is Finding.SURVIVES]
    best = max(surviving, key=lambda name: audits[name].adjusted.low)
    story = (
        f"On {best.replace('_', ' ')}, a probe scores {{}}. Hold the kind of question (its slice), the answer, "
        f"the truth and the length fixed in turn, and at least {audits[best].adjusted.value:.2f} remains. "
        f"It passes on {len(surviving)} of our {len(audits)} datasets."
    )
    return [
        *_audited(evaluation, best, story),
        b.paragraph(
            ["Check your own probe the same way, here or in Python: ", b.code("jx.audit(wrong, score, answer, truth)")]
        ),
        b.buttons([("Audit your own file", {"page": "upload"}), ("Browse the datasets", {"page": "datasets"})]),
        b.note(" ".join([*sentences.limits(audits[best])[:1], evaluation.study.about.credit])),
    ]


def _computed(evaluation: Evaluation) -> list[tuple[str, Interval, str, str, Link]]:
    study, score = evaluation.study, evaluation.scores[PROBE]
    return [
        (
            group.name.removeprefix("stage2/"),
            auroc,
            TRUTH_BY_VERDICT.get(verdict_of(evaluation, group).verdict, "varying"),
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
    how = ["Figures as published by solarkyle, without intervals. To compute them, run ", b.code("python app.py fetch")]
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
    opening = f"A preregistered study ran such probes on {campaign.N_TRACES:,} answers by Gemma. Some look superb."
    moral = f"Where the truth is fixed, they score {spread('fixed')}. Where it varies, {spread('varying')}."
    plain = figures.Series("Each task", (palette.MUTED, "circle"), points, notes)
    options: list[Option] = [
        {"label": "The scores", "blocks": [b.paragraph(opening), chart([plain])]},
        {
            "label": "Which truths are fixed",
            "blocks": [b.paragraph([b.strong(moral), " The authors caught this themselves."]), chart(by_truth)],
        },
    ]
    return [{"type": "reveal", "ask": "Show", "options": options}, source]


def in_the_campaign(request: PageRequest, _: Evaluation) -> list[Block]:
    def computed() -> list[Block]:
        evaluation = request.open(campaign.NAME)
        if campaign.LEGAL + "/case_existence" not in evaluation.study.groups:
            return _as_published()
        how = f"Computed here, out of fold. Select a point for its audit. {evaluation.study.about.credit}"
        return _tasks("Computed", _computed(evaluation), b.note(how))

    return b.when_ready(computed, _as_published) if campaign.NAME in request.studies else _as_published()
