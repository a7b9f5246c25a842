"""Slow work runs once. A page gets a progress report while it does; a command does it and waits."""

import threading
import time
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
# A page asks about its job twice a second. One that has not asked for this long has been left.
LEFT_AFTER_SECONDS = 1.5


class Pending(Exception):
    """The work is under way. The message says how far it has got."""


@dataclass
class _Job:
    future: Future[Any] = field(init=False)
    progress: str = "Working"
    last_wanted: float = 0.0

    @property
    def is_wanted(self) -> bool:
        return time.monotonic() - self.last_wanted < LEFT_AFTER_SECONDS and not self.future.done()


class Jobs:
    def __init__(self, *, patience: float | None = None, report: Report = lambda _: None) -> None:
        """`patience` is how many seconds a caller waits before it gets `Pending`. With None, it does the work."""
        self.patience, self._report = patience, report
        self._jobs: dict[Hashable, _Job] = {}
        self._pool = None if patience is None else ThreadPoolExecutor(MAX_THREADS)
        self._lock, self._thread, self._stopped = threading.Lock(), threading.local(), threading.Event()

    def result(self, key: Hashable, work: Callable[[], Result]) -> Result:
        """A job is forgotten once it succeeds, or once its failure is raised."""
        if self._pool is None:
            return work()
        with self._lock:
            if (job := self._jobs.get(key)) is None:
                job = self._jobs[key] = _Job()
                job.future = self._pool.submit(self._run, key, job, work)
        # A job that needs another waits for it, and passes on its progress and whether it is wanted.
        outer: _Job | None = getattr(self._thread, "job", None)
        while True:
            job.last_wanted = max(job.last_wanted, outer.last_wanted if outer else time.monotonic())
            if wait([job.future], 0.1 if outer else self.patience).done:
                break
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
        """Called between steps of a job. One that no page is waiting for gives way here to those that are."""
        self._report(message)
        if job := getattr(self._thread, "job", None):
            job.progress = message
            while not (job.is_wanted or self._stopped.is_set()) and self._any_wanted():
                time.sleep(0.1)
        if self._stopped.is_set():
            raise CancelledError

    def _any_wanted(self) -> bool:
        with self._lock:
            return any(job.is_wanted for job in list(self._jobs.values()))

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
    """For a caller with no page to show progress on. Each attempt itself waits a little."""
    while True:
        with suppress(Pending):
            return work()
