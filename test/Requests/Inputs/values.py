"""Runs the IR of each case, and compares it with its formula: values.py SCRATCH_PREFIX"""

import json
import re
import subprocess
import sys

import numpy as np
from model import call
from serving_cases import CASES

TOLERANCES = {"BF16": 2**-5, "FLOAT16": 2**-8, "INT8": 2**-8, "INT4": 2**-8}


def make_inputs(case, random):
    shapes, types = case.request["input_shapes"], case.request.get("input_precision")
    types = types if isinstance(types, list) else [types] * len(shapes)
    inputs = []
    for index, (shape, kind) in enumerate([*zip(shapes, types, strict=True), *case.implied]):
        if kind == "BOOL":
            x = random.integers(0, 2, shape).astype(bool)
        elif kind == "INT4":
            x = random.integers(-8, 8, shape)
        elif kind.startswith("INT"):
            x = random.integers(-19, 20, shape)
        else:
            # Exact in every type of float.
            x = random.integers(-64, 65, shape) / 32
        if kind != "UNDEFINED":
            inputs.append(np.asarray(case.data.get(index, np.asarray)(x)))
    return inputs


def check(case, ir, prefix):
    inputs = make_inputs(case, np.random.default_rng(0))
    expected = case.formula(*inputs)
    expected = expected if isinstance(expected, tuple) else (expected,)
    arguments, results = re.search(r"func\.func @\w+\((.*)\) -> (.*)", ir).groups()
    assert results.count("tensor<") == len(expected), results
    with open(f"{prefix}.mlir", "w", encoding="utf-8") as file:
        file.write(ir)
    command = ["ascend-run", f"{prefix}.mlir"]
    stored = case.store(*inputs) if case.store else inputs
    shapes = re.findall(r"tensor<((?:\d+x)*)", arguments)
    for index, (x, sizes) in enumerate(zip(stored, shapes, strict=True)):
        np.save(f"{prefix}.in{index}.npy", x.reshape([int(s) for s in sizes.split("x")[:-1]]))
        command += ["--input", f"{prefix}.in{index}.npy"]
    for index in range(len(expected)):
        command += ["--output", f"{prefix}.out{index}.npy"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr

    text = json.dumps(case.request)
    share = next((share for kind, share in TOLERANCES.items() if f'"{kind}"' in text), 1e-4)
    for index, want in enumerate(expected):
        got = np.load(f"{prefix}.out{index}.npy")
        want = np.asarray(want, float).reshape(got.shape)
        if got.dtype.kind == "f":
            np.testing.assert_allclose(got, want, share, share * np.sqrt((want**2).mean()))
        else:
            # A value that is half way may be rounded to either side.
            rounds = "Quant" in case.request["op_name"]
            np.testing.assert_allclose(got.astype(float), want, 0, int(rounds))
            assert (got != want).mean() < 0.05


# These need several ranks, so test/Execution has their values.
COLLECTIVES = {
    "AllGather",
    "AllReduce",
    "AllToAll",
    "Broadcast",
    "Receive",
    "ReduceScatter",
    "Send",
}


def main():
    listed = {line.split()[0] for line in call("list").stdout.splitlines()}
    untested = (listed - COLLECTIVES) ^ {case.request["op_name"] for case in CASES}
    problems = [f"cases.py and `ascend-model list` differ in {untested}"] if untested else []
    done = call("-i", "-", "--emit-mlir", text=json.dumps([case.request for case in CASES]))
    if done.returncode:
        problems.append(done.stderr)
    for ir in done.stdout.split("// -----\n"):
        case = CASES[int(re.match(r"// OP_(\d+)", ir)[1])]
        try:
            check(case, ir, sys.argv[1])
        except (AssertionError, ValueError) as error:
            problems.append(f"{json.dumps(case.request)}\n{error}")
    sys.exit("\n\n".join(problems) or None)


main()
