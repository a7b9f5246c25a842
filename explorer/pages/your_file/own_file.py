"""A visitor's file, from its bytes to a study: in the app's server, and on the site in the visitor's browser."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypedDict

from ...catalog import Catalog
from ...errors import UserError, for_a_page
from ...formatting import counted, to_json
from ...importers.columns import ColumnRoles
from ...importers.flat import flatten
from ...importers.inspect_logs import GradeQuestion, grade_question
from ...importers.proposal import MAX_PROPOSED_GROUPS, likely_scores, numeric_columns, propose, propose_keys
from ...importers.user_files import importer_for, open_file
from ...published.named_studies import STARTER
from ...results.selection import Selection
from ...results.views import audit_records
from ...scores.evaluation import Evaluation
from ...store.jobs import Report, waiting_for
from ...tables.files import READERS, read_table
from ...tables.parsing import as_text, parse_labels
from ...tables.reading import MB, Limits, Reading, cost_of
from ...tables.table import Table
from .choices import Chosen, grade_roles, roles_of, scores_to_turn

MAX_UPLOAD_MB = 50
INSTEAD = "Use the command line for it: python app.py audit FILE"
LIMITS = Limits(200 * MB, memory=350 * MB, spare_memory=100 * MB, advice=INSTEAD)
EXAMPLE_NAME, EXAMPLE_DATASETS = "smollm2-example.csv", ("answerability", "arithmetic")
CHECK_COLUMNS = "Check the proposed columns, and say what the label means."
# How a saved readout starts.
_READOUT = re.compile(rb'\s*\{\s*"format"\s*:\s*"jspace-readout"')


class FileColumns(TypedDict):
    """One file's columns, those of them that may hold numbers, and those of these that look like scores."""

    name: str
    columns: list[str]
    numbers: list[str]
    likely_scores: list[str]


class FileForm(TypedDict):
    """What the form shows of a file."""

    name: str
    summary: str
    notes: list[str]
    problem: str
    # The file, and any that is joined to it. Empty for a known layout, which needs no choices.
    files: list[FileColumns]
    # For a log whose grades only the user can read.
    grade_question: GradeQuestion | None
    chosen: Chosen
    # The choices with which this file is open as a study, or None if it is not.
    opened: Chosen | None
    # The scores that came out pointing the other way, and the weak ones that would be turned round with them.
    inverted: list[str]
    unclear: list[str]


class FormSettings(TypedDict):
    """What a host takes."""

    introduction: str
    suffixes: list[str]
    max_bytes: int
    # Follows the name of a file that it does not take.
    refusal: str
    example_url: str
    example_choices: Chosen


def form_settings(formats: str, privacy: str, example_folder: str, suffixes: Iterable[str] = READERS) -> FormSettings:
    """The settings of a host that takes these formats, keeps files so, and serves the example from that folder."""
    parts = {"label": "is_wrong", "meaning": "wrong", "scores": "probe_score", "answer": "answer", "truth": "truth"}
    parts |= {"by": "dataset", "cluster": "group", "controls": "n_tokens"}
    return {
        "introduction": "Bring a table with one row per answer, a label and at least one score, or an evaluation log. "
        f"{formats}, up to {MAX_UPLOAD_MB} MB. {privacy}",
        "suffixes": [*suffixes, ".gz"],
        "max_bytes": MAX_UPLOAD_MB * MB,
        "refusal": f"cannot be opened here. This page takes {formats}, up to {MAX_UPLOAD_MB} MB. {INSTEAD}",
        "example_url": f"{example_folder}{EXAMPLE_NAME}",
        "example_choices": {part: [name] for part, name in parts.items()},
    }


def example_csv(catalog: Catalog) -> bytes:
    """Rows of the starter study, with the out-of-fold scores of its workspace probe."""
    evaluation = waiting_for(lambda: catalog.open(STARTER))
    study, probe = evaluation.study, evaluation.scores["in_domain:workspace"]
    texts = {"dataset": "dataset", "question": "prompt", "answer": "answer", "truth": "truth", "group": "split_group"}
    numbers = {
        "is_wrong": study.wrong,
        "probe_score": waiting_for(lambda: evaluation.values(probe, "dataset")),
        "first_token_logprob": study.numbers("bl_first_token_logprob"),
        "n_tokens": study.numbers("bl_answer_len"),
    }
    writer = csv.writer(text := io.StringIO())
    writer.writerow([*texts, *numbers])
    for row in (row for name in EXAMPLE_DATASETS for row in evaluation.scored_rows(study.group(name), probe)):
        cells = [study.table[column][row] for column in texts.values()]
        writer.writerow([*cells, *(f"{values[row]:.6g}" for values in numbers.values())])
    return text.getvalue().encode()


@dataclass(frozen=True)
class _Upload:
    """A file's bytes, which are smaller than its cells."""

    name: str
    content: bytes

    @classmethod
    def of(cls, name: str, content: bytes) -> "_Upload":
        upload = cls(Path(name.replace("\0", "")[-150:]).name.lstrip(".") or "file", content)
        if _READOUT.match(content):
            raise UserError(f"{upload.name} is a saved readout, not a table of scores. Open it on the Live page.")
        return upload

    @contextmanager
    def on_disk(self) -> Iterator[Path]:
        with TemporaryDirectory() as folder:
            (path := Path(folder, self.name)).write_bytes(self.content)
            yield path

    def read(self, needed: Callable[[Table], Iterable[str]], report: Report) -> Table:
        with self.on_disk() as path:
            return read_table(path, Reading(needed, limits=replace(LIMITS, spare_memory=0), report=report))


