"""The Lesson's last three steps: other shortcuts, the confound in the campaign, and a score that survives."""

from dataclasses import replace

from ...audit.findings import Finding
from ...audit.shortcuts import ANSWER, SLICE, TRUTH
from ...detectors.evaluation import Evaluation
from ...experiments.audit import audit
from ...experiments.verdict import verdict_of
from ...importers import campaign
from ...importers.named_studies import STARTER
from ...plots import figures, palette
from ...plots.audit import checks_figure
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
EXPLAINED = (SLICE, ANSWER, TRUTH, "length")
INPUTS = {"logprob": "the model's own confidence", "workspace": "the lens", "combined": "confidence and the lens"}
TRUTH_BY_VERDICT = {"fixed_truth": "fixed", "contains_fixed_truth": "mixed"}


def _audited(evaluation: Evaluation, name: str, story: str, score: str = PROBE) -> list[Block]:
    """Return a story, in which {} stands for the AUROC, and the chart of the audit behind it."""
    result = audit(evaluation, evaluation.scores[score], evaluation.study.group(name))
    to = {"page": "confounds", "study": STARTER, "group": name, "score": score}
    text: Text = [story.format(b.number(result.plain.value, ".2f")), " ", badges.finding_badge(result, to)]
    # The Lesson shows the checks that it has explained. The link leads to the rest.
    shown = replace(result, checks=[check for check in result.checks if check.name in EXPLAINED])
    title = f"AUROC on {len(result.score)} answers: plain, then only among pairs that share\u2026"
    return [b.paragraph(text), checks_figure(shown, [to] * (1 + len(shown.checks)), title=title, has_key=False)]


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
    """Return the step on the starter study's probe whose adjusted AUROC has the highest lower bound."""
    scores, groups = evaluation.scorers["in_domain"].detectors, evaluation.study.datasets
    audits = {(score, group.name): audit(evaluation, score, group) for score in scores for group in groups}
    surviving = [key for key, result in audits.items() if result.finding is Finding.SURVIVES]
    score, name = max(surviving, key=lambda key: audits[key].adjusted.low)
    story = (
        f"On {name.replace('_', ' ')}, a probe on {INPUTS[score.family]} scores {{}}. Compare only answers that are "
        f"alike in what they say, in the right answer and in length, and {audits[score, name].adjusted.value:.2f} "
        f"remains. It passes on {sum(own == score for own, _ in surviving)} of our {len(groups)} datasets."
    )
    return [
        *_audited(evaluation, name, story, score.id),
        b.paragraph(
            ["Check your own probe the same way, here or in Python: ", b.code("jx.audit(wrong, score, answer, truth)")]
        ),
        b.buttons([("Audit your own file", {"page": "upload"}), ("Browse the datasets", {"page": "datasets"})]),
        b.note(evaluation.study.about.credit),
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
