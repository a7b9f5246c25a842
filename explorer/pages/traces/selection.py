"""The audit of the rows that a reader selected on Traces: in the app, and in the site's worker."""

import base64
import binascii

import numpy as np

from ...errors import UserError
from ...plots.audit import checks_figure
from ...results import sentences
from ...results.audits import audit_rows
from ...stats.arrays import Floats
from ...study.shortcuts import possible_controls
from ...study.study import Study
from ..common import badges
from ..common import blocks as b
from ..common.blocks import Block
from ..common.request import SEPARATOR

CHOSEN_AFTER_LOOKING = (
    "You chose these rows after seeing the scores, so confirm this finding on rows that you have not seen."
)


def audit_blocks(study: Study, values: Floats, widening: float, selected: str, controls: str) -> list[Block]:
    """`values` has a score for each row of the study, and `selected` a bit for each, in base64."""
    try:
        bits = np.unpackbits(np.frombuffer(base64.b64decode(selected), np.uint8), count=len(study), bitorder="little")
    except (binascii.Error, ValueError) as error:
        raise UserError("That is not a selection of these traces. Reload the page.") from error
    rows = np.flatnonzero((bits == 1) & ~np.isnan(study.wrong + values))
    added = tuple(name for name in possible_controls(study) if name in controls.split(SEPARATOR))
    result = audit_rows(study, rows, values[rows], widening, added)
    if not result.plain.defined:
        return [b.warning(sentences.sentence(result))]
    infos = [study.info(name) for name in study.datasets_in(rows)]
    caveats = dict.fromkeys(text for info in infos for text in (info.caveat, info.score_caveat) if text)
    chip: list[b.Span] = [] if any(info.caveat for info in infos) else [badges.chip(result.finding), " "]
    notes = b.note(" ".join([CHOSEN_AFTER_LOOKING, *sentences.limits(result)]))
    text = b.stack(b.finding([*chip, sentences.sentence(result)]), *map(b.warning, caveats), notes)
    return [b.columns(text, checks_figure(result, title=f"The audit of these {len(rows):,} answers"))]
