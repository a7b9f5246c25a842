"""A run needs only NumPy: it reaches its risk on a toy engine that answers later, while torch cannot be imported."""

import json
import sys
from dataclasses import asdict
from math import e, log

import pytest

from jspace_explorer.live.detectors import Starter, assess
from jspace_explorer.live.run.engine import without_waiting
from jspace_explorer.live.run.request import Prompt, Request
from jspace_explorer.live.run.running import run
from tests.support import ROOT, processes
from tests.support.toy_engine import LETTERS, ToyEngine, toy_patches

PROGRAM = """
import asyncio, json, sys
for name in ("torch", "transformers", "pyarrow", "lightgbm", "pandas", "scipy", "sklearn", "pydantic"):
    sys.modules[name] = None
from jspace_explorer.explorer.readouts.schema import assemble
from jspace_explorer.live.run.request import Prompt, Request
from jspace_explorer.live.run.risk import LoadedDetector, risk_of
from jspace_explorer.live.run.running import run
from tests.support.toy_engine import ToyEngine

async def patches():
    return [patch async for patch in run(ToyEngine(), Request(Prompt("stuv"), pins=['"x"']))]

readout = assemble(asyncio.run(patches()))
detector = LoadedDetector.from_dict(json.load(open(sys.argv[1])))
print(json.dumps(readout | {"risk": risk_of(readout, lambda: detector)}))
"""


def test_a_prompt_reaches_its_risk_on_a_numpy_engine_while_torch_cannot_be_imported(starter, cache, tmp_path):
    (tmp_path / "detector.json").write_text(json.dumps(asdict(Starter().load(starter))))
    done = processes.run(["-c", PROGRAM, tmp_path / "detector.json"], cache, program=[sys.executable], cwd=ROOT)
    assert done.returncode == 0, done.stderr
    readout = json.loads(done.stdout)
    assert (readout["answer"], readout["stop"], "".join(readout["tokens"])) == ("wxyz", "end", "stuvwxyz")
    # The last of the four layers gives the next letter a logit of 4, and every other token 0.
    assert readout["features"]["bl_mean_logprob"] == pytest.approx(4 - log(e**4 + len(LETTERS) - 1))
    ranks_of_x = readout["pins"][str(LETTERS.index("x"))]["ranks"]["logit"]
    assert [by_layer[-1] for by_layer in ranks_of_x] == [1, 1, 1, 1, 0, 1, 1, 1]
    assert readout["risk"] == assess(Starter(), readout, starter) and readout["risk"]["standing"]["wrong"]


@pytest.mark.parametrize(("answer_first", "answer_at_first_column"), [(True, "defghijklmno"), (False, "d")])
def test_the_answer_can_come_before_any_column(answer_first, answer_at_first_column):
    patches = toy_patches(Request(Prompt("abc"), 12, answer_first=answer_first))
    assert next(patch["set"]["answer"] for patch in patches if "add" in patch) == answer_at_first_column


def test_an_engine_that_answers_later_is_not_taken_for_one_that_has_answered():
    with pytest.raises(RuntimeError, match="must be awaited"):
        next(without_waiting(run(ToyEngine(), Request(Prompt("abc")))))
