// The transposes that split and join the heads become strides of the kernel.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'len(f.kernels) == 1'
// RUN: ascend-opt %s --ascend-fuse --remarks-filter=ascend-fuse 2>&1 | FileCheck %s

// CHECK: fused attention: {{.*}} us as one kernel
// CHECK: ascend.attention

func.func @main(%q: tensor<2x24x3x16xf32>, %k: tensor<2x24x3x16xf32>, %v: tensor<2x24x3x16xf32>)
    -> tensor<2x24x3x16xf32> {
  %empty = tensor.empty() : tensor<2x3x24x16xf32>
  %empty1 = tensor.empty() : tensor<6x16x24xf32>
  %zero = arith.constant dense<0.0> : tensor<6x24x24xf32>
  %empty2 = tensor.empty() : tensor<6x24x24xf32>
  %zero1 = arith.constant dense<0.0> : tensor<6x24x16xf32>
  %empty3 = tensor.empty() : tensor<2x24x3x16xf32>
  %0 = linalg.transpose ins(%q : tensor<2x24x3x16xf32>)
      outs(%empty : tensor<2x3x24x16xf32>) permutation = [0, 2, 1, 3]
  %1 = tensor.collapse_shape %0 [[0, 1], [2], [3]]
      : tensor<2x3x24x16xf32> into tensor<6x24x16xf32>
  %2 = linalg.transpose ins(%k : tensor<2x24x3x16xf32>)
      outs(%empty : tensor<2x3x24x16xf32>) permutation = [0, 2, 1, 3]
  %3 = tensor.collapse_shape %2 [[0, 1], [2], [3]]
      : tensor<2x3x24x16xf32> into tensor<6x24x16xf32>
  %4 = linalg.transpose ins(%v : tensor<2x24x3x16xf32>)
      outs(%empty : tensor<2x3x24x16xf32>) permutation = [0, 2, 1, 3]
  %5 = tensor.collapse_shape %4 [[0, 1], [2], [3]]
      : tensor<2x3x24x16xf32> into tensor<6x24x16xf32>
  %6 = linalg.transpose ins(%3 : tensor<6x24x16xf32>)
      outs(%empty1 : tensor<6x16x24xf32>) permutation = [0, 2, 1]
  %7 = linalg.batch_matmul
      ins(%1, %6 : tensor<6x24x16xf32>, tensor<6x16x24xf32>)
      outs(%zero : tensor<6x24x24xf32>) -> tensor<6x24x24xf32>
  %8 = linalg.softmax dimension(2) ins(%7 : tensor<6x24x24xf32>)
      outs(%empty2 : tensor<6x24x24xf32>) -> tensor<6x24x24xf32>
  %9 = linalg.batch_matmul
      ins(%8, %5 : tensor<6x24x24xf32>, tensor<6x24x16xf32>)
      outs(%zero1 : tensor<6x24x16xf32>) -> tensor<6x24x16xf32>
  %10 = tensor.expand_shape %9 [[0, 1], [2], [3]] output_shape [2, 3, 24, 16]
      : tensor<6x24x16xf32> into tensor<2x3x24x16xf32>
  %11 = linalg.transpose ins(%10 : tensor<2x3x24x16xf32>)
      outs(%empty3 : tensor<2x24x3x16xf32>) permutation = [0, 2, 1, 3]
  return %11 : tensor<2x24x3x16xf32>
}
