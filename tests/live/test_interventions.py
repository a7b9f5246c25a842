"""Steering, swaps and ablations, each beside its random controls."""

from math import exp

import numpy as np
import pytest
import torch

from jspace_explorer.live.run.interventions import Ablate, Steer, Swap
from jspace_explorer.live.run.request import PinRequest, Prompt, Request
from jspace_explorer.live.run.results import collect
from jspace_explorer.live.run.verdicts import verdict
from jspace_explorer.live.torch.edits import N_VARIANTS, edit_for, word_directions
from jspace_explorer.live.torch.generation import generate
from jspace_explorer.live.torch.running import pin_later, run

EIFFEL = Prompt("The Eiffel Tower stands in a country whose official language is", raw=True)
IDS, A, B = [2, *range(40, 52)], 70, 80
EDITS = [Steer(A, 1.0), Steer(A, 1.0, throughout=True), Swap(A, B), Ablate(A)]


def readout_of(loaded, intervention, prompt=Prompt("Which letter?"), n_new=4, **more):  # noqa: B008
    return collect(run(loaded, Request(prompt, n_new, intervention=intervention, **more)))


def band_of(loaded, intervention=None):
    """[band, position, d_model]"""
    edit = intervention and edit_for(loaded, intervention, IDS)
    return next(generate(loaded.decoder, [IDS], 1, loaded.decoder.band, whole_prompt=True, edit=edit)).hidden[:, 0]


def coordinates(loaded, hidden, tokens):
    directions = word_directions(loaded, tokens, loaded.decoder.band).values()
    return hidden @ torch.stack([torch.linalg.pinv(d) for d in directions])


def test_a_direction_is_the_unembedding_times_the_norm_s_weight_times_the_lens(gemma):
    expected = (gemma.decoder.head.weight[A] * gemma.decoder.norm.weight) @ gemma.lens.jacobians[2]
    assert torch.cosine_similarity(word_directions(gemma, [A], [2])[2][0], expected, dim=0) > 0.9999


def test_a_swap_sets_the_clean_run_s_coordinates_exchanged_and_an_ablation_clears_them(gemma):
    clean, swapped, ablated = (band_of(gemma, edit) for edit in (None, Swap(A, B), Ablate(A)))
    before = coordinates(gemma, clean, [A, B])[:, 1:]
    near = 1e-3 * before.abs().max()
    assert torch.allclose(coordinates(gemma, swapped, [A, B])[:, 1:], before.flip(-1), atol=near)
    assert coordinates(gemma, ablated, [A])[:, 1:].abs().max() < near
    assert torch.equal(swapped[:, 0], clean[:, 0]) and torch.equal(ablated[:, 0], clean[:, 0])


@pytest.mark.parametrize("intervention", EDITS, ids=repr)
def test_every_control_is_as_large_as_the_edit_and_points_elsewhere(gemma, intervention):
    edit, hidden = edit_for(gemma, intervention, IDS), band_of(gemma)[1].expand(N_VARIANTS, -1, -1)
    plain, real, *controls = edit.change(
        2, hidden, list(range(N_VARIANTS)), torch.arange(len(IDS)).expand(N_VARIANTS, -1)
    )
    assert not plain.any() and len(controls) == 19 and len({tuple(c[1].tolist()) for c in controls}) == 19
    for control in controls:
        assert torch.allclose(control.norm(dim=-1), real.norm(dim=-1), rtol=1e-4)
        assert torch.cosine_similarity(control[1:], real[1:]).abs().max() < 0.7


@pytest.mark.parametrize("intervention", EDITS, ids=repr)
def test_an_edited_run_repeats_agrees_with_its_trial_and_takes_a_pin(gemma, intervention):
    readout = readout_of(gemma, intervention, pins=['"z"'])
    edited, result = readout["edited"], readout["intervention"]
    assert result == readout_of(gemma, intervention)["intervention"]
    assert (result["plain"]["answer"], result["edited"]["answer"]) == (readout["answer"], edited["answer"])
    assert result["plain"]["effect"] == 0 != result["edited"]["effect"]
    request = PinRequest(
        '"z"', *(edited[key] for key in ("model", "lens_sha256", "input_ids", "n_prompt")), intervention
    )
    [(token, later)] = collect(pin_later(gemma, request, 100))["pins"].items()
    assert np.allclose(later["ranks"]["jacobian"], edited["pins"][token]["ranks"]["jacobian"], rtol=0, atol=1)


