"""From a graph of ATen ops to linalg on tensors, with the names of modules as locations."""

from __future__ import annotations

import torch
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras import fx_importer

from .._torch_mlir import LoweringError, lower_to_linalg, mark_weights
from ._exported import ExportError
from ._trace import get_module_name

_FRONT_END = (
    "func.func(torch-match-quantized-custom-ops),torchdynamo-export-to-torch-backend-pipeline"
)


class _ModuleLocations(fx_importer.ContextCache):  # type: ignore[misc, unused-ignore]
    def get_node_location(self, node: torch.fx.Node) -> ir.Location:
        if name := get_module_name(node):
            return ir.Location.name(name, context=self._c)
        return ir.Location.unknown(context=self._c)


def to_linalg(graph: torch.fx.GraphModule, inputs: int) -> str:
    """The arguments after the first `inputs` are marked as weights."""
    with ir.Context() as context, ir.Location.unknown():
        torch_dialect.register_dialect(context)
        importer = fx_importer.FxImporter(context=context)
        importer._cc = _ModuleLocations(context, py_attr_tracker=importer._py_attr_tracker)
        function = importer.import_graph_module(graph)
        # As in any exported program, a dynamic size is never a 1 that broadcasts.
        function.attributes["torch.assume_strict_symbolic_shapes"] = ir.UnitAttr.get()
        mark_weights(function, inputs)
        try:
            return lower_to_linalg(importer.module_op, _FRONT_END)
        except LoweringError as error:
            raise ExportError(str(error)) from None
