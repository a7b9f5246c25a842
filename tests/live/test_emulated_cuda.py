"""Readouts, interventions, capture and `check` on an emulated CUDA card, against the CPU in the same precision."""

import json
import sys

import numpy as np

from tests.support import ROOT, processes
from tests.support.synthetic import read_jsonl, write_csv


def test_the_commands_place_every_tensor_on_the_card_and_give_the_cpu_s_results(cli, cache, gemma_dir, tmp_path):
    questions = write_csv(tmp_path / "questions.csv", ["question", "answer"], [("Why?", "So"), ("And how?", "Thus")])
    model = ("--model", gemma_dir, "--lens", gemma_dir / "lens.pt", "--bf16")
    read = ("read", "Hi", "--raw", "--max-new-tokens", 2, "--pin", "z", "--json", *model)

    def capture(name):
        rivals = ("--rival", "p-true", "--rival", "hidden", "--rival", "logit-lens", "--samples", 2)
        outputs = (tmp_path / f"{name}.jsonl", "--activations-out", tmp_path / f"{name}.npy")
        return ("capture", questions, *outputs, "--max-new-tokens", 2, "--protocol", "standard", *rivals, *model)

    reads = [(*read, "--swap", "a", "b"), (*read, "--steer", "a")]
    commands = [[*map(str, command)] for command in (*reads, capture("card"), ("check", "--json", *model))]
    arguments = ["-m", "tests.support.emulated_cuda", json.dumps(commands)]
    report = json.loads(processes.run(arguments, cache, program=[sys.executable], cwd=ROOT).stdout)
    *card_reads, card_capture, card_check = report["outcomes"]
    assert report["mixing_devices_fails"]

    for command, outcome in zip(reads, card_reads, strict=True):
        assert json.loads(outcome["out"]) == cli(*command).json
    assert card_capture["code"] == cli(*capture("cpu")).code == 0
    assert read_jsonl(tmp_path / "card.jsonl") == read_jsonl(tmp_path / "cpu.jsonl")
    assert np.array_equal(np.load(tmp_path / "card.npy"), np.load(tmp_path / "cpu.npy"))
    checked = json.loads(card_check["out"])
    assert "CUDA" in checked["environment"]["device"]
    assert checked["checks"] == cli("check", "--json", *model).json["checks"]
