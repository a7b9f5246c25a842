"""The named endpoints `report` and `audit`, which return what the commands print with --json."""

import html
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import gradio as gr
from gradio.events import api

from ..errors import UserError
from ..formatting import to_json
from ..pages.answering import Requests
from ..results.selection import Selection
from ..results.views import audit_records, report_records
from ..store.jobs import waiting_for


@contextmanager
def refusing_by_message() -> Iterator[None]:
    """Send a UserError's message to the client. Gradio hides the text of any error but its own."""
    try:
        yield
    except UserError as error:
        raise gr.Error(html.escape(str(error), quote=False), print_exception=False) from error


def add_endpoints(requests: Requests) -> None:
    def compute(
        study: str, by: str, scorer: str, records_of: Callable[[Selection], Sequence[object]]
    ) -> dict[str, Any]:
        """A study is a name from the list on offer, never a path."""
        request = requests.page_request({})
        scorers = [scorer] if scorer else []
        with refusing_by_message():
            if study not in request.studies:
                raise UserError(f"There is no study {study!r} here. The studies are {', '.join(request.studies)}.")
            records = waiting_for(lambda: records_of(Selection.of(request.open(study), by, scorers)))
        return {"results": json.loads(to_json(records))}

    def report(study: str, by: str = "", scorer: str = "") -> dict[str, Any]:
        """AUROC per group and score."""
        return compute(study, by, scorer, report_records)

    def audit(study: str, by: str = "", scorer: str = "") -> dict[str, Any]:
        """The confound audit per group and score."""
        return compute(study, by, scorer, audit_records)

    api(report, api_name="report")
    api(audit, api_name="audit")
