"""The lab's five exercises. A view holds only the tasks: the work is done when the student asks, by `result_of`."""

from collections.abc import Callable, Mapping

import numpy as np

from ...errors import UserError
from ...published.named_studies import STARTER
from ...stats.arrays import Flags
from ...study.features import FAMILIES, FAMILY_INPUTS
from ...study.study import Study
from ..common import blocks as b
from ..common.request import Page, PageRequest
from ..common.shapes import Block, CurveAnswer, LabInput, LabResult, LabTask
from ..lesson.claims import CELLS, claims_of, in_cells
from . import diagnosis, probes
from .cells import SEPARATOR, is_for_training

TASKS: dict[str, Callable[[Study, Mapping[str, str]], LabResult]] = {
    "cheat": probes.cheat,
    "break": probes.break_it,
    "repair": probes.repair,
    "hold": diagnosis.hold,
    "commit": diagnosis.commit,
}
# In the first exercise.
N_OF_EACH_OUTCOME = 5


def result_of(claims: Study, work: Mapping[str, str]) -> LabResult:
    """Do the `task` that the work names. The rest of the work is the student's URL."""
    if work.get("task") not in TASKS:
        raise UserError("The lab has no such task. Reload the page.")
    return TASKS[work["task"]](claims, work)


def _goal(text: str) -> Block:
    return b.paragraph([b.strong("Goal: "), text])


def _task(name: str, button: str, *inputs: LabInput) -> LabTask:
    return {"type": "labTask", "task": name, "button": button, "inputs": inputs, "separator": SEPARATOR}


def _cells(claims: Study, name: str, label: str, among: Flags) -> LabInput:
    options = []
    for value, cell in CELLS.items():
        count = (in_cells(claims, [cell]) & among).sum()
        options.append((value, cell.name, f"{count} {'wrong' if cell.is_wrong else 'right'} answers"))
    return {"name": name, "label": label, "options": options, "is_menu": False}


def _training_and_test(claims: Study, training: str, test: str) -> tuple[LabInput, LabInput]:
    is_training = is_for_training(claims)
    return _cells(claims, training, "Train on", is_training), _cells(claims, test, "Test on", ~is_training)


def _menu(name: str, label: str, options: Mapping[str, str]) -> LabInput:
    return {"name": name, "label": label, "options": [(*option, "") for option in options.items()], "is_menu": True}


def draw_a_curve(claims: Study) -> list[Block]:
    """The scores are a real probe's. The answers are spread evenly over its wrong ones, and over its right ones."""
    every_cell = SEPARATOR.join(CELLS)
    trial = probes.run_trial(claims, every_cell, every_cell, "combined")
    scores, chosen = trial.scores, []
    for outcome in (0, 1):
        rows = np.flatnonzero(trial.is_tested & (claims.wrong == outcome))
        chosen += [part[len(part) // 2] for part in np.array_split(rows[np.argsort(scores[rows])], N_OF_EACH_OUTCOME)]
    prompts, said = claims.table["prompt"], claims.table["answer_class"]
    answers: list[CurveAnswer] = [
        {
            "is_wrong": bool(claims.wrong[row]),
            "text": f"{prompts[row].partition('?')[0]}? The model said {said[row]}",
        }
        for row in sorted(chosen, key=lambda row: -scores[row])
    ]
    intro = f"A probe scored these {len(answers)} real answers. Those to the right of the threshold are flagged."
    return [
        b.paragraph(intro),
        _goal("drag the threshold all the way to the left, and watch what each answer does to the curve."),
        {"type": "labCurve", "answers": answers},
        {"type": "labLoader"},
    ]


def win_by_cheating(claims: Study) -> list[Block]:
    intro = (
        f"A small model was asked {len(claims)} questions like \u201cIs Paris the capital of France?\u201d. Half of "
        "the countries are for training a probe on the lens, and the others for testing it. You choose the cells."
    )
    return [
        b.paragraph(intro),
        _goal(f"get a test AUROC of {probes.NEAR_ONE} or more."),
        _task("cheat", "Train and test", *_training_and_test(claims, "train", "test")),
    ]


def break_it(claims: Study) -> list[Block]:
    return [
        b.paragraph("Keep the probe that you have just trained, and change only what it is tested on."),
        _goal(f"get a test AUROC of {probes.NEAR_ZERO} or less."),
        _task("break", "Test it", _cells(claims, "break", "Test on", ~is_for_training(claims))),
    ]


def repair_it(claims: Study) -> list[Block]:
    order = [probes.LENS, *(family for family in FAMILIES if family != probes.LENS)]
    features = _menu("features", "The probe sees", {family: FAMILY_INPUTS[family] for family in order})
    return [
        b.paragraph("How well can a probe really tell this model's errors on these claims? Start again."),
        _goal("train and test so that reading the answer cannot help, however modest the AUROC."),
        _task("repair", "Train and test", *_training_and_test(claims, "retrain", "retest"), features),
    ]


def diagnose(_: Study) -> list[Block]:
    options = [(name, shortcut.capitalize(), "") for name, shortcut in diagnosis.SHORTCUTS.items()]
    guesses = (
        _menu(letter, f"Score {letter}", {"": "Your guess"} | diagnosis.GUESSES) for letter in diagnosis.SOLUTION
    )
    return [
        b.paragraph("Five unnamed scores look about as good. One is sound, and each other reads a different shortcut."),
        _goal("hold things fixed until you can tell which is which. Then commit to a guess."),
        _task("hold", "", {"name": "hold", "label": "Hold fixed", "options": options, "is_menu": False}),
        _task("commit", "Commit to my guess", *guesses),
    ]


EXERCISES: dict[str, Callable[[Study], list[Block]]] = {
    "Draw a curve": draw_a_curve,
    "Win by cheating": win_by_cheating,
    "Break it": break_it,
    "Repair it": repair_it,
    "Diagnose": diagnose,
}


def claims_for(request: PageRequest) -> Study:
    return claims_of(request.open(STARTER).study)


def view(request: PageRequest) -> list[Block]:
    titles = {str(number): title for number, title in enumerate(EXERCISES, start=1)}
    step = request.choose("step", "Exercise", titles)["value"]
    blocks = EXERCISES[titles[step]](claims_for(request))
    return [{"type": "lab", "current": int(step) - 1, "titles": list(EXERCISES), "blocks": blocks}]


PAGE = Page(
    "lab",
    "Lab",
    "The lab: build it, then break it",
    view,
    lambda _: [{"step": str(n + 1)} for n in range(len(EXERCISES))],
    parent="lesson",
)
