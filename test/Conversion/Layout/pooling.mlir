// The layout flows through padding and pooling on NHWC.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   '[k.kind for k in f.kernels].count("layout") == 2' \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 3'

func.func @main(%x: tensor<1x13x13x5xf32>, %w0: tensor<3x3x5x12xf32> {ascend.weight},
    %w1: tensor<3x3x12x10xf32> {ascend.weight}, %w2: tensor<1x1x10x7xf32> {ascend.weight})
    -> tensor<1x3x3x7xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x11x11x12xf32>
  %fill = arith.constant 0xFF800000 : f32
  %empty = tensor.empty() : tensor<3x3xf32>
  %cst = arith.constant dense<0xFF800000> : tensor<1x6x6x12xf32>
  %fill1 = arith.constant 0.0 : f32
  %zero1 = arith.constant dense<0.0> : tensor<1x6x6x10xf32>
  %empty1 = tensor.empty() : tensor<2x2xf32>
  %zero2 = arith.constant dense<0.0> : tensor<1x3x3x10xf32>
  %cst1 = arith.constant dense<4.0> : tensor<1x3x3x10xf32>
  %zero3 = arith.constant dense<0.0> : tensor<1x3x3x7xf32>
  %0 = linalg.conv_2d_nhwc_hwcf
      ins(%x, %w0 : tensor<1x13x13x5xf32>, tensor<3x3x5x12xf32>)
      outs(%zero : tensor<1x11x11x12xf32>) -> tensor<1x11x11x12xf32>
  %1 = tensor.pad %0 low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : f32
  } : tensor<1x11x11x12xf32> to tensor<1x13x13x12xf32>
  %2 = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>}
      ins(%1, %empty : tensor<1x13x13x12xf32>, tensor<3x3xf32>)
      outs(%cst : tensor<1x6x6x12xf32>) -> tensor<1x6x6x12xf32>
  %3 = tensor.pad %2 low[0, 1, 1, 0] high[0, 1, 1, 0] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill1 : f32
  } : tensor<1x6x6x12xf32> to tensor<1x8x8x12xf32>
  %4 = linalg.conv_2d_nhwc_hwcf
      ins(%3, %w1 : tensor<1x8x8x12xf32>, tensor<3x3x12x10xf32>)
      outs(%zero1 : tensor<1x6x6x10xf32>) -> tensor<1x6x6x10xf32>
  %5 = linalg.pooling_nhwc_sum {strides = dense<2> : tensor<2xi64>}
      ins(%4, %empty1 : tensor<1x6x6x10xf32>, tensor<2x2xf32>)
      outs(%zero2 : tensor<1x3x3x10xf32>) -> tensor<1x3x3x10xf32>
  %6 = arith.divf %5, %cst1 : tensor<1x3x3x10xf32>
  %7 = linalg.conv_2d_nhwc_hwcf
      ins(%6, %w2 : tensor<1x3x3x10xf32>, tensor<1x1x10x7xf32>)
      outs(%zero3 : tensor<1x3x3x7xf32>) -> tensor<1x3x3x7xf32>
  return %7 : tensor<1x3x3x7xf32>
}
