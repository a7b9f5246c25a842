"""What the site's Web Worker runs under Pyodide: the app's own requests, on a visitor's file and in the lab."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from ..explorer.catalog import Catalog
from ..explorer.errors import UserError, for_a_page
from ..explorer.formatting import to_json
from ..explorer.pages.answering import Requests
from ..explorer.pages.lab.page import result_of
from ..explorer.pages.registry import PAGES
from ..explorer.pages.traces.selection import audit_blocks
from ..explorer.pages.your_file.own_file import INSTEAD, OwnFile
from ..explorer.scores.evaluation import Evaluation
from ..explorer.store.jobs import Report
from ..explorer.study.packing import unpacked
from ..explorer.study.study import Study


class _BrowserCatalog(Catalog):
    """It has no downloads, and none of the libraries that train a probe."""

    def __init__(self, site_studies: dict[str, str]) -> None:
        super().__init__(Path("/no-cache"))
        self._site_studies = site_studies

    def titles(self) -> dict[str, str]:
        """For the menu alone: the site shows these from its own files."""
        return self._site_studies

    def evaluate(self, study: Study, *, private: bool = False) -> Evaluation:
        evaluation = super().evaluate(study, private=True)
        scorers = evaluation.scorers.items()
        evaluation.scorers = {
            name: one for name, one in scorers if not any(score.is_trained for score in one.detectors)
        }
        if len(evaluation.scorers) < len(scorers):
            study.about.notes.append(
                "Trained probes are left out in the browser. The app and the command line have them."
            )
        if not evaluation.scorers:
            raise UserError(f"{study.about.title} has only scores that need training. {INSTEAD}")
        return evaluation


class Worker:
    def __init__(self, site_studies: str, report: Report) -> None:
        """`report` tells the page how far a file has been read."""
        self._report = report
        self._catalog = _BrowserCatalog(json.loads(site_studies))
        self._file: OwnFile | None = None
        # The lab's data, which the page sends before its first task.
        self._claims: Study
        self._requests = Requests(
            self._catalog, PAGES, upload_of=lambda _: self._file.evaluation if self._file else None
        )

    def answer(self, action: str, params: str, content: Any = None) -> str:
        """`content` is the file's bytes, as JavaScript holds them."""
        asked = json.loads(params)
        try:
            if action == "send":
                self._file = OwnFile(asked["name"], content.to_bytes(), self._file, self._report)
                return to_json(self._file.form)
            if action == "audit" and "audited" in asked:
                # One of the site's own studies, which comes along with the request.
                study, values = unpacked(asked["audited"]), np.array(asked["values"], float)
                return to_json(
                    audit_blocks(study, values, float(asked["widening"]), asked["bulk"], asked.get("control", ""))
                )
            if action == "claims":
                self._claims = unpacked(asked)
                return "{}"
            if action == "lab":
                return to_json(result_of(self._claims, asked))
            if self._file and action == "join":
                return to_json(self._file.join(asked["name"], content.to_bytes(), self._report))
            if self._file and action == "open":
                return to_json(self._file.open(asked, self._catalog, self._report))
            if self._file and action == "results":
                return self._file.results()
            return self._requests.answer({"action": action, "params": asked})
        except UserError as error:
            return to_json({"error": for_a_page(error)})
        except (MemoryError, ImportError):
            return to_json({"error": f"That is more than the browser can do. {INSTEAD}"})
