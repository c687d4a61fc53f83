"""What a `.onnx` file gets where the extra is not installed."""

import sys

import ascend_mlir
import pytest
from ascend_mlir.onnx.__main__ import main


def test_the_missing_extra_is_named(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(ImportError, match=r"needs onnx and torch-mlir.*\[onnx\]"):
        ascend_mlir.estimate("my model.onnx")
    monkeypatch.setattr(sys, "argv", ["ascend-onnx", "model.onnx"])
    assert main() == 1
    assert capsys.readouterr().err.startswith("error: ascend_mlir.onnx needs onnx")
