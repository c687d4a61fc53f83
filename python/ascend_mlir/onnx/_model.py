"""Reads a model, and turns its weights into arguments so that their data is never copied."""

from __future__ import annotations

import math
import os
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import onnx
import onnx.inliner
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from onnx import external_data_helper, helper, numpy_helper

from .._files import PathLike, read_bytes
from .._text import printable
from ..errors import AscendError

# Sizes, axes and the like must stay constants for torch-mlir, and none is longer than this.
MOST_CONSTANT_ELEMENTS = 256
_GIT_LFS = b"version https://git-lfs"
# What onnx raises for a model that parses, but is damaged.
LIBRARY_ERRORS = (
    UnicodeDecodeError,
    onnx.checker.ValidationError,
    onnx.shape_inference.InferenceError,
)


class ModelError(Exception):
    """Its message lacks only the name of the file."""


def summarise(error: Exception) -> str:
    return textwrap.shorten(str(error), 400) or type(error).__name__


def describe(node: onnx.NodeProto) -> str:
    return f'{node.op_type} in "{node.name}"'


def walk(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """The graph, and the branches and bodies in it."""
    yield graph
    for node in graph.node:
        yield from walk_inside(node)


def walk_inside(node: onnx.NodeProto) -> Iterator[onnx.GraphProto]:
    for attribute in node.attribute:
        if attribute.HasField("g"):
            yield from walk(attribute.g)


def replace(field: Any, items: list[Any]) -> None:
    """Protobuf's lists cannot be assigned to."""
    del field[:]
    field.extend(items)


def load(path: PathLike) -> onnx.ModelProto:
    """Without its external data. Every node gets a name, for its location."""
    data = read_bytes(path)
    if data.startswith(_GIT_LFS):
        raise ModelError("this is a Git LFS pointer, not the model; fetch it with `git lfs pull`")
    try:
        model = onnx.load_model_from_string(data)
    except DecodeError:
        model = onnx.ModelProto()
    if not model.graph.output or not model.opset_import:
        raise ModelError(
            f"these {len(data):,} bytes are not an ONNX model, or only the start of one; "
            "export or download it again"
        )
    if model.graph.sparse_initializer:
        name = model.graph.sparse_initializer[0].values.name
        raise ModelError(f'the initialiser "{name}" is sparse; export the model with dense ones')
    for each in model.opset_import:
        each.domain = "" if each.domain == "ai.onnx" else each.domain
    if model.functions:
        model = onnx.inliner.inline_local_functions(model)
    for graph in walk(model.graph):
        for node in graph.node:
            node.domain = "" if node.domain == "ai.onnx" else node.domain
            node.name = node.name or next(iter(node.output), "")
    # Old exporters list initialisers among the inputs too.
    initialised = {tensor.name for tensor in model.graph.initializer}
    replace(model.graph.input, [each for each in model.graph.input if each.name not in initialised])
    return model


@dataclass(frozen=True)
class Weight:
    """`folder` is where its external data is, if it has any."""

    tensor: onnx.TensorProto
    folder: str

    def read(self) -> NDArray[Any]:
        try:
            return _read(self.tensor, self.folder)
        except ModelError as error:
            raise AscendError(printable(str(error))) from error


def _read(tensor: onnx.TensorProto, folder: str) -> NDArray[Any]:
    where = "the model"
    try:
        if external_data_helper.uses_external_data(tensor):
            where = os.path.join(folder, external_data_helper.ExternalDataInfo(tensor).location)
        array: NDArray[Any] = numpy_helper.to_array(tensor, folder)
    except (OSError, ValueError, TypeError, KeyError, onnx.checker.ValidationError) as error:
        raise ModelError(
            f'cannot read "{tensor.name}" from {where}: {summarise(error)}; '
            "put a whole copy of that file there"
        ) from error
    return array


def take_weights(model: onnx.ModelProto, folder: str) -> list[Weight]:
    """Makes an input of each large constant, and brings the data of the others into the model."""
    weights = []

    def take(tensor: onnx.TensorProto) -> bool:
        if math.prod(tensor.dims) <= MOST_CONSTANT_ELEMENTS:
            # torch-mlir reads raw data of every type, but only some of the other encodings.
            tensor.CopyFrom(numpy_helper.from_array(_read(tensor, folder), tensor.name))
            return False
        weights.append(Weight(tensor, folder))
        model.graph.input.append(
            helper.make_tensor_value_info(tensor.name, tensor.data_type, tensor.dims)
        )
        return True

    names = {each.name for each in model.graph.input}
    for graph in reversed(list(walk(model.graph))):
        tensors = list(graph.initializer)
        for index, node in reversed(list(enumerate(graph.node))):
            if node.op_type == "Constant" and node.output and _has_tensor(node):
                node.attribute[0].t.name = node.output[0]
                tensors.append(node.attribute[0].t)
                del graph.node[index]
        # Two branches may use one name, which the arguments cannot.
        kept = [tensor for tensor in tensors if tensor.name in names or not take(tensor)]
        names.update(weight.tensor.name for weight in weights)
        replace(graph.initializer, kept)
    return weights


def _has_tensor(node: onnx.NodeProto) -> bool:
    return len(node.attribute) == 1 and bool(node.attribute[0].HasField("t"))
