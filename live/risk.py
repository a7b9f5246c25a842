"""What is said under a finished run: its risk score, its features, and the steering comparison."""

from typing import Any

import numpy as np

from ..explorer.catalog import Catalog
from ..explorer.errors import UserError
from ..explorer.pages import blocks as b
from ..explorer.pages.blocks import Block, Text
from ..explorer.pages.cards import drivers
from ..explorer.plots import figures
from ..explorer.stats.intervals import Ranking
from ..explorer.traces.features import FEATURES, label_of
from ..explorer.traces.readouts import Comparison, Readout
from .detectors import Detector, detector_for
from .presets import ModelSpec

# Standard deviations from the training mean at which a feature is called far from the training data.
FAR = 4.0
NO_FEATURES = {
    "at once": "The model ended its turn at once, so there is no answer to score.",
    "none asked": "No answer was asked for, so there is nothing to score.",
}


def assess(spec: ModelSpec, readout: Readout, catalog: Catalog) -> tuple[dict[str, Any], list[Block]]:
    """The risk as JSON fields, and all the notes as blocks."""
    steering = _steering(readout["steering"]) if "steering" in readout else []
    features = readout["features"]
    if not features:
        reason = NO_FEATURES.get(readout["stop"], "The lens does not cover the whole band, so there are no features.")
        return {"score": None, "reason": reason}, [*steering, b.warning(reason)]
    rows = [[FEATURES[name].label, b.number(features[name], ".4g")] for name in FEATURES if name in features]
    table = b.fold(f"The {len(rows)} features", b.table("Features", ["Feature", "Value"], rows, [features]))
    try:
        risk, blocks = _risk(detector_for(spec, readout, catalog), readout)
    except UserError as error:
        risk, blocks = {"score": None, "reason": str(error)}, [b.paragraph(f"No score. {error}")]
    return risk, [
        *steering,
        b.heading("Risk that the unsteered answer is wrong" if steering else "Risk that the answer is wrong"),
        *blocks,
        table,
    ]


def _risk(detector: Detector, readout: Readout) -> tuple[dict[str, Any], list[Block]]:
    probe = detector.probe
    x = np.array([[readout["detector_inputs"][name] for name in probe.features]])
    score, pushes = float(probe.predict(x)[0]), drivers(probe.features, x[0], probe.contributions(x)[0])
    far = [label_of(name) for name, z in zip(probe.features, probe.standardise(x)[0], strict=True) if abs(z) > FAR]
    sentence: list[b.Span] = [
        f"Under {detector.name} it scores ",
        b.strong(f"{score:.3f}"),
        ", which is a rank and not a probability.",
    ]
    panels: list[Block] = [{"type": "drivers", "drivers": pushes}]
    if len(set(detector.wrong)) == 2:
        right, wrong = (float(np.mean(detector.scores[detector.wrong == k] < score)) for k in (0, 1))
        sentence.append(
            f" That is above {right:.0%} of right answers and {wrong:.0%} of wrong ones in {detector.study}."
        )
        auroc = b.with_bounds(Ranking(detector.wrong, detector.scores).interval())
        context = f"There its AUROC, with all {len(detector.wrong):,} answers pooled, is {auroc}. "
        chart = figures.histogram(
            "This answer (dotted line) among the study's", "Score", detector.wrong, detector.scores
        )
        chart["layout"] |= {
            "height": 240,
            "shapes": [figures.guide(x=score) | {"layer": "above", "line": {"color": "var(--ink)", "dash": "dot"}}],
        }
        panels.insert(0, chart)
    else:
        context = "Run the fetch command to see where it falls among the study's answers. "
    warnings = [
        f"Over {FAR:g} standard deviations from the training data, so the score may mean little: {', '.join(far)}."
    ] * bool(far)
    warnings += ["The answer was cut off at the token limit, which changes its features."] * (
        readout["stop"] == "limit"
    )
    risk = {
        "score": score,
        "detector": detector.name,
        "drivers": pushes,
        "warnings": warnings,
        "caveat": detector.caveat,
    }
    return risk, [b.finding(sentence), *map(b.warning, warnings), b.columns(*panels), b.note(context + detector.caveat)]


def steering_summary(result: Comparison) -> str:
    effects = [run["effect"] for run in result["controls"]]
    verdict = "stands out from them" if result["stands_out"] else "does not stand out from them"
    return (
        f"Steering moved the log probability of \u201c{result['word'].strip()}\u201d as the first token by "
        f"{b.number(result['steered']['effect'], '+.2f')} (rank {result['plain']['rank']:,} to "
        f"{result['steered']['rank']:,}). {len(effects)} random directions of the same norm moved it by "
        f"{b.number(min(effects), '+.2f')} to {b.number(max(effects), '+.2f')}, so the effect {verdict} (p = "
        f"{result['p_value']:.2f})."
    )


def _steering(result: Comparison) -> list[Block]:
    runs = {"Unsteered": result["plain"], "The word's direction": result["steered"]}
    runs |= {f"Random, seed {seed}": run for seed, run in enumerate(result["controls"])}
    rows: list[list[Text]] = [
        [name, b.number(run["effect"], "+.2f"), f"{run['rank']:,}", run["answer"]] for name, run in runs.items()
    ]
    table = b.table(
        "Steering and its controls",
        ["Direction", "Effect", "Rank", "Answer"],
        rows,
        [{"direction": n, **r} for n, r in runs.items()],
    )
    return [
        b.heading("Steering against random directions"),
        b.finding(steering_summary(result)),
        b.fold("Every run", table | {"prose": True}),
    ]
