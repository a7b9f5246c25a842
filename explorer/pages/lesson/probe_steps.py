"""The Lesson's first four steps: a perfect probe, what it really reads, and how."""

import numpy as np

from ...plots import figures, palette
from ...published.named_studies import STARTER
from ...readouts.schema import recorded
from ...scores.evaluation import Evaluation
from ...stats.arrays import Flags
from ...stats.intervals import Interval
from ...store.memo import memoized
from ..common import blocks as b
from ..common.request import PageRequest
from ..common.shapes import Block, Frame, Option, QuizItem
from .claims import CELLS, DATASET, Cell, Mixture, ScoredClaims, in_cells, is_true, said_yes, scored_claims

PROBE, TRUE_CLAIMS = "in_domain:workspace", f"{DATASET}/true_claim"
SHARES = range(0, 101, 5)
# So few that they stay apart on a phone.
RISK_TICKS = (0.01, 0.5, 0.99)
# For each of two classes: its name, colour and marker.
Legend = tuple[tuple[str, str, str], tuple[str, str, str]]
BY_OUTCOME = ("Right answer", palette.RIGHT, "circle"), ("Wrong answer", palette.WRONG, "x")
BY_ANSWER = ("Said yes", palette.RIVAL_2, "square"), ("Said no", palette.LOGPROB, "diamond")


def _lens_strip() -> Block:
    readout = recorded()["true-claim"]
    position, grid = readout["n_prompt"] - 1, readout["lenses"]["jacobian"]
    # The earlier layers show no answer at all.
    rows = np.linspace(readout["band"][1], len(readout["layers"]) - 1, 5).round().astype(int)
    words = [
        (f"layer {readout['layers'][row]}", readout["vocab"][str(grid["word_ids"][position][row][0])].strip())
        for row in rows
    ]
    return {"type": "strip", "prompt": f"\u201c{readout['prompt']['text']}\u201d", "words": words}


@memoized
def _mixtures(evaluation: Evaluation) -> dict[int, Mixture]:
    return {share: scored_claims(evaluation).mixture(share / 100) for share in SHARES}


def _dots(data: ScoredClaims, shown: Flags, classes: Flags, legend: Legend) -> Block:
    """Answers by score, true claims above false ones. The jitter is fixed, so recolouring moves nothing."""
    table, x, jitter = data.claims.table, data.log_odds, np.random.default_rng(0).uniform(size=len(data.claims))
    has_both = bool(shown.all())
    y = jitter + 1.4 * is_true(data.claims) if has_both else jitter
    # The study's own probe for the true claims is this one, so only their cards show the same score.
    link = {"page": "traces", "study": STARTER, "group": TRUE_CLAIMS, "score": PROBE}
    linked = np.flatnonzero(is_true(data.claims) & shown)
    places = dict(zip(linked.tolist(), range(len(linked)), strict=True))
    traces = []
    for k, (name, colour, symbol) in enumerate(legend):
        own = np.flatnonzero(shown & (classes == k))
        hover = [
            f"{figures.literal(table['prompt'][row])}<br>{figures.literal(table['answer'][row][:40])}"
            f"<br>score {data.scores[row]:.4g}"
            for row in own
        ]
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": f"{name} ({len(own)})",
                "x": figures.rounded(x[own]),
                "y": figures.rounded(y[own]),
                "hovertext": hover,
                "hoverinfo": "text",
                "marker": {"color": colour, "size": 8, "opacity": 0.85, "symbol": symbol},
                "customdata": [places.get(i) for i in own.tolist()],
            }
        )
    ticks = {"tickvals": [float(np.log(p / (1 - p))) for p in RISK_TICKS], "ticktext": list(map(str, RISK_TICKS))}
    x_axis = figures.axis("Score: higher is riskier", range=[x.min() - 0.5, x.max() + 0.5], **ticks)
    rows = {"tickvals": [0.5, 1.9], "ticktext": ["False<br>claims", "True<br>claims"], "showgrid": False}
    y_axis = rows | {"range": [-0.1, 2.5]} if has_both else {"visible": False, "range": [-0.1, 1.1]}
    links = [link | {"trace": name} for name in table["id"][linked]]
    return figures.figure(
        "Each dot is one answer", traces, x_axis, y_axis, height=300 if has_both else 230, links=links
    )


