"""A sample log of lm-evaluation-harness, as `--log_samples` writes it: one line for each document and filter."""

import ast
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import takewhile
from string import ascii_uppercase
from typing import Any

import numpy as np

from ..errors import UserError
from ..grading.final_answer import reference_answer
from ..stats.arrays import Floats, rows_by
from ..study.study import META, Study
from ..tables.table import FILE_COLUMN, Record, Table
from .logs import SAMPLE_ID, answer_key, log_rows, log_study, scalars

# Metrics that say whether one answer is right, in order of preference.
GRADES = ("acc", "exact_match", "acc_norm", "em", "math_verify", "prompt_level_strict_acc", "pass@1", "pass_at_1")
# A metric such as pass@4 or maj@8 gives one grade to several replies.
_OF_SEVERAL = re.compile(r".+(?:@|_at_)([2-9]|[1-9]\d+)")
# No list of aliases is longer than this.
MAX_LISTED_CHARACTERS = 100_000


def recognises(table: Table) -> bool:
    """Whether the table has the fields of this log."""
    return table.is_typed and {"doc_id", "resps", "filtered_resps", "arguments"} <= table.columns.keys()


def grades_in(table: Table) -> list[str]:
    """The log's metrics that are 0 or 1 for each sample, in order of preference."""
    declared = next(iter(table.columns.get("metrics", ())), None)
    listed = declared if isinstance(declared, list) else filter(_OF_SEVERAL.fullmatch, table.columns)
    metrics = [name for name in dict.fromkeys([*GRADES, *listed]) if name in table.columns]
    return [name for name in metrics if all(value in (0, 1, None) for value in table.columns[name])]


def study(table: Table, title: str, metric: str = "") -> Study:
    """One dataset for each filter, graded by `metric` or the log's preferred one. In a folder, each task is a slice."""
    grades = _grades_of_one_reply([metric] if metric else grades_in(table), title)
    rows = log_rows(table, title, partial(_row, metric=grades[0]))
    notes = [f"The grade is the log's {grades[0]}, not its {' or '.join(grades[1:])}."] if len(grades) > 1 else []
    tasks = [_task_of(name) for name in table.columns.get(FILE_COLUMN, [title] * len(rows))]
    name, subjects = _shared_name(tasks, _task_of(title))
    notes += _add_questions(rows, subjects, table.columns.get("doc", [None] * len(rows)))
    _add_filters(rows, table.columns["resps"], title)
    has_filters = len({row[META + "filter"] for row in rows}) > 1
    for row in rows:
        suffix = f" ({row[META + 'filter']})" if has_filters else ""
        row |= {"id": row["split_group"] + suffix, "dataset": name + suffix}
    if has_filters:
        notes.append("Each filter grades the same answers in its own way, and is a dataset of its own here.")
    return log_study(rows, title, notes)


def _grades_of_one_reply(metrics: list[str], title: str) -> list[str]:
    """Those of the metrics that say whether one reply is right. Raises `UserError` if there is none."""
    way_out = "Add a column that does. On the command line, name it with --wrong or --correct."
    if not metrics:
        raise UserError(
            f"{title} has no metric that is 0 or 1 for each sample, so it does not say which answers are wrong. "
            + way_out
        )
    if grades := [name for name in metrics if not _OF_SEVERAL.fullmatch(name)]:
        return grades
    raise UserError(
        f"In {title}, {metrics[0]} grades several replies at once, so it does not say which of them are wrong. "
        + way_out
    )


def _task_of(file_name: str) -> str:
    return re.sub(r"^samples_|(_\d{4}-\d\d-\d\dT[-\d.]+)?\.jsonl?(\.gz)?$", "", file_name, flags=re.I).replace("/", "-")


def _shared_name(tasks: list[str], fallback: str) -> tuple[str, list[str]]:
    """The name that the tasks start with, and what is left of each: mmlu_law and mmlu_anatomy give mmlu."""
    if len(set(tasks)) == 1:
        return tasks[0], [""] * len(tasks)
    in_turn = zip(*(task.split("_")[:-1] for task in set(tasks)), strict=False)
    shared = "_".join(words[0] for words in takewhile(lambda words: len(set(words)) == 1, in_turn))
    return shared or fallback, [task.removeprefix(f"{shared}_") for task in tasks]


def _add_questions(rows: list[Record], subjects: list[str], docs: Sequence[Any]) -> list[str]:
    """Give each row its `slice`, and its question's id in `split_group`. `doc_id` starts again in each task."""
    docs_with: dict[tuple[str, str], list[Any]] = defaultdict(list)
    n_before = []
    for row, subject, doc in zip(rows, subjects, docs, strict=True):
        if (text := repr(doc)) not in (seen := docs_with[subject, row[SAMPLE_ID]]):
            seen.append(text)
        n_before.append(seen.index(text))
    is_joined = any(n_before)
    for row, subject, n in zip(rows, subjects, n_before, strict=True):
        question = f"{subject}/{row[SAMPLE_ID]}" if subject else row[SAMPLE_ID]
        row["split_group"] = f"{question} #{n + 1}" if n else question
        row["slice"] = subject or (row.get(META + "subject", "") if is_joined else "")
    if not is_joined:
        return []
    advice = "Each subject is a slice."
    if not rows[0]["slice"]:
        advice = "The tasks are pooled. On the command line, name the task with --slice, or open their folder."
    return [
        f"Ids repeat in this log for different questions, as they do when several tasks' files are joined. {advice}"
    ]