@pytest.mark.parametrize("throughout", [False, True])
def test_steering_at_strength_0_equals_the_plain_run_exactly(gemma, throughout):
    both = readout_of(gemma, Steer('"z"', 0, throughout=throughout))
    assert both["edited"] == readout_of(gemma, None, pins=['"z"'])
    assert not both["intervention"]["stands_out"]


@pytest.mark.slow
@pytest.mark.parametrize("sign", [1, -1])
def test_steering_moves_the_word_s_rank_the_right_way_and_stands_out(smollm2, sign):
    prompt = Prompt("My favourite animal is the", raw=True)
    result = readout_of(smollm2, Steer("spider", sign * Steer.strength), prompt, 1)["intervention"]
    assert np.sign(result["plain"]["rank"] - result["edited"]["rank"]) == sign
    assert result["word"] == " spider" and result["stands_out"]


@pytest.mark.slow
def test_steering_measures_and_names_the_token_that_can_begin_a_chat_answer(smollm2):
    prompt = Prompt("Is Oslo in Italy?", "Answer yes or no.")
    result = readout_of(smollm2, Steer("No"), prompt, 1, lenses=("jacobian",))["intervention"]
    assert (result["word"], result["plain"]["rank"]) == ("No", 0) and "of \u201cNo\u201d as" in result["verdict"]


@pytest.mark.slow
def test_swapping_france_for_spain_gives_spanish_and_ablating_it_halves_french(smollm2):
    swap, ablation = (
        readout_of(smollm2, e, EIFFEL, 1)["intervention"] for e in (Swap("France", "Spain"), Ablate("France"))
    )
    assert (swap["plain"]["top"], swap["edited"]["top"], swap["stands_out"]) == (" French", " Spanish", True)
    found = swap["plain"]["top_prob"], swap["edited"]["top_prob"], exp(ablation["edited"]["logprob"])
    assert found == pytest.approx([0.85, 0.85, 0.43], abs=0.01)
    assert swap["edited"]["effect"] == pytest.approx(swap["edited"]["logprob"] - swap["plain"]["logprob"], abs=1e-3)


def test_a_verdict_names_a_change_that_comes_after_the_first_token(smollm2):
    found = readout_of(smollm2, Swap("France", "Spain"), EIFFEL, 1)["intervention"]
    plain, edited = (found["plain"] | {"answer": f"The capital is {city}."} for city in ("Tokyo", "Beijing"))
    said = [verdict(Swap("a", "b"), found | {"plain": plain, "edited": trial}) for trial in (edited, plain)]
    assert "but later turned \u201cTokyo.\u201d into \u201cBeijing.\u201d" in said[0] and "later" not in said[1]
    assert found["stands_out"] and "stands out" in said[0] and "did not change" not in said[0]
    assert said[0].endswith("Only a fall counts towards p.")
    assert said[1].startswith("The answer did not change.") and "stands out" not in said[1]


def test_read_gives_every_kind_of_edit_under_the_same_keys(cli, tiny_flags):
    def read(*flags):
        return cli("read", "Hi", "--max-new-tokens", 2, *flags, *tiny_flags)

    steered = read("--steer", "a", "--layers", "1-2", "--json").json
    assert steered["intervention"]["layers"] == [1, 2] and steered["intervention"]["asked"]["strength"] == 0.2
    assert steered["edited"]["entropy"] != steered["entropy"] and not {"steered", "steering"} & steered.keys()
    swapped = read("--swap", "a", "b", "--json").json
    assert swapped["intervention"]["words"] == ["a", "b"] and swapped["edited"]["entropy"] != swapped["entropy"]
    assert "Ablating \u201ca\u201d" in read("--ablate", "a").out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--steer", "a", "--steer", "b"], "this one has 2"),
        (["--swap", "a", "b", "--swap", "c", "d"], "--swap was given 2 times"),
        (["--ablate", "a", "--steer", "b"], "this one has 2"),
        (["--ablate", "a", "--throughout"], "prompt only"),
        (["--strength", "0.4"], "Name a word to edit"),
        (["--layers", "1-2"], "Name a word to edit"),
        (["--swap", "a", "a"], "two that differ"),
        (["--steer", "a", "--layers", "9"], "layer 9"),
    ],
)
def test_an_unclear_intervention_is_refused(cli, tiny_flags, flags, message):
    assert message in cli("read", "Hi", *flags, *tiny_flags).refusal
