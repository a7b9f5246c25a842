import gc
import threading
import weakref
from concurrent.futures import CancelledError, ThreadPoolExecutor

import pytest

from jspace_explorer.explorer.store.jobs import Jobs, waiting_for
from jspace_explorer.explorer.store.memo import memoized


def endless(jobs, steps):
    while True:
        jobs.report("step")
        steps.release()
        threading.Event().wait(0.005)


@pytest.mark.parametrize("patience", [None, 60])
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_a_failed_or_interrupted_job_reaches_its_waiter_and_is_tried_again(patience, error):
    def fail():
        raise error

    jobs = Jobs(patience=patience)
    with pytest.raises(error):
        jobs.result("outer", lambda: jobs.result("inner", fail))
    assert jobs.result("outer", lambda: jobs.result("inner", lambda: 2)) == 2


def test_stopping_ends_the_work_and_frees_whoever_waits():
    jobs, steps = Jobs(patience=0.01), threading.Semaphore(0)
    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(waiting_for, lambda: jobs.result("key", lambda: endless(jobs, steps)))
        assert steps.acquire(timeout=60)
        jobs.stop()
        assert isinstance(waiter.exception(60), CancelledError)


def test_a_memo_computes_once_and_does_not_keep_its_owner_alive():
    class Owner:
        pass

    calls, owner = [], Owner()
    double = memoized(lambda _, x: calls.append(x) or 2 * x)
    assert [double(owner, 1), double(owner, 1), double(Owner(), 1), calls] == [2, 2, 2, [1, 1]]
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None
