"""Compares estimates of repeated work with those that share nothing."""

import json
import os
import pty
import subprocess
from pathlib import Path

from model import near, request, run_tests


def write_layers(count, size):
    """The third layer's constant differs, and the fourth multiplies its input by itself."""
    tensor = f"tensor<{size}x{size}xf16>"
    weights = "".join(f", %w{n}: {tensor}" for n in range(count))
    lines = [f"func.func @layers(%x0: {tensor}{weights}) -> {tensor} {{"]
    for n in range(count):
        lines += [
            f"%c{n} = arith.constant dense<{0.25 if n == 2 else 0.5}> : {tensor}",
            f"%p{n} = ascend.matmul %x{n}, %{'x' if n == 3 else 'w'}{n}"
            f" : {tensor}, {tensor} -> {tensor}",
            f"%s{n} = arith.mulf %p{n}, %c{n} : {tensor}",
            f"%x{n + 1} = math.tanh %s{n} : {tensor}",
        ]
    path = Path(f"layers{size}.mlir")
    path.write_text("\n".join([*lines, f"return %x{count} : {tensor}", "}"]))
    return path


def estimate(path, *passes, options=""):
    command = ["ascend-opt", path, *passes, f"--estimate-latency=report=r.json {options}"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    (function,) = json.loads(Path("r.json").read_text())["functions"]
    return function, done.stdout


def test_sharing_changes_no_time_and_no_name():
    # Together, the weights are three times the size of L2.
    path = write_layers(36, 2048)
    shared, annotated = estimate(path, options="soc=910B4")
    apart, _ = estimate(path, "--ascend-lower=soc=910B4")
    for key in ("name", "location", "pipeline_us", "roofline_us"):
        assert [k[key] for k in shared["kernels"]] == [k[key] for k in apart["kernels"]], key
    assert shared["peak_memory_bytes"] == apart["peak_memory_bytes"]
    assert all("ascend.latency" in line for line in annotated.splitlines() if "matmul" in line)


def test_l2_is_followed_through_launches_that_are_not_simulated():
    path = write_layers(36, 2048)
    folded, _ = estimate(path, options="soc=910B4 fuse=false")
    exact, _ = estimate(path, options="soc=910B4 fuse=false exact=true")
    for ours, theirs in zip(folded["kernels"], exact["kernels"], strict=True):
        assert near(ours["pipeline_us"], theirs["pipeline_us"], 0.03), ours["name"]
    assert near(folded["pipeline_us"], exact["pipeline_us"], 0.01)
    distinct = {kernel["pipeline_us"] for kernel in folded["kernels"]}
    assert len(distinct) < len(folded["kernels"]) / 3


def test_copies_of_a_launch_compute_their_own_values():
    subprocess.run(["ascend-run", write_layers(6, 48), "--compare"], check=True)


def test_a_long_chain_becomes_a_few_kernels():
    tensor = "tensor<64x512xf32>"
    lines = [f"func.func @chain(%v0: {tensor}, %other: {tensor}) -> {tensor} {{"]
    for n in range(300):
        op = f"arith.maximumf %v{n}, %other" if n % 2 else f"arith.negf %v{n}"
        lines.append(f"%v{n + 1} = {op} : {tensor}")
    Path("chain.mlir").write_text("\n".join([*lines, f"return %v300 : {tensor}", "}"]))
    assert 1 < len(estimate("chain.mlir")[0]["kernels"]) <= 10
    subprocess.run(["ascend-run", "chain.mlir", "--compare"], check=True)


def test_long_work_shows_progress_on_a_terminal():
    slow = request("MatMul", [[4096, 4096], [4096, 4096]], tiling="exhaustive")
    Path("slow.json").write_text(json.dumps([slow] * 1000))
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        ["ascend-model", "-i", "slow.json", "--jobs=1"], stderr=theirs
    ) as process:
        os.close(theirs)
        line = os.read(ours, 1000).decode()
        process.kill()
    assert "estimating: " in line and " of 1000" in line, line


run_tests(globals())
