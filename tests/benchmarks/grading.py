"""The grader against people's judgements of TriviaQA answers (EVOUNA, Wang et al. 2023).

The questions are split in two by their hash. The rules were tuned on the first half, so only the second is reported.
"""

import json
import zlib
from collections import Counter

from jspace_explorer.explorer.grading.grader import grade
from tests.benchmarks import Figure
from tests.support import SHARED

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


def rates(grader, half):
    """Shares of all the answers, and their number."""
    counts = Counter((grader(*case), is_right) for *case, is_right in judged_answers(half))
    parts = {
        "agrees": counts[True, True] + counts[False, False],
        "falsely correct": counts[True, False],
        "falsely wrong": counts[False, True],
        "ungraded": counts[None, True] + counts[None, False],
    }
    return {name: count / counts.total() for name, count in parts.items()}, counts.total()


def grading(_folder):
    (found, n), (baseline, _) = rates(ours, HELD_OUT), rates(substring, HELD_OUT)
    targets = {
        "agrees": ("at least 92%", found["agrees"] >= 0.92),
        "falsely correct": ("at most 1%", found["falsely correct"] <= 0.01),
        "falsely wrong": ("", True),
        "ungraded": ("at most 2%", found["ungraded"] <= 0.02),
    }
    for name, target in targets.items():
        yield Figure(
            f"Of {n:,} held-out answers: {name}", f"{found[name]:.1%}", f"substring: {baseline[name]:.1%}", "", *target
        )
