"""How a trace was made, and the risk that the Live page gives its answer: the same probe, on the stored features."""

import json
from typing import cast

import numpy as np

from ...published import campaign, cross_model, named_studies
from ...scores import live_probes, released
from ...scores.evaluation import Evaluation
from ...scores.learners import Probe
from ...study.grids import CAPTURE
from ...study.study import Study
from ..common.shapes import CardRisk, MadeWith


def made_with(study: Study, row: int) -> MadeWith:
    """What the study records of the model, the lens and the settings that gave this trace."""
    if settings := study.table[CAPTURE][row] if CAPTURE in study.table else None:
        known = {name: value for name, value in json.loads(settings).items() if name in MadeWith.__annotations__}
        return cast(MadeWith, known)
    model = study.info(study.table["dataset"][row]).model
    if study.about.name == campaign.NAME:
        return {"model": model, "protocol": "campaign", "precision": "bfloat16"}
    return {"model": model} if model else {}


def _detector(evaluation: Evaluation, row: int) -> tuple[str, Probe, bool] | None:
    """The name and the probe of this trace's detector, and whether it was trained on the trace's own dataset."""
    study, cache, made = evaluation.study, evaluation.cache, made_with(evaluation.study, row)
    dataset, name, starter = study.table["dataset"][row], study.about.name, live_probes.starter_detector()
    if (made.get("model"), made.get("lens_sha256")) == (starter["model"], starter["lens_sha256"]):
        return live_probes.STARTER_NAME, live_probes.starter_probe(), name == named_studies.STARTER
    if name == campaign.NAME and released.is_cached(cache, *released.FILES):
        return live_probes.FROZEN_NAME, live_probes.frozen_probe(cache), study.info(dataset).cohort == "stage1"
    if name == cross_model.NAME and made.get("model") == released.E4B and released.is_cached(cache, released.ROUTERS):
        return live_probes.ROUTER_NAME, live_probes.router_probe(cache), dataset == f"trivia/{released.E4B}"
    return None


def risks(evaluation: Evaluation, rows: list[int]) -> dict[int, CardRisk]:
    """The risk of each of these rows that has one. A row needs a detector for its model, and all of its features."""
    detectors = {row: found for row in rows if (found := _detector(evaluation, row))}
    found_risks: dict[int, CardRisk] = {}
    for name, probe in {name: probe for name, probe, _ in detectors.values()}.items():
        own = np.array([row for row, (other, *_) in detectors.items() if other == name])
        x = np.column_stack([evaluation.study.numbers(feature)[own] for feature in probe.features])
        is_whole = ~np.isnan(x).any(axis=1)
        for row, score in zip(own[is_whole].tolist(), probe.predict(x[is_whole]).tolist(), strict=True):
            found_risks[row] = {"score": score, "detector": name, "is_in_sample": detectors[row][2]}
    return found_risks
