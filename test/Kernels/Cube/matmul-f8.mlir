// Only the 950 multiplies 8-bit floats.

// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="soc=950PR report=%t.0.json" -o %t.out
// RUN: %expect %t.0.json -- \
// RUN:   'all([k.kind for k in g.kernels] == ["cube"] * 4 for g in fs)'

// RUN: not ascend-run %s --soc 910B1 2>&1 | FileCheck %s
// CHECK: 910B1 has no Cube mode for f8E4M3FN; chips that do: {{.*}}950PR

func.func @main(%in0: tensor<33x70xf8E4M3FN>, %in1: tensor<70x50xf8E4M3FN>,
    %in2: tensor<70x33xf8E4M3FN>, %in3: tensor<50x70xf8E4M3FN>, %in4: tensor<33x70xf8E5M2>,
    %in5: tensor<70x50xf8E5M2>, %in6: tensor<70x33xf8E5M2>, %in7: tensor<50x70xf8E5M2>)
    -> (tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>) {
  %c0_0_33x50xf32 = arith.constant dense<0.0> : tensor<33x50xf32>
  %e_33x70xf8E4M3FN = tensor.empty() : tensor<33x70xf8E4M3FN>
  %e_70x50xf8E4M3FN = tensor.empty() : tensor<70x50xf8E4M3FN>
  %e_33x70xf8E5M2 = tensor.empty() : tensor<33x70xf8E5M2>
  %e_70x50xf8E5M2 = tensor.empty() : tensor<70x50xf8E5M2>

  // f8E4M3FN.
  %0 = linalg.matmul ins(%in0, %in1 : tensor<33x70xf8E4M3FN>, tensor<70x50xf8E4M3FN>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %1 = linalg.transpose ins(%in2 : tensor<70x33xf8E4M3FN>)
      outs(%e_33x70xf8E4M3FN : tensor<33x70xf8E4M3FN>) permutation = [1, 0]
  %2 = linalg.transpose ins(%in3 : tensor<50x70xf8E4M3FN>)
      outs(%e_70x50xf8E4M3FN : tensor<70x50xf8E4M3FN>) permutation = [1, 0]
  %3 = linalg.matmul ins(%1, %2 : tensor<33x70xf8E4M3FN>, tensor<70x50xf8E4M3FN>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // f8E5M2.
  %4 = linalg.matmul ins(%in4, %in5 : tensor<33x70xf8E5M2>, tensor<70x50xf8E5M2>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %5 = linalg.transpose ins(%in6 : tensor<70x33xf8E5M2>)
      outs(%e_33x70xf8E5M2 : tensor<33x70xf8E5M2>) permutation = [1, 0]
  %6 = linalg.transpose ins(%in7 : tensor<50x70xf8E5M2>)
      outs(%e_70x50xf8E5M2 : tensor<70x50xf8E5M2>) permutation = [1, 0]
  %7 = linalg.matmul ins(%5, %6 : tensor<33x70xf8E5M2>, tensor<70x50xf8E5M2>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  return %0, %3, %4, %7
    : tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>, tensor<33x50xf32>
}
