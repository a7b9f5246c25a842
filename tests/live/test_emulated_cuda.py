"""Readouts, interventions, capture and `check` on an emulated CUDA card, against the CPU in the same precision."""

import json
import sys

import numpy as np
import pytest

from tests.support import ROOT, processes
from tests.support.synthetic import read_jsonl, write_csv
from tests.support.tiny import save_gemma

KINDS = ("e4b", "12b")
pytestmark = pytest.mark.slow


def commands(folder, device):
    """Two reads, a capture into files that are named for the device, and a check."""
    model = ("--model", folder / "model", "--lens", folder / "model/lens.pt", "--bf16")
    read = ("read", "Hi", "--raw", "--max-new-tokens", 2, "--pin", "z", "--json", *model)
    rivals = ("--rival", "p-true", "--rival", "hidden", "--rival", "logit-lens", "--samples", 2)
    files = (folder / "questions.csv", folder / f"{device}.jsonl", "--activations-out", folder / f"{device}.npy")
    capture = ("capture", *files, "--max-new-tokens", 2, "--protocol", "standard", *rivals, *model)
    return [(*read, "--swap", "a", "b"), (*read, "--steer", "a"), capture, ("check", "--json", *model)]


@pytest.fixture(scope="module")
def on_the_card(tmp_path_factory):
    """For each kind of Gemma, its folder and its commands' outcomes. One process runs them all."""
    folders = {kind: tmp_path_factory.mktemp(kind) for kind in KINDS}
    for kind, folder in folders.items():
        save_gemma(folder / "model", kind)
        write_csv(folder / "questions.csv", ["question", "answer"], [("Why?", "So"), ("And how?", "Thus")])
    asked = json.dumps({kind: commands(folder, "card") for kind, folder in folders.items()}, default=str)
    cache = tmp_path_factory.mktemp("cache")
    done = processes.run(["-m", "tests.support.emulated_cuda", asked], cache, program=[sys.executable], cwd=ROOT)
    report = json.loads(done.stdout)
    assert report["mixing_devices_fails"]
    return {kind: (folder, report["outcomes"][kind]) for kind, folder in folders.items()}


@pytest.mark.parametrize("kind", KINDS)
def test_the_commands_place_every_tensor_on_the_card_and_give_the_cpu_s_results(cli, on_the_card, kind):
    folder, (*card_reads, card_capture, card_check) = on_the_card[kind]
    *reads, capture, check = commands(folder, "cpu")
    for command, outcome in zip(reads, card_reads, strict=True):
        assert json.loads(outcome["out"]) == cli(*command).json
    assert card_capture["code"] == cli(*capture).code == 0
    assert read_jsonl(folder / "card.jsonl") == read_jsonl(folder / "cpu.jsonl")
    assert np.array_equal(np.load(folder / "card.npy"), np.load(folder / "cpu.npy"))
    checked = json.loads(card_check["out"])
    assert "CUDA" in checked["environment"]["device"]
    assert checked["checks"] == cli(*check).json["checks"]
