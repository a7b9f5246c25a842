"""The Datasets page's folded sections: confidence quadrants, the trap rate and the model leaderboard."""

import numpy as np

from ...grading.answers import plain
from ...plots import figures
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...scores.feature import CONFIDENCE
from ...scores.quadrants import LABELS, QUADRANT, quadrant_axes, strata_of
from ...stats.intervals import share_interval
from ...store.memo import memoized
from ...study.strata import source_columns
from ...study.study import META, Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Text
from ..common.request import Links, PageRequest

TRAP = "trap"
MAX_POINTS = 600


def breakdowns(request: PageRequest, group: Group) -> list[Block]:
    """Return those of the folded sections that this study has the columns for."""
    evaluation = request.evaluation
    sections = []
    if axes := quadrant_axes(evaluation):
        sections.append(
            b.fold(f"Confidently wrong: {axes[0].label} by {axes[1].label}", *_quadrants(request, group, *axes))
        )
    if traps := _traps(request):
        sections.append(b.fold("Trap rate", *traps))
    if "in_domain" in evaluation.scorers and len({info.model for info in evaluation.study.about.datasets.values()}) > 1:
        sections.append(b.fold("Model leaderboard", *b.when_ready(lambda: _leaderboard(evaluation, request.to))))
    return sections


def _quadrants(request: PageRequest, group: Group, confidence: Detector, entropy: Detector) -> list[Block]:
    evaluation = request.evaluation
    scored = evaluation.scored_rows(group, confidence, entropy)
    if not len(scored):
        return [b.note(f"No graded row of {group.name} has both {confidence.label} and {entropy.label}.")]
    wrong, codes = evaluation.study.wrong[scored], strata_of(evaluation, QUADRANT).codes[scored]
    rows, csv, rates = [], [], []
    for code, label in enumerate(LABELS):
        n, n_wrong = int((codes == code).sum()), int(wrong[codes == code].sum())
        rates.append(rate := share_interval(n_wrong, n))
        to = request.to.traces(entropy, group, column=QUADRANT, value=label)
        counts = [b.link(f"{n:,}", to), b.link(f"{n_wrong:,}", to | {"outcome": "wrong"})]
        rows.append([label.capitalize(), *counts, b.interval_cell(rate, ".1%", "no rows")])
        csv.append({"quadrant": label, "n": n, "n_wrong": n_wrong, **b.interval_fields("error_rate", rate)})

    sample = scored[:: -(-len(scored) // MAX_POINTS)]
    x, y = -evaluation.values(confidence), evaluation.values(entropy)
    data = []
    for outcome, name, colour in figures.OUTCOMES:
        own = sample[evaluation.study.wrong[sample] == outcome]
        marker = {"color": colour, "size": 6, "opacity": 0.6, "symbol": ("circle", "x")[outcome]}
        points = {"x": figures.rounded(x[own].clip(-1e9, 1e9)), "y": figures.rounded(y[own].clip(-1e9, 1e9))}
        data.append({"type": "scatter", "mode": "markers", "name": name, **points, "marker": marker})
    dataset = evaluation.study.group(group.dataset).rows
    medians = [figures.guide(x=float(np.nanmedian(x[dataset]))), figures.guide(y=float(np.nanmedian(y[dataset])))]
    title = f"{evaluation.study.name_of(group)}: {len(sample):,} of {len(scored):,} answers, with the medians"
    sentence = (
        f"Among confident answers in {group.name}, {b.number(rates[0].value, '.0%')} are wrong when {entropy.label} "
        f"is low and {b.number(rates[1].value, '.0%')} when it is high."
    )
    finding = badges.badge(evaluation, entropy, group, request.to.audit(entropy, group))
    return [
        b.paragraph([sentence, *finding]),
        b.columns(
            figures.figure(title, data, figures.axis(confidence.label), figures.axis(entropy.label), shapes=medians),
            b.table("Error rate by quadrant", ["Quadrant", "Answers", "Wrong", "Error rate"], rows, csv),
        ),
    ]


@memoized
def trap_counts(evaluation: Evaluation, group: Group) -> tuple[int, int, int]:
    """Among graded rows that name a trap option: how many there are, are wrong, and took the trap."""
    study, rows = evaluation.study, evaluation.scored_rows(group)
    traps, rows = study.table[META + TRAP], rows[study.present(META + TRAP)[rows]]
    rows = rows[traps[rows] != ""]
    errors = rows[study.wrong[rows] == 1]
    return len(rows), len(errors), sum(plain(str(traps[row])) == study.table["answer_class"][row] for row in errors)


def _traps(request: PageRequest) -> list[Block]:
    evaluation = request.evaluation
    if TRAP not in source_columns(evaluation.study) or not evaluation.study.about.has_answers:
        return []
    rows: list[list[Text]] = []
    csv = []
    for group in evaluation.study.datasets:
        n, n_wrong, n_trapped = trap_counts(evaluation, group)
        if n:
            rates = [b.interval_cell(share_interval(n_trapped, total), ".1%") for total in (n, n_wrong)]
            name = b.link(group.name, request.to("traces", group=group.name))
            rows.append([name, f"{n:,}", f"{n_wrong:,}", f"{n_trapped:,}", *rates])
            csv.append({"group": group.name, "n": n, "n_wrong": n_wrong, "n_trapped": n_trapped})
    header = ["Dataset", "Questions", "Wrong", "Took the trap", "Of all answers", "Of wrong answers"]
    explanation = (
        "A trap is the tempting wrong option. With k options, errors made at random would take it 1 time in k \u2212 1."
    )
    return [b.paragraph(explanation), b.table("Trap rate", header, rows, csv)] if rows else []


@memoized
def _leaderboard(evaluation: Evaluation, to: Links) -> list[Block]:
    study = evaluation.study
    scorer, confidence = evaluation.scorers["in_domain"], evaluation.scores.get(CONFIDENCE)
    if not (scorer.challenger and scorer.baseline and confidence):
        return [b.note("A leaderboard needs both logprob and workspace features.")]
    tasks: dict[str, list[Group]] = {}
    for group in study.datasets:
        if not study.info(group.name).caveat:
            tasks.setdefault(group.name.split("/")[0].removesuffix("q4").removesuffix("bf16"), []).append(group)
    tables = []
    for task, groups in tasks.items():
        rows, csv = [], []
        for group in sorted(groups, key=lambda g: np.nanmean(study.wrong[g.rows])):
            own = evaluation.estimate(confidence, group)
            accuracy = share_interval(own.n - own.n_wrong, own.n)
            gain = evaluation.increment(scorer.challenger, scorer.baseline, group)
            over_own = evaluation.increment(scorer.challenger, confidence, group)
            name = b.link(group.name, to("datasets", scorer=scorer.id, group=group.name, at="top"))
            finding = badges.badge(evaluation, confidence, group, to.audit(confidence, group))[1:]
            cells = [b.interval_cell(accuracy, ".1%"), b.interval_cell(own.auroc, reason=own.reason) + finding]
            rows.append([name, f"{own.n:,}", *cells, *(b.interval_cell(more, "+.3f") for more in (gain, over_own))])
            record: dict[str, object] = {"group": group.name, "n": own.n}
            gains = {"workspace_gain": gain, "gain_over_confidence": over_own}
            for key, interval in ({"accuracy": accuracy, "confidence_auroc": own.auroc} | gains).items():
                record |= b.interval_fields(key, interval)
            csv.append(record)
        header = ["Model", "n", "Accuracy", "AUROC of its own confidence", "Gain from the workspace", "Over confidence"]
        tables.append(b.table(f"Leaderboard: {task}", header, rows, csv))
    how = (
        "Confidence is the first token's logprob. The gain is the combined probe less the logprob probe, both "
        "in-domain and out of fold; the last column is the combined probe less confidence alone. Models with another "
        "n answered only some of the questions."
    )
    return [b.note(how), *tables]
