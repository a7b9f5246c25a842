"""A run reuses the columns that it shares with the last run, and gives the same numbers as a fresh one."""

import json

import numpy as np
import pytest

from jspace_explorer.explorer.readouts.examples import BRIEF
from jspace_explorer.explorer.readouts.schema import assemble
from jspace_explorer.live.run.interventions import Swap
from jspace_explorer.live.run.request import Prompt, Request
from jspace_explorer.live.run.results import collect
from jspace_explorer.live.service import LiveService
from jspace_explorer.live.torch import columns
from jspace_explorer.live.torch.columns import PreviousReads
from jspace_explorer.live.torch.running import run
from jspace_explorer.live.ui.handlers import Handlers

FIRST, SECOND = Prompt("Why is that?", "Be brief."), Prompt("How so?", "Be brief.")
# The tiny tokenizer has one token for each special token and each other character.
N_TEMPLATE = 1 + 1 + len("system\nBe brief.") + 2 + 1 + len("user\n")


@pytest.fixture
def n_read(monkeypatch):
    """How many columns each call of `summarise` was given."""
    counts, real = [], columns.summarise

    def counting(decoder, moved, **options):
        counts.append(len(moved))
        return real(decoder, moved, **options)

    monkeypatch.setattr(columns, "summarise", counting)
    return counts


def assert_same_numbers(reused, fresh):
    """Prompts of other lengths round differently, so a stored digit or a near tie may differ in the grids."""
    exact = ("answer", "input_ids", "tokens", "features", "stop", "pinned_ids", "edited", "intervention")
    assert [reused.get(key) for key in exact] == [fresh.get(key) for key in exact]
    for kind, grid in fresh["lenses"].items():
        for name in ("entropy", "top_probs", "word_probs"):
            assert np.allclose(reused["lenses"][kind][name], grid[name], rtol=0, atol=0.002)
        assert np.mean(np.equal(reused["lenses"][kind]["top_ids"], grid["top_ids"])) > 0.99
        for token, pin in fresh["pins"].items():
            assert np.allclose(reused["pins"][token]["ranks"][kind], pin["ranks"][kind], rtol=0, atol=1)
        assert {str(i) for i in np.ravel(reused["lenses"][kind]["word_ids"])} <= reused["vocab"].keys()


@pytest.mark.parametrize(
    ("n_kept", "pins", "n_reused"), [(99, ["q"], N_TEMPLATE), (5, ["q"], 5), (5, ["z"], N_TEMPLATE)]
)
def test_a_second_question_reuses_the_template_within_the_bound(gemma, n_read, monkeypatch, n_kept, pins, n_reused):
    monkeypatch.setattr(columns, "KEPT_LOGITS_BYTES", n_kept * 6 * 262 * 4)
    previous, request = PreviousReads([]), Request(SECOND, 11, pins)
    fresh = collect(run(gemma, request))
    collect(run(gemma, Request(FIRST, 3, ["y", "z"]), previous))
    n_read.clear()
    assert_same_numbers(collect(run(gemma, request, previous)), fresh)
    assert sum(n_read) == 2 * (len(fresh["tokens"]) - n_reused)


def test_a_follow_up_reuses_the_earlier_turn(smollm2, n_read):
    previous, question = PreviousReads([]), Prompt("What is the capital of France?", "Be brief.")
    first = collect(run(smollm2, Request(question, 10, ["Paris"], lenses=("jacobian",)), previous))
    follow_up = Prompt("And of Italy?", question.system, history=((question.text, first["answer"]),))
    request = Request(follow_up, 2, ["Paris"], lenses=("jacobian",))
    fresh = collect(run(smollm2, request))
    n_read.clear()
    assert_same_numbers(collect(run(smollm2, request, previous)), fresh)
    assert sum(n_read) == len(fresh["tokens"]) - len(first["tokens"])


def test_a_run_s_work_does_not_show_what_another_visitor_typed(tiny_dir, starter, n_read):
    handlers = Handlers(LiveService([str(tiny_dir)]), starter)

    def n_reused(visitor, text, system=BRIEF):
        n_read.clear()
        request = {"prompt": {"text": text, "system": system}, "max_new_tokens": 1, "pins": ["a"], "visitor": "Ann"}
        *_, stream = handlers.stream("ticket", json.dumps({"request": request}), visitor)
        return len(assemble(map(json.loads, stream.splitlines()[1:-1]))["tokens"]) - sum(n_read)

    n_opening = N_TEMPLATE - len("Be brief.") + len(BRIEF)
    assert n_reused("Ann", "My PIN is 1234") == 0
    assert n_reused("Ann", "My PIN is 1299") == n_opening + len("My PIN is 12")
    assert n_reused("Bob", "My PIN is 1299") == n_reused("Cem", "Hello") == n_opening
    # A system prompt that a visitor wrote is theirs too, even where it begins as the page's does.
    n_reused("Ann", "Hello", f"{BRIEF} I am Ann.")
    assert n_reused("Bob", "Hello", f"{BRIEF} I am Ann.") == 0


def test_edited_cancelled_and_simultaneous_runs_leave_nothing_wrong_behind(gemma):
    previous, long = PreviousReads([]), Request(Prompt("Why " * 20, "Be brief."), 3)
    edited, plain = Request(FIRST, 3, intervention=Swap("a", "b")), Request(FIRST, 3)
    for request in (edited, plain, plain, edited):
        assert_same_numbers(collect(run(gemma, request, previous)), collect(run(gemma, request)))

    cancelled = run(gemma, long, previous)
    next(cancelled), next(cancelled)
    cancelled.close()
    paused = run(gemma, long, previous)
    early_patches = [next(paused), next(paused)]
    assert_same_numbers(collect(run(gemma, plain, previous)), collect(run(gemma, plain)))
    assert_same_numbers(collect([*early_patches, *paused]), collect(run(gemma, long)))


def test_the_first_lens_is_whole_before_another_begins(gemma):
    patches = list(run(gemma, Request(FIRST, 11, lenses=("logit", "jacobian"))))
    kinds = [kind for patch in patches for kind in patch.get("add", {}).get("lenses", {})]
    assert kinds == sorted(kinds, reverse=True) and set(kinds) == {"logit", "jacobian"}
    ending = next(index for index, patch in enumerate(patches) if "stop" in patch["set"])
    assert collect(patches[: ending + 1])["lenses"] == {"logit": collect(patches)["lenses"]["logit"]}
