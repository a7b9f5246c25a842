"""Slow work runs once. A page gets a progress report while it does; a command waits for it."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import Any, TypeVar

Result = TypeVar("Result")
Report = Callable[[str], None]


class Pending(Exception):
    """The work is under way. The message says how far it has got."""


class Jobs:
    def __init__(self, *, patience: float | None = None, report: Report = lambda _: None) -> None:
        """`patience` is how many seconds a caller waits before it gets `Pending`; None waits to the end."""
        self.patience, self.report = patience, report
        self._futures: dict[Hashable, Future[Any]] = {}
        self._progress: dict[Hashable, str] = {}
        self._lock = threading.Lock()
        self._inside = threading.local()

    def result(self, key: Hashable, work: Callable[[Report], Result]) -> Result:
        with self._lock:
            is_new = key not in self._futures
            future: Future[Result] = self._futures.setdefault(key, Future())
        # A job that needs another one waits for it, rather than passing `Pending` up.
        blocking = self.patience is None or getattr(self._inside, "active", False)
        if is_new and blocking:
            self._run(key, work, future)
        elif is_new:
            threading.Thread(target=self._run_apart, args=(key, work, future), daemon=True).start()
        if not wait([future], None if blocking else self.patience).done:
            raise Pending(self._progress.get(key, "Working"))
        if future.exception():
            # Forget a failure, so that the next request tries again.
            self._futures.pop(key, None)
        return future.result()

    def _run_apart(self, key: Hashable, work: Callable[[Report], Any], future: Future[Any]) -> None:
        self._inside.active = True
        self._run(key, work, future)

    def _run(self, key: Hashable, work: Callable[[Report], Any], future: Future[Any]) -> None:
        def report(message: str) -> None:
            self._progress[key] = message
            self.report(message)

        try:
            future.set_result(work(report))
        except Exception as error:
            future.set_exception(error)


def waiting_for(work: Callable[[], Result]) -> Result:
    """For a caller with no page to show progress on. Each attempt itself waits a little."""
    while True:
        with suppress(Pending):
            return work()
