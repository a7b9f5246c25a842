"""A card's heatmap and its risk, in each kind of study."""

import json
from pathlib import Path

import numpy as np
import pytest

from jspace_explorer.explorer.pages.traces.cards import cards
from jspace_explorer.explorer.pages.traces.parts import part_of
from jspace_explorer.explorer.scores import live_probes
from jspace_explorer.explorer.store.files import sha256
from jspace_explorer.live.presets import SMOLLM2


def card_and_grid(evaluation, row):
    [card] = cards(evaluation, evaluation.scores["ws_mean_entropy"], "dataset", np.array([row]))
    return card, card["grid"] and part_of(evaluation, card["grid"]["part"])[card["grid"]["index"]]


def test_every_starter_grid_is_of_the_answer_that_was_graded_and_agrees_with_its_features(starter):
    evaluation = starter.open("starter")
    table = evaluation.study.table
    grids = [json.loads(text) for text in table["grid"]]
    assert [len(grid["tokens"]) for grid in grids] == table["bl_answer_len"].tolist()
    assert np.abs([grid["entropy"][0] for grid in grids] - np.stack(table["entropies"])).max() < 0.006
    assert np.abs([np.mean(grid["entropy"][-1]) for grid in grids] - table["end.mean_entropy"]).max() < 0.006
    assert np.abs([np.mean(grid["logprobs"]) for grid in grids] - table["bl_mean_logprob"]).max() < 0.001
    card, grid = card_and_grid(evaluation, 1234)
    assert "".join(grid["tokens"]) == card["answer"] and card["risk"]["is_in_sample"]
    shipped = sha256(Path(SMOLLM2.lens))
    assert card["made_with"]["lens_sha256"] == live_probes.starter_detector()["lens_sha256"] == shipped


def test_a_cross_model_card_has_one_read_and_only_e4b_has_live_s_risk(real):
    evaluation = real.open("cross-model")
    for group in evaluation.study.datasets:
        row = group.rows[0]
        card, grid = card_and_grid(evaluation, row)
        assert grid is None and (card["risk"] is not None) == (group.name.endswith("/gemma-4-e4b-it"))
        if group.name == "trivia/gemma-4-e4b-it":
            assert len(card["profile"]) > 1 and card["risk"]["is_in_sample"]
            assert card["risk"]["score"] == pytest.approx(evaluation.values(evaluation.scores["router:workspace"])[row])


def test_a_campaign_card_has_its_three_reads_and_the_frozen_classifier_s_risk(standin):
    evaluation = standin.open("campaign")
    study, frozen = evaluation.study, evaluation.values(evaluation.scores["frozen:combined"])
    row = np.flatnonzero((study.numbers("bl_answer_len") == 5) & ~np.isnan(frozen) & study.present("grid"))[0]
    card, grid = card_and_grid(evaluation, row)
    assert grid["positions"] == [0, 2, 4] and "tokens" not in grid
    assert np.mean(grid["entropy"][1]) == pytest.approx(study.numbers("mid.mean_entropy")[row], abs=0.01)
    assert card["risk"]["score"] == pytest.approx(frozen[row]) and not card["risk"]["is_in_sample"]
