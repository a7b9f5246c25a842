"""The grader against people's judgements of TriviaQA answers (EVOUNA, Wang et al. 2023).

The questions are split in two by their hash. The rules were tuned on the first half, so only the second is reported.
"""

import json
import zlib
from collections import Counter

from jspace_explorer.explorer.grading.grader import grade
from tests.benchmarks import Figure
from tests.support import ROOT, SHARED
from tests.support.synthetic import read_jsonl

SYSTEMS = ("fid", "gpt35", "chatgpt", "gpt4", "newbing")
TUNING, HELD_OUT = 0, 1


def judged_answers(half):
    """Each as its question, references, answer, and whether people judged it right."""
    for record in json.loads((SHARED / "data/judged/TQ.json").read_bytes()):
        if not record["improper"] and zlib.crc32(record["question"].encode()) % 2 == half:
            for system in SYSTEMS:
                answer, is_right = record[f"answer_{system}"], record[f"judge_{system}"]
                if isinstance(answer, str) and isinstance(is_right, bool):
                    yield record["question"], record["golden_answer"].split("/"), answer, is_right


def ours(question, references, answer):
    return grade(answer, references, question).correct


def substring(_question, references, answer):
    return any(reference.strip().casefold() in answer.casefold() for reference in references if reference.strip())


def shares(counts):
    """The share of each outcome among pairs of our grade and the label, and the number of pairs."""
    parts = {
        "agrees": counts[True, True] + counts[False, False],
        "falsely correct": counts[True, False],
        "falsely wrong": counts[False, True],
        "ungraded": counts[None, True] + counts[None, False],
    }
    return {name: count / counts.total() for name, count in parts.items()}, counts.total()


def rates(grader, half):
    return shares(Counter((grader(*case), is_right) for *case, is_right in judged_answers(half)))


def hard_cases():
    """Model-written and model-labelled answers of the kinds that graders misread. No rule may be tuned on them."""
    cases = read_jsonl(ROOT / "tests/fixtures/grading_held_out.jsonl")
    grades = (grade(case["answer"], case["references"], case["question"], case.get("choices")) for case in cases)
    return shares(Counter((found.correct, case["correct"]) for found, case in zip(grades, cases, strict=True)))


def grading(_folder):
    (found, n), (baseline, _) = rates(ours, HELD_OUT), rates(substring, HELD_OUT)
    targets = {
        "agrees": ("at least 92%", found["agrees"] >= 0.92),
        "falsely correct": ("at most 0.5%", found["falsely correct"] <= 0.005),
        "falsely wrong": ("", True),
        "ungraded": ("at most 2%", found["ungraded"] <= 0.02),
    }
    for name, target in targets.items():
        yield Figure(
            f"Of {n:,} held-out answers: {name}", f"{found[name]:.1%}", f"substring: {baseline[name]:.1%}", "", *target
        )
    found, n = hard_cases()
    for name, share in found.items():
        yield Figure(f"Of {n} hard cases: {name}", f"{share:.1%}", "", "", "", True)
