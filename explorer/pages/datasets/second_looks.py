"""Two folded sections for a study with built-in scores: the difficulty line, and what another grader changes."""

from ...audit.findings import Finding
from ...results import summary
from ...results.baselines import difficulties
from ...results.rows import result_rows
from ...results.schema import ResultRow
from ...results.selection import Selection
from ...results.table import interval_in
from ...scores.base import Detector, Scorer
from ...scores.evaluation import Evaluation
from ...store.jobs import background
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Text
from ..common.request import PageRequest

NONE, DIFFICULTY, LABELS = "none", "difficulty", "labels"


def offered(evaluation: Evaluation) -> dict[str, str]:
    """Return the questions that this study can answer, by their value in a URL."""
    study, questions = evaluation.study, {NONE: "Choose a question"}
    if (difficulties(study) >= 0).any():
        questions[DIFFICULTY] = "Does it know more than how hard the question is?"
    if len(study.label_names) > 1:
        questions[LABELS] = "What changes with another grader?"
    return questions


def second_looks(request: PageRequest, scorer: Scorer) -> list[Block]:
    """Return a menu of those questions, and the answer to the chosen one. Nothing is computed until it is chosen."""
    questions, score = offered(request.evaluation), scorer.focus
    # The site has these for the first scorer and dataset alone.
    if len(questions) < 2 or (request.exported is not None and score != request.evaluation.default_score):
        return []
    resets = [] if request.exported is None else ["group", "fallback"]
    choice = request.choose("look", "A second look", questions, resets=resets)
    section = {DIFFICULTY: _difficulty, LABELS: _labels}.get(choice["value"])
    return [b.controls(choice), *(b.when_ready(lambda: section(request.evaluation, score)) if section else [])]


def _rows(evaluation: Evaluation, score: Detector, labels: list[str]) -> list[ResultRow]:
    groups = [group for group in evaluation.study.datasets if not evaluation.study.info(group.name).caveat]
    selection = Selection(evaluation, {score.label: score}, groups, labels)
    return [row for own in selection.under_each_label() for row in result_rows(own)]


@background
def _difficulty(evaluation: Evaluation, score: Detector) -> list[Block]:
    rows = [row for row in _rows(evaluation, score, []) if "difficulty_auroc" in row]
    cells: list[list[Text]] = [
        [
            row["group"],
            b.number(row["difficulty_auroc"]),
            b.interval_cell(interval_in(row, "auroc", "")),
            b.interval_cell(interval_in(row, "beyond_difficulty_auroc", "beyond_difficulty_")),
            b.number(row["beyond_difficulty_p_holm"]),
        ]
        for row in rows
    ]
    header = ["Dataset", "Difficulty alone", "AUROC", "Beyond difficulty", "p (Holm)"]
    sentence = summary.difficulty_line(rows) or "No other model answered the questions that this score covers."
    return [b.paragraph(sentence), b.table(f"{score.label}, beyond difficulty", header, cells, rows)]


@background
def _labels(evaluation: Evaluation, score: Detector) -> list[Block]:
    about, rows = evaluation.study.about, _rows(evaluation, score, evaluation.study.label_names)
    regraded = {row["group"] for row in rows if row["label"] != rows[0]["label"]}
    if not regraded:
        return [b.paragraph("The other grader did not look at the answers that this score covers.")]
    rows = sorted((row for row in rows if row["group"] in regraded), key=lambda row: row["group"])
    cells: list[list[Text]] = [
        [
            [row["group"], b.under(row["label"])],
            f"{row['n_wrong']:,}",
            b.interval_cell(interval_in(row, "auroc", "")),
            b.interval_cell(interval_in(row, "adjusted_auroc", "adjusted_")),
            badges.chip(Finding(row["finding"])),
        ]
        for row in rows
    ]
    sources = " ".join(f"The label {name} is from {source}." for name, source in about.labels.items())
    table = b.table(
        f"{score.label}, by label", ["Dataset and label", "Wrong", "AUROC", "Adjusted", "Finding"], cells, rows
    )
    return [b.paragraph(summary.labels_line(rows)), table, b.note(sources)]
