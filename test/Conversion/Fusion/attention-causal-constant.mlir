// A triangular constant is a causal mask.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'len(f.kernels) == 1'
// RUN: ascend-opt %s --ascend-fuse --remarks-filter=ascend-fuse 2>&1 | FileCheck %s

// CHECK: fused attention: {{.*}} us as one kernel
// CHECK: ascend.attention {{.*}}{causal,

#bij_bij = affine_map<(b, i, j) -> (b, i, j)>
#bij_ij = affine_map<(b, i, j) -> (i, j)>

func.func @main(%q: tensor<2x6x16xf32>, %k: tensor<2x6x16xf32>, %v: tensor<2x6x16xf32>)
    -> tensor<2x6x16xf32> {
  %mask = arith.constant dense<[
    [0.0, -1.0e9, -1.0e9, -1.0e9, -1.0e9, -1.0e9],
    [0.0, 0.0, -1.0e9, -1.0e9, -1.0e9, -1.0e9],
    [0.0, 0.0, 0.0, -1.0e9, -1.0e9, -1.0e9],
    [0.0, 0.0, 0.0, 0.0, -1.0e9, -1.0e9],
    [0.0, 0.0, 0.0, 0.0, 0.0, -1.0e9],
    [0.0, 0.0, 0.0, 0.0, 0.0, 0.0]]> : tensor<6x6xf32>
  %empty = tensor.empty() : tensor<2x16x6xf32>
  %zero = arith.constant dense<0.0> : tensor<2x6x6xf32>
  %empty1 = tensor.empty() : tensor<2x6x6xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x6x16xf32>
  %0 = linalg.transpose ins(%k : tensor<2x6x16xf32>)
      outs(%empty : tensor<2x16x6xf32>) permutation = [0, 2, 1]
  %1 = linalg.batch_matmul
      ins(%q, %0 : tensor<2x6x16xf32>, tensor<2x16x6xf32>)
      outs(%zero : tensor<2x6x6xf32>) -> tensor<2x6x6xf32>
  %2 = linalg.generic {indexing_maps = [#bij_bij, #bij_ij, #bij_bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%1, %mask : tensor<2x6x6xf32>, tensor<6x6xf32>) outs(%empty1 : tensor<2x6x6xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x6x6xf32>
  %3 = linalg.softmax dimension(2) ins(%2 : tensor<2x6x6xf32>)
      outs(%empty1 : tensor<2x6x6xf32>) -> tensor<2x6x6xf32>
  %4 = linalg.batch_matmul
      ins(%3, %v : tensor<2x6x6xf32>, tensor<2x6x16xf32>)
      outs(%zero1 : tensor<2x6x16xf32>) -> tensor<2x6x16xf32>
  return %4 : tensor<2x6x16xf32>
}