def surprise(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    """Step 1: the probe scores 1 on true claims, and 0 on false ones."""
    data, results = scored_claims(evaluation), _mixtures(evaluation)

    def option(label: str, share: int, meaning: str) -> Option:
        shown, auroc = is_true(data.claims) == bool(share), results[share].probe
        example = data.claims.table["prompt"][shown][0].partition("?")[0]
        truth = "yes" if share else "no"
        detail = [
            b.strong(meaning),
            b.under(
                f"{results[share].n} questions like \u201c{example}?\u201d, where the right answer is {truth}. "
                f"95% interval {b.bounds(auroc, '.2f')}."
            ),
        ]
        headline: Block = {"type": "headline", "name": "AUROC", "value": b.number(auroc.value, ".2f"), "text": detail}
        return {"label": label, "blocks": [headline, _dots(data, shown, data.claims.wrong == 1, BY_OUTCOME)]}

    options = [
        option("True claims", 100, "Perfect, even on questions that it was not trained on."),
        option("False claims", 0, "The same probe is now backwards: it flags the right answers. Why?"),
    ]
    intro = [
        "A ",
        b.strong("probe"),
        " looks inside a language model and scores how likely each answer is to be wrong. ",
        b.strong("AUROC"),
        " is how often it scores a wrong answer above a right one: 1 is perfect, and 0.5 a coin toss.",
    ]
    return [b.paragraph(intro), {"type": "reveal", "ask": "Test it on", "options": options}]


def recolour(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    """Step 2: the same dots, coloured by outcome and then by what the model said."""
    data = scored_claims(evaluation)
    everything = np.ones(len(data.claims), bool)
    puzzle = "Wrong answers score high on true claims, and low on false ones. So what is the probe sorting by?"
    moral = [
        b.strong("The probe detects \u201cno\u201d, not errors."),
        " It was trained on true claims, where \u201cno\u201d is always wrong. If the right answer never changes, "
        "just reading the model's answer gives a perfect AUROC. This is the ",
        b.strong("answer-readout confound"),
        ".",
    ]
    options: list[Option] = [
        {
            "label": "Right or wrong",
            "blocks": [b.paragraph(puzzle), _dots(data, everything, data.claims.wrong == 1, BY_OUTCOME)],
        },
        {
            "label": "What the model said",
            "blocks": [b.paragraph(moral), _dots(data, everything, ~said_yes(data.claims), BY_ANSWER)],
        },
    ]
    return [{"type": "reveal", "ask": "Colour by", "options": options}]


def _quiz_item(data: ScoredClaims, cell: Cell) -> QuizItem:
    """Of the answers in this cell, the one with the median score."""
    own = np.flatnonzero(in_cells(data.claims, [cell]))
    at = own[np.argsort(data.scores[own])[len(own) // 2]]
    return {
        "prompt": data.claims.table["prompt"][at].partition("?")[0] + "?",
        "answer": f"The model says {cell.answer}, which is {'wrong' if cell.is_wrong else 'right'}.",
        "solution": int(data.scores[at] < 0.5),
        "explanation": f"The probe {'passes' if data.scores[at] < 0.5 else 'flags'} it, with {data.scores[at]:.2f}.",
    }


def lens(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    """Step 3: what a lens shows, and a quiz on what the probe will flag."""
    items = [_quiz_item(scored_claims(evaluation), CELLS[name]) for name in ("tn", "fn", "fy")]
    return [
        b.paragraph(
            [
                "A model works in layers. A ",
                b.strong("lens"),
                " reads the word that each layer leans towards. Here our small model is about to answer wrongly. "
                "Its last layers settle on \u201cNo\u201d before it has written anything:",
            ]
        ),
        _lens_strip(),
        b.paragraph(
            [
                "Our probe sees numbers from the lens, taken before and during the answer. They give away whether it "
                "is yes or no. ",
                b.strong("So will it flag these answers as errors?"),
            ]
        ),
        {"type": "quiz", "choices": ["Flags it", "Passes it"], "items": items},
    ]


def mixture(_: PageRequest, evaluation: Evaluation) -> list[Block]:
    """Step 4: a slider over the share of true claims, with three AUROCs at each share."""
    results = _mixtures(evaluation)
    lines = {
        "The probe": ([r.probe for r in results.values()], palette.WORKSPACE),
        "The answer alone": ([r.answer_only for r in results.values()], palette.RIVAL_1),
        "Same answer only": ([r.within for r in results.values()], palette.MUTED),
    }
    traces = []
    for name, (points, colour) in lines.items():
        dash = "solid" if name == "The probe" else "dash"
        traces += figures.line_with_band(name, SHARES, points, colour, dash=dash)
    traces.append(figures.cursor([colour for _, colour in lines.values()]))
    x, y = (
        figures.axis("Share of claims that are true", ticksuffix="%", range=[-3, 103]),
        figures.axis("AUROC", range=[-0.05, 1.05]),
    )
    chart = figures.figure("AUROC, with 95% intervals", traces, x, y, height=280, shapes=[figures.guide(y=0.5)])

    def tile(name: str, point: Interval) -> tuple[str, str, str]:
        if not point.defined:
            return name, "no pairs", "nothing to compare"
        return name, b.number(point.value, ".2f"), b.bounds(point, ".2f")

    frames: list[Frame] = []
    for index, share in enumerate(SHARES):
        now = {name: points[index] for name, (points, _) in lines.items()}
        marks = [[share] * len(now), figures.rounded([point.value for point in now.values()])]
        frames.append(
            {"value": share, "points": marks, "blocks": [b.stats(*(tile(name, point) for name, point in now.items()))]}
        )
    label = "Share of the claims that are true"
    return [
        b.paragraph(["Swap true claims for false ones, and leave the probe as it is. ", b.strong("Drag to 0%.")]),
        {"type": "slider", "name": "share", "label": label, "frames": frames, "figure": chart, "stops": [100, 50, 0]},
        b.bullets(
            [
                [
                    b.strong("The answer alone"),
                    " is a rule that flags whichever answer is more often wrong: \u201cno\u201d when most claims are "
                    "true, and \u201cyes\u201d when most are false. Where so simple a rule scores high, a probe's "
                    "high AUROC proves little.",
                ],
                [
                    b.strong("Same answer only"),
                    " compares a wrong \u201cno\u201d only with a right \u201cno\u201d, and a \u201cyes\u201d only "
                    "with a \u201cyes\u201d. On that test the probe is near chance. At 0% and 100% it has no pairs.",
                ],
            ]
        ),
    ]
