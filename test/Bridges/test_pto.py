"""Has PTO's own headers judge what ascend-translate writes. ./dev test-bridges runs this."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from instructions import CASES, INSTRUCTIONS

HERE = Path(__file__).parent
EXAMPLES = HERE.parent.parent / "examples"
COMPILER = ["clang++", "-std=c++20", "-w", "-I" + os.environ["PTO_INCLUDE"]]
AS_SIMULATOR = ["-D__CPU_SIM", "-pthread"]
AS_910B = ["-D__COSTMODEL", "-D__NPU_ARCH__=2201", "-DPTO_COMM_NOT_SUPPORTED", "-fsyntax-only"]
FIRST_SEED = int(os.environ.get("ASCEND_PROPERTY_SEED", "1"))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("ASCEND_PROPERTY_CASES", "6")))
KINDS = [
    *("matmul", "epilogue", "quantized", "elementwise", "reduction", "normalization"),
    *("movement", "convolution", "windows", "attention"),
]


def call(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)


def succeed(*command):
    done = call(*command)
    errors = [line for line in done.stderr.splitlines() if "error" in line]
    assert done.returncode == 0, "\n".join(errors[:5]) or done.stderr[-2000:]
    return done.stdout


def simulate(code, source, options, folder):
    """Runs `code` on PTO's simulator, and has it compare its results with ascend-run's."""
    inputs, outputs = (
        [folder / f"{role}{number}.npy" for number in range(code.count(f"program.{role}.push"))]
        for role in ("inputs", "outputs")
    )
    assert outputs

    def each(option, files):
        return [word for file in files for word in (option, file)]

    succeed("ascend-run", source, *options, *each("--save-input", inputs))
    succeed(
        "ascend-run", folder / "tile.mlir", *each("--input", inputs), *each("--output", outputs)
    )
    (folder / "simulated.cpp").write_text(code, encoding="utf-8")
    succeed(*COMPILER, *AS_SIMULATOR, folder / "simulated.cpp", "-o", folder / "simulated")
    return call(folder / "simulated", *each("--input", inputs), *each("--expect", outputs))


def compile_for_910b(code, folder, headers=("-include", HERE / "rest_of_910b.inc")):
    (folder / "910b.cpp").write_text(code, encoding="utf-8")
    return call(*COMPILER, *AS_910B, *headers, folder / "910b.cpp")


def translate(source, folder, *options):
    saving = ["--save-ir", folder / "tile.mlir"]
    done = call("ascend-translate", "--to-pto", "--host", source, *saving, *options)
    if "PTO stores no strips of this width" in done.stderr:
        pytest.skip("an i8 convolution that leaves i32 in NC1HWC0")
    assert done.returncode == 0, done.stderr[:2000]
    return done.stdout


def check(source, soc, folder, *options, inputs=()):
    options = ["--soc", soc, *options]
    code = translate(source, folder, *options)
    if soc.startswith("910"):
        done = compile_for_910b(code, folder)
        assert done.returncode == 0, re.findall(".*error.*", done.stderr)[:5]
    for number, array in enumerate(inputs):
        np.save(folder / f"given{number}.npy", array)
        options += ["--input", folder / f"given{number}.npy"]
    done = simulate(code, source, options, folder)
    assert done.returncode == 0, done.stderr[-2000:]


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("kind", KINDS)
def test_random_model(kind, seed, tmp_path):
    model = json.loads(succeed("PrintRandomModel", kind, str(seed)))
    source = tmp_path / "model.mlir"
    tiling = ["--tiling", model["tiling"]] if model["tiling"] else []
    text, precision = model["text"], model["precision"]
    if "bf16" in text + precision:
        source.write_text(text, encoding="utf-8")
        code = translate(source, tmp_path, *tiling, "--precision=" + precision)
        done = compile_for_910b(code, tmp_path)
        assert done.returncode == 0, re.findall(".*error.*", done.stderr)[:5]
    # The simulator has no bf16, and this PTO no hf32.
    source.write_text(text.replace("bf16", "f16"), encoding="utf-8")
    precision = {"bf16": "f16", "hf32": ""}.get(precision, precision)
    check(
        source, "950PR" if seed % 3 == 0 else "910B1", tmp_path, *tiling, "--precision=" + precision
    )


@pytest.mark.parametrize("name", ["add_double", "mixed_bias"])
def test_example(name, tmp_path):
    check(EXAMPLES / f"{name}.mlir", "910B1", tmp_path)


@pytest.mark.parametrize(
    "name", re.findall(r"func.func @(\w+)", INSTRUCTIONS.read_text(encoding="utf-8"))
)
@pytest.mark.parametrize("soc", ["910B1", "950PR"])
def test_instruction(name, soc, tmp_path):
    source = tmp_path / "finished.mlir"
    passes = [f"--ascend-plan-memory=soc={soc}", "--ascend-insert-sync"]
    succeed("ascend-opt", INSTRUCTIONS, *passes, "-o", source)
    # The simulator rounds an fma twice, which the data of that case is made to show.
    inputs = [] if name == "fma" else CASES[name]()[0]
    check(source, soc, tmp_path, "--entry", name, inputs=inputs)


def test_simulator_finds_a_wrong_kernel(tmp_path):
    source = EXAMPLES / "add_double.mlir"
    done = simulate(translate(source, tmp_path).replace("TADD(", "TSUB("), source, [], tmp_path)
    assert done.returncode == 1 and "MISMATCH" in done.stderr


def test_910b_mode_refuses_what_the_chip_lacks(tmp_path):
    code = translate(EXAMPLES / "add_double.mlir", tmp_path)
    code = re.sub(r"\b(Ub<|Gm<|__gm__ |\()float\b(?= \*|[,>])", r"\1int8_t", code)
    assert "TADD" in "".join(
        re.findall(".*static assertion.*", compile_for_910b(code, tmp_path).stderr)
    )


@pytest.mark.parametrize("name", ["rows", "margins", "pitch", "tight"])
def test_expansion(name, tmp_path):
    check(HERE.parent / "Transforms" / "expand.mlir", "910B1", tmp_path, "--entry", name)


def test_calls_that_910b_mode_leaves_out(tmp_path):
    code = translate(EXAMPLES / "add_double.mlir", tmp_path).replace("TADD(", "TAND(")
    assert compile_for_910b(code, tmp_path, headers=()).returncode == 0
    # With the chip's own header, a TAND of floats is refused.
    assert "static assertion" in compile_for_910b(code, tmp_path).stderr
