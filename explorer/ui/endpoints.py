"""The named endpoints `report` and `audit`, which return what the commands print with --json."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from gradio.events import api

from ..errors import UserError
from ..pages.answering import Requests
from ..pages.common.blocks import to_json
from ..results.selection import Selection
from ..results.views import audit_records, report_records
from ..store.jobs import waiting_for
from .forms import api_error


def add_endpoints(requests: Requests) -> None:
    def compute(
        study: str, by: str, scorer: str, records_of: Callable[[Selection], Sequence[object]]
    ) -> dict[str, Any]:
        """A study is a name from the list on offer, never a path."""
        request = requests.page_request({})
        scorers = [scorer] if scorer else []
        try:
            if study not in request.studies:
                raise UserError(f"There is no study {study!r} here. The studies are {', '.join(request.studies)}.")
            records = waiting_for(lambda: records_of(Selection.of(request.open(study), by, scorers)))
        except UserError as error:
            raise api_error(error) from error
        return {"results": json.loads(to_json(records))}

    def report(study: str, by: str = "", scorer: str = "") -> dict[str, Any]:
        """AUROC per group and score."""
        return compute(study, by, scorer, report_records)

    def audit(study: str, by: str = "", scorer: str = "") -> dict[str, Any]:
        """The confound audit per group and score."""
        return compute(study, by, scorer, audit_records)

    api(report, api_name="report")
    api(audit, api_name="audit")
