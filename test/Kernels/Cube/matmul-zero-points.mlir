// Zero points become corrections to a product of bytes on the Cube unit.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="soc=910B1 report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="soc=950PR report=%t.1.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- \
// RUN:   'all(sum(k.macs for k in g.kernels if k.kind != "vector") == 6 * 33 * 70 * 50 for g in fs)'

func.func @main(%in0: tensor<33x70xi8>, %in1: tensor<70x50xi8>, %in2: tensor<2x33x70xi8>,
    %in3: tensor<2x70x50xi8>)
    -> (tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xi32>,
    tensor<2x33x50xi32>) {
  %s0_i32 = arith.constant 0 : i32
  %c0_33x50xi32 = arith.constant dense<0> : tensor<33x50xi32>
  %sm128_i32 = arith.constant -128 : i32
  %s5_i32 = arith.constant 5 : i32
  %s3_i32 = arith.constant 3 : i32
  %sm7_i32 = arith.constant -7 : i32
  %c0_2x33x50xi32 = arith.constant dense<0> : tensor<2x33x50xi32>

  // Zero points 0 and 0.
  %0 = linalg.quantized_matmul ins(%in0, %in1, %s0_i32, %s0_i32 : tensor<33x70xi8>, tensor<70x50xi8>, i32, i32)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>

  // Zero points -128 and 0.
  %1 = linalg.quantized_matmul ins(%in0, %in1, %sm128_i32, %s0_i32 : tensor<33x70xi8>, tensor<70x50xi8>, i32, i32)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>

  // Zero points 0 and 5.
  %2 = linalg.quantized_matmul ins(%in0, %in1, %s0_i32, %s5_i32 : tensor<33x70xi8>, tensor<70x50xi8>, i32, i32)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>

  // Zero points 3 and -7.
  %3 = linalg.quantized_matmul ins(%in0, %in1, %s3_i32, %sm7_i32 : tensor<33x70xi8>, tensor<70x50xi8>, i32, i32)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>

  // A batch.
  %4 = linalg.quantized_batch_matmul ins(%in2, %in3, %s3_i32, %sm7_i32 : tensor<2x33x70xi8>, tensor<2x70x50xi8>, i32, i32)
      outs(%c0_2x33x50xi32 : tensor<2x33x50xi32>) -> tensor<2x33x50xi32>

  return %0, %1, %2, %3, %4
    : tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xi32>, tensor<33x50xi32>,
    tensor<2x33x50xi32>
}
