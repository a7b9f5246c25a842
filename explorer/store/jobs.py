"""Slow work runs once. A page gets a progress report while it does; a command does it and waits."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial, wraps
from typing import Any, Concatenate, Protocol, TypeVar

from .memo import Arguments, Result, key_of, memoized

Report = Callable[[str], None]
# A job may wait for another, so there must always be a thread to spare.
MAX_THREADS = 256


class Pending(Exception):
    """The work is under way. The message says how far it has got."""


@dataclass
class _Job:
    future: Future[Any] = field(init=False)
    progress: str = "Working"


class Jobs:
    """Runs slow work on threads, once for each key, however many callers ask for it."""

    def __init__(self, *, patience: float | None = None, report: Report = lambda _: None) -> None:
        """`patience` is how many seconds a caller waits before it gets `Pending`. With None, it does the work."""
        self.patience, self._report = patience, report
        self._jobs: dict[Hashable, _Job] = {}
        self._pool = None if patience is None else ThreadPoolExecutor(MAX_THREADS)
        self._lock, self._thread, self._stopped = threading.Lock(), threading.local(), threading.Event()

    def result(self, key: Hashable, work: Callable[[], Result]) -> Result:
        """What `work` returns. Raises `Pending` if it is still running when the caller's patience ends.

        A job is forgotten once it succeeds, or once its failure is raised.
        """
        if self._pool is None:
            return work()
        with self._lock:
            if (job := self._jobs.get(key)) is None:
                job = self._jobs[key] = _Job()
                job.future = self._pool.submit(self._run, key, job, work)
        # A job that needs another waits for it, and passes on its progress.
        outer: _Job | None = getattr(self._thread, "job", None)
        while not wait([job.future], 0.1 if outer else self.patience).done:
            if outer is None:
                raise Pending(job.progress)
            outer.progress = job.progress
        self._jobs.pop(key, None)
        result: Result = job.future.result()
        return result

    def _run(self, key: Hashable, job: _Job, work: Callable[[], Result]) -> Result:
        self._thread.job = job
        result = work()
        self._jobs.pop(key, None)
        return result

    def report(self, message: str) -> None:
        """Say how far a job has got. Called between its steps, which is also where `stop` ends it."""
        self._report(message)
        if job := getattr(self._thread, "job", None):
            job.progress = message
        if self._stopped.is_set():
            raise CancelledError

    def stop(self) -> None:
        """End every job at its next step. Whoever waits for one gets `CancelledError`."""
        self._stopped.set()


class HasJobs(Protocol):
    @property
    def jobs(self) -> Jobs: ...


Owner = TypeVar("Owner", bound=HasJobs)


def background(
    function: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """As `memoized`, for a slow function. It runs as a job of its first argument, so a call may raise `Pending`."""
    work = memoized(function)

    @wraps(function)
    def start(owner: Owner, /, *args: Arguments.args, **options: Arguments.kwargs) -> Result:
        return owner.jobs.result(key_of(function, owner, *args, **options), partial(work, owner, *args, **options))

    return memoized(start)


def waiting_for(work: Callable[[], Result]) -> Result:
    """What `work` returns, once it stops raising `Pending`. For a caller with no page to show progress on."""
    while True:
        with suppress(Pending):
            return work()
