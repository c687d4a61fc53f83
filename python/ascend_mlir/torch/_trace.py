"""From a module to a graph of ATen ops, on a copy of the module that holds no data."""

from __future__ import annotations

import contextlib
import copy
import warnings
from collections.abc import Mapping
from typing import Any

import torch
from torch._subclasses.fake_tensor import FakeTensorMode, is_fake
from torch.utils import _pytree as pytree
from torch_mlir.extras.fx_decomp_util import get_decomposition_table

from ._decompositions import DECOMPOSITIONS
from ._modules import ROOT
from ._transformers import gather_experts, open_caches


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
    gather_experts(double)
    args, kwargs = pytree.tree_map_only(
        torch.Tensor, lambda tensor: _fake(tensor, mode), open_caches(double, (args, dict(kwargs)))
    )
    decompositions = {**get_decomposition_table(), **DECOMPOSITIONS}
    is_on_cpu = torch.get_default_device().type == "cpu"
    device = contextlib.nullcontext() if is_on_cpu else torch.device("cpu")
    with torch.no_grad(), device, warnings.catch_warnings():
        # PyTorch warns about its own use of this class.
        warnings.filterwarnings("ignore", r".*\bLeafSpec\b", FutureWarning)
        # An LSTM does this, for one. It only affects the copy.
        warnings.filterwarnings("ignore", "The tensor attributes? .* assigned during export")
        program = torch.export.export(double, args, dict(kwargs), dynamic_shapes=dynamic_shapes)
        _forget_fake_constants(program.graph)
        return program.run_decompositions(decompositions)


def _forget_fake_constants(graph: torch.fx.Graph) -> None:
    """PyTorch would compute with a tensor attribute as a constant, and crash as it has no data."""
    for node in graph.find_nodes(op="placeholder"):
        value = node.meta.get("val")
        if is_fake(getattr(value, "constant", None)):
            value.constant = None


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
