"""Small models and measurements that several tests share."""

import json
from functools import cache
from pathlib import Path
from typing import Any

import ascend_mlir

ROOT = Path(__file__).resolve().parents[2]

MATMUL = """
func.func @fc(%a: tensor<64x256xf16>, %b: tensor<256x128xf16>) -> tensor<64x128xf16> {
  %zero = arith.constant dense<0.0> : tensor<64x128xf16>
  %c = linalg.matmul ins(%a, %b : tensor<64x256xf16>, tensor<256x128xf16>)
                     outs(%zero : tensor<64x128xf16>) -> tensor<64x128xf16>
  return %c : tensor<64x128xf16>
}
"""
# Has room for tiles that overflow the accumulator.
LARGE_MATMUL = MATMUL.replace("64x", "512x").replace("x128", "x512")

ADD = """
func.func @add(%a: tensor<4x8xf32>, %b: tensor<4x8xf32>) -> tensor<4x8xf32> {
  %c = arith.addf %a, %b : tensor<4x8xf32>
  return %c : tensor<4x8xf32>
}
"""
DYNAMIC_ADD = ADD.replace("4x8", "?x8")

LOOP = """
func.func @repeat(%x: tensor<64x64xf16>, %n: index) -> tensor<64x64xf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %y = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> tensor<64x64xf16> {
    %e = math.tanh %a : tensor<64x64xf16>
    scf.yield %e : tensor<64x64xf16>
  }
  return %y : tensor<64x64xf16>
}
"""


def add_request(rows: int = 64) -> dict[str, Any]:
    return {"op_name": "Add", "input_shapes": [[rows, 256]] * 2, "input_precision": "FLOAT16"}


@cache
def matmul_report() -> ascend_mlir.Report:
    return ascend_mlir.estimate(MATMUL)


def write_measurements(path: Path, launch_us: float) -> None:
    """Rows as a 910B2 would give them if its launch took so long."""
    board = path.with_name("true-board.json")
    board.write_text(
        json.dumps({"format": 1, "inherits": "910B2", "launch": {"base_us": launch_us}})
    )
    requests = [
        {**add_request(rows), "extra_param": {"tiling": "vendor"}} for rows in range(8, 260, 16)
    ]
    results = ascend_mlir.request_many(requests, soc=board)
    rows = (
        {"soc": "910B2", "request": request, "measured_us": result["latency"]}
        for request, result in zip(requests, results, strict=True)
    )
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
