"""From an ONNX model of static sizes to linalg on tensors, with the names of nodes as locations."""

from __future__ import annotations

import onnx
import onnx.inliner
import onnx.version_converter
from torch_mlir import ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras import onnx_importer

from .._torch_mlir import LoweringError, lower_to_linalg, mark_weights
from ._folding import fold
from ._model import ModelError, summarise

# torch-mlir knows many ops only in their newer forms.
_LEAST_OPSET = 19
# torch-mlir lacks these, so they are replaced with ONNX's own definitions.
_EXPANDED = ("Attention", "RMSNormalization", "RotaryEmbedding", "Swish")


def _expand(model: onnx.ModelProto) -> onnx.ModelProto:
    # The inliner does not look at initialisers for their types.
    model.graph.value_info.extend(
        onnx.helper.make_tensor_value_info(each.name, each.data_type, each.dims)
        for each in model.graph.initializer
    )
    try:
        return onnx.inliner.inline_selected_functions(
            model, [("", name) for name in _EXPANDED], inline_schema_functions=True
        )
    except RuntimeError as error:
        raise ModelError(
            f"cannot expand one of {', '.join(_EXPANDED)}: {summarise(error)}; "
            "export the model with opset 22 or earlier"
        ) from error


def simplify(model: onnx.ModelProto, inputs: int) -> onnx.ModelProto:
    """The arguments after the first `inputs` are dropped if nothing reads them."""
    # The version converter needs the ranks, and adds more arithmetic on sizes.
    fold(model, inputs)
    version = next((each.version for each in model.opset_import if not each.domain), _LEAST_OPSET)
    if version < _LEAST_OPSET:
        # Before this version, every initialiser had to be an input.
        model.ir_version = max(model.ir_version, 4)
        try:
            model = onnx.version_converter.convert_version(model, _LEAST_OPSET)
        except (RuntimeError, onnx.version_converter.ConvertError) as error:
            raise ModelError(
                f"cannot convert it from opset {version}: {summarise(error)}; "
                f"export it with opset {_LEAST_OPSET} or later"
            ) from error
        fold(model, inputs)
    if any(node.op_type in _EXPANDED for node in model.graph.node):
        model = _expand(model)
        fold(model, inputs)
    # For the types inside branches and bodies.
    return onnx.shape_inference.infer_shapes(model)


def to_linalg(model: onnx.ModelProto, inputs: int) -> str:
    """The arguments after the first `inputs` are marked as weights."""
    model.graph.name = "main"
    with ir.Context() as context, ir.Location.unknown():
        torch_dialect.register_dialect(context)
        try:
            info = onnx_importer.ModelInfo(model)
            module = info.create_module(context).operation
            onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
            mark_weights(module.regions[0].blocks[0].operations[0], inputs)
            return lower_to_linalg(module, "torch-onnx-to-torch-backend-pipeline")
        except (onnx_importer.OnnxImportError, ir.MLIRError, LoweringError) as error:
            raise ModelError(
                f"{summarise(error)}; replace that part of the model, or cut it out, as with "
                "onnx.utils.extract_model"
            ) from error
