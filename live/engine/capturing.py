"""Capture a prompt file: length-sorted batches, shared among processes, written as each round finishes."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from accelerate.utils import broadcast_object_list, gather_object
from tqdm import tqdm

from ...explorer.errors import UserError
from ...explorer.store.files import only_writer
from ..capture_file import VERSION, CaptureFile
from ..grading import grade
from ..questions import Question
from ..request import MAX_PROMPT_TOKENS, STANDARD
from .features import require_band
from .loading import Loaded, processes
from .tokens import encode
from .tracing import trace_batch

# Padded tokens per batch, prompt and answer together. This bounds the KV cache.
BATCH_TOKENS = 8192


def batches(lengths: dict[int, int], batch_size: int) -> Iterator[list[int]]:
    """Longest first, so that running out of memory happens at the start or not at all."""
    order = sorted(lengths, key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, min(batch_size, BATCH_TOKENS // lengths[order[start]]))
        yield order[start : start + size]
        start += size


def capture(
    loaded: Loaded,
    questions: Sequence[Question],
    out: Path,
    *,
    n_new: int,
    protocol: str = STANDARD,
    rivals: Sequence[str] = (),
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
    with ExitStack() as stack:
        # Only the first process touches the file, so the machines need no shared disk.
        file = None
        if team.is_main_process:
            stack.enter_context(only_writer(out))
            file = CaptureFile(out, settings, questions)
        [done] = broadcast_object_list([set(file.offsets) if file else None])
        todo = list(batches({i: lengths[i] for i, q in enumerate(questions) if q.id not in done}, batch_size))
        bar = stack.enter_context(tqdm(total=len(questions), initial=len(done), unit="trace", disable=file is None))
        for start in range(0, len(todo), team.num_processes):
            mine = todo[start : start + team.num_processes][team.process_index :][:1]
            traces = gather_object([trace for batch in mine for trace in traces_of([questions[i] for i in batch])])
            if file:
                file.append(traces)
            bar.update(len(traces))
        if file:
            file.put_in_order()
    return file is not None
