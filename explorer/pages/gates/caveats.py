"""What the campaign's authors say against their own results."""

from typing import Any

from ...published.upstream import published
from ...stats.intervals import Interval
from ..common import blocks as b
from ..common.blocks import Block, Text


def section() -> list[Block]:
    """The caveats, and the figures after the authors corrected their labels."""
    return [b.heading("The authors' caveats"), _caveats(), _label_correction()]


def _caveats() -> Block:
    routing, d = published()["gate_b"], published()["gate_d"]
    fixed, (first, fewer, corrected) = published()["label_correction"], _variants("gate_a_mean_increment")
    dropping, flipping = fewer - first, corrected - fewer
    return b.bullets(
        [
            f"Gate D is a miss. As published, the frozen classifiers gained on {d['positive'].replace('/', ' of ')} "
            "new datasets.",
            "On some Stage 2 tasks the frozen score points the wrong way. Why is an open question.",
            f"Gate B rests on one dataset, medhallu. Without it, the published gain is "
            f"{routing['without_medhallu_pp']} points.",
            f"The first grader made mistakes. On regrading, {fixed['flipped']} labels flipped and "
            f"{fixed['lost_label']} rows lost theirs. In the table below, {dropping / (dropping + flipping):.0%} of "
            "Gate A's rise comes from dropping those rows, and the rest from the corrected labels. The frozen "
            "classifiers were not rescored.",
            "Gates A and B also trained on 499 rows of the dataset ESConv, which are not public. So a recomputation "
            "can only come close to the published figures.",
        ]
    )


def _variants(key: str) -> list[Any]:
    return [published()["label_correction"][key][name] for name in ("published", "selection_control", "corrected")]


def _label_correction() -> Block:
    figures = zip(*map(_variants, ("variants", "gate_a_mean_increment", "gate_b_mean_delta_pp")), strict=True)
    rows: list[list[Text]] = [
        [name.capitalize(), b.number(a, "+.4f"), b.interval_cell(Interval(*routing), "+.2f")]
        for name, a, routing in figures
    ]
    title = "What the label correction changes, as published. The gates above use the first row"
    return b.table(title, ["Variant", "Gate A", "Gate B, in points"], rows)
