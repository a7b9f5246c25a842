"""The Confounds page: the audit of one score on one slice, then of every slice."""

from collections.abc import Iterator

import numpy as np

from ..detectors.base import Detector
from ..detectors.evaluation import Evaluation
from ..errors import UserError
from ..experiments.audit import ANSWER, Audit, audit, audit_truth, stratum_codes, within_interval
from ..experiments.quadrants import strata_of
from ..plots import figures, palette
from ..stats.intervals import Interval
from ..store.memo import memoized
from ..traces.answers import plain
from ..traces.strata import BINS, BLANK, classes, stratum_names
from ..traces.study import Group
from . import blocks as b
from . import verdicts
from .blocks import Block, Link, Text
from .request import Page, PageRequest
from .results import audit_record

STRATUM_LABELS = {ANSWER: "answer", "prop": "relation (prop)"}
MAX_STRATA_SHOWN = 20


def default_score(evaluation: Evaluation) -> Detector:
    """The confound shows most in a probe trained on the slice itself."""
    has_own = bool(evaluation.study.about.score_columns)
    return (
        evaluation.default_score if has_own else evaluation.scores.get("in_domain:workspace", evaluation.default_score)
    )


def _groups(evaluation: Evaluation) -> dict[str, str]:
    return {name: name for name in [*evaluation.study.groups, *list(evaluation.study.pools)[-1:]]}


def _default_group(evaluation: Evaluation) -> str:
    groups = evaluation.study.groups.values()
    return next(
        (g.name for g in groups if audit_truth(evaluation, g).verdict == "fixed_truth"), next(iter(groups)).name
    )


@memoized
def strata_for(evaluation: Evaluation, group: Group) -> list[str]:
    """The divisions that really divide this group. The first is the default."""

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
    by_answer = (has_classes and audit_truth(evaluation, group).verdict != "open_answers") or not names
    return list(dict.fromkeys([ANSWER] * by_answer + names))


def view(request: PageRequest) -> list[Block]:
    evaluation = request.evaluation
    group_choice = request.choose(
        "group", "Dataset or slice", _groups(evaluation), _default_group(evaluation), resets=["within"]
    )
    group = evaluation.study.group(group_choice["value"])
    score_choice, score = request.choose_score(
        default_score(evaluation), resets=["within"] * (request.exported is not None)
    )
    names = strata_for(evaluation, group)
    if request.exported is not None and score != default_score(evaluation):
        names = names[:1]
    labels = {name: STRATUM_LABELS.get(name, name.replace(BINS, ", in fifths")) for name in names}
    within = request.choose("within", "Compare within", labels)
    return [
        b.controls(request.study_choice, group_choice, score_choice, within),
        *b.when_ready(lambda: _one_slice(request, score, group, within["value"], labels[within["value"]])),
        b.heading("Every dataset and slice"),
        *b.when_ready(lambda: [_overview(request, score)]),
        *request.credit(),
    ]


def _one_slice(request: PageRequest, score: Detector, group: Group, within: str, label: str) -> list[Block]:
    evaluation = request.evaluation
    result, estimate = audit(evaluation, score, group, within), evaluation.estimate(score, group)
    truth = result.truth
    blocks = [b.finding([verdicts.verdict_chip(truth), " ", verdicts.in_words(truth)])]
    if caveat := evaluation.study.info(group.dataset).caveat:
        blocks.append(b.warning(caveat))
    if result.stratum_fixes_label:
        alone = b.number(result.stratum_only.auroc)
        blocks.append(b.warning(f"Knowing the {label} alone all but fixes the label here (AUROC {alone})."))
    if not estimate.auroc.defined:
        return [*blocks, b.warning(f"{score.label} has no AUROC on {group.name}: {estimate.reason}.")]

    inside = within_interval(evaluation, score, group, within)
    traces = request.to("traces", group=group.name, score=score.id, scored="1")
    n = b.link(b.counted(estimate.n, "row"), traces)
    left_out = f", {estimate.n_left_out:,} left out" * bool(estimate.n_left_out)
    inverted = "Inverted. " * verdicts.is_inverted(estimate.auroc)
    p_value = f"In-sample; permutation p = {b.number(truth.answer_only.p_value)}."
    other = f" {truth.n_other:,} other answers left out." * bool(truth.n_other)
    no_pair = "No wrong and right answer share one." if result.split.pair_share == 0 else "There are no classes."
    blocks.append(
        b.stats(
            (
                "AUROC",
                b.number(estimate.auroc.value),
                [f"{inverted}{b.bounds(estimate.auroc)}; ", n, f"{left_out}; {evaluation.how_scored(score, group)}."],
            ),
            (
                "From the answer alone",
                b.number(truth.answer_only.auroc),
                "Needs closed answers." if np.isnan(truth.answer_only.auroc) else p_value + other,
            ),
            (
                f"Within one {label}",
                b.number(inside.value),
                f"{b.bounds(inside)}; {result.split.pair_share:.1%} of the pairs." if inside.defined else no_pair,
            ),
            (
                "Commonest truth",
                b.number(truth.truth_share, ".0%"),
                "No truths are recorded." if np.isnan(truth.truth_share) else "Share of rows that have it.",
            ),
        )
    )
    panels = [] if np.isnan(result.split.pair_share) else [b.stack(*_split(result, estimate.auroc, inside, label))]
    tables = _answer_by_truth(evaluation, score, group, traces) + _by_stratum(
        evaluation, score, group, within, label, traces
    )
    return [*blocks, b.columns(*panels, *[b.stack(*tables)] * bool(tables))]


