"""Estimates the latency of PyTorch modules, through torch-mlir. docs/pytorch.md describes it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .._extras import require_extra
from .._files import PathLike
from .._options import Options, format_options
from ._exported import Exported, ExportError, Input
from ._modules import ModuleReport, ModuleTime

if TYPE_CHECKING:
    import torch
    from typing_extensions import Unpack

__all__ = ["ExportError", "Exported", "Input", "ModuleReport", "ModuleTime", "estimate", "export"]


def export(
    module: torch.nn.Module,
    example_inputs: object,
    *,
    kwargs: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
) -> Exported:
    """Exports a call of `module`, in evaluation mode, to linalg on tensors.

    Only shapes and types are read, so tensors may be on any device, `meta` included. The module is
    not changed.

    example_inputs: a tensor, a tuple or list of arguments, or a mapping of keyword arguments
    kwargs: further keyword arguments of the call
    dynamic_shapes: the sizes to leave open, as `torch.export.export` takes them

    Raises `ExportError` if PyTorch cannot trace the module, or torch-mlir cannot lower it.
    """
    require_extra(
        "torch", "PyTorch and torch-mlir", "torch.export", "torch_mlir.extras.fx_importer"
    )
    from ._export import export_module

    return export_module(module, example_inputs, kwargs or {}, dynamic_shapes)


def estimate(
    module: torch.nn.Module,
    example_inputs: object,
    *,
    kwargs: Mapping[str, Any] | None = None,
    dynamic_shapes: Any = None,
    profile_dir: PathLike | None = None,
    **options: Unpack[Options],
) -> ModuleReport:
    """Estimates one call of `module`, and divides the time among its submodules.

    This is `export` and then `Exported.estimate`. Options, such as `soc`, are those of
    `ascend_mlir.estimate`.
    """
    # A misspelt option should not have to wait for the export.
    format_options(options, Options.__annotations__)
    exported = export(module, example_inputs, kwargs=kwargs, dynamic_shapes=dynamic_shapes)
    return exported.estimate(profile_dir=profile_dir, **options)
