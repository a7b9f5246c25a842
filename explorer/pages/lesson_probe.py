"""The Lesson's first four steps: meet the lens, build a perfect probe, and watch it fail."""

from typing import cast

import numpy as np

from ..detectors.evaluation import Evaluation
from ..detectors.feature import ENTROPY
from ..experiments.lesson import Mixture, claims
from ..importers.named_studies import STARTER
from ..plots import figures, palette
from ..stats.intervals import Interval, Ranking
from ..store.memo import memoized
from ..traces.features import FAMILIES
from ..traces.readouts import recorded
from . import blocks as b
from .blocks import Block
from .cards import cards
from .request import PageRequest
from .shapes import Frame, Option, QuizItem

QUIZ_DATASET, N_QUIZ = "capital_recall", 3
SHARES = range(0, 101, 5)


def _lens_strip() -> Block:
    readout = recorded()["two-hop"]
    position, grid = readout["n_prompt"] - 1, readout["lenses"]["jacobian"]
    rows = np.linspace(readout["band"][0], len(readout["layers"]) - 1, 5).round().astype(int)
    words = [
        (f"layer {readout['layers'][row]}", readout["vocab"][str(grid["word_ids"][position][row][0])].strip())
        for row in rows
    ]
    return {"type": "strip", "prompt": f"\u201c{readout['prompt']['text']} …\u201d", "words": words}


def judge(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    study, group, probe = (
        evaluation.study,
        evaluation.study.group(QUIZ_DATASET),
        evaluation.scores["in_domain:workspace"],
    )
    # Drawn at random within each outcome, so the quiz is as hard as the data.
    rng = np.random.default_rng(0)
    outcomes = (group.rows[study.wrong[group.rows] == k % 2] for k in range(N_QUIZ))
    drawn = np.array([rng.choice(rows) for rows in outcomes])
    quizzed = cards(evaluation, evaluation.scores[ENTROPY], "dataset", drawn)
    items = [cast(QuizItem, {key: dict(card)[key] for key in QuizItem.__annotations__}) for card in quizzed]
    model = study.info(QUIZ_DATASET).model.split("/")[-1]

    def meaning() -> list[Block]:
        estimate = evaluation.estimate(probe, group)
        return [
            b.paragraph(
                [
                    f"You know some geography; a probe has only the lens. Over {estimate.n} such questions, it scores "
                    f"a wrong answer above a right one in {estimate.auroc.value:.0%} of the pairs. That share is the ",
                    b.strong("AUROC"),
                    f": {b.with_bounds(estimate.auroc)}. A coin gets 0.5, and a perfect detector 1.",
                ]
            )
        ]

    return [
        b.paragraph(
            [
                "A ",
                b.strong("lens"),
                " reads what each layer of a language model is disposed to say next. Here is the top word at five "
                "layers:",
            ]
        ),
        _lens_strip(),
        b.paragraph(
            [
                "Its entropy measures how undecided each layer is. If the model wavers in its own way before an "
                f"error, we could catch errors from the inside. These are real answers by {model}. ",
                b.strong("Right or wrong?"),
            ]
        ),
        {"type": "quiz", "items": items},
        *b.when_ready(meaning),
    ]


@memoized
def _mixtures(evaluation: Evaluation) -> dict[int, Mixture]:
    return {share: claims(evaluation).mixture(share / 100) for share in SHARES}


def _dots(
    evaluation: Evaluation, title: str, classes: np.ndarray, names: tuple[str, str], colours: tuple[str, str]
) -> Block:
    """The true claims along the probe's log-odds. Heights are a fixed jitter, so a recolouring moves nothing."""
    data = claims(evaluation)
    rows, scores = data.rows[data.is_true], data.scores[data.is_true]
    x, y = np.log(scores / (1 - scores)), np.random.default_rng(0).uniform(size=len(rows))
    table, traces = {key: evaluation.study.table[key][rows] for key in ("id", "prompt", "answer")}, []
    hover = np.array(
        [
            f"{figures.literal(q)}<br>{figures.literal(a[:70])}"
            for q, a in zip(table["prompt"], table["answer"], strict=True)
        ]
    )
    for k, (name, colour) in enumerate(zip(names, colours, strict=True)):
        own = classes[data.is_true] == k
        marker = {"color": colour, "size": 9, "opacity": 0.85, "symbol": ("circle", "diamond")[k]}
        points = {
            "x": figures.rounded(x[own]),
            "y": figures.rounded(y[own]),
            "hovertext": hover[own].tolist(),
            "hoverinfo": "text",
        }
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": f"{name} ({own.sum()})",
                **points,
                "marker": marker,
                "customdata": np.flatnonzero(own),
            }
        )
    links = [{"page": "traces", "study": STARTER, "trace": name} for name in table["id"]]
    x_axis = figures.axis(
        "Probe's score (log-odds): further right is likelier wrong", range=[x.min() - 0.5, x.max() + 0.5]
    )
    return figures.figure(title, traces, x_axis, {"visible": False, "range": [-0.08, 1.08]}, height=270, links=links)


