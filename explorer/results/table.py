"""The table of results: one row for each group, score and label, with its sentence, its plot and its files."""

import csv
import io
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..audit.findings import Finding
from ..errors import UserError
from ..formatting import Cell, bounds, listed, number, to_json
from ..plots.figures import to_plotly
from ..plots.results import ForestRow, forest_figure, forest_svg
from ..printable import printable
from ..store.files import replacing
from ..study.study import About, Dataset
from . import latex, report, sentences, summary
from .rows import result_rows
from .schema import ResultRow, interval_in
from .sections import section_of
from .selection import Selection

if TYPE_CHECKING:
    import pandas as pd

SUFFIXES = (".tex", ".csv", ".json", ".svg", ".html")
# A report with more rows than this has the table and the plot, but no section for each row.
MAX_SECTIONS = 100
# Marks a row whose note follows the table.
DAGGER, MAX_NOTES = "\u2020", 4
FINDING = "Finding"
# A spreadsheet would run text that starts like this as a formula.
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")


@dataclass(frozen=True)
class ResultTable:
    """What `jx.evaluate` found. `rows` are dicts with the JSON keys of `report` and `audit`; NaN is undefined."""

    rows: list[ResultRow] = field(repr=False)
    # What survives, in one sentence.
    sentence: str
    # Further sentences: on many tests, shared rows, the baseline, the difficulty and the labels, where each applies.
    remarks: list[str]
    _about: About = field(repr=False)
    _sections: list[report.Section] = field(repr=False)

    @classmethod
    def of(cls, selection: Selection, baseline: str = "", *, with_leads: bool = False) -> "ResultTable":
        """Audit each selected score on each dataset, under each label. Slices are held fixed, and get no row."""
        each = selection.without_slices().under_each_label()
        rows = [row for own in each for row in result_rows(own, baseline)]
        sections = [
            section_of(own.evaluation, score, group, own.added, with_leads=with_leads)
            for own in each
            for _, score, group in own
        ]
        if not rows:
            raise UserError("These scores cover no row here. Choose another scorer.")
        return cls._summarised(rows, sections, selection.evaluation.study.about)

    @classmethod
    def _summarised(cls, rows: list[ResultRow], sections: list[report.Section], about: About) -> "ResultTable":
        titled = [_titled(row, about) for row in rows]
        main = [row for row in titled if row["label"] == rows[0]["label"]]
        held = sentences.held_in_all([section.audit for section in sections], is_brief=True)
        lines = (summary.many_tests, summary.shared_line, summary.baseline_line, summary.difficulty_line)
        remarks = [*(line(main) for line in lines), summary.labels_line(titled)]
        return cls(rows, summary.headline(main, held, _group_noun(about)), list(filter(None, remarks)), about, sections)

    def of_score(self, name: str) -> "ResultTable":
        """Return the part of the table that is about one score. Its figures stay corrected for the whole table."""
        places = [place for place, row in enumerate(self.rows) if row["score"] == name]
        return self._summarised([self.rows[i] for i in places], [self._sections[i] for i in places], self._about)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[ResultRow]:
        return iter(self.rows)

    def __str__(self) -> str:
        return " ".join([self.sentence, *self.remarks])

    def to_frame(self) -> "pd.DataFrame":
        """Return the rows as a DataFrame, unrounded and in the order of the groups and scores."""
        import pandas as pd

        return pd.DataFrame(self.rows)

    @property
    def title(self) -> str:
        """The plot's title, which names the source, and the score if there is only one."""
        scores = {row["score"] for row in self.rows}
        what = f"{min(scores)} finds" if len(scores) == 1 else "each score finds"
        source = "" if self._about.title == "DataFrame" else f" ({self._about.title})"
        return f"How well {what} wrong answers{source}"

    @property
    def key(self) -> list[str]:
        """Sentences that explain the figures, for a caption or for under the plot's title."""
        held, sizes = (
            sentences.held_in_all([section.audit for section in self._sections]),
            sorted({row["n"] for row in self.rows}),
        )
        n = " to ".join(dict.fromkeys(f"{size:,}" for size in (sizes[0], sizes[-1])))
        lines = [f"AUROC is how often a wrong answer gets a riskier score than a right one. Each row has {n} answers."]
        if held:
            lines.append(f"The adjusted AUROC holds {held} fixed. A score survives if both stay above chance.")
        if held and len(self.rows) > 1:
            lines.append("The findings allow for the number of rows, by Holm's correction.")
        confidences = list(dict.fromkeys(row["score"] for row in self.rows if row["riskier_when"] == "lower"))
        if len(confidences) == len({row["score"] for row in self.rows}):
            lines.append("Lower scores count as riskier.")
        else:
            lines.append(f"Higher scores count as riskier{', except in ' if confidences else ''}{listed(confidences)}.")
        # By its text, the first row that has each note.
        notes = {row["note"]: row for row in reversed(self.rows) if row["note"]}
        if len(notes) == 1:
            return [*lines, f"{DAGGER} {min(filter(None, notes))}"]
        lines += [f"{self.name_of(row)} {note}" for note, row in reversed(notes.items())][:MAX_NOTES]
        return [*lines, "The CSV has every note."] if len(notes) > MAX_NOTES else lines

    def name_of(self, row: ResultRow) -> str:
        return summary.row_name(row, self.rows, _titled(row, self._about)["group"]) + (
            f" {DAGGER}" if row["note"] else ""
        )

    def forest_rows(self, rows: Sequence[ResultRow]) -> list[ForestRow]:
        return [
            ForestRow(
                self.name_of(row),
                interval_in(row, "auroc"),
                interval_in(row, "adjusted_auroc"),
                Finding(row["finding"]),
                is_lucky=summary.finding_in_table(row) != row["finding"],
            )
            for row in rows
        ]

    def plot(self) -> Any:
        """Return a Plotly `Figure`: each row's plain and adjusted AUROC, sorted by the adjusted one."""
        return to_plotly(forest_figure(self.title, self.forest_rows(summary.ranked(self.rows))), self.key)

    def cells(self, rows: Sequence[ResultRow]) -> tuple[list[str], list[list[Cell]]]:
        """Return the header and the cells that a paper's table shows of these rows. An empty column is left out."""

        def figures(key: str, spec: str = ".3f") -> list[Cell]:
            found = (interval_in(row, key) for row in rows)
            return [
                Cell(number(one.value, spec), "" if np.isnan(one.low) else bounds(one, spec))
                if one.defined
                else Cell("")
                for one in found
            ]

        def finding(row: ResultRow) -> Cell:
            corrected = summary.finding_in_table(row)
            return Cell(sentences.NAMES[corrected], "" if corrected == row["finding"] else "after Holm")

        gains = figures("adjusted_difference", "+.3f")
        baseline = next((row["baseline"] for row in rows if "baseline" in row), "")
        columns = {
            "": [Cell(self.name_of(row)) for row in rows],
            "Riskier when": [Cell(row["riskier_when"]) for row in rows],
            "n": [Cell(f"{row['n']:,}") for row in rows],
            "AUROC": figures("auroc"),
            "Adjusted": figures("adjusted_auroc"),
            FINDING: list(map(finding, rows)),
            "Shared rows": [Cell(f"{row['n_shared']:,}" if "n_shared" in row else "") for row in rows],
            "AUROC on those": figures("shared_auroc"),
            "Wording alone": figures("wording_auroc"),
            f"Adjusted gain over {baseline}": gains,
            f"Gain over {baseline}": [] if any(cell.text for cell in gains) else figures("difference", "+.3f"),
            "p (Holm)": [Cell("<0.001") if cell.text == "0.000" else cell for cell in figures("p_holm")],
            f"AUROC with {baseline} held fixed": figures("beyond_baseline_auroc"),
            "PRR": figures("prr", ".2f"),
            "ECE": figures("ece"),
            "ECE if calibrated": figures("ece_if_calibrated"),
        }
        columns = {name: cells for name, cells in columns.items() if any(cell.text for cell in cells)}
        return list(columns), [list(cells) for cells in zip(*columns.values(), strict=True)]

    def to_latex(self) -> str:
        header, cells = self.cells(summary.ranked(self.rows))
        terms = "PRR is the prediction rejection ratio. Small figures are 95% intervals."
        if "ECE" in header:
            terms = f"ECE is the expected calibration error, and {terms}"
        return latex.table(" ".join([f"{self.title}.", self.sentence, terms, *self.key]), header, cells)

    def to_csv(self) -> str:
        def cell(value: object) -> object:
            if isinstance(value, list):
                return " ".join(value)
            if isinstance(value, str):
                return f"'{printable(value)}" if _FORMULA.match(value) else printable(value)
            return "" if value != value else value

        writer = csv.DictWriter(text := io.StringIO(), list(dict.fromkeys(key for row in self.rows for key in row)))
        writer.writeheader()
        writer.writerows({key: cell(value) for key, value in row.items()} for row in self.rows)
        return "\ufeff" + text.getvalue()

    def to_json(self) -> str:
        return to_json({"results": self.rows})

    def to_svg(self) -> str:
        return forest_svg(self.title, self.key, self.forest_rows(summary.ranked(self.rows)))

    def _overview(self) -> str:
        paragraphs = [report.tag("p", text) for text in (self.sentence, *self.remarks)]
        return "\n".join([*paragraphs, self.to_svg(), report.table(*self.cells(summary.ranked(self.rows)))])

    def to_html(self) -> str:
        """Return the report: the plot, the table, each row's checks and a methods paragraph, as one page."""
        overview = self._overview() if len(self.rows) > 1 else ""
        is_compared = any("baseline" in row for row in self.rows)
        return report.document(self._about, self._sections, overview, MAX_SECTIONS, is_compared=is_compared)

    def _repr_html_(self) -> str:
        return report.styled(self._overview())

    def text_as(self, suffix: str) -> str:
        """Return the content of the file with this suffix."""
        writers = self.to_latex, self.to_csv, self.to_json, self.to_svg, self.to_html
        return writers[SUFFIXES.index(suffix)]()

    def save(self, path: str | os.PathLike[str], suffix: str = "") -> None:
        """Write the table as .tex, .csv or .json, its plot as .svg, or the whole report as .html.

        The path's own suffix chooses the format, unless `suffix` is given.
        """
        text = self.text_as(suffix or checked_suffix(Path(path)))
        with replacing(Path(path)) as scratch:
            scratch.write_bytes(text.encode())


def checked_suffix(path: Path) -> str:
    """Return the path's suffix in lower case. Raises `UserError` if a table cannot be saved under it."""
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"Cannot save {path.name}: its name must end in {listed(list(SUFFIXES), 'or')}.")
    return path.suffix.lower()


def _titled(row: ResultRow, about: About) -> ResultRow:
    """Return the row with its dataset's name for a reader."""
    return {**row, "group": about.datasets.get(row["group"], Dataset()).title or row["group"]}


def _group_noun(about: About) -> str:
    """Return "models" if the rows were divided by a column named model, and so on."""
    column = about.columns.get("group", "").lower()
    return f"{column}s" if column.isalpha() and not column.endswith(("s", "y")) else "datasets"
