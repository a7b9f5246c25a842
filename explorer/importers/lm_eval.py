"""A sample log of lm-evaluation-harness, as `--log_samples` writes it: one line for each document and filter."""

import json
import re
from collections import Counter
from functools import partial
from string import ascii_uppercase
from typing import Any

import numpy as np

from ..errors import UserError
from ..grading.final_answer import reference_answer
from ..tables.table import Record, Table
from ..traces.study import META, Study
from .logs import SAMPLE_ID, log_rows, log_study, scalars

# Metrics that say whether one answer is right, in order of preference.
GRADES = ("acc", "exact_match", "acc_norm", "em", "math_verify", "prompt_level_strict_acc", "pass@1", "pass_at_1")


def recognises(table: Table) -> bool:
    return table.is_typed and {"doc_id", "resps", "filtered_resps", "arguments"} <= table.columns.keys()


def study(table: Table, title: str) -> Study:
    declared = next(iter(table.columns.get("metrics", ())), None)
    metrics = [name for name in (*GRADES, *(declared if isinstance(declared, list) else ())) if name in table.columns]
    binary = [name for name in dict.fromkeys(metrics) if all(x in (0, 1, None) for x in table.columns[name])]
    if not binary:
        raise UserError(
            f"{title} has no metric that is 0 or 1 for each sample, so it does not say which answers are wrong. "
            "Add a column that does, and name it with --wrong or --correct."
        )
    task = re.sub(r"^samples_|(_\d{4}-\d\d-\d\dT[-\d.]+)?\.jsonl?(\.gz)?$", "", title, flags=re.I).replace("/", "-")
    has_filters = len({str(name) for name in table.columns.get("filter", ())}) > 1
    rows = log_rows(table, title, partial(_row, task=task, metric=binary[0], has_filters=has_filters))
    notes = [f"The grade is the log's {binary[0]}, not its {' or '.join(binary[1:])}."] * (len(binary) > 1)
    notes += ["Each filter grades the same answers in its own way, and is a dataset of its own here."] * has_filters
    return log_study(rows, title, notes)


def _row(record: Record, task: str, metric: str, has_filters: bool) -> Record:
    arguments = record["arguments"]
    requests = [list(one.values()) for one in arguments.values()] if isinstance(arguments, dict) else arguments
    is_generated = not isinstance(requests[0][1], str)
    suffix = f" ({record['filter']})" if has_filters else ""
    doc = record.get("doc") or {}
    question = next((doc[key] for key in ("question", "problem", "query") if isinstance(doc.get(key), str)), "")
    return {
        **scalars(doc),
        "id": f"{record['doc_id']}{suffix}",
        SAMPLE_ID: str(record["doc_id"]),
        META + "filter": record.get("filter"),
        "dataset": task + suffix,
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


def _generated(record: Record) -> Record:
    target = str(record.get("target", ""))
    try:
        # Several right answers are logged as a printed list.
        targets = [str(one) for one in json.loads(target.replace("'", '"'))] if target.startswith("['") else [target]
    except ValueError:
        targets = [target]
    references = list(map(reference_answer, targets))
    extracted, repeats = _first(record["filtered_resps"]), record["resps"][0]
    row = {
        "answer": _first(repeats),
        "asserted": extracted,
        "grade_note": f"The filter read: {extracted}" * (extracted != _first(repeats)),
        "reference": " | ".join(references),
        "truth": references[0],
    }
    if isinstance(repeats, list) and len(repeats) > 1:
        texts = Counter(reference_answer(_first(one)) for one in repeats)
        return row | {META + "agreement": max(texts.values()) / len(repeats)}
    return row


def _chosen(record: Record, requests: list[list[str]], metric: str) -> Record:
    """A task that is scored by the log-likelihood of each choice."""
    # acc_mutual_info asks for each choice again, with no question.
    n = len(requests) // 2 if requests[0][0] and not requests[-1][0] else len(requests)
    logprobs = np.array([float(result[0]) for result in record["filtered_resps"][:n]])
    target = str(record.get("target", "")).strip()
    if n == 1:
        # It scores the right answer alone. That likelihood knows the truth, so it is no confidence of the model's.
        return {"answer": "", "reference": target, "truth": target}
    texts = [continuation.strip() for _, continuation in requests[:n]]
    if len(set(texts)) == 1:
        # The choices are in the contexts, as in WinoGrande, and the target is their shared ending.
        texts = list(ascii_uppercase[:n])
    ranked = logprobs / np.maximum(1, [len(text) for text in texts]) if metric == "acc_norm" else logprobs
    best = int(ranked.argmax())
    readings = [texts[int(target)]] if target.isdecimal() and int(target) < n else []
    readings += [target] * (target in texts)
    # A number may be a choice's index or its text. The grade shows which.
    truth = next((text for text in readings if (text == texts[best]) == bool(record.get(metric))), "")
    return {
        "answer": texts[best],
        "reference": truth or target,
        "truth": truth,
        META + "answer_logprob": logprobs[best],
        META + "margin": ranked[best] - np.sort(ranked)[-2],
        META + "choice_probability": np.exp(logprobs[best] - np.logaddexp.reduce(logprobs)),
    }
