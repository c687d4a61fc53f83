"""Runs torch-mlir's passes, for the importers of PyTorch and ONNX. It does not need PyTorch."""

from __future__ import annotations

import io
import re
import subprocess
import textwrap
from pathlib import Path

from torch_mlir import _mlir_libs, ir

# What is left of torch-mlir's own dialects after the pipeline: scatters, sorts and the like.
_FOREIGN = "tm_tensor."
_ERROR = re.compile(r'error: (?:loc\((?P<place>.*?")\): )?(?P<message>.*)')
_CULPRIT = re.compile(r'see current operation: .*?name = "(?P<op>(?:torch|onnx)\.[^"]+)"')


class LoweringError(Exception):
    """torch-mlir refused a module, or crashed on it."""


def mark_weights(function: ir.OpView, inputs: int) -> None:
    """All arguments after the first `inputs`."""
    function.arg_attrs = [
        ir.DictAttr.get({} if index < inputs else {"ascend.weight": ir.UnitAttr.get()})
        for index in range(len(function.arguments))
    ]


def lower_to_linalg(module: ir.Operation, front_end: str) -> str:
    """`front_end` names the passes that bring the module to torch-mlir's backend form."""
    bytecode = io.BytesIO()
    module.write_bytecode(bytecode)
    pipeline = f"builtin.module({front_end},torch-backend-to-linalg-on-tensors-backend-pipeline)"
    text = _run_tool(bytecode.getvalue(), f"--pass-pipeline={pipeline}")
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
        raise LoweringError(f"torch-mlir cannot lower {what}{where}: {reason}")
    first_line = log.strip().partition("\n")[0]
    raise LoweringError(f"torch-mlir-opt crashed with status {result.returncode}: {first_line}")


def _make_foreign_ops_generic(text: str) -> str:
    """No other compiler can parse their custom syntax. This way ours can read them."""
    generic = _run_tool(text.encode(), "--mlir-print-op-generic")
    # The Python bindings do not know the dialect either, so they print all but it as usual.
    with ir.Context() as context:
        context.allow_unregistered_dialects = True
        return str(ir.Module.parse(generic).operation.get_asm(enable_debug_info=True))
