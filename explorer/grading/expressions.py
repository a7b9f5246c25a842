"""Whether two mathematical expressions are equal.

math-verify decides that, in a process of its own. A tower of powers holds the interpreter for ever, and its own time
limit works only on the main thread of a POSIX system.
"""

import atexit
import json
import os
import re
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

from .final_answer import SENTENCE_END
from .quantities import as_quantity
from .units import split_last_unit

_MATHEMATICAL = re.compile(r"\\[a-zA-Z]{2}|[\w)}]\^|(?:\b[a-z]|\d)_[\d{]|[√π]|\bsqrt\(")
# Digits, signs and lone letters, with something that a year range or a code would not have.
_ALGEBRA = re.compile(
    r"(?=.*[\da-z])(?=.*[+*/=<>,(\[]|.* - |-[a-z]|.*[a-z\d]-\d*[a-z]|.*[a-z]-\d)(?!\d+/\d+/)"
    r"(?:[-+*/=<>,()[\]. \d]|(?<![a-z])[a-z](?![a-z]))+"
)
# LaTeX inside a sentence. As in Pandoc, a dollar sign before a digit does not end it, so prices are left alone.
_INLINE = re.compile(r"(?<!\\)\$(?!\s\w+\s)([^$\n]{1,300})\$(?!\d)|\\[(\[](.{1,300}?)\\[)\]]")
# math-verify drops a degree sign and a number's base, so it cannot compare across them.
_DEGREES, _BASE = re.compile(r"°|\\circ|degree"), re.compile(r"\d_")
# Words that may open a formula's sentence, and are too short for `is_prose` to notice.
_LEAD_IN = re.compile(r"^(?:(?:so|it|is|it's|we|get|the|sum|and)\b,? )+", re.I)
_COMMAND_OR_LETTER = re.compile(r"\\[a-zA-Z]+|([a-zA-Z])")
# Final answers are far shorter, and the parser's time grows quickly with length.
MAX_EXPRESSION = 300
# An ordinary comparison takes well under a second.
SECONDS_PER_EXPRESSION = 5
WORKER = Path(__file__).with_name("expression_worker.py")

_lock = threading.Lock()
# By the id of the process that started it: a forked process must not share its parent's pipes.
_workers: dict[int, "subprocess.Popen[bytes]"] = {}


def is_expression(text: str) -> bool:
    """Whether the text is LaTeX or algebra, as against words or a plain number."""
    if as_quantity(text):
        return False
    is_latex = _MATHEMATICAL.search(text) or (_INLINE.search(text) and not is_prose(text))
    return bool(is_latex or _ALGEBRA.fullmatch(text[:MAX_EXPRESSION]))


def stated_formula(text: str) -> str:
    """The one formula of the last sentence that has any, lone variables aside.

    With no LaTeX, it is a formula that ends the text after "is". Failing both, it is the whole text.
    """
    if not is_prose(text) and len(_INLINE.findall(text)) != 1:
        return _LEAD_IN.sub("", text)
    for sentence in reversed(SENTENCE_END.split(text)):
        if formulas := ["".join(found).strip() for found in _INLINE.findall(sentence)]:
            stated = [formula for formula in formulas if not re.fullmatch("[A-Za-z]+", formula)] or formulas
            return stated[0] if len(stated) == 1 else text
    ending = re.split(r" (?:is|are):? ", text)[-1]
    return ending if is_expression(ending) and not is_prose(ending) else text


def is_prose(text: str) -> bool:
    """Whether the text has a word, which math-verify would read as a product of its letters."""
    return bool(re.search(r"(?<![\\a-zA-Z{])(?!sqrt)[a-zA-Z]{4}", text))


def same_expression(reference: str, answer: str) -> bool | None:
    """Whether they are equal. None if either cannot be read, they may differ only in notation, or time runs out."""
    written = [_as_latex(reference), _as_latex(answer)]
    if any(len(latex) > MAX_EXPRESSION for latex in written):
        return None
    pair, units = zip(*map(split_last_unit, written), strict=True)
    if any(map(is_prose, pair)) or (all(units) and units[0] != units[1]):
        return None
    with _lock:
        reply = b""
        try:
            with suppress(OSError):
                reply = _ask(json.dumps([*pair, SECONDS_PER_EXPRESSION]))
        finally:
            # After an interruption too, or the next question would get this one's reply.
            if not reply:
                stop_worker()
    same = {b"true": True, b"false": False}.get(reply.strip())
    if same and _differ_in_case(*pair):
        return None
    both = " ".join(written)
    if same is False and ((_DEGREES.search(both) and r"\pi" in both) or len({not _BASE.search(x) for x in pair}) > 1):
        return None
    return same


def _differ_in_case(first: str, second: str) -> bool:
    """Whether the formulas use R and r, or another such pair, differently. math-verify takes them for one variable."""
    letters = [list(filter(None, _COMMAND_OR_LETTER.findall(latex))) for latex in (first, second)]
    used = {*letters[0], *letters[1]}
    in_first, in_second = ([letter for letter in own if letter.swapcase() in used] for own in letters)
    return in_first != in_second


def _as_latex(text: str) -> str:
    bare = re.sub(r"(?<!\\)\$|\\[][()]", "", text).strip().removesuffix(".")
    return re.sub(r"(?<!\\)(?:sqrt|√) ?(?:\(([^()]*)\)|(\d+))", r"\\sqrt{\1\2}", bare).replace("π", r"\pi ")


def _ask(request: str) -> bytes:
    """The worker's reply, which is empty if it ran out of time and ended itself."""
    if (worker := _workers.get(os.getpid())) is None:
        pipe, command = subprocess.PIPE, [sys.executable, "-P", str(WORKER)]
        worker = _workers[os.getpid()] = subprocess.Popen(
            command, 0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )
    assert worker.stdin and worker.stdout
    worker.stdin.write(f"{request}\n".encode())
    return worker.stdout.readline()


@atexit.register
def stop_worker() -> None:
    """End this process's worker. The next comparison starts another."""
    if worker := _workers.pop(os.getpid(), None):
        with worker:
            worker.kill()
