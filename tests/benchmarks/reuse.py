"""The Live page's second question and its follow-up, against the same runs with nothing reused."""

import time
from statistics import median
from unittest.mock import patch

import numpy as np

from jspace_explorer.explorer.readouts.examples import BRIEF
from jspace_explorer.live.run import running
from jspace_explorer.live.run.request import PAGE_LENSES, Prompt, Request
from jspace_explorer.live.run.results import collect
from jspace_explorer.live.torch.columns import PreviousReads
from jspace_explorer.live.torch.running import run
from tests.benchmarks import at_most
from tests.benchmarks.lens import smollm2

FIRST, SECOND = Prompt("What is the capital of France?", BRIEF), Prompt("Which planet is the largest?", BRIEF)
REPEATS = 5


def timed_run(request, previous=None):
    """The readout, the seconds until its first lens's grid was full, and the seconds until it ended."""
    start, patches, to_grid = time.perf_counter(), [], None
    for each in run(smollm2(), request, previous):
        patches.append(each)
        if request.lenses[0] in each.get("add", {}).get("lenses", {}):
            to_grid = time.perf_counter() - start
    return collect(patches), to_grid, time.perf_counter() - start


def from_scratch(prompt, pins):
    """Read each column when its token arrives, through the Jacobian lens and the logit lens, and reuse none."""
    with patch.object(running, "ANSWER_COLUMNS_PER_PATCH", 1):
        return timed_run(Request(prompt, pins=pins, lenses=("jacobian", "logit")))


def reuse(_folder):
    previous = PreviousReads([])
    opening = Request(FIRST, lenses=PAGE_LENSES)
    first = timed_run(opening, previous)[0]
    follow_up = Prompt("And of Italy?", BRIEF, history=((FIRST.text, first["answer"]),))
    for work, prompt, pins in (
        ("a second question", SECOND, []),
        ("a follow-up", follow_up, [*first["pinned_ids"].values()]),
    ):
        rounds = []
        for _ in range(REPEATS):
            timed_run(opening, previous)
            ours, to_grid, to_end = timed_run(Request(prompt, pins=pins, lenses=PAGE_LENSES), previous)
            fresh, _, baseline = from_scratch(prompt, pins)
            assert ours["tokens"] == fresh["tokens"]
            assert np.allclose(*(one["lenses"]["jacobian"]["entropy"] for one in (ours, fresh)), rtol=0, atol=0.001)
            rounds.append((to_grid, to_end, baseline))
        to_grid, to_end, baseline = map(median, zip(*rounds, strict=True))
        yield at_most(f"{work}, to the full grid that is shown", to_grid, "two lenses from scratch", baseline, 0.5)
        yield at_most(f"{work}, to all three lenses", to_end, "two lenses from scratch", baseline)
