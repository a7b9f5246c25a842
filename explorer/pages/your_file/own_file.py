"""A visitor's file, from its bytes to a study: in the app's server, and on the site in the visitor's browser."""

import csv
import hashlib
import io
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypedDict

from ...catalog import Catalog
from ...detectors.evaluation import Evaluation
from ...errors import UserError
from ...formatting import counted, to_json
from ...importers.columns import ColumnRoles
from ...importers.flat import flatten
from ...importers.named_studies import STARTER
from ...importers.proposal import MAX_PROPOSED_GROUPS, propose
from ...importers.user_files import file_study, importer_for, reading_for
from ...results.rows import audit_records
from ...results.selection import Selection
from ...store.jobs import waiting_for
from ...tables.files import READERS, read_table
from ...tables.parsing import as_text, parse_labels
from ...tables.reading import MB, Limits, Reading, cost_of
from ...tables.table import Table
from .page import COMMAND

MAX_UPLOAD_MB = 50
INSTEAD = f"Use the command line for it: {COMMAND}"
LIMITS = Limits(200 * MB, memory=350 * MB, spare_memory=100 * MB, advice=INSTEAD)
EXAMPLE_NAME, EXAMPLE_DATASETS = "smollm2-example.csv", ("answerability", "arithmetic")
# By part, the columns chosen for it. `meaning` holds "wrong" or "correct".
Chosen = dict[str, list[str]]


class FileForm(TypedDict):
    """What the form shows of a file."""

    name: str
    summary: str
    notes: list[str]
    problem: str
    # Empty for a known layout, which needs no choices.
    columns: list[str]
    chosen: Chosen
    state: Literal["read", "open"]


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


class OwnFile:
    """It keeps the file's bytes, which are smaller than its cells, and reads the chosen columns when it is opened."""

    def __init__(self, name: str, content: bytes) -> None:
        self.name, self._content = Path(name.replace("\0", "")[-150:]).name.lstrip(".") or "file", content
        self.size = len(content)
        self.evaluation: Evaluation | None = None
        self.form = self._first_form()

    @property
    def n_bytes(self) -> int:
        """About how much memory it holds."""
        study = self.evaluation.study if self.evaluation else None
        cells = {id(cell): cell for column in study.table.values() for cell in column[:100]} if study else {}
        return self.size + (sum(map(cost_of, cells.values())) * len(study) // min(100, len(study)) if study else 0)

    def _read(self, reading: Reading) -> Table:
        with TemporaryDirectory() as folder:
            (path := Path(folder, self.name)).write_bytes(self._content)
            return read_table(path, reading)

    def _first_form(self) -> FileForm:
        names: list[str] = []
        chosen: Chosen = {}

        def needed(sample: Table) -> Iterable[str]:
            if importer_for(sample):
                return sample.columns
            names[:] = (flat := flatten(sample)).columns
            chosen.update(propose(flat))
            return [name for part in ("label", "by", "slice") for name in chosen.get(part, [])]

        table = self._read(Reading(needed, limits=replace(LIMITS, spare_memory=0)))
        advice, problem = "It is in a known layout.", ""
        if importer_for(table) is None:
            table, advice = flatten(table), "Check the proposed columns, and say what the label means."
            names = list(dict.fromkeys([*names, *table.columns]))
            for part in chosen.keys() & {"by", "slice"}:
                chosen[part] *= 1 < len(set(as_text(table[chosen[part][0]]))) <= MAX_PROPOSED_GROUPS
            try:
                for name in chosen.get("label", []):
                    parse_labels(table[name], true_is_wrong=True)
            except UserError as error:
                problem = str(error)
        summary = f"{self.name} has {counted(len(table), 'row')}. {advice}"
        return FileForm(
            name=self.name,
            summary=summary,
            notes=list(table.notes),
            problem=problem,
            columns=names,
            chosen=chosen,
            state="read",
        )

    def open(self, chosen: Chosen, catalog: Catalog) -> FileForm:
        """A mistake in the choices comes back as the form's `problem`, and the study that was open stays open."""
        try:
            mapping = _mapping(chosen) if self.form["columns"] else ColumnRoles()
            digest = hashlib.sha256(self._content).hexdigest()
            study = file_study(self._read(reading_for(mapping, LIMITS)), mapping, self.name, digest)
            self.evaluation = catalog.evaluate(study, private=True)
        except UserError as error:
            return self.form | {"chosen": chosen, "problem": str(error)}
        summary = f"{self.name} is open.{' Change its columns here at any time.' * bool(self.form['columns'])}"
        self.form |= {"summary": summary, "notes": study.about.notes, "problem": "", "chosen": chosen, "state": "open"}
        return self.form

    def results(self) -> str:
        """What `audit --json` prints."""
        if (evaluation := self.evaluation) is None:
            raise UserError("Open the file as a study first.")
        return to_json({"results": waiting_for(lambda: audit_records(Selection.of(evaluation)))})


def _mapping(chosen: Mapping[str, list[str]]) -> ColumnRoles:
    def one(part: str) -> str:
        return next(iter(chosen.get(part, [])), "")

    scores, confidences, controls = (chosen.get(part, []) for part in ("scores", "confidences", "controls"))
    if not one("label") or one("meaning") not in ("wrong", "correct"):
        raise UserError("Choose the label column, and say whether true means a wrong answer or a right one.")
    if not (scores or confidences):
        raise UserError("Choose at least one score or confidence column.")
    wrong, correct = (one("label") * (one("meaning") == meaning) for meaning in ("wrong", "correct"))
    answer, truth, by, cluster, task = map(one, ("answer", "truth", "by", "cluster", "slice"))
    return ColumnRoles(wrong, correct, scores, confidences, answer, truth, by, cluster, task, controls)
