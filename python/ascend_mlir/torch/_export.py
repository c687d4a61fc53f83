"""Exports a module as a function of its inputs and then its weights."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import torch
from torch._subclasses.fake_tensor import is_fake
from torch.export.graph_signature import ConstantArgument, InputKind, OutputKind
from torch.fx.experimental.symbolic_shapes import free_unbacked_symbols

from ._exported import Exported, ExportError, Input, OpenSize
from ._linalg import to_linalg
from ._modules import ROOT
from ._trace import get_module_name, trace

_MOST_LINES = 12


def export_module(
    module: torch.nn.Module, example_inputs: object, kwargs: Mapping[str, Any], dynamic_shapes: Any
) -> Exported:
    if not isinstance(module, torch.nn.Module):
        raise TypeError(f"the module must be a torch.nn.Module, not {type(module).__name__}")
    # The wrapper of torch.compile would call the user's module, not the copy.
    module = getattr(module, "_orig_mod", module)
    args, kwargs = _split_arguments(example_inputs, kwargs)
    name = type(module).__name__
    with _failures_as_errors(f"PyTorch cannot export {name}"):
        program = trace(module, args, kwargs, dynamic_shapes)
    with _failures_as_errors(f"torch-mlir cannot import {name}"):
        _check_sizes(program.graph)
        inputs, weights = _arrange_arguments(program)
        _arrange_results(program)
        mlir = to_linalg(program.graph_module, len(inputs))
    return Exported(mlir, tuple(inputs), tuple(weights), _list_modules(module, program))


def _split_arguments(
    example_inputs: object, kwargs: Mapping[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    if isinstance(example_inputs, torch.Tensor):
        return (example_inputs,), dict(kwargs)
    if isinstance(example_inputs, tuple | list):
        return tuple(example_inputs), dict(kwargs)
    if isinstance(example_inputs, Mapping):
        return (), {**example_inputs, **kwargs}
    raise TypeError(
        "example_inputs must be a tensor, a tuple of arguments or a mapping of keyword arguments, "
        f"not {type(example_inputs).__name__}"
    )


@contextmanager
def _failures_as_errors(summary: str) -> Iterator[None]:
    try:
        yield
    except ExportError:
        raise
    except Exception as error:
        # The user's own `forward` runs here, so it can be anything.
        reason = "\n".join(str(error).strip().splitlines()[:_MOST_LINES])
        raise ExportError(f"{summary}: {type(error).__name__}: {reason}") from error


def _check_sizes(graph: torch.fx.Graph) -> None:
    """Such work could not be timed, and torch-mlir can use up all memory in lowering it."""
    for node in graph.nodes:
        if _is_tensor_node(node) and free_unbacked_symbols(node.meta["val"].shape):
            raise ExportError(
                f'the size of the result of {node.target} in "{get_module_name(node) or ROOT}" '
                "depends on data, so it cannot be timed"
            )


def _arrange_arguments(program: torch.export.ExportedProgram) -> tuple[list[Input], list[str]]:
    """Leaves the graph with the inputs, and then the weights that it uses."""
    graph = program.graph
    placeholders = [node for node in graph.nodes if node.op == "placeholder"]
    body = next(node for node in graph.nodes if node.op != "placeholder")
    inputs, weights = [], []
    for node, spec in zip(placeholders, program.graph_signature.input_specs, strict=True):
        if isinstance(spec.arg, ConstantArgument):
            node.replace_all_uses_with(spec.arg.value)
            graph.erase_node(node)
        elif spec.kind == InputKind.USER_INPUT:
            inputs.append(_describe_input(node, program))
        elif not node.users:
            graph.erase_node(node)
        elif spec.kind == InputKind.CONSTANT_TENSOR and not is_fake(program.constants[spec.target]):
            node.replace_all_uses_with(program.constants[spec.target])
            graph.erase_node(node)
        else:
            body.prepend(node)
            weights.append(str(spec.target))
    return inputs, weights


def _describe_input(node: torch.fx.Node, program: torch.export.ExportedProgram) -> Input:
    value = node.meta["val"]
    shape, open_sizes = [], {}
    for axis, size in enumerate(value.shape if isinstance(value, torch.Tensor) else [value]):
        if isinstance(size, int):
            shape.append(size)
            continue
        shape.append(int(size.node.hint))
        symbol = size.node.expr
        limits = program.range_constraints.get(symbol)
        if limits is None:
            limits = size.node.shape_env.bound_sympy(symbol)
        # PyTorch traces as if sizes were at least 2, but lets the program run on smaller ones.
        least = int(limits.lower) if limits.lower > 2 else 0
        most = int(limits.upper) if limits.upper < 2**62 else None
        open_sizes[axis] = OpenSize(str(symbol), least, most)
    return Input(node.name, tuple(shape), open_sizes)


def _arrange_results(program: torch.export.ExportedProgram) -> None:
    """Returns the module's tensors, and then the new values of those that it writes in place."""
    output = program.graph.output_node()
    results: list[object] = []
    written: list[object] = []
    for node, spec in zip(output.args[0], program.graph_signature.output_specs, strict=True):
        if isinstance(node, torch.Tensor) or _is_tensor_node(node):
            (results if spec.kind == OutputKind.USER_OUTPUT else written).append(node)
    if not results and not written:
        raise ExportError("the module returns no tensor, so there is nothing to time")
    output.args = ((*results, *written),)


def _is_tensor_node(node: object) -> bool:
    return isinstance(node, torch.fx.Node) and isinstance(node.meta.get("val"), torch.Tensor)


def _list_modules(module: torch.nn.Module, program: torch.export.ExportedProgram) -> dict[str, str]:
    """Containers such as `ModuleList` are never called, but are listed before what they hold."""
    types = {
        name: type(part).__name__ for name, part in module.named_modules(remove_duplicate=False)
    }
    called = {ROOT: types[""]}
    for graph_module in program.graph_module.modules():
        for node in graph_module.graph.nodes:
            for name, _ in node.meta.get("nn_module_stack", {}).values():
                path = name.split(".") if name else []
                for length in range(1, len(path) + 1):
                    ancestor = ".".join(path[:length])
                    called.setdefault(ancestor, types.get(ancestor, ""))
    return called
