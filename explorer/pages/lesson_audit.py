"""The Lesson's last three steps: the audit on a real signal, on the campaign, and on pooled data."""

from ..detectors.evaluation import Evaluation
from ..experiments.audit import ANSWER, audit_truth, within_interval
from ..experiments.lesson import DATASET, pooled_scores
from ..importers import campaign
from ..importers.named_studies import STARTER
from ..plots import figures
from ..stats import confound
from ..stats.intervals import Interval, Ranking
from ..store.memo import memoized
from ..store.upstream import published
from ..traces.strata import classes
from . import blocks as b
from . import verdicts
from .blocks import Block
from .confounds import strata_for
from .request import PageRequest
from .shapes import Option

PROBE = "in_domain:workspace"
STYLE = figures.FAMILY_STYLES["workspace"]
PUBLISHED_TRUTHS = {"fixed": "fixed truth", "mixed": "contains fixed truth", "varying": ""}


def _audited(evaluation: Evaluation, name: str, within: str, held_fixed: str) -> list[Block]:
    group, score = evaluation.study.group(name), evaluation.scores[PROBE]
    estimate, truth, inside = (
        evaluation.estimate(score, group),
        audit_truth(evaluation, group),
        within_interval(evaluation, score, group, within),
    )
    to = {"page": "confounds", "study": STARTER, "group": name, "score": PROBE, "within": within}
    if not inside.defined:
        outcome = f"No right and wrong answer share one {held_fixed}, so nothing is left to detect."
    elif inside.low > 0.5:
        outcome = f"With the {held_fixed} held fixed, the signal is still clearly above chance."
    else:
        outcome = f"With the {held_fixed} held fixed, the signal cannot be told from chance."
    tiles = b.stats(
        (
            "AUROC",
            b.number(estimate.auroc.value, ".2f"),
            f"{b.bounds(estimate.auroc, '.2f')}; n = {estimate.n}, out of fold",
        ),
        ("Commonest right answer", f"{truth.truth_share:.0%}", "of the questions"),
        (f"Within one {held_fixed}", b.number(inside.value, ".2f"), b.bounds(inside, ".2f")),
    )
    return [tiles, b.paragraph([verdicts.verdict_chip(truth), f" {outcome} ", b.link("See the full audit", to)])]


