"""The table of results on the Datasets page: its sentences, its plot, its downloads and its cells."""

import re
from dataclasses import dataclass

from ...plots.results import forest_figure
from ...results import summary
from ...results.selection import Selection
from ...results.table import FINDING, ResultTable
from ...scores.base import Detector, Scorer
from ...scores.evaluation import Evaluation
from ...store.jobs import background
from ...study.study import Group
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.request import SEPARATOR, Links, PageRequest

# A larger table is plotted for the chosen score alone. Of that, the page draws the best rows.
MAX_ROWS_TOGETHER, MAX_ROWS_SHOWN = 16, 60
NO_BASELINE, FIRST_LABEL, EVERY_LABEL = "(none)", "none", "labels"
# By suffix: the button's label and the file's type.
DOWNLOADS = {
    ".tex": ("LaTeX", "application/x-tex"),
    ".csv": ("CSV", "text/csv"),
    ".json": ("JSON", "application/json"),
    ".svg": ("the figure", "image/svg+xml"),
    ".html": ("the report", "text/html"),
}


@dataclass(frozen=True)
class Tabulated:
    """What the reader chose to have in the table."""

    scorer: Scorer
    baseline: str
    # FIRST_LABEL or EVERY_LABEL.
    look: str
    added: tuple[str, ...]


def covered(evaluation: Evaluation, scorer: Scorer) -> list[Group]:
    """Return the datasets that the scorer covers. Those with unreliable labels count only if there are no others."""
    study = evaluation.study
    groups = [group for group in study.datasets if evaluation.estimate(scorer.focus, group).n]
    return [group for group in groups if not study.info(group.name).caveat] or groups


def choose_table(request: PageRequest, scorer: Scorer, added: tuple[str, ...]) -> tuple[Block, Tabulated]:
    """Return the menus that change the table, and what they hold. The site has no baseline, and one score's labels."""
    study, menus, baseline = request.evaluation.study, [], NO_BASELINE
    if request.exported is None and len(scorer.detectors) > 1:
        names = {name: name for name in (NO_BASELINE, *(score.label for score in scorer.detectors))}
        menus.append(request.choose("baseline", "Compare each score with", names))
        baseline = menus[-1]["value"]
    graders = (
        {FIRST_LABEL: "The first", EVERY_LABEL: "All of them"} if len(study.label_names) > 1 else {FIRST_LABEL: ""}
    )
    default, resets = FIRST_LABEL if study.about.is_published else EVERY_LABEL, ["group", "score", "fallback"]
    menus.append(
        request.choose("look", "Graders", graders, default, resets if request.exported else (), ["difficulty"])
    )
    chosen = Tabulated(scorer, "" if baseline == NO_BASELINE else baseline, menus[-1]["value"], added)
    return b.controls(*menus), chosen


@background
def table_of(evaluation: Evaluation, chosen: Tabulated) -> ResultTable:
    scores = {score.label: score for score in chosen.scorer.detectors}
    labels = evaluation.study.label_names if chosen.look == EVERY_LABEL else ()
    selection = Selection(evaluation, scores, covered(evaluation, chosen.scorer), labels, added=chosen.added)
    return ResultTable.of(selection, chosen.baseline)


def saved_file(evaluation: Evaluation, chosen: Tabulated, suffix: str) -> Block:
    about, (label, mime) = evaluation.study.about, DOWNLOADS[suffix]
    stem = re.sub(r"\W+", "-", about.title.rpartition(".")[0] or about.name).strip("-")
    return b.download(label, f"{stem}-results{suffix}", table_of(evaluation, chosen).text_as(suffix), mime)


@dataclass(frozen=True)
class Overview:
    """The table's blocks: those that go under the headline, its plot, and those that go further down."""

    sentences: list[Block]
    plot: list[Block]
    rest: list[Block]
    # The group and the score of each row that survives alone under the first label, but not after Holm's correction.
    lucky: set[tuple[str, str]]


@background
def overview(evaluation: Evaluation, to: Links, chosen: Tabulated, score: Detector) -> Overview:
    whole, ids = table_of(evaluation, chosen), {one.label: one.id for one in chosen.scorer.detectors}
    is_crowded = len(whole) > MAX_ROWS_TOGETHER and len({row["group"] for row in whole}) > 1
    table = whole.of_score(score.label) if is_crowded and any(row["score"] == score.label for row in whole) else whole
    rows, control = summary.ranked(table.rows)[:MAX_ROWS_SHOWN], SEPARATOR.join(chosen.added)
    here = to("datasets", scorer=chosen.scorer.id, look=chosen.look, baseline=chosen.baseline, control=control)
    links = [here | {"group": row["group"], "score": ids[row["score"]]} for row in rows]
    if chosen.look == EVERY_LABEL:
        # A row of another label has no curve to lead to.
        links = []
    key = [*table.key, "Select a row for its curve."] if links else table.key
    if len(rows) < len(table):
        key = [f"These are the best {len(rows)} of {len(table):,} rows. The downloads have all.", *key]
    downloads = [
        b.download_on_request(f"Download {label}", here | {"download": end}) for end, (label, _) in DOWNLOADS.items()
    ]
    main = [row for row in table if row["label"] == table.rows[0]["label"]]
    return Overview(
        [b.columns(*(b.paragraph(badges.on_a_page(text)) for text in _in_two(table) if text))],
        [forest_figure(table.title, table.forest_rows(rows), links), b.note(" ".join(key))],
        [
            {"type": "row", "blocks": downloads},
            b.fold(
                "The results as a table",
                _cells(whole, to("confounds", control=control), ids),
                is_open=bool(chosen.baseline),
            ),
        ],
        {(row["group"], row["score"]) for row in main if summary.finding_in_table(row) != row["finding"]},
    )


def _in_two(table: ResultTable) -> tuple[str, str]:
    """Return the table's sentences as two paragraphs, which fit above the charts. The last remark stands alone."""
    *others, last = [table.sentence, *table.remarks] if table.remarks else [table.sentence, ""]
    return " ".join(others), last


def _cells(table: ResultTable, audits: Link, ids: dict[str, str]) -> Block:
    rows = summary.ranked(table.rows)[:MAX_ROWS_SHOWN]
    (header, cells), shown = table.cells(rows), list[list[Text]]()
    for row, (name, *others) in zip(rows, cells, strict=True):
        to = audits | {"group": row["group"], "score": ids[row["score"]]}
        chip = badges.chip(summary.finding_in_table(row)) | {"title": badges.on_a_page(row["sentence"])}
        shown.append([b.link(name.text, to) if row["label"] == table.rows[0]["label"] else name.text])
        for column, cell in zip(header[1:], others, strict=True):
            shown[-1].append([chip if column == FINDING else cell.text, b.under(cell.bounds)])
    return b.table("Results", ["Result", *header[1:]], shown)
