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

from .quantities import as_quantity

_MATHEMATICAL = re.compile(r"\\[a-zA-Z]{2}|[\w)}]\^|[√π]|\bsqrt\(")
# Digits, signs and lone letters, with something that a year range or a code would not have.
_ALGEBRA = re.compile(
    r"(?=.*[\da-z])(?=.*[+*/=<>,(\[]|.* - |-[a-z]|.*[a-z\d]-\d*[a-z]|.*[a-z]-\d)(?!\d+/\d+/)"
    r"(?:[-+*/=<>,()[\]. \d]|(?<![a-z])[a-z](?![a-z]))+"
)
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
    return not as_quantity(text) and bool(_MATHEMATICAL.search(text) or _ALGEBRA.fullmatch(text[:MAX_EXPRESSION]))


def is_prose(text: str) -> bool:
    """Whether the text has a word, which math-verify would read as a product of its letters."""
    return bool(re.search(r"(?<![\\a-zA-Z{])(?!sqrt)[a-zA-Z]{4}", text))


def same_expression(reference: str, answer: str) -> bool | None:
    """Whether they are equal. None if either cannot be read, or the comparison fails or takes too long."""
    pair = [_as_latex(reference), _as_latex(answer)]
    if any(len(latex) > MAX_EXPRESSION or is_prose(latex) for latex in pair):
        return None
    with _lock:
        reply = b""
        try:
            with suppress(OSError):
                reply = _ask(json.dumps([*pair, SECONDS_PER_EXPRESSION]))
        finally:
            # After an interruption too, or the next question would get this one's reply.
            if not reply:
                _stop_worker()
    return {b"true": True, b"false": False}.get(reply.strip())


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
def _stop_worker() -> None:
    if worker := _workers.pop(os.getpid(), None):
        with worker:
            worker.kill()
