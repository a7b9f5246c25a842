import gzip
import io
import json
import zipfile

import numpy as np
import pytest

from jspace_explorer.explorer.catalog import Catalog
from jspace_explorer.explorer.data import RECORDED, STARTER_SCORES
from jspace_explorer.explorer.data.__main__ import train_all
from jspace_explorer.explorer.pages.lesson import frank_summary
from jspace_explorer.explorer.scores import evaluation
from jspace_explorer.live.detectors import assess, detector_for
from jspace_explorer.live.presets import SMOLLM2
from tests.support.views import render, text_of


def values_in(saved):
    """Scores, or the figures and findings of a stored result."""

    def flat(value):
        return [x for item in value for x in flat(item)] if isinstance(value, list) else [value]

    return saved["scores"] if "scores" in saved else flat(json.loads(saved["json"].item()))


@pytest.mark.slow
def test_the_shipped_scores_and_findings_equal_a_fresh_fit(tmp_path):
    fresh = {path.name: path for path in train_all(tmp_path)}
    with zipfile.ZipFile(STARTER_SCORES) as archive:
        assert sorted(archive.namelist()) == sorted(fresh) and len(fresh) > 100
        for name, path in fresh.items():
            ours, shipped = (values_in(np.load(io.BytesIO(data))) for data in (path.read_bytes(), archive.read(name)))
            # The optimiser stops within a tolerance, at a point that depends a little on the processor.
            assert ours == pytest.approx(shipped, abs=0.0005, nan_ok=True), name


def test_no_first_view_of_the_starter_study_trains_anything(cache):
    catalog = Catalog(cache)
    for step in range(1, 9):
        render(catalog, "lesson", step=str(step))
    for scorer in ("in_domain", "lodo", "rivals"):
        render(catalog, "datasets", scorer=scorer)
    assert render(catalog, "confounds") and render(catalog, "gates", section="transfer")
    assert not list(cache.rglob("*.npz"))


def test_a_stored_result_is_not_used_by_another_version_of_the_audit(cache, monkeypatch):
    opened, versions = Catalog(cache).open("starter"), []
    stored = evaluation.on_disk(lambda _: versions.append(evaluation.METHOD_VERSION))
    for version in (1, 1, 2):
        monkeypatch.setattr(evaluation, "METHOD_VERSION", version)
        stored(opened)
    assert versions == [1, 2]


def test_the_lesson_s_summary_of_frank_equals_a_fresh_audit_of_the_real_files(real, starter):
    assert frank_summary.summarise(real.open("frank")) == frank_summary.shipped()
    text = text_of(render(starter, "lesson", step="8"))
    assert "QAGS falls from 0.76 to 0.53 and FEQA falls from 0.73 to 0.50" in text and "Pagnoni" in text


def test_the_recorded_readouts_quote_today_s_audit(starter):
    readouts = json.loads(gzip.decompress(RECORDED.read_bytes())).values()
    quoting = [own for own in readouts if own["risk"].get("standing")]
    today = [assess(detector_for(SMOLLM2), own, starter) for own in quoting]
    assert quoting and [own["risk"]["standing"]["text"] for own in quoting] == [
        own["standing"]["text"] for own in today
    ]
