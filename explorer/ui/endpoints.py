"""The named endpoints `report` and `audit`, which return what the commands print with --json."""

import json
from typing import Any

from gradio.events import api

from ..errors import UserError
from ..experiments.audit import ANSWER
from ..pages.blocks import to_json
from ..pages.results import results
from ..store.jobs import waiting_for
from .forms import api_error
from .requests import Requests


def add_endpoints(requests: Requests) -> None:
    def compute(study: str, by: str, scorer: str, within: str | None) -> dict[str, Any]:
        """A study is a name from the list on offer, never a path."""
        request = requests.page_request({})
        try:
            if study not in request.studies:
                raise UserError(f"There is no study {study!r} here. The studies are {', '.join(request.studies)}.")
            records = waiting_for(lambda: results(request.open(study), by, [scorer] * bool(scorer), within))
        except UserError as error:
            raise api_error(error) from error
        return {"results": json.loads(to_json(records))}

    def report(study: str, by: str = "", scorer: str = "") -> dict[str, Any]:
        """AUROC per group and score."""
        return compute(study, by, scorer, None)

    def audit(study: str, by: str = "", within: str = ANSWER, scorer: str = "") -> dict[str, Any]:
        """The confound audit per group and score."""
        return compute(study, by, scorer, within or ANSWER)

    api(report, api_name="report")
    api(audit, api_name="audit")
