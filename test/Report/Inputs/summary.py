"""What every report says of the whole: summary.py SCRATCH_FOLDER EXAMPLES"""

import json
import math
import re
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2] / "Requests" / "Inputs"))
from model import run_tests

FOLDER, EXAMPLES = Path(sys.argv[1]), Path(sys.argv[2])
LAYERS = 24
X, WIDE = "tensor<64x256xf16>", "tensor<64x1024xf16>"


def multiply(name, x, weights, k, n):
    result = f"tensor<64x{n}xf16>"
    return (
        f"  %z{name} = arith.constant dense<0.0> : {result}\n"
        f"  %{name} = linalg.matmul ins(%{x}, %{weights} : tensor<64x{k}xf16>, tensor<{k}x{n}xf16>)"
        f" outs(%z{name} : {result}) -> {result}\n"
    )


def write_layers():
    """Many small products, and one that is slower than each of them."""
    weights = "".join(f", %w{i}: tensor<256x256xf16> {{ascend.weight}}" for i in range(LAYERS))
    text = f"func.func @f(%x0: {X}, %head: tensor<256x1024xf16> {{ascend.weight}}{weights})"
    text += f" -> {WIDE} {{\n"
    text += "".join(multiply(f"x{i + 1}", f"x{i}", f"w{i}", 256, 256) for i in range(LAYERS))
    return text + multiply("y", f"x{LAYERS}", "head", 256, 1024) + f"  return %y : {WIDE}\n}}\n"


def estimate(source, options="", name="report.json"):
    """Gives the report and the table."""
    path = FOLDER / name
    done = subprocess.run(
        ["ascend-opt", f"--estimate-latency=table=true report={path} {options}"],
        input=source,
        capture_output=True,
        text=True,
        check=True,
    )
    return json.loads(path.read_text()), done.stderr


def test_groups():
    report, table = estimate(write_layers())
    (function,) = report["functions"]
    layers, head = function["groups"]
    assert (layers["count"], layers["shapes"], layers["types"]) == (
        LAYERS,
        "64x256, 256x256",
        "f16",
    )
    assert (head["count"], head["shapes"]) == (1, "64x256, 256x1024")
    assert layers["location"].startswith("<stdin>:3:")
    own = [function["kernels"][index] for index in layers["kernels"]]
    assert max(kernel["pipeline_us"] for kernel in own) < head["pipeline_us"]
    assert math.isclose(layers["pipeline_us"], sum(k["pipeline_us"] for k in own), abs_tol=1e-3)
    assert math.isclose(layers["share"] + head["share"], 1, abs_tol=1e-5)
    rows = table.splitlines()
    share = f"{layers['share']:.1%}"
    assert re.match(rf"  matmul +{LAYERS} .* {share} .* f16 +64x256, 256x256 +<stdin>:3:", rows[2])
    assert rows[4].split()[0] == "total"


def test_question():
    options = {"tiling": "vendor,tm:64", "fuse": "false", "l2": "warm", "precision": "bf16"}
    typed = " ".join(f"{name}={value}" for name, value in options.items())
    report, table = estimate(write_layers(), typed)
    assert report["options"] == options
    assert table.splitlines()[-1] == f"ascend-mlir {report['version']} with {typed}"
    version = subprocess.check_output(["ascend-opt", "--version"], text=True)
    assert report["version"] in version


def test_the_stated_options_can_be_typed():
    first, _ = estimate(write_layers())
    assert first["options"] == {
        "tiling": "best",
        "fuse": "true",
        "l2": "cold",
        "precision": "source",
    }
    typed = " ".join(f"{name}={value}" for name, value in first["options"].items())
    assert estimate(write_layers(), typed)[0] == first


def test_memory():
    (function,) = estimate(write_layers())[0]["functions"]
    memory = function["memory"]
    assert memory["weights_bytes"] == 2 * 256 * (LAYERS * 256 + 1024)
    assert memory["arguments_bytes"] == 2 * 64 * (256 + 1024)
    assert memory["workspace_bytes"] >= 2 * 2 * 64 * 256
    assert sum(memory.values()) == function["peak_memory_bytes"]


GATHER = """
func.func @f(%table: tensor<1x4096x256xf16>, %rows: tensor<1x512xi32>) -> tensor<1x512x256xf16> {
  %y = tosa.gather %table, %rows
      : (tensor<1x4096x256xf16>, tensor<1x512xi32>) -> tensor<1x512x256xf16>
  return %y : tensor<1x512x256xf16>
}
"""


def get_trust(source, options=""):
    report, table = estimate(source, options)
    function = report["functions"][0]
    assert f"never checked against a board: {function['unvalidated_share']:.0%} of" in table
    return function["typical_error"], function["unvalidated_share"]


def test_trust():
    error, share = get_trust(write_layers())
    assert 0.02 < error < 0.2
    assert share == 0
    assert get_trust(write_layers(), "soc=950DT") == (error, 1)
    assert get_trust(GATHER) == (None, 1)
    by_hand, share = get_trust((EXAMPLES / "add_double.mlir").read_text())
    assert by_hand > 0
    assert share == 0


def test_only_measured_links_are_validated():
    source = (EXAMPLES / "tensor_parallel.mlir").read_text()
    function = estimate(source, "ranks=8 soc=910B1")[0]["functions"][0]
    links = sum(g["share"] for g in function["groups"] if g["kind"] == "collective")
    assert 0 < links <= function["unvalidated_share"] + 1e-5
    assert get_trust(source, "ranks=8 soc=910_9382")[1] < links


SHARDED = """
!x = tensor<512x4096xf16>
!w = tensor<4096x4096xf16>
shard.grid @cards(shape = 4)
func.func private @product(%x: !x, %w: !w) -> !x {
  %zeros = arith.constant dense<0.0> : !x
  %sum = linalg.matmul ins(%x, %w : !x, !w) outs(%zeros : !x) -> !x
  return %sum : !x
}
func.func @layer(%x: !x, %w: !w) -> !x {
  %whole = shard.sharding @cards split_axes = [[]] : !shard.sharding
  %by_rows = shard.sharding @cards split_axes = [[0]] : !shard.sharding
  %part = shard.shard %w to %by_rows : !w
  %sum = call @product(%x, %part) : (!x, !w) -> !x
  %y = shard.shard %sum to %whole : !x
  return %y : !x
}
"""


def test_a_called_function_has_one_cards_share():
    functions = {function["name"]: function for function in estimate(SHARDED)[0]["functions"]}
    called = functions["product"]
    assert (called["internal"], called["ranks"]) == (True, 4)
    assert sum(kernel["macs"] for kernel in called["kernels"]) == 512 * 4096 * 4096 / 4
    assert called["pipeline_us"] == functions["layer"]["pipeline_us"]


def test_comparing_starts_with_the_totals_and_the_groups():
    estimate(write_layers(), name="cold.json")
    estimate(write_layers(), "l2=warm", name="warm.json")
    command = ["ascend-compare", FOLDER / "cold.json", FOLDER / "warm.json"]
    lines = subprocess.check_output(command, text=True).splitlines()
    assert lines[1].startswith("  total, us")
    assert re.match(rf"  matmul +{LAYERS} .* -\d.* 64x256, 256x256$", lines[-3])
    assert lines[-1] == "l2 was 'cold', and is 'warm'"
    assert len(lines) < LAYERS
    (function,) = json.loads(subprocess.check_output([*command, "--json"]))["functions"]
    moves = [group["change_us"] for group in function["groups"]]
    assert math.isclose(sum(moves), function["change_us"], abs_tol=1e-3)


run_tests(globals())
