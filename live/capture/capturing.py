"""Capture a prompt file: length-sorted batches, shared among processes, written as each round finishes."""

from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from accelerate.utils import broadcast_object_list, gather_object
from tqdm import tqdm

from ...explorer.errors import UserError
from ...explorer.store.files import only_writer
from ..run.features import covers_band
from ..run.protocols import Protocol
from ..run.request import MAX_PROMPT_TOKENS, MAX_RESPONSE_TOKENS, Rival
from ..run.responses import response_ids
from ..run.tokens import encode
from ..torch.decoder import Decoder
from ..torch.devices import processes
from ..torch.loading import Loaded
from .batching import Batching
from .file import CONTEXT_TURN, RANKS, VERSION, CaptureFile
from .grading import trace_grade
from .questions import Question
from .samples import Equality, GraderEquality, samples_field
from .sampling import draw_samples
from .tracing import trace_batch


def question_ids(decoder: Decoder, question: Question, n_new: int, protocol: Protocol) -> list[int]:
    """The question's prompt as token ids. An error names the question's line."""
    try:
        return encode(decoder, question.prompt, limit=MAX_PROMPT_TOKENS, n_new=n_new, protocol=protocol)
    except UserError as error:
        raise UserError(f"Line {question.line}: {error}") from error


def _given_ids(decoder: Decoder, question: Question, prompt: list[int]) -> tuple[list[int], str]:
    """The token ids of the question's given answer; or none, and the reason why it cannot be read."""
    try:
        return response_ids(decoder, prompt, question.response or "", MAX_RESPONSE_TOKENS), ""
    except UserError as error:
        return [], str(error)


def _given_traces(
    loaded: Loaded, batch: list[Question], encoded: list[list[int]], **options: Any
) -> list[dict[str, Any]]:
    """As `trace_batch`, for given answers. One that cannot be read has the reason in `not_read`, and no features."""
    given = [_given_ids(loaded.decoder, question, prompt) for question, prompt in zip(batch, encoded, strict=True)]
    traces = [
        {"answer": question.response, "hit_token_limit": False, "token_count": 0, "not_read": reason}
        for question, (_, reason) in zip(batch, given, strict=True)
    ]
    if readable := [i for i, (ids, _) in enumerate(given) if ids]:
        prompts, responses = [batch[i].prompt for i in readable], [given[i][0] for i in readable]
        read = trace_batch(loaded, prompts, [encoded[i] for i in readable], responses=responses, **options)
        for index, trace in zip(readable, read, strict=True):
            traces[index] = trace
    return traces


def capture(
    loaded: Loaded,
    questions: Sequence[Question],
    out: Path,
    *,
    n_new: int,
    protocol: Protocol = Protocol.STANDARD,
    rivals: Sequence[Rival] = (),
    n_samples: int = 0,
    equality: Equality | None = None,
    batch_size: int = 64,
    every_token: bool = False,
) -> bool:
    """Write a graded trace for each question that `out` lacks. Returns whether this process is the one that wrote.

    With `n_samples`, each trace also has that many sampled answers, clustered by `equality` or else by the grader.
    With `every_token`, it has a grid. If the questions come with responses, those are read and none is generated.
    """
    if not covers_band(loaded.decoder, loaded.lens.layers(loaded.decoder)):
        band = loaded.decoder.band
        raise UserError(f"The features need a lens at every layer from {band[0]} to {band[-1]}, and this one has gaps.")
    equality = equality or GraderEquality()
    settings: dict[str, Any] = {
        "version": VERSION,
        "model": loaded.decoder.name,
        "revision": loaded.spec.revision,
        "precision": loaded.precision,
        "lens": loaded.lens.kind,
        "lens_sha256": loaded.lens_sha256,
        "max_new_tokens": n_new,
        "protocol": protocol,
        "rivals": sorted(set(rivals)),
        "band": [loaded.decoder.band[0], loaded.decoder.band[-1]],
        "vocab_size": loaded.decoder.vocab_size,
    }
    is_given = any(question.response is not None for question in questions)
    if is_given:
        settings["given_answers"] = True
    if every_token:
        settings["every_token"] = True
    if protocol is Protocol.CAMPAIGN:
        settings[CONTEXT_TURN] = protocol.user_turn("{prompt}", "{context}")
    # In fp32 nothing ties, so upstream's arithmetic and ours give the same features.
    if protocol is not Protocol.STANDARD and not loaded.decoder.is_fp32:
        settings[RANKS] = "upstream"
    if n_samples:
        settings |= {"samples": n_samples, "clustered_by": equality.name}

    def traces_of(indexes: list[int]) -> list[dict[str, Any]]:
        batch = [questions[i] for i in indexes]
        encoded = [question_ids(loaded.decoder, question, n_new, protocol) for question in batch]
        options: dict[str, Any] = {"n_new": n_new, "protocol": protocol, "rivals": rivals, "every_token": every_token}
        if is_given:
            traces = _given_traces(loaded, batch, encoded, **options)
        else:
            traces = trace_batch(loaded, [question.prompt for question in batch], encoded, **options)
        for question, trace in zip(batch, traces, strict=True):
            trace["deterministic_grade"] = trace_grade(question, trace["answer"], cut_off=trace["hit_token_limit"])
        if n_samples:
            drawn = draw_samples(loaded, encoded, n_samples, n_new)
            for question, trace, samples in zip(batch, traces, drawn, strict=True):
                trace["samples"] = samples_field(question, trace["answer"], samples, equality)
        return [question.record | trace | {"capture": settings} for question, trace in zip(batch, traces, strict=True)]

    def length_of(question: Question) -> int:
        prompt = question_ids(loaded.decoder, question, n_new, protocol)
        if not is_given:
            return len(prompt) + n_new
        return len(prompt) + max(len(_given_ids(loaded.decoder, question, prompt)[0]), n_new if n_samples else 0)

    team, lengths = processes(), list(map(length_of, questions))
    # Every process must plan the same batches, so they all take the smallest limits.
    limits = gather_object([Batching.limits(loaded.decoder, lengths, batch_size)])
    batching = Batching(lengths, *map(min, zip(*limits, strict=True)))

    with ExitStack() as stack:
        # Only the first process touches the file, so the machines need no shared disk.
        file = None
        if team.is_main_process:
            stack.enter_context(only_writer(out))
            file = CaptureFile(out, settings, questions)
        [done] = broadcast_object_list([set(file.offsets) if file else None])
        todo = list(batching.plan(i for i, question in enumerate(questions) if question.id not in done))
        bar = stack.enter_context(tqdm(total=len(questions), initial=len(done), unit="trace", disable=file is None))
        for start in range(0, len(todo), team.num_processes):
            mine = todo[start : start + team.num_processes][team.process_index :][:1]
            traces = gather_object([trace for batch in mine for trace in batching.run(traces_of, batch)])
            if file:
                file.append(traces)
            bar.update(len(traces))
        if file:
            file.put_in_order()
    return file is not None
