"""Computes a model's arithmetic on sizes, so that every tensor has a static shape.

ONNX's own inference loses track of sizes at ops such as `Where`, and torch-mlir's does too.
"""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np
import onnx
from onnx import helper, numpy_helper, shape_inference
from onnx.reference import ReferenceEvaluator
from onnx.reference.op_run import RuntimeImplementationError

from ._model import (
    MOST_CONSTANT_ELEMENTS,
    ModelError,
    describe,
    replace,
    summarise,
    walk_inside,
)

# Not to be computed ahead: the first are random, and a quantised weight must stay narrow.
_KEPT = ("Random", "Bernoulli", "Multinomial", "Dropout", "DequantizeLinear")
_CHECK_SHAPES = "check `shapes` against the sizes that the model was exported for"


def _get_shape(kind: onnx.TypeProto) -> tuple[int, ...] | None:
    """None unless it is a tensor of static sizes."""
    dims = kind.tensor_type.shape.dim
    is_static = kind.tensor_type.HasField("shape") and all(d.HasField("dim_value") for d in dims)
    return tuple(dim.dim_value for dim in dims) if is_static else None


def _show(kind: onnx.TypeProto) -> str:
    element = onnx.TensorProto.DataType.Name(kind.tensor_type.elem_type)
    return f"{element.lower()}{list(_get_shape(kind) or ())}"


def _list_operands(node: onnx.NodeProto) -> set[str]:
    """With the names that its branches and bodies read."""
    names = set(node.input)
    for graph in walk_inside(node):
        names.update(name for inner in graph.node for name in inner.input)
        names.update(each.name for each in graph.output)
    return names - {""}