def _split(result: Audit, overall: Interval, inside: Interval, label: str) -> list[Block]:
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
    return [
        *[b.warning(f"The direction reverses once the {label} is held fixed.")] * reverses,
        *[b.warning(f"With the {label} held fixed, this score cannot be told from chance.")] * vanishes,
        figures.figure(
            title, bars, x, y, height=250, shapes=[figures.guide(y=0.5) | {"layer": "above"}], showlegend=True
        ),
        b.note(f"Exactly: {overall.value:.3f} = {terms}."),
    ]


def _answer_by_truth(evaluation: Evaluation, score: Detector, group: Group, traces: Link) -> list[Block]:
    answers, truths = classes(evaluation.study, "answer_class"), classes(evaluation.study, "truth")
    rows = evaluation.scored_rows(group, score)
    rows = rows[~answers.matches(BLANK)[rows]]
    truth_codes = np.unique(truths.codes[rows])
    is_open = len(truth_codes) > MAX_STRATA_SHOWN
    if is_open:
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
    return [b.table("Answer by truth" + " (common truths only)" * is_open, header, table, csv)]


def _by_stratum(
    evaluation: Evaluation, score: Detector, group: Group, within: str, label: str, traces: Link
) -> list[Block]:
    if within == ANSWER:
        return []
    strata, scored = strata_of(evaluation, within), evaluation.scored_rows(group, score)
    sizes = np.bincount(strata.codes[scored])
    largest = np.sort(np.argsort(-sizes, kind="stable")[: min(MAX_STRATA_SHOWN, np.count_nonzero(sizes))])
    table, csv = [], []
    for code in largest:
        name = strata.labels[code]
        part = Group(f"{group.name} {within}={name}", scored[strata.codes[scored] == code], group.partition)
        estimate, to = evaluation.estimate(score, part), traces | {"column": within, "value": name}
        counts = [b.link(f"{estimate.n:,}", to), b.link(f"{estimate.n_wrong:,}", to | {"outcome": "wrong"})]
        table.append([name, *counts, verdicts.auroc_cell(estimate.auroc, estimate.reason)])
        auroc = b.interval_fields("auroc", estimate.auroc)
        csv.append({"stratum": name, "n": estimate.n, "n_wrong": estimate.n_wrong, **auroc})
    title = f"By {label}" + f" (the {MAX_STRATA_SHOWN} largest)" * (int(np.count_nonzero(sizes)) > MAX_STRATA_SHOWN)
    return [b.table(title, [label.capitalize(), "Scored", "Wrong", "AUROC"], table, csv)]


def _overview(request: PageRequest, score: Detector) -> Block:
    evaluation = request.evaluation
    rows, csv = [], []
    for group in evaluation.study.groups.values():
        result, estimate = audit(evaluation, score, group), evaluation.estimate(score, group)
        to = request.to("confounds", group=group.name, score=score.id, at="top")
        caveat = verdicts.badge(evaluation, group, to) if evaluation.study.info(group.dataset).caveat else []
        numbers = [result.truth.answer_only.auroc, result.split.within]
        rows.append(
            [
                [b.link(group.name, to), *caveat],
                verdicts.verdict_chip(result.truth),
                b.link(f"{estimate.n:,}", request.to("traces", group=group.name, score=score.id, scored="1")),
                verdicts.auroc_cell(estimate.auroc, estimate.reason),
                *(b.muted(b.UNDEFINED) if np.isnan(value) else b.number(value) for value in numbers),
            ]
        )
        csv.append(audit_record(evaluation, score, group))
    header = ["Dataset or slice", "Verdict", "Scored", "AUROC", "Answer alone", "Within answers"]
    return b.table(f"Audit of {score.label}", header, rows, csv)


def _choices(request: PageRequest) -> Iterator[Link]:
    for study in request.studies:
        evaluation = request.open(study)
        yield {"study": study}
        for name in _groups(evaluation):
            yield from (
                {"study": study, "group": name, "within": w}
                for w in strata_for(evaluation, evaluation.study.group(name))
            )
            yield from ({"study": study, "group": name, "score": score} for score in evaluation.headline_scores)


PAGE = Page("confounds", "Confounds", "Is this number real?", view, _choices)
