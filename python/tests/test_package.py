"""Importing the package, and its command-line tools."""

import subprocess
import sys

import ascend_mlir
import pytest
from ascend_mlir import _tools
from samples import ADD


def run_python(
    code: str, *arguments: str, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, input=stdin, capture_output=True, check=False)


def run_tool(name: str, *arguments: str, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    return run_python(f"from ascend_mlir._tools import {name}; {name}()", *arguments, stdin=stdin)


def test_public_names() -> None:
    assert set(ascend_mlir.__all__) <= set(dir(ascend_mlir))
    assert all(getattr(ascend_mlir, name) for name in ascend_mlir.__all__)
    assert not hasattr(ascend_mlir, "nothing")


def test_the_extension_is_needed_only_when_it_is_used() -> None:
    done = run_python(
        "import sys; sys.modules['ascend_mlir._core'] = None\n"
        "import ascend_mlir, ascend_mlir.calibration.measurements\n"
        "print(ascend_mlir.__version__, 'numpy' in sys.modules)\n"
        "ascend_mlir.estimate('')"
    )
    assert done.stdout == b"0+unbuilt False\n"
    assert b"ImportError: this needs the compiled part" in done.stderr


@pytest.mark.parametrize(
    "name",
    [
        "ascend_opt",
        "ascend_run",
        "ascend_model",
        "ascend_llm",
        "ascend_compare",
        "ascend_lsp_server",
    ],
)
def test_each_tool_gets_its_arguments_and_gives_its_status(name: str) -> None:
    done = run_tool(name, "--no-such-flag")
    assert done.returncode > 0 and b"no-such-flag" in done.stderr
    assert b"Traceback" not in done.stderr


def test_bytecode_from_ascend_opt_is_a_source() -> None:
    bytecode = run_tool("ascend_opt", "--emit-bytecode", stdin=ADD.encode()).stdout
    assert bytecode.startswith(b"ML\xefR")
    assert ascend_mlir.estimate(bytecode).pipeline_us == ascend_mlir.estimate(ADD).pipeline_us


def test_a_missing_tool_is_named(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(_tools, "package_folders", [])
    with pytest.raises(SystemExit, match="lacks bin/ascend-opt"):
        _tools.ascend_opt()
