// A softmax over the queries is not attention.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --ascend-fuse | FileCheck %s

// CHECK-NOT: ascend.attention
// CHECK: ascend.matmul
// CHECK-NOT: ascend.attention
// CHECK: ascend.matmul
// CHECK-NOT: ascend.attention

func.func @main(%q: tensor<2x32x16xf32>, %k: tensor<2x32x16xf32>, %v: tensor<2x32x16xf32>)
    -> tensor<2x32x16xf32> {
  %empty = tensor.empty() : tensor<2x16x32xf32>
  %zero = arith.constant dense<0.0> : tensor<2x32x32xf32>
  %empty1 = tensor.empty() : tensor<2x32x32xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x32x16xf32>
  %0 = linalg.transpose ins(%k : tensor<2x32x16xf32>)
      outs(%empty : tensor<2x16x32xf32>) permutation = [0, 2, 1]
  %1 = linalg.batch_matmul
      ins(%q, %0 : tensor<2x32x16xf32>, tensor<2x16x32xf32>)
      outs(%zero : tensor<2x32x32xf32>) -> tensor<2x32x32xf32>
  %2 = linalg.softmax dimension(1) ins(%1 : tensor<2x32x32xf32>)
      outs(%empty1 : tensor<2x32x32xf32>) -> tensor<2x32x32xf32>
  %3 = linalg.batch_matmul
      ins(%2, %v : tensor<2x32x32xf32>, tensor<2x32x16xf32>)
      outs(%zero1 : tensor<2x32x16xf32>) -> tensor<2x32x16xf32>
  return %3 : tensor<2x32x16xf32>
}
