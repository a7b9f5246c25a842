"""Grade a stored capture's answers again. Nothing else ever changes a stored grade."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

from ...explorer.errors import UserError
from ...explorer.store.files import only_writer, replacing
from ...explorer.store.records import stream_records
from .grading import grade, trace_grade
from .questions import Question

# By the stored grade and today's: how many answers changed so. True is right, and None is ungraded.
Changes = Counter[tuple[bool | None, bool | None]]


def _regraded(trace: dict[str, Any]) -> dict[str, Any]:
    """The trace with today's grades for its answer and its retry. A trace starts with its question's fields."""
    question = Question(trace["example_id"], trace)
    fresh = {"deterministic_grade": trace_grade(question, trace["answer"], cut_off=trace["hit_token_limit"])}
    if samples := trace.get("samples"):
        retry, cut_off = (samples[field][samples["retry"]] for field in ("answers", "hit_token_limit"))
        fresh["samples"] = samples | {"retry_grade": grade(question, retry, cut_off=cut_off)}
    return trace | fresh


def _outcome(trace: dict[str, Any]) -> bool | None:
    correct: bool | None = trace["deterministic_grade"]["correct"]
    return correct


def n_outdated(path: Path) -> int:
    """How many of the capture's answers would get another grade today."""
    return sum(_outcome(trace) != _outcome(_regraded(trace)) for trace in stream_records(path))


def regrade(path: Path, out: Path) -> Changes:
    """Write the capture to `out` with today's grades, and return what changed."""
    changes: Changes = Counter()
    with only_writer(out), replacing(out) as scratch, scratch.open("wb") as file:
        for number, trace in enumerate(stream_records(path), start=1):
            try:
                before, fresh = _outcome(trace), _regraded(trace)
            except (LookupError, TypeError, UserError) as error:
                raise UserError(f"{path.name}, trace {number}, was not written by capture, or was edited.") from error
            file.write(json.dumps(fresh).encode() + b"\n")
            if before != _outcome(fresh):
                changes[before, _outcome(fresh)] += 1
    return changes
