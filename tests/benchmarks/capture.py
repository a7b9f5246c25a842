"""`capture` against the plain method: one prompt at a time, a second forward pass, and a sort per layer."""

import torch

from jspace_explorer.live.engine import capturing
from jspace_explorer.live.engine.features import read_indices
from jspace_explorer.live.engine.tokens import encode
from jspace_explorer.live.presets import SMOLLM2
from jspace_explorer.live.questions import read_questions
from tests.benchmarks import Figure, faster, timed
from tests.benchmarks.lens import smollm2
from tests.support import SHARED, processes
from tests.support.synthetic import read_jsonl, write_jsonl

PROMPTS, N_NEW = SHARED / "reference/prompts.jsonl", 12


@torch.inference_mode()
def plain_trace(loaded, question):
    decoder = loaded.decoder
    ids = torch.tensor([encode(decoder, question.prompt, limit=2048, n_new=N_NEW)])
    options = {"do_sample": False, "output_scores": True, "return_dict_in_generate": True}
    made = decoder.model.generate(ids, attention_mask=torch.ones_like(ids), max_new_tokens=N_NEW, **options)
    answer = [token for token in made.sequences[0, ids.shape[1] :].tolist() if token not in decoder.stop_ids]
    hidden = decoder.model(made.sequences, output_hidden_states=True).hidden_states
    reads = []
    for k in read_indices(len(answer)):
        for layer in decoder.band:
            logits = decoder.unembed(hidden[layer + 1][0, ids.shape[1] - 1 + k] @ loaded.lens.jacobians[layer].T)
            probs, order = logits.softmax(dim=-1).sort(descending=True)
            reads.append((float(torch.special.entr(probs).sum()), int((order == answer[k]).nonzero())))
    return loaded.vocabulary.decode(answer).strip(), reads


def peak_memory(folder, copies):
    rows = [row | {"example_id": f"{n}-{row['example_id']}"} for n in range(copies) for row in read_jsonl(PROMPTS)]
    files = write_jsonl(folder / f"prompts-{copies}.jsonl", rows), folder / f"traces-{copies}.jsonl"
    process = processes.start(["capture", *files, "--max-new-tokens", N_NEW, "--model", SMOLLM2.model], folder)
    with processes.memory_samples(process.pid) as samples:
        process.communicate()
    assert process.returncode == 0
    return len(rows), max(samples) / 1e6


def capture(folder):
    loaded, questions, out = smollm2(), read_questions(PROMPTS), folder / "traces.jsonl"
    sample, plain = questions[::5], []
    plain_trace(loaded, questions[0])
    baseline = timed(lambda: plain.extend(plain_trace(loaded, question) for question in sample)) / len(sample)
    ours = timed(lambda: capturing.capture(loaded, questions, out, n_new=N_NEW)) / len(questions)
    assert [trace["answer"] for trace in read_jsonl(out)[::5]] == [answer for answer, _ in plain]
    yield faster("capture, per trace", ours, "the plain method", baseline, 7)

    (few, small), (many, large) = peak_memory(folder, 1), peak_memory(folder, 5)
    cells = f"{large:,.0f} MB", f"{few} prompts: {small:,.0f} MB", f"{large / small:.2f} times as much"
    yield Figure(f"capture's peak memory, {many:,} prompts", *cells, "at most 1.2", large <= 1.2 * small)
