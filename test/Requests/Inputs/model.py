"""Runs ascend-model for the tests of this folder."""

import json
import math
import subprocess
import sys
import traceback


def request(op, shapes, types="FLOAT16", *, out=None, out_types=None, keys=None, **extra):
    """Keywords go under extra_param, and `keys` beside it."""
    entries = {"op_name": op, "input_shapes": shapes, "input_precision": types}
    entries |= {"output_shapes": out, "output_precision": out_types, "extra_param": extra or None}
    return {key: value for key, value in entries.items() if value is not None} | (keys or {})


def place_inputs(shapes, more, kind="FLOAT16"):
    """Gives shapes and types. `more` has a pair for some positions, and the rest are left out."""
    inputs = {index: (shape, kind) for index, shape in enumerate(shapes)} | more
    pairs = [inputs.get(index, ([], "UNDEFINED")) for index in range(max(inputs) + 1)]
    return [shape for shape, _ in pairs], [kind for _, kind in pairs]


def call(*arguments, text=""):
    done = subprocess.run(
        ["ascend-model", *map(str, arguments)],
        input=text,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )
    assert done.returncode in (0, 1), f"it crashed: {done.stderr}"
    return done


def ask(requests, *arguments, soc="910B1"):
    """Gives the results in order, once the exit status is seen to agree with them."""
    done = call(*arguments, "-i", "-", *(["-s", soc] if soc else []), text=json.dumps(requests))
    results = json.loads(done.stdout)
    assert list(results) == [f"OP_{index}" for index in range(len(requests))]
    assert done.returncode == any("error" in result for result in results.values())
    return list(results.values())


def answer(requests, *arguments, soc="910B1"):
    """The same, for requests that must all succeed."""
    results = ask(requests, *arguments, soc=soc)
    failed = [
        (r["error"], asked) for r, asked in zip(results, requests, strict=True) if "error" in r
    ]
    assert not failed, "\n".join(
        f"{soc}: {error}\n  {json.dumps(asked)}" for error, asked in failed
    )
    return results


def emit(requests, soc="910B1"):
    done = call("-i", "-", "-s", soc, "--emit-mlir", text=json.dumps(requests))
    assert done.returncode == 0, done.stderr
    return done.stdout.split("// -----\n")


def near(a, b, share=1e-4):
    return math.isclose(a, b, rel_tol=share, abs_tol=1e-5)


def run_tests(names):
    """Runs every function named test_*, so that one failure does not hide the next."""
    tests = [test for name, test in names.items() if name.startswith("test_")]
    failed = []
    for test in tests:
        try:
            test()
        except Exception:
            traceback.print_exc()
            failed.append(test.__name__)
    if failed or not tests:
        sys.exit(f"failed: {failed}")
