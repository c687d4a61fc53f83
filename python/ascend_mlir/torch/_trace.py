"""From a module to a graph of ATen ops, on a copy of the module that holds no data."""

from __future__ import annotations

import contextlib
import copy
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils import _pytree as pytree
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from ._modules import ROOT

# Up to this many terms, one kernel that adds them all is faster than a kernel for each step.
_MOST_CUMSUM_TERMS = 2**20


def get_module_name(node: torch.fx.Node) -> str | None:
    """The innermost module in whose call the node was made."""
    stack = list(node.meta.get("nn_module_stack", {}).values())
    return (stack[-1][0] or ROOT) if stack else None


def trace(
    module: torch.nn.Module, args: tuple[Any, ...], kwargs: Mapping[str, Any], dynamic_shapes: Any
) -> torch.export.ExportedProgram:
    """Traces for inference, as if the module and its inputs were on the CPU."""
    mode = FakeTensorMode(allow_non_fake_inputs=True)
    double = _copy_without_data(module, mode).eval()
    args, kwargs = pytree.tree_map_only(
        torch.Tensor, lambda tensor: _fake(tensor, mode), (args, dict(kwargs))
    )
    decompositions = {**get_decomposition_table(), torch.ops.aten.cumsum.default: _cumsum}
    is_on_cpu = torch.get_default_device().type == "cpu"
    device = contextlib.nullcontext() if is_on_cpu else torch.device("cpu")
    with torch.no_grad(), device, warnings.catch_warnings():
        # PyTorch warns about its own use of this class.
        warnings.filterwarnings("ignore", r".*\bLeafSpec\b", FutureWarning)
        # An LSTM does this, for one. It only affects the copy.
        warnings.filterwarnings("ignore", "The tensor attributes? .* assigned during export")
        program = torch.export.export(double, args, dict(kwargs), dynamic_shapes=dynamic_shapes)
        return program.run_decompositions(decompositions)


def _fake(tensor: torch.Tensor, mode: FakeTensorMode) -> torch.Tensor:
    shape, dtype = tensor.shape, tensor.dtype
    with mode:
        return torch.empty(shape, dtype=dtype, device="cpu")


def _can_be_copied(value: object) -> bool:
    """Locks and open files cannot."""
    try:
        copy.copy(value)
    except (TypeError, RuntimeError):
        return False
    return True


def _copy_without_data(module: torch.nn.Module, mode: FakeTensorMode) -> torch.nn.Module:
    # deepcopy takes what it finds in the memo as already copied, so no weight is duplicated.
    memo: dict[int, Any] = {}
    for parameter in module.parameters():
        memo[id(parameter)] = torch.nn.Parameter(_fake(parameter, mode), requires_grad=False)
    for part in module.modules():
        for value in (*part.buffers(recurse=False), *vars(part).values()):
            if isinstance(value, torch.Tensor):
                memo.setdefault(id(value), _fake(value, mode))
            elif not _can_be_copied(value):
                memo[id(value)] = value
    return copy.deepcopy(module, memo)


def _cumsum(x: torch.Tensor, dim: int, *, dtype: torch.dtype | None = None) -> torch.Tensor:
    """torch-mlir has no linalg for a cumulative sum, and language models find positions by one."""
    x = x.to(dtype or (x.dtype if x.is_floating_point() else torch.int64))
    if x.ndim == 0:
        return x.clone()
    size = x.shape[dim]
    is_small = isinstance(x.numel(), int) and x.numel() * size <= _MOST_CUMSUM_TERMS
    if is_small or not isinstance(size, int):
        steps = torch.arange(size)
        terms = torch.where(steps <= steps[:, None], x.movedim(dim, -1).unsqueeze(-2), 0)
        return terms.sum(-1, dtype=x.dtype).movedim(-1, dim)
    later_axes = x.ndim - 1 - dim % x.ndim
    for step in range((size - 1).bit_length()):
        head = x.narrow(dim, 0, size - 2**step)
        x = x + torch.nn.functional.pad(head, [0, 0] * later_axes + [2**step, 0])
    return x.clone()