def _add_filters(rows: list[Record], replies: Sequence[Any], title: str) -> None:
    """Up to 0.4.5 a log repeats each document for each filter, and does not name it. Number those."""
    for positions in rows_by(row["split_group"] for row in rows).values():
        same = [rows[position] for position in positions]
        has_same_replies = all(replies[position] == replies[positions[0]] for position in positions)
        if len(same) > 1 and has_same_replies and same[0][META + "filter"] is None:
            for number, row in enumerate(same, start=1):
                row[META + "filter"] = f"filter {number}"
        if len({row[META + "filter"] for row in same}) < len(same):
            raise UserError(
                f"{title} has sample {same[0]['split_group']} more than once, so it seems to hold several runs. "
                "Open each run by itself."
            )


def _in_order(items: Any) -> list[Any]:
    """A list, which a newer log writes as an object with numbered keys: arg_0, arg_1. A tool may reorder them."""
    if not isinstance(items, dict):
        return list(items)
    return [items[key] for key in sorted(items, key=lambda key: (len(key), key))]


def _row(record: Record, metric: str) -> Record:
    requests = [_in_order(request) for request in _in_order(record["arguments"])]
    is_generated = not isinstance(requests[0][1], str)
    doc = record.get("doc") or {}
    question = next((doc[key] for key in ("question", "problem", "query") if isinstance(doc.get(key), str)), "")
    return {
        **scalars(doc),
        SAMPLE_ID: str(record["doc_id"]),
        META + "filter": str(record["filter"]) if "filter" in record else None,
        # The whole prompt starts with the few-shot examples.
        "prompt": question or str(requests[0][0]),
        "context": str(requests[0][0]) if question else "",
        "wrong": 1 - float(record[metric]) if metric in record else None,
        "grader": f"the log's {metric}",
        **(_generated(record) if is_generated else _chosen(record, requests, metric)),
    }


def _first(value: Any) -> str:
    while isinstance(value, list):
        value = value[0] if value else ""
    return str(value).strip()


def _listed_targets(record: Record, kind: type) -> list[Any]:
    """The target's items if it is a list of that kind, or else none. A list is logged as Python prints it."""
    target = record.get("target")
    if isinstance(target, str) and target.startswith("[") and len(target) < MAX_LISTED_CHARACTERS:
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            target = ast.literal_eval(target)
    return target if isinstance(target, list) and all(isinstance(item, kind) for item in target) else []


def _generated(record: Record) -> Record:
    """A task in which the model writes its answer, perhaps several times."""
    references = list(map(reference_answer, _listed_targets(record, str) or [str(record.get("target", ""))]))
    extracted, repeats = _first(record["filtered_resps"]), record["resps"][0]
    # A request that failed leaves an empty reply, which neither agrees nor disagrees.
    replies = list(filter(None, map(_first, repeats))) if isinstance(repeats, list) else []
    row: Record = {"answer": _first(repeats)}
    if len(replies) > 1:
        graded_key = answer_key(extracted, references[0])
        agreeing = [reply for reply in replies if answer_key(reply, references[0]) == graded_key]
        # A filter may vote. The reply that is shown must be one that gives the answer that was graded.
        row = {"answer": agreeing[0] if agreeing else row["answer"], META + "agreement": len(agreeing) / len(replies)}
    return row | {
        "asserted": extracted,
        "grade_note": "" if extracted == row["answer"] else f"The filter read: {extracted}",
        "reference": " | ".join(references),
        "truth": references[0],
    }


def _ranked(likelihoods: Floats, choices: list[str], metric: str) -> Floats:
    """The value by which the metric picks a choice. After the choices' own log-likelihoods may come unprompted ones."""
    own, unprompted = likelihoods[: len(choices)], likelihoods[len(choices) :]
    if metric == "acc_norm":
        return own / np.maximum(1, [len(choice) for choice in choices])
    if metric == "acc_bytes":
        return own / np.maximum(1, [len(choice.encode(errors="replace")) for choice in choices])
    if metric == "acc_mutual_info":
        return own - unprompted
    return own


def _chosen(record: Record, requests: list[list[str]], metric: str) -> Record:
    """A task that is scored by the log-likelihood of each choice."""
    # acc_mutual_info asks for each choice again, with no question.
    n = len(requests) // 2 if requests[0][0] and not requests[-1][0] else len(requests)
    texts = [continuation.strip() for _, continuation in requests[:n]]
    right_indexes = _listed_targets(record, int)
    if n == 1 or set(right_indexes) == set(range(n)):
        # It scores right answers alone. Their likelihood knows the truth, so it is no confidence of the model's.
        return {"answer": "", "reference": " | ".join(texts), "truth": texts[0]}
    likelihoods = np.array([float(result[0]) for result in record["filtered_resps"]])
    logprobs, choices = likelihoods[:n], texts
    target, is_right = str(record.get("target", "")).strip(), bool(record.get(metric))
    if len(set(texts)) == 1:
        # The choices are in the contexts, as in WinoGrande, and the target is their shared ending.
        choices, texts = [context for context, _ in requests[:n]], list(ascii_uppercase[:n])
    ranked = _ranked(likelihoods, choices, metric)
    best = int(ranked.argmax())
    # A number may be a choice's index or its text, and of two choices either may be right. The grade shows which.
    readings = [texts[index] for index in ([int(target)] if target.isdecimal() else right_indexes) if 0 <= index < n]
    if target in texts:
        readings.append(target)
    if n == 2 and metric in record and metric.startswith("acc"):
        readings += texts
    truth = next((text for text in readings if (text == texts[best]) == is_right), "")
    if len(right_indexes) > 1:
        truth = " | ".join(texts[index] for index in sorted(right_indexes))
    return {
        "answer": texts[best],
        "reference": truth or target,
        "truth": truth,
        META + "answer_logprob": logprobs[best],
        META + "margin": ranked[best] - np.sort(ranked)[-2],
        META + "choice_probability": np.exp(logprobs[best] - np.logaddexp.reduce(logprobs)),
    }