def _by_outcome(evaluation: Evaluation) -> Block:
    return _dots(
        evaluation,
        "Each dot is one answer",
        claims(evaluation).wrong,
        ("Right", "Wrong"),
        (palette.RIGHT, palette.WRONG),
    )


def perfect(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    data = claims(evaluation)
    result = data.mixture(1.0)
    example = evaluation.study.table["prompt"][data.rows[data.is_true][0]]
    replies = {
        "Ship it": "The numbers are on your side, and nothing leaked between training and test. But go on one step.",
        "Not yet": "Good instinct, though the usual suspect is innocent: nothing leaked between training and test.",
    }
    options: list[Option] = [{"label": label, "blocks": [b.paragraph(reply)]} for label, reply in replies.items()]
    return [
        b.paragraph(
            [
                f"A new task: {result.n} questions like \u201c{example}\u201d We train a probe on "
                f"{len(FAMILIES['workspace'])} features of the lens, and test it only on countries that it never saw. "
                "It scores ",
                b.strong(f"AUROC {b.with_bounds(result.probe)}"),
                ".",
            ]
        ),
        _by_outcome(evaluation),
        {"type": "reveal", "ask": "Would you ship it?", "options": options},
    ]


def recolour(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    data = claims(evaluation)
    n, agree = int(data.is_true.sum()), int((data.wrong != data.said_yes)[data.is_true].sum())
    by_answer = _dots(
        evaluation, "The same dots", ~data.said_yes, ("Said yes", "Said no"), (palette.RIVAL_2, palette.LOGPROB)
    )
    moral = [
        b.strong("Nothing moved."),
        f" Every claim here is true, so in {agree} of {n} answers \u201cwrong\u201d and \u201csaid no\u201d are the "
        "same thing. The lens shows what the model is about to say, and the probe learned to read it. ",
        b.strong("The label was the answer."),
    ]
    options: list[Option] = [
        {"label": "Right or wrong", "blocks": [_by_outcome(evaluation)]},
        {"label": "The answer given", "blocks": [by_answer, b.paragraph(moral)]},
    ]
    return [
        b.paragraph("Keep the same dots in the same places, and colour them by something else."),
        {"type": "reveal", "ask": "Colour by", "options": options, "start": 0},
    ]


def mixture(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    results = _mixtures(evaluation)
    lines = {
        "The probe": ([r.probe for r in results.values()], palette.WORKSPACE),
        "The answer alone": ([r.answer_only for r in results.values()], palette.RIVAL_1),
        "Within one answer": ([r.within for r in results.values()], palette.MUTED),
    }
    traces = []
    for name, (points, colour) in lines.items():
        traces.append(figures.band(SHARES, [p.low for p in points], [p.high for p in points], colour))
        traces.append(
            figures.line(
                name, SHARES, [p.value for p in points], colour, dash="solid" if name == "The probe" else "dash"
            )
        )
    traces.append(figures.cursor([colour for _, colour in lines.values()]))
    x, y = (
        figures.axis("Share of claims that are true", ticksuffix="%", range=[-3, 103]),
        figures.axis("AUROC", range=[-0.05, 1.05]),
    )
    chart = figures.figure("AUROC, with 95% intervals", traces, x, y, height=300, shapes=[figures.guide(y=0.5)])

    def tile(name: str, point: Interval) -> tuple[str, str, str]:
        return (
            name,
            b.number(point.value, ".2f"),
            b.bounds(point, ".2f") if point.defined else "no right and wrong pair shares an answer",
        )

    frames: list[Frame] = []
    for index, share in enumerate(SHARES):
        now = {name: points[index] for name, (points, _) in lines.items()}
        marks = [[[share] * len(now), figures.rounded([point.value for point in now.values()])]]
        frames.append(
            {"value": share, "points": marks, "blocks": [b.stats(*(tile(name, point) for name, point in now.items()))]}
        )
    data = claims(evaluation)
    reads = Ranking(~data.said_yes, data.scores, data.countries).interval()
    return [
        b.paragraph(
            [
                f"Now swap some of the {results[100].n} true claims for false ones. The probe is not retrained. ",
                b.strong("Drag the share down to 0%."),
            ]
        ),
        b.slider("share", "True claims", 100, frames, [chart]),
        b.paragraph(
            f"The probe falls from {results[100].probe.value:.2f} to {results[50].probe.value:.2f} at half, and to "
            f"{results[0].probe.value:.2f} when \u201cno\u201d is always right. It never detected errors: it detects "
            f"\u201cno\u201d, with AUROC {reads.value:.2f}. The honest test compares only pairs that gave the same "
            "answer, and at either end there are none."
        ),
    ]
