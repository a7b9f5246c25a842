"""Fit a lens over a corpus: progress, a checkpoint after every round, and resume.

Under `accelerate launch` each process takes one passage of a round, and the first keeps the sum.
"""

import hashlib
import json
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import torch
from accelerate.utils import broadcast_object_list, reduce
from tqdm import tqdm

from ...explorer.errors import UserError
from ...explorer.store.files import only_writer
from ..run.tokens import encode_raw
from ..torch.decoder import Decoder
from ..torch.devices import BatchSize, processes
from ..torch.lens import Lens, Rules, load_tensors, save_tensors
from .jacobian import MIN_PASSAGE_TOKENS, dim_batch_for, passage_jacobians


def fit_lens(
    decoder: Decoder,
    corpus: Sequence[str],
    out: Path,
    *,
    n_tokens: int,
    dim_batch: int | None = None,
    layers: Sequence[int] | None = None,
    rules: Rules = "jacobian",
) -> int:
    """Write the lens to `out`, and return how many passages were long enough to use; 0 in the other processes."""
    layers = sorted(set(layers or range(decoder.n_layers - 1)))
    if layers[0] < 0 or layers[-1] >= decoder.n_layers - 1:
        raise UserError(f"{decoder.name} can have a lens at layers 0 to {decoder.n_layers - 2} only.")
    encoded = (encode_raw(decoder, text)[:n_tokens] for text in corpus)
    passages = [ids for ids in encoded if len(ids) >= MIN_PASSAGE_TOKENS]
    if not passages:
        raise UserError(f"No passage has the {MIN_PASSAGE_TOKENS} tokens that a fit needs. Use longer ones.")
    settings = {
        "model": decoder.name,
        "dtype": str(decoder.head.weight.dtype),
        "rules": rules,
        "layers": layers,
        "n_tokens": n_tokens,
        "shortest_passage": min(map(len, passages)),
        "passages_sha256": hashlib.sha256(json.dumps(passages).encode()).hexdigest(),
    }
    # A checkpoint that lacks this held the gate constant, and its sum must not be continued.
    if rules == "relevance" and getattr(decoder.config, "hidden_size_per_layer_input", None):
        settings["per_layer_gate"] = "true gradient"
    checkpoint, team = out.with_name(out.name + ".checkpoint"), processes()
    rows = BatchSize(dim_batch or dim_batch_for(decoder, max(map(len, passages))))
    with only_writer(out) if team.is_main_process else nullcontext():
        total, n_done = torch.zeros(len(layers), decoder.d_model, decoder.d_model), 0
        if team.is_main_process and checkpoint.exists():
            total, n_done = _resume(checkpoint, settings)
        [n_done] = broadcast_object_list([n_done])

        with tqdm(total=len(passages), initial=n_done, unit="passage", disable=not team.is_main_process) as bar:
            for start in range(n_done, len(passages), team.num_processes):
                batch = passages[start : start + team.num_processes]
                if team.process_index < len(batch):
                    passage = batch[team.process_index]
                    share = rows.attempt(partial(passage_jacobians, decoder, passage, layers, rules=rules))
                else:
                    share = torch.zeros_like(total)
                for running, matrix in zip(total, share, strict=True):
                    running += reduce(matrix.to(team.device), "sum").cpu()
                if team.is_main_process:
                    save_tensors(
                        checkpoint, {"jacobian_sum": total, "n_done": start + len(batch), "settings": settings}
                    )
                bar.update(len(batch))

        if not team.is_main_process:
            return 0
        Lens(dict(zip(layers, total / len(passages), strict=True)), len(passages), rules).save(out, settings)
        checkpoint.unlink()
    return len(passages)


def _resume(checkpoint: Path, settings: dict[str, Any]) -> tuple[torch.Tensor, int]:
    saved = load_tensors(checkpoint)
    # A checkpoint that names no rules is from before there was a choice.
    made_with = {"rules": "jacobian"} | saved.get("settings", {})
    changed = [key for key, value in settings.items() if made_with.get(key) != value]
    if changed:
        raise UserError(
            f"{checkpoint} was made with other settings ({', '.join(changed)}). "
            "Repeat the first command, or delete the checkpoint to start again."
        )
    return saved["jacobian_sum"], saved["n_done"]
