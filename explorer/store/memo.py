"""Caching in memory, from outside the function that is cached."""

from collections.abc import Callable, Hashable
from functools import wraps
from threading import Lock
from typing import Any, Concatenate, ParamSpec, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from cachetools import LRUCache

Owner = TypeVar("Owner")
Result = TypeVar("Result")
Arguments = ParamSpec("Arguments")
# For each owner. It is more than any one page asks for.
MAX_RESULTS = 2000


def key_of(*args: Any, **options: Any) -> Hashable:
    """A hashable key for these arguments, in which an array counts by its contents."""
    return *(hash(arg.tobytes()) if isinstance(arg, np.ndarray) else arg for arg in args), *options.items()


def memoized(
    function: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """Keep a pure function's results while its first argument lives. A result must not refer to that argument."""
    caches: WeakKeyDictionary[Owner, LRUCache[Hashable, Result]] = WeakKeyDictionary()
    lock = Lock()

    @wraps(function)
    def cached(owner: Owner, /, *args: Arguments.args, **options: Arguments.kwargs) -> Result:
        key = key_of(*args, **options)
        with lock:
            if (cache := caches.get(owner)) is None:
                cache = caches[owner] = LRUCache(MAX_RESULTS)
            if key in cache:
                return cache[key]
        result = function(owner, *args, **options)
        with lock:
            return cache.setdefault(key, result)

    return cached
