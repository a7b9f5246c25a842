"""Activations in a .npy or .safetensors file, read one layer at a time. Nothing is unpickled."""

import json
import re
import struct
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..errors import UserError, first_line

# Only this much of a file is mapped at once, so that it may be larger than the address space that a job is given.
WINDOW_BYTES = 2**27
MAX_HEADER_BYTES = 10**7
# NumPy has no bfloat16. It is the upper half of a float32.
SAFETENSORS_TYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class _Stored:
    """One array of a file, as [rows, layers, width]."""

    path: Path
    offset: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    is_bfloat16: bool = False
    # The numbers in its name, if it is one of several tensors.
    name_numbers: tuple[int, ...] = ()

    def layer(self, index: int) -> NDArray[np.float32]:
        n_rows, n_layers, width = self.shape
        row_bytes = n_layers * width * self.dtype.itemsize
        values, step = np.empty((n_rows, width), np.float32), max(1, WINDOW_BYTES // row_bytes)
        for start in range(0, n_rows, step):
            shape = (min(step, n_rows - start), n_layers, width)
            part = np.memmap(self.path, self.dtype, "r", self.offset + start * row_bytes, shape)[:, index]
            with np.errstate(over="ignore"):
                values[start : start + step] = (part.astype("u4") << 16).view("f4") if self.is_bfloat16 else part
        return values


class ActivationFile:
    """A file of activations, with `n_rows` and with `layer_numbers` as its tensors' names give them."""

    def __init__(self, path: Path) -> None:
        readers = {".npy": _npy, ".safetensors": _safetensors}
        if path.suffix.lower() not in readers:
            raise UserError(
                f"{path.name} must be .npy or .safetensors. Save it with numpy.save; pickles are not opened."
            )
        if not path.is_file():
            raise UserError(f"There is no file {path}.")
        try:
            arrays = readers[path.suffix.lower()](path)
        except UserError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, struct.error, RecursionError) as error:
            raise UserError(f"{path.name} is damaged or is not a {path.suffix} file ({first_line(error)}).") from error
        if any(a.offset + prod(a.shape) * a.dtype.itemsize > path.stat().st_size for a in arrays):
            raise UserError(f"{path.name} is cut short: it is smaller than its header says.")
        self._layers = [(array, index) for array in arrays for index in range(array.shape[1])]
        self.n_rows = arrays[0].shape[0]
        # Of several numbers in the tensors' names, as in layers.8.mlp2, the layer's is the one that tells them apart.
        named = (list(column) for column in zip(*(array.name_numbers for array in arrays), strict=True))
        distinct = [column for column in named if len(set(column)) == len(self._layers) > 1]
        self.layer_numbers = distinct[0] if distinct else list(range(len(self._layers)))

    def layer(self, index: int) -> NDArray[np.float32]:
        """A new [rows, width] array of the layer at this position."""
        array, own_index = self._layers[index]
        return array.layer(own_index)


def layered_shape(shape: tuple[int, ...], name: str) -> tuple[int, ...]:
    """The shape as [rows, layers, width]. Any other number of axes is refused."""
    if len(shape) not in (2, 3) or min(shape) < 1:
        raise UserError(f"{name} must be [rows, width] or [rows, layers, width], but has shape {list(shape)}.")
    return shape if len(shape) == 3 else (shape[0], 1, shape[1])


def _npy(path: Path) -> list[_Stored]:
    formats = np.lib.format
    with path.open("rb") as file:
        is_first = formats.read_magic(file) == (1, 0)
        shape, is_fortran, dtype = (formats.read_array_header_1_0 if is_first else formats.read_array_header_2_0)(file)
        offset = file.tell()
    if dtype.kind not in "biuf":
        raise UserError(
            f"{path.name} holds {dtype}, not numbers. Pickled objects are not opened: stack them into one array."
        )
    shape = layered_shape(shape, path.name)
    return [(_Transposed if is_fortran else _Stored)(path, offset, dtype, shape)]


class _Transposed(_Stored):
    """In Fortran order the file holds [width, layers, rows]."""

    def layer(self, index: int) -> NDArray[np.float32]:
        return np.ascontiguousarray(_Stored(self.path, self.offset, self.dtype, self.shape[::-1]).layer(index).T)


def _safetensors(path: Path) -> list[_Stored]:
    """One tensor, or one for each layer with the layer's number in its name."""
    with path.open("rb") as file:
        [length] = struct.unpack("<Q", file.read(8))
        header = json.loads(file.read(min(length, MAX_HEADER_BYTES)))
    header.pop("__metadata__", None)
    tensors = {name: one for name, one in header.items() if one["dtype"] in SAFETENSORS_TYPES and len(one["shape"]) > 1}
    numbers = {name: tuple(map(int, re.findall(r"\d+", name))) for name in tensors}
    kinds = {(re.sub(r"\d+", "#", name), *one["shape"]) for name, one in tensors.items()}
    is_layered = all(numbers.values()) and all(len(one["shape"]) == 2 for one in tensors.values())
    if len(kinds) != 1 or not (len(tensors) == 1 or is_layered):
        raise UserError(
            f"{path.name} must hold one tensor of floats, or one for each layer (layer_0, layer_1, …), "
            f"but has: {', '.join(list(header)[:6]) or 'none'}."
        )
    return [
        _Stored(
            path,
            8 + length + int(one["data_offsets"][0]),
            np.dtype(SAFETENSORS_TYPES[one["dtype"]]),
            layered_shape(tuple(map(int, one["shape"])), path.name),
            one["dtype"] == "BF16",
            numbers[name],
        )
        for name, one in sorted(tensors.items(), key=lambda item: numbers[item[0]])
    ]
