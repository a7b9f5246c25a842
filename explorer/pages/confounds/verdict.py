"""The Confounds page's folded half: the dataset's verdict, and the exact split of the AUROC's pairs."""

from typing import Literal

import numpy as np

from ...errors import UserError
from ...grading.answers import plain
from ...plots import figures, palette
from ...results import verdicts
from ...results.verdict import ANSWER, PairSplit, pair_split, slices, stratum_codes, verdict_of, within_interval
from ...scores.base import Detector
from ...scores.evaluation import Evaluation
from ...scores.quadrants import strata_of
from ...stats.intervals import Interval, Ranking
from ...store.memo import memoized
from ...study.strata import BINS, BLANK, classes, stratum_names
from ...study.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.request import Links, PageRequest

MAX_STRATA_SHOWN = 20


def dataset_fold(request: PageRequest, score: Detector, group: Group, *, offer_all: bool) -> Block:
    """Return the folded section. Without `offer_all`, the pairs can be split only in the default way."""
    evaluation = request.evaluation
    names = strata_for(evaluation, group)
    has_slices = len(np.unique(slices(evaluation.study).codes[group.rows])) > 1
    known = {ANSWER: "slice and answer" if has_slices else "answer", "prop": "relation (prop)"}
    labels = {name: known.get(name, name.replace(BINS, ", in fifths")) for name in names[: None if offer_all else 1]}
    within = request.choose("within", "Compare within", labels)
    blocks = _verdict(request, score, group, within["value"], labels[within["value"]])
    title = "The dataset's verdict: could the answer alone give the label?"
    return b.fold(title, blocks[0], b.controls(within), *blocks[1:], is_open=within["value"] != names[0])


def _verdict(request: PageRequest, score: Detector, group: Group, within: str, label: str) -> list[Block]:
    evaluation = request.evaluation
    result, overall = pair_split(evaluation, score, group, within), evaluation.estimate(score, group).auroc
    truth, share = result.truth, result.split.pair_share
    about = " This describes the data, and never looks at the score."
    style: Literal["badge", "chip"] = "badge" if truth.verdict in verdicts.CONFOUNDED else "chip"
    chip: b.Span = {"text": verdicts.NAMES[truth.verdict], "style": style}
    blocks = [b.paragraph([chip, " ", verdicts.in_words(truth), b.muted(about)])]
    if result.stratum_fixes_label:
        alone = b.number(result.stratum_only.auroc)
        blocks.append(b.warning(f"Knowing the {label} alone all but fixes the label here (AUROC {alone})."))
    if not overall.defined:
        return blocks
    inside = within_interval(evaluation, score, group, within)
    traces = request.to("traces", group=group.name, score=score.id, scored="1")
    p_value = f"In-sample; permutation p = {b.number(truth.answer_only.p_value)}."
    other = f" {truth.n_other:,} other answers left out." if truth.n_other else ""
    no_pair = "No wrong and right answer share one." if share == 0 else "There are no classes."
    tiles = b.stats(
        (
            "From the answer alone",
            b.number(truth.answer_only.auroc),
            "Needs closed answers." if np.isnan(truth.answer_only.auroc) else p_value + other,
        ),
        (
            f"Within one {label}",
            b.number(inside.value),
            f"{b.bounds(inside)}; {share:.1%} of the pairs, each counted once." if inside.defined else no_pair,
        ),
        (
            "Commonest truth",
            b.number(truth.truth_share, ".0%"),
            "No truths are recorded." if np.isnan(truth.truth_share) else "Share of rows that have it.",
        ),
    )
    panels = [] if np.isnan(share) else [b.stack(*_split(result, overall, inside, label))]
    tables = _answer_by_truth(evaluation, score, group, traces)
    tables += _by_stratum(evaluation, score, group, within, label, request.to)
    if tables:
        panels.append(b.stack(*tables))
    return [*blocks, tiles, b.columns(*panels)]


@memoized
def strata_for(evaluation: Evaluation, group: Group) -> list[str]:
    """Return the names of the columns that the pairs of this group can be split by, with the default first."""

    def divides(name: str) -> bool:
        try:
            codes = strata_of(evaluation, name).codes[group.rows]
        except UserError:
            return False
        return bool((codes != codes[0]).any())

    names = sorted(
        filter(divides, stratum_names(evaluation.study)),
        key=lambda name: (name != "dataset", name not in ("prop", "entity_real"), name != "length"),
    )
    has_classes = stratum_codes(evaluation, ANSWER, group.rows) is not None
    by_answer = (has_classes and verdict_of(evaluation, group).verdict != "open_answers") or not names
    return list(dict.fromkeys([ANSWER, *names])) if by_answer else names


