"""Does with the arguments what `kernel[grid](...)` does before it compiles."""

from __future__ import annotations

import copy
import math
import operator
import reprlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from triton.backends.ascend.compiler import NPUOptions
from triton.runtime import Autotuner, Heuristics, JITFunction, KernelInterface

from .._options import Integers, is_several
from ..errors import AscendError
from ._arguments import read_argument

Grid = Integers | Callable[[dict[str, Any]], Integers]

_MOST_BLOCKS = 65535


@dataclass(frozen=True)
class Launch:
    """`values` has every parameter of `kernel` in order, with a `Pointer` for each tensor."""

    kernel: Any
    grid: tuple[int, ...]
    values: dict[str, Any]
    options: Any


def _read_grid(grid: Any) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, grid if is_several(grid) else [grid]))
    except TypeError:
        raise TypeError(f"the grid must be one to three counts, not {reprlib.repr(grid)}") from None
    if not 1 <= len(sizes) <= 3 or min(sizes) < 1:
        raise AscendError(f"the grid is {sizes}, but must be one to three positive counts")
    if math.prod(sizes) > _MOST_BLOCKS:
        raise AscendError(
            f"the grid has {math.prod(sizes):,} blocks, "
            f"but triton-ascend launches at most {_MOST_BLOCKS:,}"
        )
    return sizes


def _unwrap(kernel: Any, args: tuple[object, ...], keywords: dict[str, Any]) -> Any:
    """Gives the first autotuner or else the function, and adds what heuristics set on the way."""
    while not isinstance(kernel, JITFunction | Autotuner):
        if not isinstance(kernel, KernelInterface) or not isinstance(
            getattr(kernel, "fn", None), KernelInterface
        ):
            raise TypeError(
                f"the kernel must be a @triton.jit function, not {type(kernel).__name__}"
            )
        if isinstance(kernel, Heuristics):
            for name, rule in kernel.values.items():
                keywords[name] = rule(dict(zip(kernel.arg_names, args, strict=False)) | keywords)
        kernel = kernel.fn
    return kernel


def _to_python(value: object) -> object:
    return value.item() if isinstance(value, np.generic) else value


@dataclass(frozen=True)
class Call:
    """A launch that still lacks its configuration. `kernel` is what `tuner`, if any, wraps."""

    kernel: Any
    tuner: Any
    grid: Grid
    args: tuple[object, ...]
    keywords: dict[str, Any]

    @classmethod
    def of(
        cls, kernel: object, grid: Grid, args: tuple[object, ...], keywords: dict[str, object]
    ) -> Call:
        tuner: Any = kernel
        while isinstance(tuner, KernelInterface) and not isinstance(tuner, Autotuner):
            tuner = getattr(tuner, "fn", None)
        if not isinstance(tuner, Autotuner):
            # Its heuristics may need the configuration, so they have to wait.
            return cls(kernel, None, grid, args, keywords)
        _unwrap(kernel, args, keywords)
        return cls(tuner.fn, tuner, grid, args, keywords)

    def prune_configs(self) -> list[Any]:
        """Those that the autotuner would try."""
        tuner = copy.copy(self.tuner)
        tuner.nargs = dict(zip(tuner.arg_names, self.args, strict=False))
        return list(tuner.prune_configs(self.keywords) if tuner.configs[1:] else tuner.configs)

    def bind(self, config: Mapping[str, object]) -> Launch:
        if twice := config.keys() & self.keywords.keys():
            raise TypeError(
                f"both the call and its configuration set {', '.join(sorted(twice))}"
                + ("; pass `kernel.fn` to go without the autotuner" if self.tuner else "")
            )
        keywords = {**self.keywords, **config}
        kernel = _unwrap(self.kernel, self.args, keywords)
        if isinstance(kernel, Autotuner):
            raise TypeError("the kernel must not have two autotuners")
        keywords |= kernel.bishengir_option or {}

        options = {key: keywords[key] for key in NPUOptions.__dataclass_fields__ if key in keywords}
        own = {k: v for k, v in keywords.items() if k in kernel.arg_names or k not in options}
        try:
            bound = kernel.signature.bind(*self.args, **own)
        except TypeError as error:
            raise TypeError(f"{kernel.__name__}: {error}") from None
        bound.apply_defaults()
        given = {name: _to_python(value) for name, value in bound.arguments.items()}
        values = {
            each.name: value if each.is_constexpr else read_argument(each.name, value)
            for each, value in zip(kernel.params, given.values(), strict=True)
        }
        grid = _read_grid(self.grid(given) if callable(self.grid) else self.grid)
        return Launch(kernel, grid, values, NPUOptions(**options))
