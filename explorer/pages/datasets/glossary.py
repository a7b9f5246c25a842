"""The terms that the Datasets page uses."""

from functools import cache

from ...study.features import FEATURES
from ..common import blocks as b
from ..common.blocks import Block, Text


@cache
def glossary(*, has_features: bool) -> Block:
    terms = {
        "AUROC": "The chance that a random wrong answer scores above a random right one. Ties count half.",
        "Adjusted AUROC": "The AUROC among answers that are alike in task, answer, truth, length and wording.",
        "Finding": "Whether an AUROC is still there once it is adjusted.",
        "Slice": "A task, or a kind of question, within a dataset.",
        "Increment, or gain": "One score's AUROC less another's, on the same rows.",
        "Wording": "How well an open answer's text alone predicts an error. It is a baseline, and is held fixed.",
        "PRR": "How much accuracy is gained by rejecting the riskiest answers, as a share of the most that could be.",
        "Out of fold": "Each answer was scored by a probe that was not trained on it.",
        "Holm's correction": "It makes each test stricter, so that making many does not produce a lucky result.",
        "Left out": "Rows with no label, or without this score.",
    }
    if has_features:
        terms |= {
            "Lens": "A readout of what a layer is disposed to say, as a ranking of the whole vocabulary.",
            "Band, or workspace": "The middle half of the model's layers, where the lens is read.",
            "Logprob family": "Four features of the model's own output probabilities.",
            "Workspace family": "Up to 27 features of the lens readout. Combined is both families.",
        }
    rows: list[list[Text]] = [[term, meaning] for term, meaning in terms.items()]
    if has_features:
        rows += [[[f.label, b.under(name)], f.meaning] for name, f in FEATURES.items()]
    return b.table("Terms", ["Term", "Meaning"], rows, prose=True)
