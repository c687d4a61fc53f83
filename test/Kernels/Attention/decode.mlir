// One query for each head, with grouped heads and several tiles of keys.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'len(f.kernels) == 1'
// RUN: ascend-opt %s --ascend-fuse --remarks-filter=ascend-fuse 2>&1 | FileCheck %s

// CHECK: fused attention: {{.*}} us as one kernel
// CHECK: ascend.attention

func.func @main(%q: tensor<8x1x16xf16>, %k: tensor<2x600x16xf16>, %v: tensor<2x600x16xf16>)
    -> tensor<8x1x16xf16> {
  %empty = tensor.empty() : tensor<2x4x600x16xf16>
  %empty1 = tensor.empty() : tensor<8x16x600xf16>
  %zero = arith.constant dense<0.0> : tensor<8x1x600xf32>
  %cst = arith.constant dense<0.25> : tensor<8x1x600xf32>
  %empty2 = tensor.empty() : tensor<8x1x600xf32>
  %zero1 = arith.constant dense<0.0> : tensor<8x1x16xf32>
  %0 = linalg.broadcast ins(%k : tensor<2x600x16xf16>)
      outs(%empty : tensor<2x4x600x16xf16>) dimensions = [1]
  %1 = tensor.collapse_shape %0 [[0, 1], [2], [3]]
      : tensor<2x4x600x16xf16> into tensor<8x600x16xf16>
  %2 = linalg.broadcast ins(%v : tensor<2x600x16xf16>)
      outs(%empty : tensor<2x4x600x16xf16>) dimensions = [1]
  %3 = tensor.collapse_shape %2 [[0, 1], [2], [3]]
      : tensor<2x4x600x16xf16> into tensor<8x600x16xf16>
  %4 = linalg.transpose ins(%1 : tensor<8x600x16xf16>)
      outs(%empty1 : tensor<8x16x600xf16>) permutation = [0, 2, 1]
  %5 = linalg.batch_matmul
      ins(%q, %4 : tensor<8x1x16xf16>, tensor<8x16x600xf16>)
      outs(%zero : tensor<8x1x600xf32>) -> tensor<8x1x600xf32>
  %6 = arith.mulf %5, %cst : tensor<8x1x600xf32>
  %7 = linalg.softmax dimension(2) ins(%6 : tensor<8x1x600xf32>)
      outs(%empty2 : tensor<8x1x600xf32>) -> tensor<8x1x600xf32>
  %8 = arith.truncf %7 : tensor<8x1x600xf32> to tensor<8x1x600xf16>
  %9 = linalg.batch_matmul
      ins(%8, %3 : tensor<8x1x600xf16>, tensor<8x600x16xf16>)
      outs(%zero1 : tensor<8x1x16xf32>) -> tensor<8x1x16xf32>
  %10 = arith.truncf %9 : tensor<8x1x16xf32> to tensor<8x1x16xf16>
  return %10 : tensor<8x1x16xf16>
}
