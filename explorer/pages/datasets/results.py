"""The table of results on the Datasets page, for a study whose scores are its own columns."""

import re
from dataclasses import replace

from ...audit.findings import Finding
from ...plots import figures, palette
from ...plots.results import forest_figure
from ...results import summary
from ...results.schema import ResultRow
from ...results.selection import Selection
from ...results.table import FINDING, ResultTable, interval_in
from ...scores.base import Scorer
from ...scores.evaluation import Evaluation
from ...store.jobs import background
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block, Link, Text
from ..common.request import Links, PageRequest

# The page draws the best rows. The downloads have them all.
MAX_ROWS_SHOWN = 60
NO_BASELINE = "(none)"
# By suffix: the button's label and the file's type.
DOWNLOADS = {
    ".tex": ("LaTeX", "application/x-tex"),
    ".csv": ("CSV", "text/csv"),
    ".json": ("JSON", "application/json"),
    ".svg": ("the figure", "image/svg+xml"),
    ".html": ("the report", "text/html"),
}


def results(request: PageRequest, scorer: Scorer) -> list[Block]:
    """Return the sentence, the sorted plot, the downloads and the folded table."""
    evaluation, menus, baseline = request.evaluation, [], ""
    if request.exported is None:
        names = [NO_BASELINE, *Selection.of(evaluation, scorers=[scorer.id]).scores]
        menus.append(request.choose("baseline", "Compare each score with", {name: name for name in names}))
        baseline = "" if menus[0]["value"] == NO_BASELINE else menus[0]["value"]
    *first, downloads, last = _blocks(evaluation, request.to, scorer, baseline)
    menu = b.controls(*(menu for menu in menus if len(menu["options"]) > 2))
    return [*first, downloads, menu, last]


@background
def _blocks(evaluation: Evaluation, to: Links, scorer: Scorer, baseline: str) -> list[Block]:
    selection = Selection.of(evaluation, scorers=[scorer.id])
    table = ResultTable.of(selection, baseline)
    rows = summary.ranked(table.rows)[:MAX_ROWS_SHOWN]
    links = [to("confounds", group=row["group"], score=selection.scores[row["score"]].id) for row in rows]
    # Confounds audits under the first label alone, so a row of another label has no page to lead to.
    links = links if len({row["label"] for row in rows}) == 1 else []
    key = [*table.key, "Select a row for its audit."] if links else table.key
    if len(rows) < len(table):
        key = [f"These are the best {len(rows)} of {len(table):,} rows. The downloads have all.", *key]
    stem = re.sub(r"\W+", "-", evaluation.study.about.title.rpartition(".")[0] or evaluation.study.about.name).strip(
        "-"
    )
    downloads: list[Block] = [
        b.download(f"Download {label}", f"{stem}-results{suffix}", table.text_as(suffix), mime)
        for suffix, (label, mime) in DOWNLOADS.items()
    ]
    marks: list[b.Span] = []
    if len(table) == 1:
        [(_, score, group)] = selection.without_slices()
        marks = [*badges.badge(evaluation, score, group, links[0])[1:], " "]
    return [
        b.finding([*marks, table.sentence]),
        forest_figure(table.title, table.forest_rows(rows), links),
        b.note(" ".join(key)),
        *map(b.paragraph, table.remarks),
        *_difficulty(table, rows, links),
        {"type": "row", "blocks": downloads},
        b.fold("The same as a table", _table(table, rows, links), is_open=bool(baseline)),
    ]


def _difficulty(table: ResultTable, rows: list[ResultRow], links: list[Link]) -> list[Block]:
    beyond = [interval_in(row, "beyond_difficulty_auroc", "beyond_difficulty_") for row in rows]
    if len(rows) < 2 or not any(point.defined for point in beyond):
        return []
    alone = [replace(interval_in(row, "difficulty_auroc", ""), low=float("nan"), high=float("nan")) for row in rows]
    series = [
        figures.Series("The score, beyond difficulty", (palette.WORKSPACE, "circle"), beyond),
        figures.Series("Difficulty alone", (palette.RIVAL_1, "diamond"), alone),
    ]
    names, x = list(map(table.name_of, rows)), figures.auroc_axis(beyond)
    chart = figures.forest(
        f"{table.title}, beyond the question's difficulty", names, series, x, reference=0.5, links=links
    )
    return [b.fold("What each knows beyond the question's difficulty", chart)]


def _table(table: ResultTable, rows: list[ResultRow], links: list[Link]) -> Block:
    header, cells = table.cells(rows)
    shown: list[list[Text]] = []
    for place, (row, (name, *others)) in enumerate(zip(rows, cells, strict=True)):
        chip = badges.chip(Finding(row["finding"])) | {"title": row["sentence"]}
        shown.append([b.link(name.text, links[place]) if links else name.text])
        for column, cell in zip(header[1:], others, strict=True):
            shown[-1].append(chip if column == FINDING else [cell.text, b.under(cell.bounds)])
    return b.table("Results", ["Result", *header[1:]], shown)
