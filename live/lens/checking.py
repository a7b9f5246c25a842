"""The checks that prove a model and its lens on this machine."""

import platform
import time
from collections.abc import Iterator
from importlib.metadata import version
from statistics import fmean, median
from typing import TypedDict

import numpy as np
import torch

from ...explorer.catalog import Catalog
from ...explorer.store.jobs import waiting_for
from ...explorer.study.features import trace_features
from ..capture.tracing import trace_batch
from ..detectors import DETECTORS, detector_for
from ..run.request import MAX_PROMPT_TOKENS, Prompt
from ..run.tokens import encode
from ..torch.decoder import Decoder
from ..torch.devices import device_name, peak_bytes
from ..torch.generation import generate
from ..torch.loading import Loaded
from . import agreement

# CUDA's attention fault needs a length of 1 modulo 32.
FAULT_LENGTHS = (33, 65)
# Noise gives a likeness of 0, give or take 1 / sqrt(probes * width).
MIN_LIKENESS, CHANCE_SPREADS = 0.1, 4
N_REPLAYED = 6
# In nats. Right and wrong answers differ by about this much, so a larger drift would change a score.
MAX_ENTROPY_DRIFT = 0.2


class CheckOutcome(TypedDict):
    """The outcome of one check of a set-up. `passed` is None if the check was skipped."""

    name: str
    passed: bool | None
    detail: str


def checks(loaded: Loaded, catalog: Catalog) -> Iterator[CheckOutcome]:
    """Run every check, and yield each outcome as soon as it is known."""
    decoder = loaded.decoder
    yield _within("last layer", decoder, agreement.last_layer_gap(decoder, FAULT_LENGTHS[0]), "the model's own logits")
    yield _padded_batches(decoder)
    is_sound = agreement.reads_last_embeddings(decoder)
    detail = f"The highest token ids {'get' if is_sound else 'do not get'} their own rows."
    yield {"name": "embeddings", "passed": is_sound, "detail": detail}
    yield _lens(loaded)
    yield _replay(loaded, catalog)


def _within(name: str, decoder: Decoder, gap: float, compared_with: str) -> CheckOutcome:
    limit = agreement.tolerance(decoder)
    detail = f"Differs from {compared_with} by {gap:.2g} of the logits' spread; the limit is {limit:g}."
    return {"name": name, "passed": gap < limit, "detail": detail}


def _padded_batches(decoder: Decoder) -> CheckOutcome:
    # Each opens with other words, so that no shared prefix shortens the batch.
    batches = (
        [agreement.sample_ids(decoder, n, skip) for skip, n in enumerate((9, length))] for length in FAULT_LENGTHS
    )
    gap = max(agreement.batch_gap(decoder, prompts) for prompts in batches)
    return _within("padded batch", decoder, gap, f"single runs, at {' and '.join(map(str, FAULT_LENGTHS))} tokens,")


def _lens(loaded: Loaded) -> CheckOutcome:
    if not loaded.lens.jacobians:
        return {"name": "lens", "passed": None, "detail": "The logit lens has nothing fitted. Give one with --lens."}
    likeness = list(agreement.lens_likeness(loaded.decoder, loaded.lens).values())
    needed = max(MIN_LIKENESS, CHANCE_SPREADS / (agreement.N_PROBES * loaded.decoder.d_model) ** 0.5)
    own = "Jacobian under the relevance rules" if loaded.lens.rules == "relevance" else "Jacobian"
    detail = (
        f"Its cosine with this model's own {own} averages {fmean(likeness):z.2f} over {len(likeness)} layers "
        f"({min(likeness):z.2f} to {max(likeness):z.2f}). Noise or another model's lens gives 0; it needs {needed:.2f}."
    )
    return {"name": "lens", "passed": fmean(likeness) > needed, "detail": detail}


def _replay(loaded: Loaded, catalog: Catalog) -> CheckOutcome:
    def skipped(why: str) -> CheckOutcome:
        return {"name": "replay", "passed": None, "detail": why}

    made = next((detector for detector in DETECTORS if detector.spec.model == loaded.spec.model), None)
    if made is None or made.study not in catalog.titles():
        return skipped("No study by this model is in the cache.")
    if detector_for(loaded.spec) is None or loaded.spec.four_bit:
        return skipped(f"The {made.study} study was made with another lens or precision.")
    study = waiting_for(lambda: catalog.open(made.study)).study
    table, rows = study.table, study.group(made.group).rows
    # Rows without a context are quick, and upstream cut none of them.
    rows = rows[(table["prompt"][rows] != "") & (table["context"][rows] == "") & study.present("ws_mean_entropy")[rows]]
    if not len(rows):
        return skipped(f"The cached {made.study} study has no prompts.")
    n_same, drifts = 0, []
    for row in np.random.default_rng(0).permutation(rows)[:N_REPLAYED]:
        prompt = Prompt(table["prompt"][row], table["system"][row])
        ids = encode(loaded.decoder, prompt, limit=MAX_PROMPT_TOKENS, n_new=made.new_tokens, protocol=made.protocol)
        [trace] = trace_batch(loaded, [prompt], [ids], n_new=made.new_tokens, protocol=made.protocol)
        n_same += trace["answer"] == table["answer"][row].strip()
        ours = trace_features(trace) if "logprob_features" in trace else {}
        drifts.append(
            [abs(ours.get(name, np.inf) - table[name][row]) for name in ("ws_mean_entropy", "ws_ignition_frac")]
        )
    entropy, ignition = (median(column) for column in zip(*drifts, strict=True))
    detail = (
        f"{n_same} of {len(drifts)} answers from the {made.study} study repeat exactly; long Gemma answers are known "
        f"not to. At onset, mean entropy differs by a median of {entropy:.2g} nats (the limit is "
        f"{MAX_ENTROPY_DRIFT:g}), and ignition share by {ignition:.2g}."
    )
    return {"name": "replay", "passed": bool(entropy < MAX_ENTROPY_DRIFT and n_same), "detail": detail}


def environment(loaded: Loaded) -> dict[str, str]:
    """The model, device, versions, speed and peak memory as text. Call it last, so that the peak covers the checks."""
    decoder, n_timed = loaded.decoder, 8
    steps = generate(decoder, [agreement.sample_ids(decoder, 4)], 1 + n_timed, stop_ids=frozenset())
    times = [time.perf_counter() for _ in steps]
    libraries = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "accelerate"))
    return {
        "model": loaded.spec.model + (f"@{loaded.spec.revision}" if loaded.spec.revision else ""),
        "lens": f"{loaded.lens.kind} {loaded.lens_sha256[:12]} {loaded.lens_note}".strip(),
        "device": f"{device_name(decoder.device)}, {torch.get_num_threads()} CPU thread(s), {platform.platform()}",
        "precision": loaded.precision,
        "versions": f"Python {platform.python_version()}, {libraries}",
        "speed": f"{n_timed / (times[-1] - times[0]):.1f} tokens a second, one prompt, without the lens",
        "peak_memory": f"{peak_bytes(decoder.device) / 1e9:.1f} GB",
    }
