"""The upload form: read a file, propose its columns, and open it once the visitor confirms them."""

from pathlib import Path
from typing import Any

import gradio as gr

from ..catalog import Catalog
from ..errors import UserError
from ..importers.columns import Columns
from ..importers.flat import flatten
from ..importers.proposal import propose
from ..importers.tables import read_table
from ..importers.user_files import file_study, importer_for
from .forms import PRIVATE, hidden_text, markup, message
from .visitors import Upload, Visitors

MAX_UPLOAD_MB = 50
WRONG, RIGHT = "a wrong answer", "a right answer"
NONE = ("(none)", "")
WITH_VISITOR = "(_, ...rest) => [JSpace.visitorKey(), ...rest]"
OPEN_STUDY = "(opened) => { if (opened) JSpace.go({page: 'datasets', study: 'upload'}); }"


def upload_form(visitors: Visitors, catalog: Catalog) -> None:
    with gr.Column(elem_id="j-upload", elem_classes="j-form"):
        message(
            "Bring a table with one row per answer, a label and at least one score, or traces from the capture "
            f"command. CSV, TSV, JSON Lines, Parquet or xlsx, up to {MAX_UPLOAD_MB} MB. Only this browser tab can see "
            "it."
        )
        file = gr.File(label="Your file", height=130)
        status = message()
        with gr.Column(visible=False) as columns:
            with gr.Row():
                label = gr.Dropdown(label="Label column")
                meaning = gr.Radio([WRONG, RIGHT], label="In that column, 1, true or yes means")
            with gr.Row():
                scores = gr.Dropdown(label="Scores: higher is likelier wrong", multiselect=True)
                confidences = gr.Dropdown(label="Confidences: higher is likelier right", multiselect=True)
            with gr.Row():
                answer, truth = gr.Dropdown(label="The model's answer"), gr.Dropdown(label="The right answer")
                by, cluster = (
                    gr.Dropdown(label="Group results by"),
                    gr.Dropdown(label="Rows share a question if equal in"),
                )
        confirm = gr.Button("Open as a study", variant="primary", visible=False)
    visitor, opened = hidden_text(), hidden_text()
    single, multiple = (
        {"label": label, "answer": answer, "truth": truth, "by": by, "cluster": cluster},
        {"scores": scores, "confidences": confidences},
    )

    def inspect(key: str, path: str) -> dict[Any, Any]:
        try:
            upload = _read(Path(path))
            visitors.put(key, upload)
        except UserError as error:
            return {
                status: markup(str(error), "warning"),
                columns: gr.Column(visible=False),
                confirm: gr.Button(visible=False),
                file: None,
            }
        is_flat = importer_for(upload.table) is None
        advice = (
            "Check the proposed columns, and say what the label means." if is_flat else "It is in a known trace layout."
        )
        updates: dict[Any, Any] = {
            status: markup(f"{upload.name} has {len(upload.table):,} rows. {advice}", "finding"),
            columns: gr.Column(visible=is_flat),
            confirm: gr.Button(visible=True),
            meaning: None,
            file: None,
        }
        names, guess = (list(flatten(upload.table).columns), propose(flatten(upload.table))) if is_flat else ([], {})
        updates |= {
            box: gr.Dropdown(choices=[NONE, *names], value=guess.get(name, [""])[0]) for name, box in single.items()
        }
        return updates | {box: gr.Dropdown(choices=names, value=guess.get(name, [])) for name, box in multiple.items()}

    def open_study(key: str, means: str | None, label: str, *chosen: Any) -> tuple[str, str]:
        answer, truth, by, cluster, scores, confidences = chosen
        try:
            if (upload := visitors.get(key)) is None:
                raise UserError("The upload has expired. Upload the file again.")
            mapping = Columns()
            if importer_for(upload.table) is None:
                if not (label and means):
                    raise UserError(
                        "Choose the label column, and say whether true means a wrong answer or a right one."
                    )
                if not (scores or confidences):
                    raise UserError("Choose at least one score or confidence column.")
                wrong, correct = (label, "") if means == WRONG else ("", label)
                mapping = Columns(wrong, correct, scores, confidences, answer, truth, by, cluster)
            study = file_study(upload.table, mapping, upload.name)
            upload.evaluation = catalog.evaluate(study, private=True)
        except UserError as error:
            return markup(str(error), "warning"), ""
        return markup(f"{upload.name} is open. Change its columns here at any time.", "finding"), "yes"

    boxes = [*single.values(), *multiple.values()]
    file.upload(inspect, [visitor, file], [status, columns, confirm, meaning, file, *boxes], js=WITH_VISITOR, **PRIVATE)
    confirmed = confirm.click(open_study, [visitor, meaning, *boxes], [status, opened], js=WITH_VISITOR, **PRIVATE)
    confirmed.success(None, [opened], js=OPEN_STUDY, **PRIVATE)


def _read(path: Path) -> Upload:
    table = read_table(path)
    # A cell costs about 60 bytes beside its text, nested records several times their size on disk, and the study
    # made from them as much again.
    return Upload(path.name, table, 2 * (60 * len(table) * len(table.columns) + 3 * path.stat().st_size))
