"""Files in every released format keep opening. Never rewrite these fixtures; add new ones beside them.

They were made with the tiny model of `tests.support.tiny`, saved in a folder named `tiny`; the first capture's
answers were set to "Yes" so that they can be graded. The saved readouts are opened by browser tests.
"""

import json
import shutil
from pathlib import Path

import pytest
import torch

import jspace_explorer as jx
from tests.support.synthetic import read_jsonl, write_jsonl

HERE = Path(__file__).parent


@pytest.fixture(autouse=True)
def beside_the_model(tiny_dir, tmp_path, monkeypatch):
    (tmp_path / "tiny").symlink_to(tiny_dir)
    monkeypatch.chdir(tmp_path)


def test_a_capture_opens_as_a_study_and_resumes(cli):
    results = cli("report", HERE / "capture-v1.jsonl", "--scorer", "rivals", "--json").results
    assert (results["questions", "p_true"]["n"], results["questions", "p_true"]["n_wrong"]) == (2, 1)
    out, before = Path(shutil.copy(HERE / "capture-v1.jsonl", "out.jsonl")), read_jsonl(HERE / "capture-v1.jsonl")
    flags = ("--model", "tiny", "--lens", HERE / "lens-v1.pt", "--max-new-tokens", 2, "--rival", "p-true")
    assert cli("capture", HERE / "questions.csv", out, *flags).code == 0
    assert read_jsonl(out)[:2] == before and len(read_jsonl(out)) == 3


def test_a_capture_of_version_1_goes_on_generating_beside_a_response_column(cli):
    lines = (HERE / "questions.csv").read_text().splitlines()
    Path("questions.csv").write_text("\n".join([f"{lines[0]},response", *(f"{line},Maybe" for line in lines[1:])]))
    before = [trace | {"metadata": {"response": "Maybe"}} for trace in read_jsonl(HERE / "capture-v1.jsonl")]
    flags = ("--model", "tiny", "--lens", HERE / "lens-v1.pt", "--max-new-tokens", 2, "--rival", "p-true")
    assert (
        "begun with generated answers"
        in cli("capture", "questions.csv", write_jsonl(Path("o.jsonl"), before), *flags).err
    )
    *old, new = read_jsonl(Path("o.jsonl"))
    assert old == before and new["answer"] != "Maybe"
    assert [json.loads(grid)["positions"] for grid in jx.load_study("o.jsonl").to_frame().grid] == [[0, 1]] * 3


def test_a_capture_of_given_answers_opens_with_its_grids_and_resumes(cli):
    frame, before = jx.load_study(HERE / "capture-v2.jsonl").to_frame(), read_jsonl(HERE / "capture-v2.jsonl")
    assert frame.wrong.tolist() == [0, 1] and json.loads(frame.grid[0])["tokens"] == list(" Yes")
    out = Path(shutil.copy(HERE / "capture-v2.jsonl", "out.jsonl"))
    flags = ("--model", "tiny", "--lens", HERE / "lens-v1.pt", "--every-token")
    assert cli("capture", HERE / "responses.csv", out, *flags).code == 0
    assert read_jsonl(out)[:2] == before and len(read_jsonl(out)) == 3


def test_a_stored_grade_changes_only_in_the_copy_that_regrade_writes(cli):
    traces = read_jsonl(HERE / "capture-v1.jsonl")
    traces[0] |= {"answer": "Yes. I hope this answer is helpful!", "deterministic_grade": {"correct": False}}
    out = write_jsonl(Path("out.jsonl"), traces)
    flags = ("--model", "tiny", "--lens", HERE / "lens-v1.pt", "--max-new-tokens", 2, "--rival", "p-true")
    assert "would grade 1 of them otherwise" in cli("capture", HERE / "questions.csv", out, *flags).err
    assert read_jsonl(out)[:2] == traces

    assert "1 from wrong to right" in cli("regrade", out, "copy.jsonl").out
    first, *rest = read_jsonl(Path("copy.jsonl"))
    assert first.pop("deterministic_grade")["correct"] is True and first.items() < traces[0].items()
    assert rest == read_jsonl(out)[1:] and read_jsonl(out)[:2] == traces
    assert "needs a new file" in cli("regrade", out, out).refusal
    assert "not written by capture" in cli("regrade", write_jsonl(Path("a.jsonl"), [{"a": 1}]), "b.jsonl").refusal


def test_a_fit_checkpoint_resumes_to_the_lens_that_it_gave(cli):
    shutil.copy(HERE / "fit-v1.checkpoint", "lens.pt.checkpoint")
    outcome = cli("fit-lens", "lens.pt", "--model", "tiny", "--corpus", HERE / "passages.txt")
    assert outcome.code == 0 and "1/2" in outcome.err
    ours, stored = (torch.load(path, weights_only=True)["J"] for path in ("lens.pt", HERE / "lens-v1.pt"))
    assert ours.keys() == stored.keys()
    assert all(torch.allclose(ours[layer], stored[layer], rtol=0.01, atol=0.01) for layer in stored)
