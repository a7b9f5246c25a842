"""The last exercise: five unnamed scores, each constructed to read one thing, and the checks that tell them apart."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from ...audit.exact import ExactCheck
from ...errors import UserError
from ...stats.arrays import Floats, Rows, factorize, renumbered
from ...stats.intervals import Interval, Ranking
from ...store.memo import memoized
from ...study.study import Study
from ..common import blocks as b
from ..common.shapes import LabResult, Text
from ..lesson.claims import CELLS, in_cells, is_true, said_yes
from .cells import SEPARATOR

# What can be held fixed, and what a student may guess.
SHORTCUTS = {"answer": "the answer", "truth": "the truth", "length": "the length", "wording": "the wording"}
SOUND = "sound"
GUESSES = {name: f"reads {shortcut}" for name, shortcut in SHORTCUTS.items()} | {SOUND: "is sound"}
SOLUTION = {"A": "length", "B": SOUND, "C": "answer", "D": "wording", "E": "truth"}
# On all the claims, neither the answer nor the truth predicts an error. With only one in this many of the right
# "no"s, both do.
ONE_IN = 5
OPENING_WORDS = 3
NAME = re.compile(r"(?<= )[A-Z][\w'-]*(?: [A-Z][\w'-]*)*")


class Case(NamedTuple):
    """The rows to diagnose on: their labels and countries, each shortcut's classes, and each score by its letter."""

    wrong: Floats
    countries: Rows
    classes: dict[str, Rows]
    scores: dict[str, Floats]

    def auroc(self, letter: str, held: str = "") -> Interval:
        if not held:
            return Ranking(self.wrong, self.scores[letter], self.countries).interval()
        check = ExactCheck.within(self.classes[held], self.wrong == 1)
        return check.auroc(renumbered(self.scores[letter]), self.countries)


@memoized
def case_of(claims: Study) -> Case:
    is_right_no = in_cells(claims, [CELLS["fn"]])
    rows = np.flatnonzero(~is_right_no | (is_right_no.cumsum() % ONE_IN == 0))
    wrong, answers = claims.wrong[rows], claims.table["answer"][rows]
    classes = {
        "answer": said_yes(claims)[rows].astype(np.intp),
        "truth": is_true(claims)[rows].astype(np.intp),
        "length": renumbered(claims.numbers("bl_answer_len")[rows]),
        "wording": factorize(" ".join(NAME.sub("X", answer).split()[:OPENING_WORDS]) for answer in answers)[0],
    }
    built = {name: (np.bincount(codes, wrong) / np.bincount(codes))[codes] for name, codes in classes.items()}
    built[SOUND] = wrong + np.random.default_rng(0).normal(size=len(rows))
    return Case(wrong, claims.clusters[rows], classes, {letter: built[name] for letter, name in SOLUTION.items()})


def _cell(auroc: Interval) -> Text:
    figure = b.number(auroc.value, ".2f")
    return figure if auroc.low > 0.5 else [b.strong(figure), b.under("chance")]


def hold(claims: Study, work: Mapping[str, str]) -> LabResult:
    case, held = case_of(claims), [name for name in SHORTCUTS if name in work.get("hold", "").split(SEPARATOR)]
    header = ["Score", "Plain", *(f"Same {name}" for name in held)]
    rows = [[letter, *(_cell(case.auroc(letter, name)) for name in ("", *held))] for letter in SOLUTION]
    meaning = (
        "\u201cSame answer\u201d compares a wrong answer only with right ones that said the same. The length is in "
        "tokens. The wording is how an answer opens, as in \u201cYes, X is\u201d, so it also fixes the answer."
    )
    return {"blocks": [b.table(f"AUROC on {len(case.wrong)} of the claims", header, rows), b.note(meaning)]}


def commit(claims: Study, work: Mapping[str, str]) -> LabResult:
    guesses = {letter: work.get(letter, "") for letter in SOLUTION}
    if not all(guess in GUESSES for guess in guesses.values()):
        raise UserError("Choose a guess for each of the five scores.")
    case, items = case_of(claims), list[Text]()
    for letter, name in SOLUTION.items():
        if name == SOUND:
            lowest = min(case.auroc(letter, held).value for held in SHORTCUTS)
            why = f"Constructed from the label and noise. No check takes it below {lowest:.2f}."
        else:
            why = f"Constructed as the error rate among rows with the same {name}."
        mark = "You were right." if guesses[letter] == name else f"You guessed that it {GUESSES[guesses[letter]]}."
        items.append([b.strong(f"{letter} {GUESSES[name]}."), f" {mark} {why}"])
    n_right = sum(guesses[letter] == name for letter, name in SOLUTION.items())
    verdict = (
        f"You have {n_right} of {len(SOLUTION)} right. A score falls to chance when the thing that it reads is held "
        "fixed. Its plain AUROC could not have told you which."
    )
    how = b.note("These five scores were constructed for the exercise. The claims and the answers are real.")
    return {"is_met": n_right == len(SOLUTION), "verdict": verdict, "blocks": [b.bullets(items), how]}
