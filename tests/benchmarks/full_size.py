"""Gemma 4 at the full size of E4B and 12B, with random weights, on a CUDA card of 80 GB.

Run it as `python -m tests.benchmarks.full_size [e4b] [12b]`. It needs 30 GB of disk and no download. It shows that the
code runs, how long it takes, how much memory it needs, and how far bf16 is from fp32. It says nothing about Gemma.
"""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
import transformers

from jspace_explorer.live.capture import capturing
from jspace_explorer.live.capture.activations import save_activations
from jspace_explorer.live.capture.questions import question_from
from jspace_explorer.live.lens import agreement, fitting
from jspace_explorer.live.lens.jacobian import passage_jacobians
from jspace_explorer.live.presets import spec_for
from jspace_explorer.live.run.interventions import Swap
from jspace_explorer.live.run.protocols import Protocol
from jspace_explorer.live.run.request import Prompt, Request, Rival
from jspace_explorer.live.run.results import collect
from jspace_explorer.live.torch.decoder import Decoder
from jspace_explorer.live.torch.generation import generate
from jspace_explorer.live.torch.loading import load
from jspace_explorer.live.torch.readout import summarise
from jspace_explorer.live.torch.running import run
from tests.benchmarks import timed
from tests.support import ROOT, tiny

CONFIGS = {
    "e4b": lambda: transformers.Gemma4Config(
        text_config={
            "hidden_size": 2560,
            "intermediate_size": 10240,
            "num_hidden_layers": 42,
            "num_attention_heads": 8,
            "num_key_value_heads": 2,
            "num_kv_shared_layers": 18,
            "final_logit_softcapping": 30.0,
        }
    ),
    "12b": lambda: transformers.Gemma4UnifiedConfig(
        text_config={
            "hidden_size": 3840,
            "intermediate_size": 15360,
            "num_hidden_layers": 48,
            "num_attention_heads": 16,
            "num_key_value_heads": 8,
            "num_global_key_value_heads": 1,
            "attention_k_eq_v": True,
            "final_logit_softcapping": 30.0,
        }
    ),
}
DEVICE = "cuda"


def random_model(size):
    """Scaled so that attention is not one-hot, and so that the logits spread over a few nats."""
    torch.manual_seed(0)
    with torch.device(DEVICE):
        model = transformers.AutoModelForCausalLM.from_config(CONFIGS[size](), dtype=torch.bfloat16)
    with torch.no_grad():
        model.get_decoder().norm.weight.normal_(0, 3)
        for block in model.get_decoder().layers:
            block.self_attn.q_norm.weight.fill_(len(block.self_attn.q_norm.weight) ** -0.5)
    model.generation_config.eos_token_id = [tiny.EOS, tiny.END_OF_TURN]
    return model


def measure(size, what, work):
    torch.cuda.reset_peak_memory_stats()
    seconds = timed(lambda: (work(), torch.cuda.synchronize()))
    print(f"| {size} | {what} | {seconds:.3g} s | {torch.cuda.max_memory_allocated() / 1e9:.1f} GB |", flush=True)


def build(size, folder):
    model = random_model(size)
    model.save_pretrained(folder)
    tiny.tokenizer().save_pretrained(folder)
    decoder = Decoder(str(folder), model, tiny.tokenizer())
    print(f"| {size} | weights | | {torch.cuda.memory_allocated() / 1e9:.1f} GB |")
    fit = lambda: fitting.fit_lens(decoder, [agreement.PASSAGE], folder / "lens.pt", n_tokens=128)  # noqa: E731
    measure(size, "fit-lens, one passage of 128 tokens", fit)


def check(size, folder):
    command = [sys.executable, ROOT / "app.py", "check", "--json", "--model", folder, "--lens", folder / "lens.pt"]
    report = json.loads(subprocess.run(command, stdout=subprocess.PIPE, text=True).stdout)
    for result in report["checks"]:
        print(f"| {size} | check: {result['name']} | {result['passed']} | {result['detail']} |")
    print(f"| {size} | check | {report['passed']} | {report['environment']} |", flush=True)


