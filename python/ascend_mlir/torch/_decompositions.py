"""Other spellings of the ops that torch-mlir lowers to no linalg, or to very slow linalg.

A function that returns `NotImplemented` leaves its op to torch-mlir.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import statically_known_true

# Each value that is picked or written takes a step over the whole tensor.
_MOST_STEPS = 8
# Positions are compared as f32, which holds all integers up to this.
_MOST_POSITIONS = 2**24
_is_rewritten = ContextVar("_is_rewritten", default=False)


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
    if not sorted:
        # torch-mlir lacks this form, which allows any order.
        return x.topk(k, dim, largest)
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


def _sort(x: torch.Tensor, *, stable: bool | None, dim: int = -1, descending: bool = False) -> Any:
    """torch-mlir lacks the stable form, and the compiler's sort always is stable."""
    return _aten.sort.default(x, dim, descending)


def _put(
    x: torch.Tensor, indices: list[torch.Tensor | None], values: torch.Tensor, accumulate: bool
) -> torch.Tensor:
    """An `index_put` that is not rewritten again."""
    token = _is_rewritten.set(True)
    try:
        return _aten.index_put(x, indices, values, accumulate)
    finally:
        _is_rewritten.reset(token)


def _put_rows(
    x: torch.Tensor, dim: int, index: torch.Tensor, rows: torch.Tensor, accumulate: bool
) -> torch.Tensor:
    """torch-mlir writes single elements, unless it is the first axis that is indexed.

    `index` has places along `dim`, and is broadcast along the axes before it.
    """
    outer, inner = x.shape[:dim], x.shape[dim + 1 :]
    starts = torch.arange(math.prod(outer)).view(*outer, 1) * x.shape[dim]
    places = (starts + index if dim else index).flatten()
    rows = rows.reshape(places.shape[0], *inner)
    return _put(x.flatten(0, dim), [places], rows, accumulate).reshape(x.shape)


def _index_put(
    x: torch.Tensor,
    indices: Sequence[torch.Tensor | None],
    values: torch.Tensor,
    accumulate: bool = False,
) -> Any:
    """torch-mlir also does not count negative indices from the end."""
    given = {dim: index for dim, index in enumerate(indices) if index is not None}
    if _is_rewritten.get() or any(i.dtype in (torch.bool, torch.uint8) for i in given.values()):
        return NotImplemented
    given = {dim: torch.where(i < 0, i + x.shape[dim], i) for dim, i in given.items()}
    if len(given) > 1:
        wrapped = [given.get(dim) for dim in range(len(indices))]
        return _put(x, wrapped, values, accumulate)
    ((dim, index),) = given.items()
    rows = values.expand(*x.shape[:dim], *index.shape, *x.shape[dim + 1 :])
    return _put_rows(x, dim, index.flatten(), rows, accumulate)


def _scatter_rows(
    x: torch.Tensor, dim: int, index: torch.Tensor, source: Any, accumulate: bool = True
) -> Any:
    """An index that is expanded along the axes after `dim` picks whole rows."""
    dim %= max(x.ndim, 1)
    if (
        not dim + 1 < x.ndim
        or not isinstance(source, torch.Tensor)
        or not _covers_other_axes(index, x, dim)
        or not all(statically_known_true(step == 0) for step in index.stride()[dim + 1 :])
    ):
        return NotImplemented
    rows = source[tuple(slice(size) for size in index.shape)]
    return _put_rows(x, dim, index[(..., *[0] * (x.ndim - dim - 1))], rows, accumulate)


def _covers_other_axes(index: torch.Tensor, x: torch.Tensor, dim: int) -> bool:
    others = [axis for axis in range(x.ndim) if axis != dim % x.ndim]
    return 0 < x.ndim == index.ndim and all(
        statically_known_true(index.shape[axis] == x.shape[axis]) for axis in others
    )


def _scatter(x: torch.Tensor, dim: int, index: torch.Tensor, source: Any) -> Any:
    """A few values for every row, as a router's weights are, by a select for each."""
    if (written := _scatter_rows(x, dim, index, source, accumulate=False)) is not NotImplemented:
        return written
    if not _covers_other_axes(index, x, dim) or not _is_at_most(index.shape[dim], _MOST_STEPS):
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
    _aten.index_put.default: _index_put,
    _aten.scatter.src: _scatter,
    _aten.scatter.value: _scatter,
    _aten.scatter_add.default: _scatter_rows,
    _aten.sort.stable: _sort,
    _aten.topk.default: _topk,
    _aten.upsample_nearest2d.vec: _upsample_nearest,
}
