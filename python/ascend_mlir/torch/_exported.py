"""A module as MLIR. Nothing here needs PyTorch."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from .._compiler import estimate
from .._files import PathLike
from .._options import Options, format_option
from ..errors import AscendError
from ._modules import ModuleReport

if TYPE_CHECKING:
    import torch
    from numpy.typing import NDArray
    from typing_extensions import Unpack


class ExportError(AscendError):
    """PyTorch could not trace the module, or torch-mlir could not lower it."""


@dataclass(frozen=True)
class OpenSize:
    """A dynamic size, and the range for which the trace holds. Equal symbols are equal sizes."""

    symbol: str
    least: int
    most: int | None


@dataclass(frozen=True)
class Input:
    """`shape` is the example's; for a dynamic integer, it holds the value."""

    name: str
    shape: tuple[int, ...]
    open_sizes: Mapping[int, OpenSize] = field(repr=False)


@dataclass(frozen=True)
class Exported:
    """The function `@main` takes `inputs` and then `weights`. `str()` gives the MLIR.

    `modules` has the class name of each submodule that was called, in the order of the calls.
    """

    mlir: str = field(repr=False)
    inputs: tuple[Input, ...]
    weights: tuple[str, ...] = field(repr=False)
    modules: Mapping[str, str] = field(repr=False)

    def __str__(self) -> str:
        return self.mlir

    def estimate(
        self, *, profile_dir: PathLike | None = None, **options: Unpack[Options]
    ) -> ModuleReport:
        """As `ascend_mlir.estimate`, with the time divided among the submodules.

        `shapes` also takes the names of `inputs`, and defaults to the sizes of the examples.
        """
        shapes = self._read_shapes(options.get("shapes"))
        self._check_shapes(shapes)
        options["shapes"] = {i: shapes[i] for i, each in enumerate(self.inputs) if each.open_sizes}
        report = estimate(self.mlir, profile_dir=profile_dir, **options)
        return ModuleReport(report, self.modules)

    def weight_arrays(self, module: torch.nn.Module) -> list[NDArray[Any]]:
        """The values that `module` has for `weights`, as `ascend_mlir.run` takes them."""
        arrays = []
        for name in self.weights:
            tensor = operator.attrgetter(name)(module).detach()
            if tensor.is_meta:
                raise AscendError(f"{name} is on the meta device, so it has no values")
            # NumPy has no bf16 or f8.
            is_short = tensor.is_floating_point() and tensor.element_size() < 4
            arrays.append((tensor.float() if is_short else tensor).cpu().numpy())
        return arrays

    def _read_shapes(self, given: object) -> list[tuple[int, ...]]:
        """The shape of each input."""
        shapes = [each.shape for each in self.inputs]
        indices = {f"arg{index}": index for index in range(len(shapes))}
        indices |= {each.name: index for index, each in enumerate(self.inputs)}
        text = "" if given is None else format_option("shapes", given)
        for item in filter(None, text.split(",")):
            name, _, sizes = item.strip().removeprefix("%").partition(":")
            if name not in indices:
                names = ", ".join(each.name for each in self.inputs)
                raise AscendError(f"shapes names {name!r}, but the inputs are: {names}")
            try:
                shapes[indices[name]] = tuple(map(int, sizes.split("x")))
            except ValueError:
                raise AscendError(f"shapes has {item!r}, but takes items like 'x:8x640'") from None
        return shapes

    def _check_shapes(self, shapes: list[tuple[int, ...]]) -> None:
        """The IR does not record what the trace assumed, so the compiler cannot check this."""
        seen: dict[str, tuple[int, str]] = {}
        for each, shape in zip(self.inputs, shapes, strict=True):
            if len(shape) != len(each.shape):
                raise AscendError(f"{each.name} has {len(each.shape)} sizes, not {len(shape)}")
            for axis, size in enumerate(shape):
                place = f"size {axis} of {each.name}"
                limits = each.open_sizes.get(axis)
                if limits is None:
                    if size != each.shape[axis]:
                        raise AscendError(
                            f"{place} is {size}, but was exported as {each.shape[axis]}; "
                            "leave it open with dynamic_shapes"
                        )
                    continue
                if size < limits.least:
                    raise AscendError(f"{place} is {size}, but must be at least {limits.least}")
                if limits.most is not None and size > limits.most:
                    raise AscendError(f"{place} is {size}, but must be at most {limits.most}")
                other, other_place = seen.setdefault(limits.symbol, (size, place))
                if size != other:
                    raise AscendError(f"{place} is {size}, but must equal {other_place}, {other}")