def live_runs(size, loaded, folder):
    """The tokenizer has one token for each byte, and random weights never end a turn."""

    def read(text, **settings):
        return lambda: collect(run(loaded, Request(Prompt(text, raw=True), **settings)))

    read("Warm up.", max_new_tokens=2, intervention=Swap("a", "b"))()
    measure(size, "read, 32 tokens and 32 new", read(agreement.PASSAGE[:31]))
    measure(size, "the same with a swap and its controls", read(agreement.PASSAGE[1:32], intervention=Swap("a", "b")))
    measure(size, "read, 2,048 tokens and 32 new", read((agreement.PASSAGE * 7)[2:2049]))

    rows = [{"prompt": f"{n} {agreement.PASSAGE[: 20 + n]}", "answer": "x"} for n in range(64)]
    questions = [question_from(row, line, "random") for line, row in enumerate(rows, start=1)]

    def capture(name, **settings):
        return lambda: capturing.capture(loaded, questions, folder / f"{name}.jsonl", **settings)

    campaign = capture("campaign", n_new=96, protocol=Protocol.CAMPAIGN, rivals=list(Rival))
    measure(size, "capture, 64 prompts and 96 new tokens, with the rivals", campaign)
    measure(size, "the same with 5 samples and no rivals", capture("samples", n_new=96, n_samples=5))
    encoded = [capturing.question_ids(loaded.decoder, question, 96, Protocol.STANDARD) for question in questions]
    measure(size, "their activations", lambda: save_activations(loaded.decoder, encoded, folder / "onset.npy", 64))


def numbers(loaded):
    """The band's reads of 128 tokens, and 16 rows of its matrices under each set of rules."""
    decoder, band = loaded.decoder, loaded.decoder.band
    ids = agreement.sample_ids(decoder, 128)
    hidden = next(generate(decoder, [ids], 1, band, whole_prompt=True)).hidden[:, 0]
    reads = summarise(decoder, loaded.lens.transport(hidden, band), top_k=10, targets=torch.tensor(ids)[:, None])
    left = torch.eye(decoder.d_model)[:16]
    rows = {
        rules: passage_jacobians(decoder, ids[:48], band, 4, left, rules=rules) for rules in ("jacobian", "relevance")
    }
    return reads, rows


def against_fp32(size, loaded):
    ours, our_rows = numbers(loaded)
    decoder = Decoder(size, loaded.decoder.model.float(), loaded.decoder.tokenizer)
    exact, exact_rows = numbers(replace(loaded, decoder=decoder))
    entropy = np.abs(ours.entropy - exact.entropy)
    log_rank = np.abs(np.log1p(ours.ranks) - np.log1p(exact.ranks))
    same_top = (ours.top_ids[..., 0] == exact.top_ids[..., 0]).mean()
    print(
        f"| {size} | bf16 against fp32: entropy, in nats | median {np.median(entropy):.2g} | most {entropy.max():.2g} |"
    )
    print(f"| {size} | log(1 + rank) | median {np.median(log_rank):.2g} | most {log_rank.max():.2g} |")
    print(f"| {size} | the same top token | {same_top:.1%} | of {entropy.size:,} reads |")
    for rules, rows in exact_rows.items():
        print(f"| {size} | {rules} rows, relative error | {(our_rows[rules] - rows).norm() / rows.norm():.2g} | |")


def benchmark(size, folder):
    build(size, folder)
    torch.cuda.empty_cache()
    check(size, folder)
    loaded = load(spec_for(str(folder), str(folder / "lens.pt")))
    live_runs(size, loaded, folder)
    against_fp32(size, loaded)


if __name__ == "__main__":
    for name in sys.argv[1:] or CONFIGS:
        with TemporaryDirectory() as scratch:
            benchmark(name, Path(scratch))
