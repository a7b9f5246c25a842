"""Capture a prompt file: length-sorted batches, shared among processes, written as each round finishes."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from accelerate.utils import broadcast_object_list, gather_object
from tqdm import tqdm

from ...explorer.errors import UserError
from ...explorer.store.files import only_writer
from ..capture_file import CONTEXT_TURN, VERSION, CaptureFile
from ..grading import grade
from ..protocols import Protocol
from ..questions import Question
from ..request import MAX_PROMPT_TOKENS, Rival
from .agreement import can_batch
from .devices import BatchSize, processes
from .features import require_band
from .generation import batch_tokens
from .loading import Loaded
from .tokens import encode
from .tracing import trace_batch


def batches(lengths: dict[int, int], batch_size: int, n_tokens: int) -> Iterator[list[int]]:
    """Of at most `n_tokens` padded tokens. Longest first, so that memory runs out at the start or not at all."""
    order = sorted(lengths, key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, min(batch_size, n_tokens // lengths[order[start]]))
        yield order[start : start + size]
        start += size


def capture(
    loaded: Loaded,
    questions: Sequence[Question],
    out: Path,
    *,
    n_new: int,
    protocol: Protocol = Protocol.STANDARD,
    rivals: Sequence[Rival] = (),
    batch_size: int = 64,
) -> bool:
    """Returns whether this process is the one that wrote the file."""
    require_band(loaded)
    settings = {
        "version": VERSION,
        "model": loaded.decoder.name,
        "revision": loaded.spec.revision,
        "precision": loaded.precision,
        "lens": loaded.lens.kind,
        "lens_sha256": loaded.lens_sha256,
        "max_new_tokens": n_new,
        "protocol": protocol,
        "rivals": sorted(set(rivals)),
    }
    if protocol is Protocol.CAMPAIGN:
        settings[CONTEXT_TURN] = protocol.user_turn("{prompt}", "{context}")

    def ids_of(question: Question) -> list[int]:
        try:
            return encode(loaded.decoder, question.prompt, limit=MAX_PROMPT_TOKENS, n_new=n_new, protocol=protocol)
        except UserError as error:
            raise UserError(f"Line {question.line}: {error}") from error

    def traces_of(batch: list[Question]) -> list[dict[str, Any]]:
        prompts, encoded = [q.prompt for q in batch], [ids_of(q) for q in batch]
        measured = trace_batch(loaded, prompts, encoded, n_new=n_new, protocol=protocol, rivals=rivals)
        return [
            q.record
            | m
            | {"deterministic_grade": grade(q, m["answer"], cut_off=m["hit_token_limit"]), "capture": settings}
            for q, m in zip(batch, measured, strict=True)
        ]

    team = processes()
    lengths = [len(ids_of(question)) + n_new for question in questions]
    if batch_size > 1 and not can_batch(loaded.decoder):
        tqdm.write(f"{loaded.decoder.name} answers differently in a padded batch, so prompts go singly.", sys.stderr)
        batch_size = 1
    # Every process must plan the same batches.
    batch_size, n_tokens = map(
        min, zip(*gather_object([(batch_size, batch_tokens(loaded.decoder, max(lengths)))]), strict=True)
    )
    room = BatchSize(min(n_tokens, batch_size * max(lengths)))

    def first_traces(batch: list[int], n_tokens: int) -> list[dict[str, Any]]:
        return traces_of([questions[i] for i in batch[: max(1, n_tokens // lengths[batch[0]])]])

    def all_traces(batch: list[int]) -> Iterator[dict[str, Any]]:
        while batch:
            traces = room.attempt(partial(first_traces, batch))
            yield from traces
            batch = batch[len(traces) :]

    with ExitStack() as stack:
        # Only the first process touches the file, so the machines need no shared disk.
        file = None
        if team.is_main_process:
            stack.enter_context(only_writer(out))
            file = CaptureFile(out, settings, questions)
        [done] = broadcast_object_list([set(file.offsets) if file else None])
        todo = list(batches({i: lengths[i] for i, q in enumerate(questions) if q.id not in done}, batch_size, n_tokens))
        bar = stack.enter_context(tqdm(total=len(questions), initial=len(done), unit="trace", disable=file is None))
        for start in range(0, len(todo), team.num_processes):
            mine = todo[start : start + team.num_processes][team.process_index :][:1]
            traces = gather_object([trace for batch in mine for trace in all_traces(batch)])
            if file:
                file.append(traces)
            bar.update(len(traces))
        if file:
            file.put_in_order()
    return file is not None
