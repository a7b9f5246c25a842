"""Where a model runs: the device, its free memory, and the ways round its known faults."""

import gc
import os
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

import psutil
import torch
from accelerate import PartialState
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

from ..hardware import is_out_of_memory

# Before torch 2.14, MPS looks up zeros past this many elements of an embedding table (pytorch/pytorch#188756).
MPS_TABLE_ELEMENTS = 2**31
# Batches are planned to take this share of the free memory, since their cost is only estimated.
MEMORY_SHARE = 0.6
# On fewer rows than this, oneDNN is no faster than MKL.
ONEDNN_MIN_ROWS = 8

T = TypeVar("T")


def best_device() -> torch.device:
    """A CUDA card if there is one, or else Apple's MPS, or else the CPU."""
    if torch.cuda.is_available():
        # Under `accelerate launch`, each process has a card of its own.
        return torch.device(f"cuda:{rank}" if (rank := os.environ.get("LOCAL_RANK")) else "cuda")
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def processes() -> Any:
    """The `accelerate` state that says how many processes share the work, and which of them this one is."""
    return PartialState(cpu=not torch.cuda.is_available())


def leave_together() -> None:
    """End the work that the processes shared. Each of them must call this, once all is written.

    A process that exits with its group open can abort (pytorch/pytorch#190489), and the launcher then kills the rest.
    """
    team = processes()
    team.wait_for_everyone()
    team.destroy_process_group()


def sound_attention() -> AbstractContextManager[Any]:
    """Keep attention off CUDA's memory-efficient kernel.

    Given a mask and one key-value head, as in Gemma 4's global layers, its output is wrong at lengths of
    1 modulo 32 (pytorch/pytorch#191937). Reports differ on which length counts, so it is off at all of them.
    """
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.CUDNN_ATTENTION, SDPBackend.MATH])


def place(model: nn.Module, device: torch.device, max_table_elements: float = float("inf")) -> None:
    """Move a model to the device. Larger embedding tables stay on the CPU, and are looked up there."""
    tables = {name: module for name, module in model.named_modules() if isinstance(module, nn.Embedding)}
    staying = {name: table for name, table in tables.items() if table.weight.numel() > max_table_elements}
    for name in staying:
        model.set_submodule(name, nn.Identity())
    model.to(device)
    for name, table in staying.items():
        model.set_submodule(name, table)
        table.register_forward_pre_hook(lambda _, inputs: inputs[0].cpu())
        table.register_forward_hook(lambda _, __, output: output.to(device))


class _OneDnnLinear(nn.Linear):
    def forward(self, rows: Tensor) -> Tensor:
        if torch.is_grad_enabled() or rows.numel() < ONEDNN_MIN_ROWS * self.in_features:
            return super().forward(rows)
        return onednn_linear(rows, self.weight, self.bias)


def lay_out_for_cpu(blocks: nn.Module) -> None:
    """Store each linear layer's weights input-major. The values are the same, and BLAS is faster on a few rows."""
    for module in blocks.modules():
        if isinstance(module, nn.Linear) and module.weight.dtype == torch.float32:
            module.weight.data = module.weight.data.T.contiguous().T
            if type(module) is nn.Linear and prefers_onednn(module.weight):
                module.__class__ = _OneDnnLinear


def prefers_onednn(weight: Tensor) -> bool:
    """Whether oneDNN multiplies by this weight faster. `torch.mm` uses MKL, which leaves AMD's AVX-512 unused."""
    return weight.device.type == "cpu" and weight.dtype == torch.float32 and _is_amd_with_avx512()


@cache
def _is_amd_with_avx512() -> bool:
    has_kernels = hasattr(torch.ops.mkldnn, "_linear_pointwise") and torch.backends.cpu.get_cpu_capability() == "AVX512"
    # An older torch does not name the processor.
    name = torch.cpu.get_capabilities().get("cpu_name", "") if hasattr(torch.cpu, "get_capabilities") else ""
    return has_kernels and "AMD" in name


def onednn_linear(rows: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """What `torch.nn.functional.linear` returns, computed by oneDNN. It records no gradient."""
    result: Tensor = torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")
    return result


def free_bytes(device: torch.device) -> int:
    """How many more bytes could be allocated on the device."""
    if device.type == "cuda":
        cached = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        return torch.cuda.mem_get_info(device)[0] + cached
    available: int = psutil.virtual_memory().available
    if device.type == "mps":
        return min(available, torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory())
    return available


def peak_bytes(device: torch.device) -> int:
    """The most bytes that this process has held: on the card for CUDA, and otherwise in main memory."""
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device)
    if sys.platform == "win32":
        return int(psutil.Process().memory_info().peak_wset)
    import resource

    resident = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return max(resident, torch.mps.driver_allocated_memory()) if device.type == "mps" else resident


def device_name(device: torch.device) -> str:
    """The device's name and version, for a bug report."""
    if device.type == "cuda":
        return f"{torch.cuda.get_device_name(device)}, CUDA {torch.version.cuda}"
    return "MPS" if device.type == "mps" else f"CPU ({torch.backends.cpu.get_cpu_capability()})"


def how_many_fit(device: torch.device, bytes_each: float, at_most: int) -> int:
    """How many items of this size fit in our share of the free memory, from 1 to `at_most`."""
    return max(1, min(at_most, int(MEMORY_SHARE * free_bytes(device) / bytes_each)))


@dataclass
class BatchSize:
    """A size that halves whenever memory runs out, and stays down."""

    value: int

    def attempt(self, work: Callable[[int], T]) -> T:
        """Call `work` with the size until it fits. Out of memory at size 1, the error is the caller's."""
        while True:
            try:
                return work(self.value)
            except (MemoryError, RuntimeError) as error:
                if self.value == 1 or not is_out_of_memory(error):
                    raise
            # Only here has the traceback let go of the failed attempt's tensors.
            self.value //= 2
            gc.collect()
