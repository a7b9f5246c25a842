"""TransformerLens's side of the lens benchmarks. It runs in its own environment, and imports nothing of ours."""

import json
import sys
import time
from statistics import median

import torch
from transformer_lens.model_bridge import TransformerBridge
from transformer_lens.tools.analysis import JacobianLens


def grid():
    readout = lens.readout(model, torch.tensor([task["ids"]]), return_full_logits=True)
    entropy, ranks = [], []
    for logits in readout.lens_logits.values():
        logprobs = logits.log_softmax(dim=-1)
        entropy.append(-(logprobs.exp() * logprobs).sum(dim=-1))
        ranks.append((logits > logits[:, task["pinned"], None]).sum(dim=-1))
    top_ids = torch.stack(list(readout.lens_topk_indices.values()))
    return {"entropy": torch.stack(entropy), "ranks": torch.stack(ranks), "top_ids": top_ids}


def fit():
    fitted = JacobianLens.fit(model, [task["text"]], corpus="benchmark", dim_batch=16, max_seq_len=task["n_tokens"])
    return {"jacobians": torch.stack(list(fitted.jacobians.values()))}


if __name__ == "__main__":
    task = json.loads(sys.argv[1])
    model, lens = (
        TransformerBridge.boot_transformers(task["model"], device="cpu").eval(),
        JacobianLens.load(task["lens"]),
    )
    # Ours adds no token to SmolLM2's text.
    model.cfg.default_prepend_bos = False
    times = []
    for work in [grid] * 7 if "ids" in task else [fit]:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    torch.save(result | {"seconds": median(times)}, task["out"])
