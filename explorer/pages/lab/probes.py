"""The exercises in which a student trains a probe: win by cheating, break it, and repair it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ...errors import UserError
from ...results import sentences
from ...results.audits import audit_rows
from ...scores.fits import matrix
from ...scores.split_probe import train_on_split
from ...stats.arrays import Flags, Floats
from ...stats.intervals import Interval, Ranking
from ...study.features import FAMILIES
from ...study.study import Study
from ..common import badges
from ..common import blocks as b
from ..common.shapes import Block, DotRow, LabResult, Text
from ..lesson.claims import CELLS, Cell, in_cells, is_true, said_yes
from .cells import cells_in, is_for_training

# The goals of the second exercise and the third.
NEAR_ONE, NEAR_ZERO = 0.95, 0.05
LENS = "workspace"


@dataclass(frozen=True)
class Trial:
    """A probe that was trained on some cells of the training countries, and tested on some of the others."""

    claims: Study
    training_cells: list[Cell]
    test_cells: list[Cell]
    is_trained_on: Flags
    # NaN for a claim that it was not tested on.
    scores: Floats

    @property
    def is_tested(self) -> Flags:
        return ~np.isnan(self.scores)

    def auroc(self, among: Flags | bool = True, scores: Floats | None = None) -> Interval:
        """Return the AUROC on the test claims, or on those `among` them, of the probe or of other `scores`."""
        rows, scores = self.is_tested & among, self.scores if scores is None else scores
        return Ranking(self.claims.wrong[rows], scores[rows], self.claims.clusters[rows]).interval()

    @property
    def is_yes_riskier(self) -> bool:
        """Whether "yes" made up more of the errors that it was trained on than of the right answers."""
        yes, wrong = said_yes(self.claims), self.claims.wrong == 1
        return bool(yes[self.is_trained_on & wrong].mean() > yes[self.is_trained_on & ~wrong].mean())


def run_trial(claims: Study, training: str, test: str, family: str = LENS) -> Trial:
    """Train and test a probe on the cells that these two values of a URL name."""
    training_cells, test_cells = cells_in(training), cells_in(test)
    for purpose, cells in (("train", training_cells), ("test", test_cells)):
        if len({cell.is_wrong for cell in cells}) < 2:
            raise UserError(f"Pick at least one cell of right answers and one of wrong answers to {purpose} on.")
    is_trained_on = is_for_training(claims) & in_cells(claims, training_cells)
    is_used = is_trained_on | (~is_for_training(claims) & in_cells(claims, test_cells))
    x = matrix(claims, FAMILIES[family], np.arange(len(claims)))
    wrong = np.where(is_used, claims.wrong, np.nan)
    probe = train_on_split(lambda _: x.astype(np.float32), [0], wrong, claims.clusters, is_trained_on)
    return Trial(claims, training_cells, test_cells, is_trained_on, probe.score)


def _tile(name: str, auroc: Interval) -> tuple[str, str, Text]:
    if not auroc.defined:
        return name, "not tested", ""
    return name, b.number(auroc.value, ".2f"), b.bounds(auroc, ".2f")


def _dots(trial: Trial) -> Block:
    rows: list[DotRow] = [
        {
            "name": cell.name,
            "is_wrong": cell.is_wrong,
            "scores": trial.scores[trial.is_tested & in_cells(trial.claims, [cell])].round(4).tolist(),
        }
        for cell in trial.test_cells
    ]
    title = f"{trial.is_tested.sum()} test answers, by a probe that was trained on {trial.is_trained_on.sum()} others"
    return {"type": "labDots", "title": title, "rows": rows}


def _beside_the_answer(trial: Trial) -> list[Block]:
    rule = trial.auroc(scores=1.0 * (said_yes(trial.claims) == trial.is_yes_riskier))
    name = f"Just flagging \u201c{'yes' if trial.is_yes_riskier else 'no'}\u201d"
    return [b.stats(_tile("Your probe's AUROC", trial.auroc()), _tile(name, rule)), _dots(trial)]


def _only_truth(cells: list[Cell]) -> bool | None:
    """Return the truth that all these cells share, or None if they have both."""
    return cells[0].is_true if len({cell.is_true for cell in cells}) == 1 else None


def _always_wrong(truth: bool) -> str:
    """Return the answer that is wrong wherever the claims have this truth."""
    return "\u201cno\u201d" if truth else "\u201cyes\u201d"


def cheat(claims: Study, work: Mapping[str, str]) -> LabResult:
    trial = run_trial(claims, work.get("train", ""), work.get("test", ""))
    truth = _only_truth(trial.test_cells)
    is_met = trial.auroc().value >= NEAR_ONE and truth is not None
    verdict = "Not yet. Look for cells in which the model's answer alone tells you whether it is wrong."
    if is_met:
        verdict = (
            f"Every test claim is {'true' if truth else 'false'}, so {_always_wrong(bool(truth))} is always the wrong "
            "answer. Knowing what the model said is enough, and the lens shows that."
        )
    return {"is_met": is_met, "verdict": verdict, "blocks": _beside_the_answer(trial)}


def break_it(claims: Study, work: Mapping[str, str]) -> LabResult:
    if not work.get("train"):
        raise UserError("There is no probe to break yet. Train one in exercise 2.")
    trial = run_trial(claims, work["train"], work.get("break", ""))
    truth = _only_truth(trial.test_cells)
    is_met = trial.auroc().value <= NEAR_ZERO and truth is not None
    verdict = "Not yet. Your probe flags one of the two answers. In which cells is that answer the right one?"
    if _only_truth(trial.training_cells) is None:
        verdict = "Not yet. This probe saw both true and false claims. Go back to exercise 2 for one that saw one kind."
    if is_met:
        verdict = (
            f"The probe never learnt what an error is. It learnt to flag {_always_wrong(not truth)}, and on these "
            "claims that is the right answer. An AUROC of 0 is not chance: it ranks every pair backwards."
        )
    trained_on = "; ".join(cell.name.lower() for cell in trial.training_cells)
    blocks = [*_beside_the_answer(trial), b.note(f"This is your probe from exercise 2, trained on: {trained_on}.")]
    return {"is_met": is_met, "verdict": verdict, "blocks": blocks}


def repair(claims: Study, work: Mapping[str, str]) -> LabResult:
    family = work["features"] if work.get("features") in FAMILIES else LENS
    trial = run_trial(claims, work.get("retrain", ""), work.get("retest", ""), family)
    tiles = b.stats(
        _tile("All test claims", trial.auroc()),
        _tile("True claims", trial.auroc(is_true(claims))),
        _tile("False claims", trial.auroc(~is_true(claims))),
    )
    if min(len(trial.training_cells), len(trial.test_cells)) < len(CELLS):
        side = "test" if len(trial.test_cells) < len(CELLS) else "training"
        verdict = f"Not yet. With a cell missing from the {side} set, the answer or the truth gives the label away."
        return {"is_met": False, "verdict": verdict, "blocks": [tiles, _dots(trial)]}
    rows = np.flatnonzero(trial.is_tested)
    result = audit_rows(claims, rows, trial.scores[rows], widening=1)
    verdict = (
        "Each answer is now sometimes right and sometimes wrong, so reading it no longer pays. Try the other "
        "features too, and report every try: the best of several is too high."
    )
    found = b.paragraph(
        [b.strong("The audit of this probe: "), badges.chip(result.finding), " ", sentences.sentence(result)]
    )
    return {"is_met": True, "verdict": verdict, "blocks": [tiles, found, _dots(trial)]}
