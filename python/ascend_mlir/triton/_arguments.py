"""Reads what a launch needs to know from whatever is passed for a pointer."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from triton.runtime.jit import type_canonicalisation_dict

from .._options import Integers, is_several
from ..errors import AscendError


def _to_triton_type(dtype: Any) -> str:
    name = np.dtype(dtype).name if isinstance(dtype, type | np.dtype) else str(dtype)
    try:
        return str(type_canonicalisation_dict[name.rpartition(".")[2]])
    except KeyError:
        raise TypeError(
            f"Triton has no type {name!r}; its types have names such as 'float16' and 'int32'"
        ) from None


def _to_integers(value: Any) -> tuple[int, ...]:
    return tuple(map(operator.index, value if is_several(value) else [value]))


@dataclass(frozen=True, init=False)
class TensorSpec:
    """Stands for a contiguous, aligned tensor.

    `dtype` is a type of NumPy, PyTorch or Triton, or its name, such as "bfloat16". `values` are the
    integers that it holds, repeated to fill it; they matter only if they decide addresses or loops.
    """

    shape: tuple[int, ...]
    dtype: Any
    values: tuple[int, ...]

    def __init__(self, shape: Integers, dtype: object, values: Integers = ()) -> None:
        vars(self).update(shape=_to_integers(shape), dtype=dtype, values=_to_integers(values))
        is_integer = _to_triton_type(dtype)[0] in "iu"
        if any(size < 0 for size in self.shape):
            raise AscendError(f"the shape {self.shape} has a negative size")
        if self.values and not is_integer:
            raise AscendError(f"only a tensor of integers takes values, but this holds {dtype}")

    def numel(self) -> int:
        return math.prod(self.shape)

    def stride(self, dimension: int) -> int:
        """In elements, as in PyTorch."""
        return math.prod(self.shape[range(len(self.shape))[dimension] + 1 :])


@dataclass(frozen=True)
class Pointer:
    """Triton takes it for a tensor. `extent` counts the elements from the first to the last."""

    dtype: str
    address: int
    extent: int
    # Gives the contents, or nothing if they are unknown or more than the given count.
    read: Callable[[int], Sequence[int]]

    def data_ptr(self) -> int:
        return self.address

    @property
    def holds_integers(self) -> bool:
        return self.dtype[0] in "iu"


def _find_extent(shape: Sequence[int], strides: Iterable[int]) -> int:
    if 0 in shape:
        return 0
    return 1 + sum((size - 1) * stride for size, stride in zip(shape, strides, strict=True))


def _from_array(name: str, array: np.ndarray[Any, Any]) -> Pointer:
    dtype = _to_triton_type(array.dtype)
    if any(stride < 0 or stride % array.itemsize for stride in array.strides):
        raise AscendError(f"{name} has strides that no tensor can have; pass a copy")
    extent = _find_extent(array.shape, (stride // array.itemsize for stride in array.strides))
    memory = np.lib.stride_tricks.as_strided(array, (extent,), (array.itemsize,), writeable=False)
    return Pointer(
        dtype, array.ctypes.data, extent, lambda most: () if extent > most else memory.tolist()
    )


def _from_tensor(tensor: Any) -> Pointer:
    shape = tuple(tensor.shape)
    extent = _find_extent(shape, map(tensor.stride, range(len(shape))))

    def read(most: int) -> Sequence[int]:
        if extent > most or getattr(tensor, "is_meta", False) or not hasattr(tensor, "as_strided"):
            return ()
        return list(tensor.as_strided((extent,), (1,)).tolist())

    return Pointer(_to_triton_type(tensor.dtype), tensor.data_ptr(), extent, read)


def read_argument(name: str, value: object) -> Pointer | int | float | None:
    """For a parameter that is not a `tl.constexpr`."""
    if value is None or isinstance(value, int | float):
        return value
    if isinstance(value, TensorSpec):
        return Pointer(_to_triton_type(value.dtype), 0, value.numel(), lambda _: value.values)
    if isinstance(value, np.ndarray):
        return _from_array(name, value)
    if all(hasattr(value, member) for member in ("data_ptr", "dtype", "shape", "stride")):
        return _from_tensor(value)
    raise TypeError(
        f"{name} must be an array, a tensor, a TensorSpec, a number or None, "
        f"not {type(value).__name__}"
    )
