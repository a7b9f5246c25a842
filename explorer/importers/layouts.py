"""The three known record layouts, each turned into a row of the trace table."""

import re
import sys
from typing import Any

from ..grading.answers import ABSTAIN
from ..store.records import Record
from ..study.features import FAMILIES, SCALARS, onset_features, router_features, trace_features, workspace_features
from ..study.grids import CAPTURE, GRID, as_json, grid_of
from ..study.study import META, QUESTION_KEY
from . import campaign_protocol as protocol

# Most early Gemma answers ran past the end of the turn, where decoding left the word "thought".
_RUN_ON = re.compile(r"(?<! )thought(?:\n|$)")
_READ_NAMES = ("mid", "end")
# In a study with any given answers, this column says of each whether it was given or generated.
ANSWER_SOURCE, GIVEN, GENERATED = META + "answer_source", "given", "generated"


def _scalars(values: Record) -> Record:
    return {META + key: value for key, value in values.items() if isinstance(value, str | int | float)}


def _strings(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value]) if item is not None]


def _label(value: Any, *, true_is_wrong: bool) -> float | None:
    if value not in (None, 0, 1):
        raise ValueError(f"its label is {value!r}, not true or false")
    return None if value is None else float(bool(value) == true_is_wrong)


def _profile(entropies: list[float] | None) -> Record:
    return {"entropies": entropies, **router_features(entropies)} if entropies else {}


def feature_row(record: Record) -> Record:
    """A study's row, from a line of the campaign's feature tables, which have no text."""
    trajectory = (record.get("prefix_entropy_traj") or [])[1:]
    return {
        "id": record["example_id"],
        "dataset": record.get("source_dataset"),
        "split_group": record.get("split_group"),
        "wrong": _label(record.get("label"), true_is_wrong=True),
        "abstained": record.get("abstained"),
        "entropies": record.get("layer_entropies_onset"),
        META + "domain": record.get("domain"),
        **record["features"],
        **{f"{name}.mean_entropy": value for name, value in zip(_READ_NAMES, trajectory, strict=False)},
    }


def trace_text(record: Record) -> Record:
    """The text, grading notes, later reads and grid that a raw trace adds to its row of the feature table."""
    grade = record.get("deterministic_grade") or {}
    metadata = record.get("metadata")
    references = _strings(record.get("references")) + _strings(record.get("aliases"))
    unanswerable = record.get("answerable") is False
    judged = [protocol.judge_note(v.get("verdict"), v.get("confidence")) for v in record.get("judge_grades") or [] if v]
    # A capture stores its system prompt and refuses a long prompt. A trace with no such field is the campaign's.
    source = record.get("source_dataset")
    is_campaign = "capture" not in record and "system" not in record and source in protocol.SYSTEM_PROMPTS
    is_cut = (
        is_campaign
        and len(record.get("context") or "") + len(record.get("prompt") or "") > protocol.CUT_FROM_CHARACTERS
    )
    references = [] if is_campaign and source == protocol.HALUBENCH else references
    inferred = (
        {
            "system": protocol.SYSTEM_PROMPTS[str(source)],
            META + protocol.CUT_COLUMN: protocol.CUT if is_cut else protocol.WHOLE,
        }
        if is_campaign
        else {}
    )
    cut_note = [protocol.CUT_NOTE] if is_cut else []
    later_reads = (record.get("prefix_workspace_features") or [])[1:]
    grid = grid_of(record)
    return {
        **{key: record.get(key) for key in ("system", "prompt", "context", "answer")},
        **inferred,
        "reference": "(the model should abstain)" if unanswerable else " | ".join(dict.fromkeys(references)),
        "truth": ABSTAIN if unanswerable else next(iter(references), ""),
        "asserted": grade.get("choice"),
        "grader": "judge" if judged else grade.get("method"),
        "grade_note": " ".join([*_strings(grade.get("reason")), *judged, *cut_note, *_strings(record.get("not_read"))]),
        **({GRID: as_json(grid)} if grid else {}),
        **_scalars(metadata if isinstance(metadata, dict) else {}),
        **_scalars({key: record.get(key) for key in ("domain", "task_type")}),
        **{
            f"{name}.{key}": read.get(key)
            for name, read in zip(_READ_NAMES, later_reads, strict=False)
            for key in SCALARS
        },
    }


def trace_row(record: Record) -> Record:
    """A study's row, from a raw trace of the campaign or of a capture."""
    grade = record.get("deterministic_grade") or {}
    onset = record.get("onset_workspace_features") or {}
    rivals = record.get("rivals") or {}
    logit_lens = workspace_features(rivals["logit_lens"]) if rivals.get("logit_lens") else {}
    settings = record.get(CAPTURE) or {}
    return {
        "id": record["example_id"],
        "dataset": record.get("source_dataset"),
        "split_group": record.get("split_group"),
        "wrong": _label(grade.get("correct"), true_is_wrong=False),
        "abstained": grade.get("abstained"),
        **({CAPTURE: sys.intern(as_json(settings))} if settings else {}),
        **({ANSWER_SOURCE: GIVEN} if settings.get("given_answers") else {}),
        **trace_text(record),
        **trace_features(record),
        **_profile(onset.get("layer_entropies")),
        **{f"logit.{name}": value for name, value in logit_lens.items()},
        **{key: rivals[key] for key in ("p_true", "hidden_onset") if key in rivals},
    }


def cut_run_on(answer: str) -> str:
    """The answer up to the end of the model's turn."""
    return next(filter(None, map(str.strip, _RUN_ON.split(answer))), "")


def cross_model_row(record: Record) -> Record:
    """A study's row, from a line of a cross-model file."""
    raw = str(record["answer"])
    answer = cut_run_on(raw)
    used = {"q", "answer", "correct", "system", *SCALARS, *FAMILIES["logprob"]}
    return {
        "prompt": record["q"],
        "split_group": record["q"],
        QUESTION_KEY: record["q"],
        "system": record.get("system"),
        "answer": answer,
        "raw_answer": raw if raw.strip() != answer else "",
        "wrong": _label(record.get("correct"), true_is_wrong=False),
        "grader": "upstream's script",
        **{name: record[name] for name in FAMILIES["logprob"] if name in record},
        **onset_features(record),
        **_profile(record.get("layer_entropies")),
        **_scalars({key: value for key, value in record.items() if key not in used}),
    }
