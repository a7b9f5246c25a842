"""Batches are sized from the free memory, and shrink without losing work when it runs out."""

import pytest
import torch

from jspace_explorer.live.capture import capturing
from jspace_explorer.live.capture.questions import question_from
from jspace_explorer.live.lens import fitting
from jspace_explorer.live.lens.jacobian import MAX_DIM_BATCH, dim_batch_for
from jspace_explorer.live.torch import devices
from jspace_explorer.live.torch.generation import MAX_BATCH_TOKENS, batch_tokens
from tests.support.synthetic import read_jsonl


def running_out(monkeypatch, module, name, size_of, room):
    """Make a function fail above a size, and return the sizes that it is called with."""
    real, sizes = getattr(module, name), []

    def limited(*args, **options):
        sizes.append(size_of(*args))
        if sizes[-1] > room:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return real(*args, **options)

    monkeypatch.setattr(module, name, limited)
    return sizes


def test_less_free_memory_gives_smaller_batches(gemma, monkeypatch):
    sizes = []
    for free in (0, 2e7, 1e12):
        monkeypatch.setattr(devices, "free_bytes", lambda _, free=free: free)
        sizes.append((dim_batch_for(gemma.decoder, 128), batch_tokens(gemma.decoder, 128)))
    assert sizes[0] == (1, 1) and sizes[2] == (MAX_DIM_BATCH, MAX_BATCH_TOKENS)
    assert all(1 < middle < most for middle, most in zip(sizes[1], sizes[2], strict=True))


def test_a_capture_backs_off_and_stays_down(gemma, tmp_path, monkeypatch):
    questions = [question_from({"prompt": f"What is {n} + 1?", "answer": n + 1}, n, "") for n in range(10, 26)]
    capturing.capture(gemma, questions, tmp_path / "whole.jsonl", n_new=2)
    sizes = running_out(monkeypatch, capturing, "trace_batch", lambda _, prompts, __: len(prompts), room=3)
    capturing.capture(gemma, questions, tmp_path / "tight.jsonl", n_new=2, batch_size=8)
    assert sizes == [8, 4] + [2] * 8
    whole, tight = ([t["answer"] for t in read_jsonl(tmp_path / f"{name}.jsonl")] for name in ("whole", "tight"))
    assert whole == tight


def test_a_fit_backs_off_and_gives_up_only_at_one_row(gemma, tmp_path, monkeypatch):
    def fit(name):
        fitting.fit_lens(gemma.decoder, ["a" * 20, "b" * 20], tmp_path / name, n_tokens=20, layers=[4])
        return torch.load(tmp_path / name)["J"][4]

    whole = fit("whole.pt")
    sizes = running_out(monkeypatch, fitting, "passage_jacobians", lambda *args: args[-1], room=5)
    assert torch.allclose(fit("tight.pt"), whole, atol=0.01) and sizes == [16, 8, 4, 4]
    running_out(monkeypatch, fitting, "passage_jacobians", lambda *args: args[-1], room=0)
    with pytest.raises(torch.OutOfMemoryError):
        fit("none.pt")