class OwnFile:
    """A visitor's file, any second file that they join to it, and the study that they have open."""

    def __init__(self, name: str, content: bytes, previous: "OwnFile | None", report: Report) -> None:
        """The study of a `previous` file stays open until this one is opened. `report` is told of progress."""
        self._main, self._joined = _Upload.of(name, content), list[_Upload]()
        self.name = self._main.name
        self.evaluation: Evaluation | None = previous.evaluation if previous else None
        self._form_alone = self.form = _first_form(self._main, report)
        if self.evaluation:
            note = f"{self.evaluation.study.about.title} stays open on the other pages until you open this file."
            self.form = self.form | {"notes": [*self.form["notes"], note]}

    @property
    def size(self) -> int:
        """The bytes of its files."""
        return sum(len(upload.content) for upload in (self._main, *self._joined))

    @property
    def n_bytes(self) -> int:
        """About how much memory it holds."""
        study = self.evaluation.study if self.evaluation else None
        cells = {id(cell): cell for column in study.table.values() for cell in column[:100]} if study else {}
        return self.size + (sum(map(cost_of, cells.values())) * len(study) // min(100, len(study)) if study else 0)

    def join(self, name: str, content: bytes, report: Report) -> FileForm:
        """The form with a second file's columns added. With no name, the form for the first file alone."""
        alone = self._form_alone
        if not name:
            self._joined, self.form = [], alone
            return self.form
        upload = _Upload.of(name, content)
        own = _first_form(upload, report)
        if not (alone["files"] and own["files"]):
            raise UserError(f"Only two plain tables can be joined here. {INSTEAD}")
        first = Table(dict.fromkeys(alone["files"][0]["columns"], ()), [])
        keys = propose_keys(first, flatten(upload.read(lambda _: first.columns, report)))
        self._joined, self.form = (
            [upload],
            alone
            | {
                "summary": f"{upload.name} will be joined to {self.name}. {CHECK_COLUMNS}",
                "notes": alone["notes"] + own["notes"],
                "problem": "",
                "files": alone["files"] + own["files"],
                "chosen": own["chosen"]
                | {part: names for part, names in alone["chosen"].items() if names}
                | {"on": keys},
            },
        )
        return self.form

    def open(self, chosen: Chosen, catalog: Catalog, report: Report) -> FileForm:
        """A mistake in the choices comes back as the form's `problem`, and the study that was open stays open."""
        try:
            with ExitStack() as stack:
                path, *joined = (stack.enter_context(one.on_disk()) for one in (self._main, *self._joined))
                roles = self._roles(chosen, joined)
                study = open_file(path, roles, LIMITS, report)
            self.evaluation = catalog.evaluate(study, private=True)
        except UserError as error:
            return self.form | {"chosen": chosen, "problem": for_a_page(error), "inverted": [], "unclear": []}
        report("Checking each score's direction")
        inverted, unclear = scores_to_turn(self.evaluation, roles)
        advice = " Change its columns here at any time." if self.form["files"] else ""
        self.form = self.form | {
            "summary": f"{self.name} is open.{advice}",
            "notes": list(map(for_a_page, study.about.notes)),
            "problem": "",
            "chosen": chosen,
            "opened": chosen,
            "inverted": inverted,
            "unclear": unclear,
        }
        return self.form

    def _roles(self, chosen: Chosen, joined: list[Path]) -> ColumnRoles:
        if self.form["files"]:
            return roles_of(chosen, *map(str, joined))
        return grade_roles(chosen) if self.form["grade_question"] else ColumnRoles()

    def results(self) -> str:
        """What `audit --json` prints."""
        if (evaluation := self.evaluation) is None or self.form["opened"] is None:
            raise UserError("Open the file as a study first.")
        return to_json({"results": waiting_for(lambda: audit_records(Selection.of(evaluation)))})


def _first_form(upload: _Upload, report: Report) -> FileForm:
    """The form for a file that has just arrived, with columns proposed from its first rows."""
    file = FileColumns(name=upload.name, columns=[], numbers=[], likely_scores=[])
    chosen: Chosen = {}

    def needed(sample: Table) -> Iterable[str]:
        if importer_for(sample):
            return sample.columns
        flat = flatten(sample)
        file.update(
            {"columns": list(flat.columns), "numbers": numeric_columns(flat), "likely_scores": likely_scores(flat)}
        )
        chosen.update(propose(flat))
        return [name for part in ("label", "by", "slice") for name in chosen.get(part, [])]

    table = upload.read(needed, report)
    advice, problem, files = "It is in a known layout.", "", []
    if importer_for(table) is None:
        table, advice, files = flatten(table), CHECK_COLUMNS, [file]
        # A field of JSON may first appear far down.
        later = [name for name in table.columns if name not in file["columns"]]
        file.update({"columns": file["columns"] + later, "numbers": file["numbers"] + later})
        for part in chosen.keys() & {"by", "slice"}:
            if not 1 < len(set(as_text(table[chosen[part][0]]))) <= MAX_PROPOSED_GROUPS:
                chosen[part] = []
        try:
            for name in chosen.get("label", []):
                parse_labels(table[name], true_is_wrong=True)
        except UserError as error:
            problem = for_a_page(error)
    return FileForm(
        name=upload.name,
        summary=f"{upload.name} has {counted(len(table), 'row')}. {advice}",
        notes=list(map(for_a_page, table.notes)),
        problem=problem,
        files=files,
        grade_question=grade_question(table),
        chosen=chosen,
        opened=None,
        inverted=[],
        unclear=[],
    )
