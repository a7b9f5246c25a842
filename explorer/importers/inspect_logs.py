"""A log of Inspect, as .eval or as JSON: one sample for each id and epoch."""

from collections import Counter
from functools import partial
from statistics import fmean
from typing import Any

from ..errors import UserError
from ..grading.answers import plain
from ..tables.table import Record, Table
from ..traces.study import META, Study
from .logs import SAMPLE_ID, log_rows, log_study, scalars

# Inspect counts "no answer" as wrong. Partial credit is neither.
IS_WRONG: dict[object, float] = {"c": 0, "i": 1, "n": 1, "yes": 0, "no": 1, "true": 0, "false": 1, 1: 0, 0: 1}


def recognises(table: Table) -> bool:
    return table.is_typed and {"id", "epoch", "input", "target", "output"} <= table.columns.keys()


def study(table: Table, title: str) -> Study:
    about = table.header.get("eval")
    about = about if isinstance(about, dict) else {}
    given = (scores for scores in table.columns.get("scores", ()) if isinstance(scores, dict))
    if not (scorers := list(dict.fromkeys(name for scores in given for name in scores))):
        raise UserError(f"{title} has no scores, so it does not say which answers are wrong. Run: inspect score")
    task = str(about.get("task", "all")).rpartition("/")[2]
    rows = log_rows(table, title, partial(_row, task=task, scorer=scorers[0]))
    notes = [f"The grade is that of the scorer {scorers[0]}, not {' or '.join(scorers[1:])}."] * (len(scorers) > 1)
    n_ungraded = sum(row["wrong"] is None for row in rows)
    notes += [f"{n_ungraded:,} samples failed, or have a score that is neither right nor wrong."] * bool(n_ungraded)
    if len({row[META + "epoch"] for row in rows}) > 1:
        notes.append("Each epoch is a row, and the epochs of one sample are resampled together.")
        _add_agreement(rows)
    return log_study(rows, title, notes, str(about.get("model", "")))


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
    value = score.get("value")
    targets = [record["target"]] if isinstance(record["target"], str) else record["target"]
    prompt = _text(asked, attachments) if isinstance(asked, str) else "".join(said_by("user", asked)[-1:])
    options = [f"{chr(ord('A') + index)}) {text}" for index, text in enumerate(record.get("choices") or [])]
    logprobs = [float(token["logprob"]) for token in (choice.get("logprobs") or {}).get("content") or []]
    summaries = {"mean": fmean(logprobs), "min": min(logprobs), "first_token": logprobs[0]} if logprobs else {}
    return {
        **scalars(record.get("metadata")),
        "id": f"{record['id']} (epoch {record['epoch']})",
        SAMPLE_ID: str(record["id"]),
        META + "epoch": record["epoch"],
        "dataset": task,
        "system": "\n".join(said_by("system", record.get("messages") or [])),
        "prompt": "\n".join([prompt, *options]),
        "answer": _text(choice["message"]["content"], attachments).strip() if choice else "",
        "asserted": score.get("answer") or "",
        "reference": " | ".join(targets),
        "truth": next(iter(targets), ""),
        "wrong": IS_WRONG.get(
            value.lower() if isinstance(value, str) else None if isinstance(value, list | dict) else value
        ),
        "grader": f"the scorer {scorer}",
        **{f"{META}{name}_logprob": number for name, number in summaries.items()},
    }


def _add_agreement(rows: list[Record]) -> None:
    """The share of a sample's epochs that gave this row's answer. It uses no grade."""
    answers = [(row[SAMPLE_ID], plain(row["asserted"] or row["answer"])) for row in rows]
    same, epochs = Counter(answers), Counter(sample for sample, _ in answers)
    for row, answer in zip(rows, answers, strict=True):
        row[META + "agreement"] = same[answer] / epochs[answer[0]]
