"""What can be known about the machine without importing torch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from ..explorer.errors import UserError


def on_zero_gpu() -> bool:
    """Whether this is a ZeroGPU Space, where a model can run only inside a `spaces.GPU` call."""
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


def share_the_processor() -> None:
    """Shorten OpenMP's busy waiting, unless the user has set it. It is read once, when torch or LightGBM loads.

    By default its threads spin for milliseconds between operations. Beside any other busy process they then take
    the processor from the very thread that they wait for. This is enough to bridge the gaps within a forward pass.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "2000")


def is_out_of_memory(error: BaseException) -> bool:
    """Whether the error means that memory ran out. Only on CUDA does torch have a class of exception for that."""
    return isinstance(error, MemoryError) or any(text in str(error) for text in ("out of memory", "allocate memory"))


@contextmanager
def memory_explained() -> Iterator[None]:
    """Turn running out of memory into a message."""
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        if not is_out_of_memory(error):
            raise
        raise UserError(
            "The model ran out of memory. Try a shorter prompt or a smaller model. On the command line, try --four-bit."
        ) from error
