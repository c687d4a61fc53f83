"""Gives each input of a model a static shape."""

from __future__ import annotations

import operator
import reprlib
from collections.abc import Mapping
from typing import Any

import onnx

from .._options import is_several
from .._text import printable
from ..errors import AscendError
from ._model import ModelError

Sizes = dict[str, tuple[int, ...]]

_MOST_NAMED = 8


def read_sizes(shapes: Any) -> Sizes:
    """ONNX's names may hold any character, so the compiler's own form of the option will not do."""
    if shapes is None or isinstance(shapes, str):
        return dict(_read_item(item) for item in (shapes or "").split(",") if item.strip())
    try:
        if isinstance(shapes, Mapping):
            return {
                key if isinstance(key, str) else f"arg{operator.index(key)}": tuple(
                    map(operator.index, value if is_several(value) else [value])
                )
                for key, value in shapes.items()
            }
    except TypeError:
        pass
    raise TypeError(
        "shapes must be a mapping of names to integer sizes, such as {'x': (8, 640)}, "
        f"not {reprlib.repr(shapes)}"
    )


def _read_item(item: str) -> tuple[str, tuple[int, ...]]:
    name, _, sizes = item.strip().rpartition(":")
    if not name or not all(size.isdecimal() for size in sizes.split("x")):
        raise AscendError(printable(f"shapes has {item!r}, but takes 'x:8x640' or 'batch:8'"))
    return name, tuple(map(int, sizes.split("x")))


def _get_dims(value: onnx.ValueInfoProto) -> list[int | str]:
    """A size with no name is "?"."""
    return [
        dim.dim_value if dim.HasField("dim_value") and dim.dim_value >= 0 else dim.dim_param or "?"
        for dim in value.type.tensor_type.shape.dim
    ]


def _describe(value: onnx.ValueInfoProto) -> str:
    if not value.type.tensor_type.HasField("shape"):
        return f"{value.name} (of any rank)"
    return f"{value.name} [{', '.join(map(str, _get_dims(value)))}]"


def _list(values: list[onnx.ValueInfoProto]) -> str:
    more = f" and {len(values) - _MOST_NAMED} more" if len(values) > _MOST_NAMED else ""
    return ", ".join(map(_describe, values[:_MOST_NAMED])) + more


def _bind(inputs: list[onnx.ValueInfoProto], sizes: Sizes) -> tuple[Sizes, dict[str, int]]:
    """The shapes that are given whole, and the value of each symbol."""
    by_name = {f"arg{index}": each for index, each in enumerate(inputs)}
    by_name |= {each.name: each for each in inputs}
    symbols = {dim for each in inputs for dim in _get_dims(each)} - {"?"}
    shapes, bound = {}, dict[str, tuple[int, str]]()

    def bind(symbol: str, size: int, origin: str) -> None:
        other, other_origin = bound.setdefault(symbol, (size, origin))
        if size != other:
            raise ModelError(f"{symbol} is {other} by {other_origin}, but {size} by {origin}")

    for name, shape in sizes.items():
        item = f"{name}:{'x'.join(map(str, shape))}"
        if not all(0 <= size < 2**63 for size in shape):
            raise ModelError(f"shapes has {item}, but a size must be from 0 to 2^63 - 1")
        if value := by_name.get(name):
            dims = _get_dims(value)
            pairs = list(zip(dims, shape, strict=False))
            if value.type.tensor_type.HasField("shape") and (
                len(dims) != len(shape) or any(isinstance(a, int) and a != b for a, b in pairs)
            ):
                raise ModelError(f"shapes has {item}, but the input is {_describe(value)}")
            shapes[value.name] = shape
            for dim, size in pairs:
                if isinstance(dim, str) and dim != "?":
                    bind(dim, size, item)
        elif name not in symbols:
            raise ModelError(
                f"shapes names {name!r}, which is no input or dimension of {_list(inputs)}"
            )
        elif len(shape) != 1:
            raise ModelError(f"shapes has {item}, but {name} is a dimension and takes one size")
        else:
            bind(name, shape[0], item)
    return shapes, {symbol: size for symbol, (size, _) in bound.items()}


def fix_inputs(graph: onnx.GraphProto, sizes: Sizes) -> Sizes:
    """Returns the shape of each input."""
    inputs = list(graph.input)
    for each in inputs:
        if not each.type.HasField("tensor_type"):
            raise ModelError(f"the input {each.name} is not a tensor; export it as tensors")
    shapes, symbols = _bind(inputs, sizes)
    for each in inputs:
        dims = [symbols.get(dim) if isinstance(dim, str) else dim for dim in _get_dims(each)]
        if each.type.tensor_type.HasField("shape") and None not in dims:
            shapes[each.name] = tuple(size for size in dims if size is not None)
    if missing := [each for each in inputs if each.name not in shapes]:
        dims_of_first = _get_dims(missing[0]) or ["?"]
        example = "x".join(
            str(symbols.get(d, 1) if isinstance(d, str) else d) for d in dims_of_first
        )
        raise ModelError(
            f"sizes are missing for {_list(missing)}; give `shapes` an input's sizes, as in "
            f"{missing[0].name}:{example}, or a named dimension's, as in NAME:1"
        )
    for each in inputs:
        element = each.type.tensor_type.elem_type
        each.type.CopyFrom(onnx.helper.make_tensor_type_proto(element, shapes[each.name]))
    return {each.name: shapes[each.name] for each in inputs}
