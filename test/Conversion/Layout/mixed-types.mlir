// C0 changes with the type between two convolutions.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 2'
// RUN: ascend-opt %s --ascend-assign-layouts | FileCheck %s

// CHECK: ascend.conv2d {{.*}} : tensor<1x1x8x8x8xf32>
// CHECK: ascend.conv2d {{.*}} : tensor<1x1x6x6x16xf16>

func.func @main(%x: tensor<1x5x8x8xf32>, %w0: tensor<12x5x3x3xf32> {ascend.weight},
    %w1: tensor<10x12x3x3xf16> {ascend.weight})
    -> tensor<1x10x6x6xf16> {
  %zero = arith.constant dense<0.0> : tensor<1x12x6x6xf32>
  %fill = arith.constant 0.0 : f16
  %zero1 = arith.constant dense<0.0> : tensor<1x10x6x6xf16>
  %0 = linalg.conv_2d_nchw_fchw
      ins(%x, %w0 : tensor<1x5x8x8xf32>, tensor<12x5x3x3xf32>)
      outs(%zero : tensor<1x12x6x6xf32>) -> tensor<1x12x6x6xf32>
  %1 = arith.truncf %0 : tensor<1x12x6x6xf32> to tensor<1x12x6x6xf16>
  %2 = tensor.pad %1 low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : f16
  } : tensor<1x12x6x6xf16> to tensor<1x12x8x8xf16>
  %3 = linalg.conv_2d_nchw_fchw
      ins(%2, %w1 : tensor<1x12x8x8xf16>, tensor<10x12x3x3xf16>)
      outs(%zero1 : tensor<1x10x6x6xf16>) -> tensor<1x10x6x6xf16>
  return %3 : tensor<1x10x6x6xf16>
}
