"""A log of Inspect, as .eval or as JSON: one sample for each id and epoch."""

from collections import Counter
from functools import partial
from math import isnan, nan
from statistics import fmean
from string import ascii_uppercase
from typing import Any, TypedDict

from ..errors import UserError
from ..formatting import counted, examples
from ..grading.final_answer import final_answer
from ..study.study import META, Study
from ..tables.parsing import NUMBER, OUTCOMES
from ..tables.table import Record, Table, is_missing
from .logs import SAMPLE_ID, answer_key, letter_set, log_rows, log_study, scalars

# Inspect's own grades, and the words that it reads as grades. "No answer" is wrong, and partial credit is neither.
IS_WRONG = {
    "c": 0.0,
    "i": 1.0,
    "n": 1.0,
    "p": nan,
    "": nan,
    "yes": 0.0,
    "no": 1.0,
    "true": 0.0,
    "false": 1.0,
} | OUTCOMES
# Of a score with several parts, the first of these that it has says whether the answer is right.
MAIN_PARTS = ("correct", "is_correct", "accuracy")
# The column that holds grades which cannot be read without the user.
GRADE = "grade"
# A scale with more grades than this is not listed for the user to choose among.
MAX_SCALE = 20
# A final answer longer than this is a whole text. Two of those are never equal, even where they agree.
MAX_COMPARED = 100
# What a row carries while the log is read, and the study does not keep.
WORKING_FIELDS = ("is_withdrawn", "has_reply", "has_several_right")


def recognises(table: Table) -> bool:
    """Whether the table has the fields of this log."""
    return table.is_typed and {"id", "epoch", "input", "target", "output"} <= table.columns.keys()


class GradeQuestion(TypedDict):
    """What the user must say before a scorer's grades can be read."""

    text: str
    # Each grade on its scale, if it has one scale and that is short.
    scale: list[str]
    # A label that might be the answer, as an example.
    example: str


def _scorers(table: Table) -> list[str]:
    given = (scores for scores in table.columns.get("scores", ()) if isinstance(scores, dict))
    return list(dict.fromkeys(name for scores in given for name in scores))


def grade_question(table: Table) -> GradeQuestion | None:
    """None unless the table is such a log, and its first scorer's grades cannot be read without the user."""
    if not recognises(table) or not (scorers := _scorers(table)):
        return None
    scores = (scores.get(scorers[0]) for scores in table.columns["scores"] if isinstance(scores, dict))
    return _question_about([score.get("value") for score in scores if isinstance(score, dict)], scorers[0])


def study(table: Table, title: str) -> Study:
    """One row for each sample and epoch, graded by the log's first scorer."""
    about = table.header.get("eval")
    about = about if isinstance(about, dict) else {}
    if not (scorers := _scorers(table)):
        raise UserError(f"{title} has no scores, so it does not say which answers are wrong. Run: inspect score")
    task = str(about.get("task", "all")).rpartition("/")[2]
    rows = log_rows(table, title, partial(_row, task=task, scorer=scorers[0]))
    problem, notes = _add_grades(rows, scorers[0]), []
    if n_withdrawn := sum(row["is_withdrawn"] for row in rows):
        notes.append(f"Left out, because the log marks them as invalidated: {counted(n_withdrawn, 'sample')}.")
    if len(scorers) > 1 and not problem:
        notes.append(f"The grade is that of the scorer {scorers[0]}, not {' or '.join(scorers[1:])}.")
    if not problem and (n_ungraded := sum(isnan(row["wrong"]) for row in rows) - n_withdrawn):
        notes.append(f"{n_ungraded:,} samples failed, or have a score that is neither right nor wrong.")
    # Some scorers extract an answer only when it is right. Holding that fixed would read the grade.
    if all(row["asserted"].casefold() in ("", row["answer"].casefold()) for row in rows if row["wrong"] != 0):
        rows = [row | {"asserted": ""} for row in rows]
    if any(row["has_several_right"] for row in rows):
        rows = list(map(_with_picks_as_a_set, rows))
    if len({row[META + "epoch"] for row in rows}) > 1:
        notes.append("Each epoch is a row, and the epochs of one sample are resampled together.")
        notes += _add_agreement(rows)
    rows = [{name: value for name, value in row.items() if name not in WORKING_FIELDS} for row in rows]
    return log_study(rows, title, notes, str(about.get("model", "")), problem)


def _wrong_from(grade: object) -> float | None:
    """1 for wrong, 0 for right, NaN for partial credit or no grade, and None for a grade on some other scale."""
    text = "" if is_missing(grade) or isinstance(grade, dict | list) else str(grade).strip().lower()
    if NUMBER.fullmatch(text) and not (float(text) < 0 or float(text) > 1):
        return {0.0: 1.0, 1.0: 0.0}.get(float(text), nan)
    return IS_WRONG.get(text)


def _parts_of(grades: list[Any]) -> tuple[list[str], str]:
    """The names of the grades' parts, and the one that says whether the answer is right, if there is one."""
    parts = list(dict.fromkeys(part for grade in grades if isinstance(grade, dict) for part in grade))
    return parts, next((part for part in MAIN_PARTS if part in parts), "")


def _labels_from(grades: list[Any], main_part: str) -> list[float | None]:
    return [_wrong_from(grade.get(main_part) if isinstance(grade, dict) else grade) for grade in grades]


