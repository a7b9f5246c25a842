"""`capture` against batched `generate` with no lens, and against itself beside a busy process."""

import os
import subprocess
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from uuid import uuid4

import numpy as np

from jspace_explorer.explorer.study.features import FEATURES, trace_features
from jspace_explorer.live.capture import capturing
from jspace_explorer.live.capture.batching import Batching
from jspace_explorer.live.capture.questions import read_questions
from jspace_explorer.live.presets import SMOLLM2
from jspace_explorer.live.run.tokens import encode
from tests.benchmarks import Figure, at_most, medians, timed
from tests.benchmarks.lens import smollm2
from tests.support import ROOT, SHARED, processes
from tests.support.synthetic import read_jsonl, write_jsonl

PROMPTS, N_NEW, BATCH = SHARED / "reference/prompts.jsonl", 12, 64
N_SAMPLES = 5


def captured(questions, folder, n_samples=0):
    out = folder / f"{uuid4().hex}.jsonl"
    capturing.capture(smollm2(), questions, out, n_new=N_NEW, n_samples=n_samples, batch_size=BATCH)
    return [trace["answer"] for trace in read_jsonl(out)]


def generated(questions, batch_size=BATCH, **settings):
    """In batches of the same size, sorted by length as ours are. Returns the first answer to each question."""
    decoder, answers = smollm2().decoder, {}
    ids = [encode(decoder, question.prompt, limit=2048, n_new=N_NEW) for question in questions]
    for batch in Batching(list(map(len, ids)), batch_size, 2**20).plan(range(len(ids))):
        inputs = decoder.tokenizer.pad({"input_ids": [ids[i] for i in batch]}, padding_side="left", return_tensors="pt")
        made = decoder.model.generate(**inputs, max_new_tokens=N_NEW, **{"do_sample": False} | settings)
        made = made[:: settings.get("num_return_sequences", 1)]
        texts = decoder.tokenizer.batch_decode(made[:, inputs["input_ids"].shape[1] :], skip_special_tokens=True)
        answers |= dict(zip(batch, map(str.strip, texts), strict=True))
    return [answers[i] for i in range(len(ids))]


def peak_memory(folder, copies, *flags):
    rows = [row | {"example_id": f"{n}-{row['example_id']}"} for n in range(copies) for row in read_jsonl(PROMPTS)]
    files = write_jsonl(folder / f"prompts-{copies}.jsonl", rows), folder / f"{uuid4().hex}.jsonl"
    process = processes.start(["capture", *files, "--max-new-tokens", N_NEW, "--model", SMOLLM2.model, *flags], folder)
    with processes.memory_samples(process.pid) as samples:
        process.communicate()
    assert process.returncode == 0
    return len(rows), max(samples) / 1e6


def capture(folder):
    questions, ours, theirs = read_questions(PROMPTS), [], []
    captured(questions[:4], folder), generated(questions[:4])
    seconds = timed(lambda: ours.extend(captured(questions, folder)))
    baseline = timed(lambda: theirs.extend(generated(questions)))
    assert ours == theirs
    yield at_most(f"capture, {len(questions)} prompts", seconds, "batched generate with no lens", baseline, 1.5)


def samples(folder):
    """The baseline draws from the whole vocabulary as we do, in batches of about as many rows as ours."""
    questions = read_questions(PROMPTS)[::3]
    drawing = {"do_sample": True, "temperature": 1.0, "top_k": 0, "top_p": 1.0, "num_return_sequences": N_SAMPLES}
    captured(questions[:2], folder, N_SAMPLES), generated(questions[:2], **drawing)
    seconds = timed(lambda: captured(questions, folder, N_SAMPLES))
    baseline = timed(lambda: (generated(questions), generated(questions, 24, **drawing)))
    work = f"capture --samples {N_SAMPLES}, {len(questions)} prompts"
    yield at_most(work, seconds, "batched generate of the greedy answers and the samples", baseline, 1.3)


def given(folder):
    """Both captures have the same prompts and answers, and record the same features."""
    questions, files = read_questions(PROMPTS), (folder / "generated.jsonl", folder / "given.jsonl")
    captured(questions[:4], folder)
    baseline = timed(lambda: capturing.capture(smollm2(), questions, files[0], n_new=N_NEW, batch_size=BATCH))
    answers = [{"response": trace["answer"]} for trace in read_jsonl(files[0])]
    answered = [replace(q, record=q.record | answer) for q, answer in zip(questions, answers, strict=True)]
    seconds = timed(lambda: capturing.capture(smollm2(), answered, files[1], n_new=N_NEW, batch_size=BATCH))
    yield at_most(f"capture of {len(questions)} given answers", seconds, "generating them", baseline, 0.9)
    own, read = ([[trace_features(t)[name] for name in FEATURES] for t in read_jsonl(file)] for file in files)
    gaps = np.abs(np.array(own) - read).max(axis=1).round(9)
    cells = f"{(gaps <= 0.001).sum()} of {len(gaps)} within 0.001", "generated", f"at most {gaps.max():.4f} apart"
    yield Figure("the 31 features of those given answers", *cells, "at most 0.001", gaps.max() <= 0.001)


def capture_memory(folder, *flags):
    (few, small), (many, large) = peak_memory(folder, 1, *flags), peak_memory(folder, 5, *flags)
    cells = f"{large:,.0f} MB", f"{few} prompts: {small:,.0f} MB", f"{large / small:.2f} times as much"
    work = f"{' '.join(['capture', *flags])}: peak memory, {many:,} prompts"
    yield Figure(work, *cells, "at most 1.2", large <= 1.2 * small)


def every_token_memory(folder):
    yield from capture_memory(folder, "--every-token")


def in_fresh_process(folder, *, busy_processes=0, **env):
    """Seconds for a small capture. OpenMP reads its settings once, so each needs a process of its own."""
    inherited = {key: value for key, value in os.environ.items() if key not in ("GOMP_SPINCOUNT", "OMP_WAIT_POLICY")}
    command = [sys.executable, "-m", "tests.benchmarks.capture", folder, str(busy_processes)]
    done = subprocess.run(command, env=inherited | env, cwd=ROOT, capture_output=True, text=True, check=True)
    return [float(seconds) for seconds in done.stdout.split()]


def contention(folder):
    # libgomp's own default.
    [spinning] = in_fresh_process(folder, GOMP_SPINCOUNT="300000")
    idle, busy = in_fresh_process(folder, busy_processes=1)
    yield at_most("capture beside one busy process", busy, "on the idle machine", idle, 2.5)
    yield at_most("capture on the idle machine", idle, "with OpenMP's default waiting", spinning, 1.1)


if __name__ == "__main__":
    work = partial(captured, read_questions(PROMPTS)[::9], Path(sys.argv[1]))
    print(*medians(3, work))
    for _ in range(int(sys.argv[2])):
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                print(median(timed(work) for _ in range(3)))
            finally:
                busy.kill()