def real_signal(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    score = evaluation.scores[PROBE]
    candidates = [g for g in evaluation.study.datasets if audit_truth(evaluation, g).verdict == "open_answers"]
    best = max(candidates, key=lambda group: evaluation.estimate(score, group).auroc.low)
    within = strata_for(evaluation, best)[0]
    title = best.name.replace("_", " ").capitalize()
    example = evaluation.study.table["prompt"][best.rows[0]]
    others = [evaluation.estimate(score, group).auroc.value for group in candidates if group is not best]
    logprobs = evaluation.estimate(evaluation.scores["in_domain:logprob"], best).auroc
    context = b.note(
        f"{title} is the best of this study's {len(candidates)} open-answer datasets; the others score "
        f"{min(others):.2f} to {max(others):.2f}. Real is not the same as needed: a probe on the model's logprobs "
        f"alone gets {b.with_bounds(logprobs, '.2f')} there."
    )
    real = _audited(evaluation, best.name, within, "kind of question" if within == "prop" else within)
    options: list[Option] = [
        {"label": "True claims", "blocks": _audited(evaluation, f"{DATASET}/true_claim", ANSWER, "answer")},
        {"label": title, "blocks": [*real, context]},
    ]
    return [
        b.paragraph(
            "Not every signal is a trick. The audit asks two things: does the right answer vary, and does the AUROC "
            "survive when the obvious shortcut is held fixed? Compare the claims with questions like "
            f"\u201c{example}\u201d"
        ),
        {"type": "reveal", "ask": "Audit", "options": options, "start": 0},
    ]


def in_the_campaign(request: PageRequest, _: Evaluation) -> list[Block]:
    opening = (
        f"A preregistered study ran this kind of probe on {campaign.N_TRACES:,} answers by Gemma-4-12B, and its "
        "authors found the confound themselves. One legal task asked about court cases that always exist, and "
        "another about ones that never do. "
    )
    evaluation = request.open(campaign.NAME) if campaign.NAME in request.studies else None
    if evaluation and campaign.LEGAL + "/case_existence" in evaluation.study.groups:
        groups = [g for g in evaluation.study.groups.values() if evaluation.study.info(g.dataset).cohort == "stage2"]
        groups = [g for g in groups if evaluation.estimate(evaluation.scores[PROBE], g).auroc.defined]
        names = [group.name.removeprefix("stage2/") for group in groups]
        points = [evaluation.estimate(evaluation.scores[PROBE], group).auroc for group in groups]
        flags = [verdicts.flag(evaluation, group) for group in groups]
        links = [{"page": "confounds", "study": campaign.NAME, "group": group.name, "score": PROBE} for group in groups]
        label, source = (
            "Computed",
            b.note(
                "Computed here: in-domain workspace probes, out of fold. Select a point for its audit. "
                f"{evaluation.study.about.credit}"
            ),
        )
    else:
        rows = published()["in_domain_auroc"]
        names = [f"{row['dataset']}/{row['slice']}".removesuffix("/all") for row in rows]
        points, flags, links = (
            [Interval(row["auroc"]) for row in rows],
            [PUBLISHED_TRUTHS[row["truth"]] for row in rows],
            [],
        )
        how = [
            "Figures as published by solarkyle, without intervals. To compute them, run ",
            b.code("python app.py fetch"),
            ".",
        ]
        label, source = "Published", b.note(how)

    names = [name.replace("legal_hallucinations", "legal").replace("/", ": ") for name in names]

    def spread(flag: str) -> str:
        values = [point.value for point, own in zip(points, flags, strict=True) if own == flag]
        return f"{min(values):.2f} to {max(values):.2f}" if values else b.UNDEFINED

    def chart(marks: list[str]) -> Block:
        series = [figures.Series(label, STYLE, points)]
        x = figures.axis("AUROC", range=[0.2, 1.03])
        return figures.forest(
            f"{label}: in-domain AUROC by task", names, series, x, reference=0.5, flags=marks, links=links
        )

    moral = f"Where the truth is fixed, the probe scores {spread('fixed truth')}. Where it varies, {spread('')}."
    options: list[Option] = [
        {"label": "The scores", "blocks": [chart([])]},
        {"label": "Which tasks have a fixed truth", "blocks": [b.paragraph(b.strong(moral)), chart(flags)]},
    ]
    return [b.paragraph(opening), {"type": "reveal", "ask": "Show", "options": options, "start": 0}, source]


@memoized
def _pooled(evaluation: Evaluation) -> tuple[int, Interval, Interval, float]:
    study, (rows, scores) = evaluation.study, pooled_scores(evaluation)
    wrong, datasets, clusters = study.wrong[rows], classes(study, "dataset").codes[rows], study.clusters[rows]
    pooled, within = (Ranking(wrong, scores, clusters, strata).interval() for strata in (None, datasets))
    return len(rows), pooled, within, confound.class_only(wrong, datasets).auroc


def pooling(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    n, pooled, within, dataset_only = _pooled(evaluation)
    tiles = b.stats(
        ("All datasets pooled", f"{pooled.value:.2f}", f"{b.bounds(pooled, '.2f')}; n = {n:,}, out of fold"),
        ("The dataset's name alone", f"{dataset_only:.2f}", "each dataset's own error rate, in-sample"),
        ("Within one dataset", f"{within.value:.2f}", b.bounds(within, ".2f")),
    )
    checklist = [
        "Does the right answer vary? If not, there is nothing to measure.",
        "What does the answer alone score?",
        "Does the AUROC survive within one answer, one dataset and one length?",
        "Does it beat the model's own logprobs, with an interval?",
        "Does it hold, frozen, on data that it never saw?",
    ]
    return [
        b.paragraph(
            f"Mixing tasks is no cure. Some of our {len(evaluation.study.datasets)} datasets are harder than others, "
            "so one probe trained on them all gets credit just for telling them apart."
        ),
        tiles,
        b.paragraph(
            f"Compare only answers from the same dataset, and the pooled {pooled.value:.2f} becomes {within.value:.2f}."
        ),
        b.paragraph(b.strong("Before you trust a detector, ask:")),
        b.bullets(checklist),
        b.buttons([("Audit your own file", {"page": "upload"}), ("Browse the datasets", {"page": "datasets"})]),
        b.note(evaluation.study.about.credit),
    ]
