import doctest
import json

import pytest

from jspace_explorer.live import api


@pytest.fixture(scope="module")
def model(tiny_dir):
    return api.load_model(tiny_dir, tiny_dir / "lens.pt")


@pytest.mark.slow
def test_the_docstring_s_example_runs():
    outcome = doctest.testmod(api)
    assert outcome.attempted and not outcome.failed


def test_a_readout_has_arrays_draws_its_grid_and_saves(model, tmp_path):
    readout = model.read("<i>Hi</i>", max_new_tokens=2, pins=["z"], ablate="<", layers=range(1, 3))
    shape = 6, len(readout.tokens)
    assert readout.entropy.shape == readout.ranks["z"].shape == readout.top_tokens.shape[:2] == shape
    assert readout.risk["score"] is None and readout.intervention["layers"] == [1, 2]
    html = readout._repr_html_()
    assert html.count("<td") == readout.entropy.size + readout.edited.entropy.size
    assert "Ablating \u201c&lt;\u201d" in html and "\u201c<" not in html
    readout.save(tmp_path / "saved.json")
    assert json.loads((tmp_path / "saved.json").read_text())["intervention"] == readout.intervention


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prompt": ["Hi"]}, "must be text"),
        ({"pins": "word"}, "as a list"),
        ({"swap": "ab"}, "as a list"),
        ({"swap": ("a",)}, "two words"),
        ({"steer": "a", "ablate": "b"}, "this one has 2"),
        ({"history": ["Hi", "Ho"]}, "Each turn"),
        ({"protocol": "other"}, "no protocol"),
        ({"max_new_tokens": 2.5}, "from 0 to"),
    ],
)
def test_bad_input_is_a_value_error(model, options, message):
    with pytest.raises(ValueError, match=message):
        model.read(**{"prompt": "Hi"} | options)
