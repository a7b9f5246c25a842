"""The lab's exercises, and the figures that the teaching plan expects of them."""

import itertools
import json

import numpy as np
import pytest

import jspace_explorer as jx
from jspace_explorer.explorer.errors import UserError
from jspace_explorer.explorer.formatting import to_json
from jspace_explorer.explorer.pages.lab import diagnosis
from jspace_explorer.explorer.pages.lab.cells import is_for_training
from jspace_explorer.explorer.pages.lab.page import result_of
from jspace_explorer.explorer.pages.lab.probes import run_trial
from jspace_explorer.explorer.pages.lesson.claims import CELLS, claims_of, is_true
from jspace_explorer.explorer.study.features import FAMILIES, FEATURES
from jspace_explorer.explorer.study.packing import packed, unpacked
from tests.support import ROOT
from tests.support.views import blocks_of, render

EVERY_CELL = "ty-tn-fy-fn"


@pytest.fixture(scope="module")
def claims(starter):
    return claims_of(starter.open("starter").study)


def tiles(claims, **work):
    return [value for _, value, _ in result_of(claims, work)["blocks"][0]["items"]]


def test_a_student_s_probe_is_the_one_that_the_library_trains(claims):
    rows = is_true(claims) == is_for_training(claims)
    x = np.column_stack([claims.numbers(name) for name in FAMILIES["workspace"]])
    expected = jx.probe(x[rows], claims.wrong[rows], claims.clusters[rows], train=is_for_training(claims)[rows])
    np.testing.assert_array_equal(run_trial(claims, "ty-tn", "fy-fn").scores[rows], expected.score)


def test_every_choice_of_cells_gets_a_true_verdict_or_a_reason(claims):
    choices = ["-".join(cells) for n in range(5) for cells in itertools.combinations(CELLS, n)]
    met = {"cheat": [], "break": []}
    for training, test, task in itertools.product(choices, choices, met):
        try:
            result = result_of(claims, {"task": task, "train": training, "test": test, "break": test})
        except UserError as error:
            assert "Pick at least one cell" in str(error) or "no probe to break" in str(error)
            continue
        if result["is_met"]:
            met[task].append((training, test))
            # The verdict says that the probe reads the answer, so that alone must do the same.
            assert result["blocks"][0]["items"][1][1] == ("1.00" if task == "cheat" else "0.00")
    assert {("ty-tn", "ty-tn"), ("fy-fn", "fy-fn")} <= set(met["cheat"])
    assert {("ty-tn", "fy-fn"), ("fy-fn", "ty-tn")} <= set(met["break"])
    assert not any(EVERY_CELL in pair for pairs in met.values() for pair in pairs)


def test_only_a_probe_with_every_cell_on_both_sides_counts_as_repaired(claims):
    for training, test in itertools.product(("ty-tn", "ty-tn-fy", EVERY_CELL), repeat=2):
        result = result_of(claims, {"task": "repair", "retrain": training, "retest": test})
        assert result["is_met"] == (training == test == EVERY_CELL)


def test_each_unnamed_score_can_be_told_by_the_checks_that_take_it_to_chance(claims):
    case = diagnosis.case_of(claims)
    falls = {
        name: [held for held in diagnosis.SHORTCUTS if case.auroc(letter, held).low <= 0.5]
        for letter, name in diagnosis.SOLUTION.items()
    }
    assert falls == {name: [name] for name in diagnosis.SHORTCUTS} | {"answer": ["answer", "wording"], "sound": []}
    assert all(case.auroc(letter).low > 0.5 for letter in diagnosis.SOLUTION)
    assert "onstructed" not in to_json(result_of(claims, {"task": "hold", "hold": "answer"}))
    right, wrong = (result_of(claims, {"task": "commit", **diagnosis.SOLUTION, "A": a}) for a in ("length", "truth"))
    assert right["is_met"] and not wrong["is_met"] and to_json(wrong).count("Constructed") == 5


def test_the_site_s_copy_of_the_claims_gives_the_same_results(claims):
    copy = unpacked(json.loads(to_json(packed(claims, FEATURES))))
    work = {"retrain": EVERY_CELL, "retest": EVERY_CELL, "features": "combined", "hold": "length-wording"}
    for task in ("repair", "hold"):
        assert to_json(result_of(copy, work | {"task": task})) == to_json(result_of(claims, work | {"task": task}))


def test_the_teaching_plan_has_the_product_s_figures(claims, starter):
    [curve] = blocks_of(render(starter, "lab"), "labCurve")
    wrong = [answer["is_wrong"] for answer in curve["answers"]]
    repaired = {
        family: tiles(claims, task="repair", retrain=EVERY_CELL, retest=EVERY_CELL, features=family)
        for family in FAMILIES
    }
    plain = [diagnosis.case_of(claims).auroc(letter).value for letter in diagnosis.SOLUTION]
    expected = [
        f"AUROC {jx.auroc(wrong, -np.arange(len(wrong))).auroc:.2f}",
        f"{tiles(claims, task='cheat', train='ty-tn', test='ty-tn')[0]} on true claims",
        f"{tiles(claims, task='break', train='ty-tn', **{'break': 'fy-fn'})[0]} on false claims",
        f"The lens {repaired['workspace'][0]}, confidence {repaired['logprob'][0]}, both {repaired['combined'][0]}",
        "{1} on true claims and {2} on false ones".format(*repaired["logprob"]),
        f"{min(plain):.2f} to {max(plain):.2f}",
        ", ".join(f"{letter} {name}" for letter, name in diagnosis.SOLUTION.items()),
    ]
    plan = " ".join((ROOT / "docs/teaching.md").read_text(encoding="utf-8").split())
    assert [text for text in expected if text not in plan] == []
