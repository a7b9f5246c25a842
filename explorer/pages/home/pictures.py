"""The front page's three small pictures, each drawn from the shipped data that lies behind its door."""

import numpy as np

from ...readouts.schema import recorded
from ...scores.evaluation import Evaluation
from ..common.shapes import Mark
from ..lesson.claims import is_true, scored_claims

DATASET, EXAMPLE = "arithmetic", "true-claim"
N_BINS, N_COLUMNS, N_LAYERS = 22, 5, 6


def _mark(box: tuple[float, float, float, float], colour: str, opacity: float = 1, text: str = "") -> Mark:
    x, y, width, height = (round(float(side), 1) for side in box)
    return {"box": (x, y, width, height), "colour": colour, "opacity": round(float(opacity), 2), "text": text}


def histograms(starter: Evaluation) -> list[Mark]:
    """Return the scores of wrong answers above a line, and those of right ones below it."""
    rows = starter.scored_rows(starter.study.group(DATASET), starter.default_score)
    values, wrong = starter.values(starter.default_score)[rows], starter.study.wrong[rows]
    edges = np.histogram_bin_edges(values, N_BINS)
    right, wrongs = (np.histogram(values[wrong == outcome], edges, density=True)[0] for outcome in (0, 1))
    scale, width, marks = 48 / max(right.max(), wrongs.max()), 100 / N_BINS, []
    for place in range(N_BINS):
        up, down = scale * wrongs[place], scale * right[place]
        marks.append(_mark((place * width, 49.5 - up, 0.85 * width, up), "wrong"))
        marks.append(_mark((place * width, 50.5, 0.85 * width, down), "right"))
    return marks


def heatmap() -> list[Mark]:
    """Return the top word of the last layers, for the first tokens of a recorded answer."""
    readout = recorded()[EXAMPLE]
    grid, marks = readout["lenses"]["jacobian"], []
    layers = range(len(readout["layers"]))[::-1][:N_LAYERS]
    width, height, highest = 100 / N_COLUMNS, 100 / N_LAYERS, np.max(grid["entropy"])
    for column in range(N_COLUMNS):
        position = readout["n_prompt"] - 1 + column
        for row, layer in enumerate(layers):
            word = readout["vocab"][str(grid["word_ids"][position][layer][0])].strip()[:8]
            box = column * width, row * height, width - 0.6, height - 1.2
            marks.append(_mark(box, "heat", 1 - 0.9 * grid["entropy"][position][layer] / highest, word))
    return marks


def dots(starter: Evaluation) -> list[Mark]:
    """Return the Lesson's answers by score: true claims above, where the probe is perfect, and false ones below."""
    data = scored_claims(starter)
    log_odds, wrong = data.log_odds, data.claims.wrong
    x = 97 * (log_odds - log_odds.min()) / np.ptp(log_odds)
    y = 38 * np.random.default_rng(0).uniform(size=len(x)) + np.where(is_true(data.claims), 0, 57)
    return [_mark((x[i], y[i], 1.6, 3.4), "wrong" if wrong[i] else "right", 0.85) for i in range(len(x))]
