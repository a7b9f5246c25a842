"""Every block's output at answer onset, as the .npy file that `--activations` reads."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ...explorer.store.files import replacing
from ..torch.decoder import Decoder
from ..torch.generation import generate
from .batching import Batching


def save_activations(decoder: Decoder, prompts: Sequence[list[int]], path: Path, batch_size: int) -> None:
    """Write float32 [len(prompts), n_layers, d_model]: the residuals at each prompt's last token, in the given order.

    It takes one pass over each prompt, and holds one batch in memory at a time.
    """
    layers, lengths = range(decoder.n_layers), [len(prompt) for prompt in prompts]
    shape = (len(prompts), decoder.n_layers, decoder.d_model)
    row_bytes = decoder.n_layers * decoder.d_model * np.dtype("<f4").itemsize
    batching = Batching(lengths, *Batching.limits(decoder, lengths, batch_size))

    def onsets(batch: list[int]) -> list[tuple[int, bytes]]:
        hidden = next(generate(decoder, [prompts[i] for i in batch], 1, layers)).hidden[:, :, -1]
        rows = hidden.transpose(0, 1).float().cpu().numpy().astype("<f4")
        return [(i, row.tobytes()) for i, row in zip(batch, rows, strict=True)]

    # A memory map would be shorter, but on a full disk it kills the process where this raises an error.
    with replacing(path) as scratch, scratch.open("wb") as file, tqdm(total=len(prompts), unit="row") as bar:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f4", "fortran_order": False, "shape": shape})
        start = file.tell()
        for batch in batching.plan(range(len(prompts))):
            for index, row in batching.run(onsets, batch):
                file.seek(start + index * row_bytes)
                file.write(row)
            bar.update(len(batch))