class _Folder:
    def __init__(self, model: onnx.ModelProto) -> None:
        self._opsets = list(model.opset_import)
        self._versions = {each.domain: each.version for each in model.opset_import}
        self.types = {each.name: each.type for each in model.graph.input}
        self.constants: dict[str, onnx.TensorProto] = {}
        self.nodes: list[onnx.NodeProto] = []

    def add_graph(self, graph: onnx.GraphProto) -> None:
        self._add_constants(graph.initializer)
        for node in graph.node:
            if node.op_type == "If" and node.input and node.input[0] in self.constants:
                self._add_branch(node)
            else:
                self._add_node(node)

    def _add_constants(self, tensors: Iterable[onnx.TensorProto]) -> None:
        for tensor in tensors:
            self.constants[tensor.name] = tensor
            self.types[tensor.name] = helper.make_tensor_type_proto(tensor.data_type, tensor.dims)

    def _add_branch(self, node: onnx.NodeProto) -> None:
        is_taken = numpy_helper.to_array(self.constants[node.input[0]]).any()
        branch = helper.get_node_attr_value(node, "then_branch" if is_taken else "else_branch")
        self.add_graph(branch)
        for inner, outer in zip(branch.output, node.output, strict=True):
            self._add_node(helper.make_node("Identity", [inner.name], [outer], node.name))

    def _add_node(self, node: onnx.NodeProto) -> None:
        self._infer(node)
        results = [name for name in node.output if name]
        shapes = [_get_shape(self.types[name]) for name in results]
        is_small = all(s is not None and math.prod(s) <= MOST_CONSTANT_ELEMENTS for s in shapes)
        operands = self._get_known_operands(node) if is_small else None
        if operands is not None and (tensors := self._evaluate(node, operands, results)):
            self._add_constants(tensors)
        else:
            self.nodes.append(node)

    def _evaluate(
        self, node: onnx.NodeProto, operands: dict[str, object], results: list[str]
    ) -> list[onnx.TensorProto]:
        """Nothing if onnx cannot run this version of the operator."""
        # Given a bare node, the evaluator would ignore the version.
        inputs, outputs = (
            [helper.make_value_info(name, self.types[name]) for name in names]
            for names in (operands, results)
        )
        graph = helper.make_graph([node], node.name, inputs, outputs)
        try:
            with np.errstate(all="ignore"):
                values = ReferenceEvaluator(graph, opsets=self._versions).run(None, operands)
        except (NotImplementedError, RuntimeImplementationError):
            return []
        except Exception as error:
            # Each operator fails in its own way.
            raise ModelError(
                f"{describe(node)} fails on constants: {summarise(error)}; {_CHECK_SHAPES}"
            ) from error
        tensors = []
        for output, value in zip(outputs, values, strict=True):
            element = helper.tensor_dtype_to_np_dtype(output.type.tensor_type.elem_type)
            tensors.append(numpy_helper.from_array(np.asarray(value, element), output.name))
        return tensors

    def _get_known_operands(self, node: onnx.NodeProto) -> dict[str, object] | None:
        if node.op_type in ("Shape", "Size"):
            shape = _get_shape(self.types[node.input[0]])
            return None if shape is None else {node.input[0]: np.broadcast_to(False, shape)}
        names = _list_operands(node)
        if node.op_type.startswith(_KEPT) or not all(name in self.constants for name in names):
            return None
        return {name: numpy_helper.to_array(self.constants[name]) for name in names}

    def _infer(self, node: onnx.NodeProto) -> None:
        version = self._versions.get(node.domain, 0)
        if not onnx.defs.has(node.op_type, version, node.domain):
            raise ModelError(
                f"{describe(node)} is not an operator of ONNX (its domain is "
                f"{node.domain or 'ai.onnx'}, version {version}); export the model with standard "
                "operators, and without a runtime's optimisations"
            )
        if unknown := [name for name in node.input if name and name not in self.types]:
            raise ModelError(
                f'{describe(node)} reads "{unknown[0]}", which nothing before it gives; '
                "export the model again"
            )
        types = {name: self.types[name] for name in _list_operands(node) if name in self.types}
        data = {name: self.constants[name] for name in node.input if name in self.constants}
        schema = onnx.defs.get_schema(node.op_type, version, node.domain)
        try:
            inferred = shape_inference.infer_node_outputs(
                schema, node, types, data, opset_imports=self._opsets
            )
        except (shape_inference.InferenceError, onnx.checker.ValidationError) as error:
            operands = ", ".join(_show(types[name]) for name in node.input if name)
            raise ModelError(
                f"{describe(node)} does not take {operands}: {summarise(error)}; {_CHECK_SHAPES}"
            ) from error
        for name in filter(None, node.output):
            self.types[name] = inferred.get(name, onnx.TypeProto())
        if node.op_type == "Reshape":
            self._check_reshape(node)

    def _check_reshape(self, node: onnx.NodeProto) -> None:
        """ONNX's inference misses this fault, which is how a size that the export fixed shows."""
        before, after = self.types[node.input[0]], self.types[node.output[0]]
        old, new = _get_shape(before), _get_shape(after)
        if old is not None and new is not None and math.prod(old) != math.prod(new):
            raise ModelError(
                f"{describe(node)} cannot make {_show(after)} of {_show(before)}; {_CHECK_SHAPES}"
            )

    def check_static(self, node: onnx.NodeProto, needed: set[str]) -> None:
        kinds = (self.types[name] for name in node.output if name in needed)
        is_open = any(kind.HasField("tensor_type") and _get_shape(kind) is None for kind in kinds)
        # The sizes of control flow are left to torch-mlir.
        if is_open and not any(walk_inside(node)):
            raise ModelError(
                f"the size of the result of {describe(node)} depends on data, so it cannot be "
                "timed; cut the model before it, as with onnx.utils.extract_model"
            )


def fold(model: onnx.ModelProto, inputs: int) -> None:
    """Also drops what the outputs do not need, except for the first `inputs` arguments."""
    graph, folder = model.graph, _Folder(model)
    folder.add_graph(graph)
    needed, nodes = {each.name for each in graph.output}, []
    if unknown := sorted(needed - folder.types.keys()):
        raise ModelError(f'nothing gives the output "{unknown[0]}"; export the model again')
    for node in reversed(folder.nodes):
        if needed.intersection(node.output):
            needed |= _list_operands(node)
            nodes.append(node)
    nodes.reverse()
    for node in nodes:
        folder.check_static(node, needed)
        # Old versions give this mask no type.
        if node.op_type == "Dropout" and needed.isdisjoint(node.output[1:]):
            del node.output[1:]
    results = [name for node in nodes for name in node.output if name]
    replace(graph.node, nodes)
    replace(graph.initializer, [each for name, each in folder.constants.items() if name in needed])
    replace(graph.input, [e for i, e in enumerate(graph.input) if i < inputs or e.name in needed])
    replace(
        graph.value_info, [helper.make_value_info(name, folder.types[name]) for name in results]
    )
    for each in graph.output:
        each.type.CopyFrom(folder.types[each.name])
