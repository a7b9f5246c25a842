"""The Gates page's second section: the transfer matrix and the value of a few labels."""

from collections.abc import Iterator
from statistics import fmean

from ...audit.findings import Finding
from ...plots import figures, palette
from ...results import sentences
from ...scores.evaluation import Evaluation
from ...study.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.request import PageRequest
from .transfer_probes import CURVE_FAMILIES, N_DRAWS, Matrix, learning_curve, trainable, transfer_matrix, without_labels

FAMILY_NAMES = {"workspace": "Workspace", "logprob": "Logprob", "combined": "Combined"}
# A larger matrix has no room for figures in its cells.
MAX_LABELLED = 14
SCALE = [[0, palette.WRONG], [0.5, palette.STRIPE], [1, palette.HEAT]]


def _targets(evaluation: Evaluation) -> list[Group]:
    return trainable(evaluation) if "in_domain" in evaluation.scorers else []


def section(request: PageRequest) -> list[Block]:
    """The transfer matrix, and the curve of AUROC against labels for one target dataset."""
    evaluation = request.evaluation
    if not (targets := _targets(evaluation)):
        reason = "Transfer needs the lens's features, and a dataset with at least 30 graded rows and 5 of each outcome."
        return [b.controls(request.study_choice), b.warning(reason)]
    family = request.choose("family", "Features", FAMILY_NAMES)
    target = request.choose("target", "Target dataset", {group.name: group.name for group in targets})
    return [
        b.controls(request.study_choice, family),
        *b.when_ready(lambda: _matrix(request, family["value"])),
        b.heading("How many labels does a new dataset need?"),
        b.controls(target),
        *b.when_ready(lambda: _curve(request, evaluation.study.group(target["value"]))),
        *request.credit(),
    ]


def _matrix(request: PageRequest, family: str) -> list[Block]:
    result = transfer_matrix(request.evaluation, family)
    if result is None:
        return [
            b.warning("A matrix needs two datasets that share these features, each with enough rows of both outcomes.")
        ]
    size = range(len(result.groups))
    home = [result.cells[i][i].value for i in size]
    away = [result.cells[i][j] for i in size for j in size if i != j]
    n_surviving = sum(result.findings[i][j] is Finding.SURVIVES for i in size for j in size if i != j)
    sentence = [
        "A probe trained on one dataset averages AUROC ",
        b.strong(b.number(fmean(home))),
        " on that dataset, and ",
        b.strong(b.number(fmean(cell.value for cell in away))),
        f" on the others. {sum(map(sentences.is_inverted, away))} of {len(away)} such transfers point the wrong way, "
        f"and {n_surviving} survive the audit.",
    ]
    names = [group.name for group in result.groups]
    rows: list[list[Text]] = [
        [
            names[i],
            *([*b.interval_cell(result.cells[i][j]), badges.chip(result.findings[i][j])] for j in size),
        ]
        for i in size
    ]
    csv = [
        {
            "trained_on": names[i],
            "tested_on": names[j],
            "n": result.sizes[j],
            "finding": result.findings[i][j].value,
            **b.interval_fields("auroc", result.cells[i][j]),
        }
        for i in size
        for j in size
    ]
    how = (
        f"Each probe is a logistic regression on the {result.n_features} features that all these datasets have. No "
        "answer is scored by a probe that saw its question. \u2713 marks a score that survives the audit, and "
        "\u2715 one that points the wrong way: its 95% interval is below 0.5. Workspace features come from the lens, "
        "logprob ones from the model's confidence, and combined has both. Features are standardised by model."
    )
    header = ["Trained on", *(f"{name} (n = {n:,})" for name, n in zip(names, result.sizes, strict=True))]
    return [
        b.finding(sentence),
        _heatmap(result),
        b.note(how),
        b.fold("The matrix as a table", b.table("Transfer matrix", header, rows, csv)),
    ]


