"""Other spellings of the ops that torch-mlir lowers to no linalg, or to very slow linalg.

A function that returns `NotImplemented` leaves its op to torch-mlir.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

# Each value that is picked or written takes a step over the whole tensor.
_MOST_STEPS = 8
# Positions are compared as f32, which holds all integers up to this.
_MOST_POSITIONS = 2**24


def _cumsum(x: torch.Tensor, dim: int, *, dtype: torch.dtype | None = None) -> Any:
    """torch-mlir's scan is modelled only with static sizes, and a masked sum with any."""
    if x.ndim and isinstance(x.numel(), int):
        return NotImplemented
    x = x.to(dtype or (x.dtype if x.is_floating_point() else torch.int64))
    if x.ndim == 0:
        return x.clone()
    steps = torch.arange(x.shape[dim])
    terms = torch.where(steps <= steps[:, None], x.movedim(dim, -1).unsqueeze(-2), 0)
    return terms.sum(-1, dtype=x.dtype).movedim(-1, dim)


def _is_at_most(size: int | torch.SymInt, limit: int) -> bool:
    return isinstance(size, int) and 0 < size <= limit


def _positions(x: torch.Tensor, dim: int, dtype: torch.dtype) -> torch.Tensor:
    """0, 1, 2 and so on along `dim`, to be broadcast against `x`."""
    later_axes = x.ndim - 1 - dim % x.ndim
    return torch.arange(x.shape[dim]).to(dtype).view(-1, *[1] * later_axes)


def _find_extreme(
    x: torch.Tensor, dim: int, largest: bool, taken: torch.Tensor | None
) -> tuple[torch.Tensor, torch.Tensor]:
    """The extreme of what is not yet taken, and its first position as f32. Both keep `dim`."""
    if taken is not None:
        x = x.masked_fill(taken, -torch.inf if largest else torch.inf)
    value = x.amax(dim, keepdim=True) if largest else x.amin(dim, keepdim=True)
    # A NaN is the extreme, as in PyTorch.
    is_extreme = (x == value) | (x != x)
    if taken is not None:
        is_extreme = is_extreme & ~taken
    places = torch.where(is_extreme, _positions(x, dim, torch.float32), x.shape[dim] - 1)
    return value, places.amin(dim, keepdim=True)


def _topk(x: torch.Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    """torch-mlir's sort is modelled only with static sizes, and a router picks few experts."""
    if isinstance(x.numel(), int):
        return NotImplemented
    can_search = x.is_floating_point() and x.ndim and _is_at_most(x.shape[dim], _MOST_POSITIONS)
    if not can_search or not _is_at_most(k, _MOST_STEPS):
        return NotImplemented
    values, places, taken = [], [], None
    for _ in range(k):
        value, place = _find_extreme(x, dim, largest, taken)
        values.append(value)
        places.append(place)
        is_picked = _positions(x, dim, torch.float32) == place
        taken = is_picked if taken is None else taken | is_picked
    return torch.cat(values, dim), torch.cat(places, dim).long()


def _scatter(x: torch.Tensor, dim: int, index: torch.Tensor, source: Any) -> Any:
    """A few values for every row, as a router's weights are, by a select for each."""
    others = [axis for axis in range(x.ndim) if axis != dim % x.ndim]
    if (
        not 0 < x.ndim == index.ndim
        or not _is_at_most(index.shape[dim], _MOST_STEPS)
        or not all(statically_known_true(index.shape[axis] == x.shape[axis]) for axis in others)
    ):
        return NotImplemented
    if isinstance(source, torch.Tensor):
        source = source[tuple(slice(size) for size in index.shape)]
    else:
        source = torch.full(index.shape, source, dtype=x.dtype)
    for step in range(index.shape[dim]):
        is_written = _positions(x, dim, index.dtype) == index.narrow(dim, step, 1)
        x = torch.where(is_written, source.narrow(dim, step, 1), x)
    return x


def _upsample_nearest(
    x: torch.Tensor, sizes: Sequence[int] | None, scales: Sequence[float] | None
) -> Any:
    """Whole factors repeat each pixel, which is a broadcast; torch-mlir gathers them one by one."""
    batch, channels, *pixels = x.shape
    if scales is None:
        if sizes is None or not all(isinstance(size, int) for size in (*sizes, *pixels)):
            return NotImplemented
        scales = [size / old for size, old in zip(sizes, pixels, strict=True)]
    if not all(isinstance(scale, int | float) and scale == int(scale) for scale in scales):
        return NotImplemented
    (height, width), (down, across) = pixels, map(int, scales)
    repeated = x[:, :, :, None, :, None].expand(batch, channels, height, down, width, across)
    return repeated.reshape(batch, channels, height * down, width * across)


_aten = torch.ops.aten
DECOMPOSITIONS: dict[Any, Callable[..., Any]] = {
    _aten.cumsum.default: _cumsum,
    _aten.scatter.src: _scatter,
    _aten.scatter.value: _scatter,
    _aten.topk.default: _topk,
    _aten.upsample_nearest2d.vec: _upsample_nearest,
}
