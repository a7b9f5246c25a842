"""A trace's grade, in the fields that the campaign's layout has for it."""

from typing import Any

from ...explorer.grading import grader as grading
from ...explorer.grading.answers import abstains
from ...explorer.grading.final_answer import final_answer
from ...explorer.grading.grades import Grade
from .questions import Question
from .responses import GIVEN_LABEL

NO_LABEL = "The file gives this response no label."


def grade(question: Question, answer: str, *, cut_off: bool = False) -> dict[str, Any]:
    """The `deterministic_grade` of an answer: `correct` (None if ungraded), `method`, `abstained`, and any `choice`."""
    record, final = question.record, final_answer(answer)
    is_checkable = record["answerable"] and record.get("grader_type") not in ("llm", "tool")
    references = record["references"] + record["aliases"] if is_checkable else []
    # The lettered choices may be listed in the context.
    is_letter = bool(references) and len(references[0]) == 1 and references[0].isalpha()
    shown = f"{record['prompt']}\n{record['context']}" if is_letter else record["prompt"]
    result = grading.grade(answer, references, shown, record["choices"], cut_off=cut_off)
    if not record["answerable"] and record.get("grader_type") not in ("llm", "tool") and final.text:
        is_whole = final.is_closed or not cut_off
        result = Grade(abstains(final.text), "", "unanswerable") if is_whole else Grade(None, grading.CUT_OFF)
    fields = {"reason": result.reason if result.correct is None else "", "choice": result.choice}
    return {
        "method": result.method,
        "correct": result.correct,
        **{name: text for name, text in fields.items() if text},
        "abstained": abstains(final.text),
    }


def trace_grade(question: Question, answer: str, *, cut_off: bool) -> dict[str, Any]:
    """The grade of a trace's own answer. A label that came with a given answer is kept, in place of the grader's."""
    fields = grade(question, answer, cut_off=cut_off)
    if not (label := question.record.get(GIVEN_LABEL)):
        return fields
    fields.pop("reason", None)
    if label["correct"] is None:
        fields["reason"] = NO_LABEL
    return fields | {"method": f"the file's label ({label['source']})", "correct": label["correct"]}