def _heatmap(result: Matrix) -> Block:
    names = [group.name for group in result.groups]
    size, labelled = range(len(names)), len(names) <= MAX_LABELLED

    def tooltip(i: int, j: int) -> str:
        auroc, finding = b.with_bounds(result.cells[i][j]), sentences.NAMES[result.findings[i][j]]
        return figures.literal(f"{names[i]} \u2192 {names[j]}") + f"<br>{auroc}, n = {result.sizes[j]:,}; {finding}"

    def mark(i: int, j: int) -> str:
        figure = b.number(result.cells[i][j].value, ".2f").removeprefix("0") if labelled else ""
        if result.findings[i][j] is Finding.SURVIVES:
            return "\u2713" + figure
        return "\u2715" + figure if sentences.is_inverted(result.cells[i][j]) else figure

    hover, text = ([[cell(i, j) for j in size] for i in size] for cell in (tooltip, mark))
    trace = {
        "type": "heatmap",
        "z": [figures.rounded([cell.value for cell in row]) for row in result.cells],
        "zmin": 0,
        "zmax": 1,
        "colorscale": SCALE,
        "text": text,
        "texttemplate": "%{text}",
        "textfont": {"color": palette.INK},
        "hovertext": hover,
        "hoverinfo": "text",
        "xgap": 2,
        "ygap": 2,
        "showscale": not labelled,
        "colorbar": {"thickness": 10, "outlinewidth": 0, "tickvals": [0, 0.5, 1], "len": 0.6},
    }
    ticks = list(map(figures.literal, names))
    positions = {"tickvals": list(range(len(names))), "showgrid": False}
    x = figures.axis(
        "Tested on, numbered as at left", ticktext=[str(i + 1) for i in range(len(names))], tickangle=0, **positions
    )
    y = figures.axis(
        "", ticktext=[f"{tick}  {i + 1}" for i, tick in enumerate(ticks)], autorange="reversed", **positions
    )
    plot = figures.figure(
        "AUROC when trained on one dataset (rows) and tested on another",
        [trace],
        x,
        y,
        height=110 + len(names) * (36 if labelled else 26),
    )
    return plot | {"min_width": 6 * max(map(len, names)) + 50 + len(names) * (40 if labelled else 20)}


def _curve(request: PageRequest, target: Group) -> list[Block]:
    evaluation = request.evaluation
    data, shapes, rows, csv = [], [figures.guide(y=0.5)], [], []
    for family in CURVE_FAMILIES:
        curve, borrowed = learning_curve(evaluation, target, family), without_labels(evaluation, target, family)
        colour, counts = figures.FAMILY_STYLES[family][0], list(curve)
        if curve:
            points = list(curve.values())
            data += figures.line_with_band(FAMILY_NAMES[family], counts, points, colour, mode="lines+markers")
        if curve and borrowed.defined:
            name = f"{FAMILY_NAMES[family]}, other datasets only"
            data.append(figures.line(name, [counts[0], counts[-1]], [borrowed.value] * 2, colour, dash="dash"))
        csv += [
            {"family": family, "labels": n, **b.interval_fields("auroc", c)} for n, c in ({0: borrowed} | curve).items()
        ]
        rows.append({0: borrowed} | curve)
    all_counts = sorted({n for row in rows for n in row})
    table: list[list[Text]] = [
        [
            f"{n:,}" if n else "None: other datasets only",
            *(b.interval_cell(row[n]) if n in row else "too few rows" for row in rows),
        ]
        for n in all_counts
    ]
    x = figures.axis("Labels from the target dataset", type="log", tickvals=all_counts[1:])
    how = (
        f"Each point is a probe trained on that many graded answers of {target.name}, and tested on others. Its band "
        f"is the range over {N_DRAWS} random choices of those answers. A dashed line is a probe trained only on other "
        "datasets, and the table gives its 95% interval."
    )
    probe = evaluation.scorers["in_domain"].focus
    badge = badges.badge(evaluation, probe, target, request.to.audit(probe, target))
    return [
        b.columns(
            figures.figure(
                "AUROC against the number of labels", data, x, figures.axis("AUROC"), height=380, shapes=shapes
            ),
            b.table("AUROC by number of labels", ["Labels", "Logprob", "Combined"], table, csv),
        ),
        b.note([how, " The finding for the probe trained on all its labels:", *badge]),
    ]


def choices(request: PageRequest) -> Iterator[Link]:
    """Every set of this section's choices that the site carries."""
    for study in request.studies:
        yield {"section": "transfer", "study": study}
        for family in FAMILY_NAMES:
            targets = _targets(request.open(study))
            yield from ({"section": "transfer", "study": study, "family": family, "target": g.name} for g in targets)
