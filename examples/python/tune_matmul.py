"""Ranks tilings of a matmul, and checks on the CPU that the fastest computes the product."""

import ascend_mlir
import numpy as np

MATMUL = """
func.func @matmul(%a: tensor<256x128xf16>, %b: tensor<128x512xf16>) -> tensor<256x512xf16> {
  %zero = arith.constant dense<0.0> : tensor<256x512xf16>
  %c = linalg.matmul ins(%a, %b : tensor<256x128xf16>, tensor<128x512xf16>)
                     outs(%zero : tensor<256x512xf16>) -> tensor<256x512xf16>
  return %c : tensor<256x512xf16>
}
"""

trials = ascend_mlir.sweep(MATMUL, {"tm": [64, 128, 256], "tn": [128, 256]}, soc="910B4")
print(trials)

generator = np.random.default_rng(0)
a = generator.uniform(-1, 1, (256, 128)).astype(np.float16)
b = generator.uniform(-1, 1, (128, 512)).astype(np.float16)
[c] = ascend_mlir.run(MATMUL, a, b, soc="910B4", tiling=trials.best.tiling)
np.testing.assert_allclose(c, a.astype(np.float32) @ b, atol=0.02)
print(f"{trials.best.tiling} computes the product")
