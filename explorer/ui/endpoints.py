"""The named endpoints `report` and `audit`, which return what the commands print with --json."""

import json
from typing import Any

from gradio.events import api

from explorer.analysis.audit import ANSWER
from explorer.analysis.jobs import waiting_for
from explorer.errors import UserError
from explorer.ui.forms import api_error
from explorer.ui.requests import Requests
from explorer.views.blocks import to_json
from explorer.views.results import results


def add_endpoints(requests: Requests) -> None:
    def compute(study: str, by: str, scorer: str, within: str | None) -> dict[str, Any]:
        """A study is a name from the list on offer, never a path."""
        scene = requests.scene({})
        try:
            if study not in scene.studies:
                raise UserError(f"There is no study {study!r} here. The studies are {', '.join(scene.studies)}.")
            records = waiting_for(lambda: results(scene.open(study), by, [scorer] * bool(scorer), within))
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