def _question_about(grades: list[Any], scorer: str) -> GradeQuestion | None:
    parts, main_part = _parts_of(grades)
    wrong = _labels_from(grades, main_part)
    is_unread = bool(parts) and all(value is None or isnan(value) for value in wrong)
    if None not in wrong and not is_unread:
        return None
    if parts:
        text = f"The scorer {scorer} gives several parts: {examples(parts)}. Which one means a right answer?"
        return {"text": text, "scale": [], "example": f"{GRADE}.{parts[0]}"}
    scale = sorted({str(grade) for grade in grades if grade is not None}, key=lambda text: (len(text), text))
    is_numeric = all(map(NUMBER.fullmatch, scale))
    return {
        "text": f"The scorer {scorer} grades on a scale of its own: {examples(scale, 10)}. Which of those are right?",
        "scale": scale if len(scale) <= MAX_SCALE else [],
        "example": f"{GRADE}>={max(scale, key=float)}" if is_numeric else f"{GRADE} in {','.join(scale[:2])}",
    }


def _add_grades(rows: list[Record], scorer: str) -> str:
    """Turn each row's `grade` into `wrong`. If they cannot be read, make them columns and return what to do."""
    grades = [row.pop("grade") for row in rows]
    if question := _question_about(grades, scorer):
        for row, grade in zip(rows, grades, strict=True):
            named = {f"{GRADE}.{part}": x for part, x in grade.items()} if isinstance(grade, dict) else {GRADE: grade}
            row |= {"wrong": nan, **scalars(named)}
        return f'{question["text"]} On the command line, say so as in --correct "{question["example"]}"'
    _, main = _parts_of(grades)
    for row, value in zip(rows, _labels_from(grades, main), strict=True):
        row |= {"wrong": value, "grader": f"the scorer {scorer}, by its part {main}" if main else row["grader"]}
    return ""


def _text(content: Any, attachments: Record) -> str:
    """A message's text, without its reasoning or images."""
    if isinstance(content, list):
        return "\n".join(_text(part["text"], attachments) for part in content if part.get("type") == "text")
    return str(attachments.get(content.removeprefix("attachment://"), content))


def _row(record: Record, task: str, scorer: str) -> Record:
    attachments, asked = record.get("attachments") or {}, record["input"]

    def said_by(role: str, messages: Any) -> list[str]:
        return [_text(message["content"], attachments) for message in messages if message["role"] == role]

    choice: Record = next(iter(record["output"].get("choices") or []), {})
    score = (record.get("scores") or {}).get(scorer) or {}
    targets = [record["target"]] if isinstance(record["target"], str) else record["target"]
    prompt = _text(asked, attachments) if isinstance(asked, str) else "".join(said_by("user", asked)[-1:])
    options = [f"{chr(ord('A') + index)}) {text}" for index, text in enumerate(record.get("choices") or [])]
    logprobs = [float(token["logprob"]) for token in (choice.get("logprobs") or {}).get("content") or []]
    is_withdrawn, right_options = bool(record.get("invalidation")), _right_options(targets, len(options))
    summaries = {"mean": fmean(logprobs), "min": min(logprobs), "first_token": logprobs[0]} if logprobs else {}
    return {
        **scalars(record.get("metadata")),
        "id": f"{record['id']} (epoch {record['epoch']})",
        SAMPLE_ID: str(record["id"]),
        "split_group": str(record["id"]),
        META + "epoch": record["epoch"],
        "dataset": task,
        "system": "\n".join(said_by("system", record.get("messages") or [])),
        "prompt": "\n".join([prompt, *options]),
        "answer": _text(choice["message"]["content"], attachments).strip() if choice else "",
        "asserted": str(score.get("answer") or "").strip(),
        "reference": " | ".join(targets),
        "truth": right_options or next(iter(targets), ""),
        "grade": None if is_withdrawn else score.get("value"),
        "is_withdrawn": is_withdrawn,
        "has_reply": bool(choice) and not record.get("error") and not is_withdrawn,
        "has_several_right": len(right_options) > 1,
        "grader": f"the scorer {scorer}",
        **{f"{META}{name}_logprob": number for name, number in summaries.items()},
    }


def _right_options(targets: list[str], n_options: int) -> str:
    """The letters of all the right options as one word, or an empty string if the targets are not letters."""
    letters = letter_set(", ".join(targets))
    # Beside a list of options, Inspect also reads "AE" as two of them.
    if not letters and set(joined := "".join(targets)) <= set(ascii_uppercase[:n_options]):
        return "".join(sorted(set(joined)))
    return letters


def _with_picks_as_a_set(row: Record) -> Record:
    """The row with the options that it picks written as its truth is, so that their order does not matter."""
    picks = letter_set(row["asserted"] or final_answer(row["answer"]).text)
    return row | {"asserted": picks or row["asserted"]}


def _add_agreement(rows: list[Record]) -> list[str]:
    """Add the share of a sample's epochs that gave this row's answer, or return a note on why not.

    It is worked out from the replies alone. The answer that a scorer records may depend on the grade. An epoch that
    failed neither agrees nor disagrees, and a sample's only reply has nothing to agree with.
    """
    rows = [row for row in rows if row["has_reply"]]
    answers = [(row[SAMPLE_ID], answer_key(row["answer"], row["truth"])) for row in rows]
    if 2 * sum(len(key) > MAX_COMPARED for _, key in answers) > len(answers):
        return ["Agreement between epochs is not offered, because most replies mark no short final answer."]
    same, epochs = Counter(answers), Counter(sample for sample, _ in answers)
    for row, answer in zip(rows, answers, strict=True):
        if epochs[answer[0]] > 1:
            row[META + "agreement"] = same[answer] / epochs[answer[0]]
    return []
