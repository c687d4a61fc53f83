// Other epilogues run on the Vector cores of a mixed kernel.

// RUN: ascend-run %s --compare --soc %inputs/slow-launch-910B.json
// RUN: ascend-run %s --compare --soc %inputs/slow-launch.json

// The product goes through a workspace in GM on the 910B, and straight to UB on the 950.
// RUN: ascend-opt %s --estimate-latency="soc=%inputs/slow-launch-910B.json report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="soc=%inputs/slow-launch.json report=%t.1.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- \
// RUN:   'all([k.kind for k in g.kernels] == ["mixed"] for g in fs)' \
// RUN:   '[hasattr(k.bytes, "L0C_2_GM") for k in ks] == [True, False]' \
// RUN:   '[hasattr(k.bytes, "L0C_2_UB") for k in ks] == [False, True]'

func.func @main(%in0: tensor<500x64xf16>, %in1: tensor<64x520xf16>, %in2: tensor<500x520xf32>)
    -> (tensor<500x520xf32>) {
  %c0_0_500x520xf32 = arith.constant dense<0.0> : tensor<500x520xf32>

  // Tanh and a residual.
  %0 = linalg.matmul ins(%in0, %in1 : tensor<500x64xf16>, tensor<64x520xf16>)
      outs(%c0_0_500x520xf32 : tensor<500x520xf32>) -> tensor<500x520xf32>
  %1 = math.tanh %0 : tensor<500x520xf32>
  %2 = arith.addf %1, %in2 : tensor<500x520xf32>

  return %2
    : tensor<500x520xf32>
}
