"""A capture's output file. It is its own checkpoint: every whole line is a finished trace."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...explorer.errors import UserError
from ...explorer.store.files import replacing
from ...explorer.store.records import parse_lines
from .questions import Question

VERSION = 2
# The settings that version 2 added to every capture. It also added given answers, grids, and each read's token.
SINCE_VERSION_2 = ("band", "vocab_size")
# The setting that records how a context was joined to its question, under the campaign's protocol.
CONTEXT_TURN = "context_turn"
# The setting that records whose arithmetic gave the ranks, where that matters.
RANKS = "ranks"
LINE_START = b'{"example_id"'


def _is_foreign(line: bytes) -> bool:
    try:
        return "capture" not in json.loads(line)
    except (ValueError, RecursionError):
        return False


def _first_settings(path: Path) -> dict[str, Any]:
    """The settings of the file's first trace. Empty if it is no capture."""
    try:
        with path.open("rb") as file:
            return dict(json.loads(file.readline())["capture"])
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return {}


def began_with_logit_lens(path: Path) -> bool:
    """Whether `path` is a capture through the logit lens. It must resume so, even if a published lens can be found."""
    return _first_settings(path).get("lens") == "logit"


def began_before_given_answers(path: Path) -> bool:
    """Whether `path` is a capture of version 1. That generated every answer, whatever its prompt file held."""
    return _first_settings(path).get("version") == 1


class CaptureFile:
    """An output file, opened for resuming. Raises UserError if it was not made with these settings and questions."""

    def __init__(self, path: Path, settings: dict[str, Any], questions: Sequence[Question]) -> None:
        self.path, self.settings = path, settings
        self.questions = {question.id: question for question in questions}
        # Where each finished trace starts, by id.
        self.offsets: dict[str, int] = {}
        self._resume()

    def _refusal(self, problem: str) -> UserError:
        return UserError(f"Cannot resume {self.path}: {problem}. Repeat the first command, or choose another file.")

    def _unmixable(self, problem: str) -> UserError:
        return UserError(
            f"Cannot resume {self.path}: {problem}, and the two must not be mixed. It still opens as a study. "
            "Capture into a new file."
        )

    def _resume(self) -> None:
        """Check every finished trace, and only then drop a line that a kill cut short."""
        self.path.touch()
        end = 0
        with self.path.open("r+b") as file:
            for line in file:
                if not line.startswith(LINE_START[: len(line)]) or not (line.endswith(b"\n") or self._is_cut(line)):
                    raise self._refusal("it was not written by capture")
                if line.endswith(b"\n"):
                    for _, trace in parse_lines([line], self.path.name):
                        self._check(trace)
                        self.offsets[trace["example_id"]] = end
                    end += len(line)
            file.truncate(end)

    def _is_cut(self, line: bytes) -> bool:
        """Whether a last line is the start of a trace of ours, and not someone's record without its line end."""
        starts = (json.dumps(question.record).encode()[:-1] + b", " for question in self.questions.values())
        return any(start.startswith(line[: len(start)]) for start in starts) and not _is_foreign(line)

    def _check(self, trace: dict[str, Any]) -> None:
        theirs = trace.get("capture") or {}
        if theirs.get("version") == 1:
            theirs = theirs | {key: self.settings[key] for key in ("version", *SINCE_VERSION_2)}
        changed = [key for key in self.settings | theirs if theirs.get(key) != self.settings.get(key)]
        if changed == [CONTEXT_TURN] and trace.get("context"):
            raise self._unmixable("its contexts were joined to their questions in another way than the campaign's")
        if set(changed) - {CONTEXT_TURN} == {RANKS}:
            raise self._unmixable("its ranks were not computed as upstream's are")
        if changed := [key for key in changed if key != CONTEXT_TURN]:
            raise self._refusal(f"it was made with other settings ({', '.join(changed)})")
        question = self.questions.get(trace["example_id"])
        if question is None or any(trace.get(key) != value for key, value in question.record.items()):
            raise self._refusal(f"its trace {trace['example_id']!r} is not in the prompt file, or has changed there")

    def append(self, traces: Sequence[dict[str, Any]]) -> None:
        with self.path.open("ab") as file:
            for trace in traces:
                self.offsets[trace["example_id"]] = file.tell()
                file.write(json.dumps(trace).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def put_in_order(self) -> None:
        """Traces were written by length. Rewrite them in the prompt file's order."""
        with replacing(self.path) as scratch, self.path.open("rb") as source, scratch.open("wb") as target:
            for name in self.questions:
                source.seek(self.offsets[name])
                target.write(source.readline())
