"""From a graph of ATen ops to linalg on tensors, with the names of modules as locations."""

from __future__ import annotations

import io
import re
import subprocess
import textwrap
from pathlib import Path

import torch
from torch_mlir import _mlir_libs, ir
from torch_mlir.dialects import torch as torch_dialect
from torch_mlir.extras import fx_importer

from ._exported import ExportError
from ._trace import get_module_name

_PIPELINE = (
    "builtin.module(func.func(torch-match-quantized-custom-ops),"
    "torchdynamo-export-to-torch-backend-pipeline,"
    "torch-backend-to-linalg-on-tensors-backend-pipeline)"
)
# What is left of torch-mlir's own dialects after the pipeline: scatters, sorts and the like.
_FOREIGN = "tm_tensor."
_ERROR = re.compile(r'error: (?:loc\((?P<place>.*?")\): )?(?P<message>.*)')
_CULPRIT = re.compile(r'see current operation: .*?name = "(?P<op>torch\.[^"]+)"')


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
        function.arg_attrs = [
            ir.DictAttr.get({} if index < inputs else {"ascend.weight": ir.UnitAttr.get()})
            for index in range(len(function.arguments))
        ]
        bytecode = io.BytesIO()
        importer.module_op.write_bytecode(bytecode)
    text = _run_tool(bytecode.getvalue(), f"--pass-pipeline={_PIPELINE}")
    return _make_foreign_ops_generic(text) if f"= {_FOREIGN}" in text else text


def _run_tool(source: bytes, flag: str) -> str:
    """In a process of its own, since torch-mlir's passes can crash on what they do not expect."""
    tool = Path(_mlir_libs.__file__).with_name("torch-mlir-opt")
    command = [str(tool), flag, "--mlir-print-debuginfo"]
    result = subprocess.run(command, input=source, capture_output=True)
    if result.returncode == 0:
        return result.stdout.decode()
    log = result.stderr.decode(errors="replace")
    if error := _ERROR.search(log):
        culprit = _CULPRIT.search(log, error.end())
        what = culprit["op"] if culprit else "an op"
        where = f" in {error['place']}" if error["place"] else ""
        reason = textwrap.shorten(error["message"].partition(": %")[0], 300)
        raise ExportError(f"torch-mlir cannot lower {what}{where}: {reason}")
    first_line = log.strip().partition("\n")[0]
    raise ExportError(f"torch-mlir-opt crashed with status {result.returncode}: {first_line}")


def _make_foreign_ops_generic(text: str) -> str:
    """No other compiler can parse their custom syntax. This way ours can read them."""
    generic = _run_tool(text.encode(), "--mlir-print-op-generic")
    # The Python bindings do not know the dialect either, so they print all but it as usual.
    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        return str(ir.Module.parse(generic).operation.get_asm(enable_debug_info=True))