def _split(result: PairSplit, overall: Interval, inside: Interval, label: str) -> list[Block]:
    split = result.split
    parts = [
        (split.pair_share, split.within, f"pairs within one {label}", palette.WORKSPACE),
        (1 - split.pair_share, split.between, f"pairs that differ in {label}", palette.PALE),
    ]
    parts = [part for part in parts if part[0] > 0]
    terms = " + ".join(f"{share:.3f} \u00d7 {value:.3f} ({name})" for share, value, name, _ in parts)
    reverses = (overall.low > 0.5 and inside.high < 0.5) or (overall.high < 0.5 and inside.low > 0.5)
    vanishes = overall.low > 0.5 and inside.low <= 0.5 <= inside.high
    bars, start = [], 0.0
    for share, value, name, colour in parts:
        bar = {"x": [start + share / 2], "y": [value], "width": [share], "text": [f"{value:.3f}"]}
        bars.append(
            {
                "type": "bar",
                "name": figures.literal(name),
                **bar,
                "textposition": "outside",
                "marker": {"color": colour},
            }
        )
        start += share
    x = figures.axis("Share of all wrong-right pairs", range=[0, 1], tickformat=".0%")
    y = figures.axis("AUROC", range=[0, 1.15], tickvals=[0, 0.5, 1])
    title = "Where the AUROC comes from: the areas add up to it"
    warnings = []
    if reverses:
        warnings.append(b.warning(f"The direction reverses once the {label} is held fixed."))
    if vanishes:
        warnings.append(b.warning(f"With the {label} held fixed, this score cannot be told from chance."))
    return [
        *warnings,
        figures.figure(
            title, bars, x, y, height=250, shapes=[figures.guide(y=0.5) | {"layer": "above"}], showlegend=True
        ),
        b.note(f"Exactly: {overall.value:.3f} = {terms}."),
    ]


def _answer_by_truth(evaluation: Evaluation, score: Detector, group: Group, traces: Link) -> list[Block]:
    answers, truths = classes(evaluation.study, "answer_class"), classes(evaluation.study, "truth")
    rows = evaluation.scored_rows(group, score)
    n_scored, rows = len(rows), rows[~answers.matches(BLANK)[rows]]
    truth_codes = np.unique(truths.codes[rows])
    if len(truth_codes) > MAX_STRATA_SHOWN:
        sizes = np.bincount(truths.codes[rows])
        truth_codes = truth_codes[sizes[truth_codes] >= 0.05 * len(rows)]
    if not len(truth_codes):
        return []
    # A class has lost its case and punctuation, so it is shown as the references write it.
    written = {plain(text): text for text in dict.fromkeys(evaluation.study.table["reference"][rows])}
    table, csv = [], []
    for answer_code in np.unique(answers.codes[rows]):
        answer = answers.labels[answer_code]
        cells: list[Text] = [written.get(answer, answer)]
        for truth_code in truth_codes:
            cell = rows[(answers.codes[rows] == answer_code) & (truths.codes[rows] == truth_code)]
            truth, n_wrong = truths.labels[truth_code], int(evaluation.study.wrong[cell].sum())
            count = b.link(f"{len(cell):,}", traces | {"answer": answer, "truth": truth})
            cells.append([count, b.under(f"{n_wrong:,} wrong")] if len(cell) else b.muted("0"))
            csv.append({"answer": answer, "truth": truth, "n": len(cell), "n_wrong": n_wrong})
        table.append(cells)
    names = [truths.labels[code] for code in truth_codes]
    header = ["Answer given", *(f"Truth: {written.get(name, name)}" for name in names)]
    n_shown = int(np.isin(truths.codes[rows], truth_codes).sum())
    part = f" ({n_shown:,} of {n_scored:,} rows: the rest have open answers or rare truths)"
    return [b.table("Answer by truth" + (part if n_shown < n_scored else ""), header, table, csv)]


@memoized
def _by_stratum(
    evaluation: Evaluation, score: Detector, group: Group, within: str, label: str, links: Links
) -> list[Block]:
    if within == ANSWER:
        return []
    strata, scored = strata_of(evaluation, within), evaluation.scored_rows(group, score)
    study, values = evaluation.study, evaluation.values(score, group.partition)
    sizes = np.bincount(strata.codes[scored])
    largest = np.sort(np.argsort(-sizes, kind="stable")[: min(MAX_STRATA_SHOWN, np.count_nonzero(sizes))])
    traces = links("traces", group=group.name, score=score.id, scored="1")
    table, csv = [], []
    for code in largest:
        name = strata.labels[code]
        rows, to = scored[strata.codes[scored] == code], traces | {"column": within, "value": name}
        ranking = Ranking(study.wrong[rows], values[rows], study.clusters[rows])
        auroc, n, n_wrong = ranking.interval(), len(rows), ranking.n_wrong
        counts = [b.link(f"{n:,}", to), b.link(f"{n_wrong:,}", to | {"outcome": "wrong"})]
        table.append([name, *counts, badges.auroc_cell(auroc, f"every row is {'wrong' if n_wrong else 'right'}")])
        csv.append({"stratum": name, "n": n, "n_wrong": n_wrong, **b.interval_fields("auroc", auroc)})
    title = f"By {label}"
    if np.count_nonzero(sizes) > MAX_STRATA_SHOWN:
        title += f" (the {MAX_STRATA_SHOWN} largest)"
    return [b.table(title, [label.capitalize(), "Scored", "Wrong", "AUROC"], table, csv)]
