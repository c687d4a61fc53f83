// Infinities in padded channels stay harmless after padding, a transpose or pooling, and in a sum
// over the channels.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 6'

#nchw_nchw = affine_map<(n, c, h, w) -> (n, c, h, w)>
#nchw_nhw = affine_map<(n, c, h, w) -> (n, h, w)>

func.func @main(%x: tensor<1x3x8x8xf32>, %w0: tensor<5x3x1x1xf32> {ascend.weight},
    %bias: tensor<5xf32> {ascend.weight}, %w1: tensor<4x5x3x3xf32> {ascend.weight},
    %w2: tensor<4x5x3x3xf32> {ascend.weight}, %w3: tensor<3x3x5x4xf32> {ascend.weight},
    %w4: tensor<4x5x3x3xf32> {ascend.weight}, %w5: tensor<4x5x1x1xf32> {ascend.weight})
    -> (tensor<1x4x7x8xf32>, tensor<1x4x3x3xf32>, tensor<1x6x6x4xf32>, tensor<1x4x2x2xf32>, tensor<1x4x3x3xf32>, tensor<1x8x8xf32>) {
  %zero = arith.constant dense<0.0> : tensor<1x5x8x8xf32>
  %empty = tensor.empty() : tensor<1x5x8x8xf32>
  %fill = arith.constant 1.0 : f32
  %zero1 = arith.constant dense<0.0> : tensor<1x4x7x8xf32>
  %fill1 = arith.constant 0.0 : f32
  %zero2 = arith.constant dense<0.0> : tensor<1x4x3x3xf32>
  %empty1 = tensor.empty() : tensor<1x8x8x5xf32>
  %zero3 = arith.constant dense<0.0> : tensor<1x6x6x4xf32>
  %empty2 = tensor.empty() : tensor<2x2xf32>
  %zero4 = arith.constant dense<0.0> : tensor<1x5x4x4xf32>
  %zero5 = arith.constant dense<0.0> : tensor<1x4x2x2xf32>
  %zero6 = arith.constant dense<0.0> : tensor<1x8x8xf32>
  %0 = linalg.conv_2d_nchw_fchw
      ins(%x, %w0 : tensor<1x3x8x8xf32>, tensor<5x3x1x1xf32>)
      outs(%zero : tensor<1x5x8x8xf32>) -> tensor<1x5x8x8xf32>
  %1 = math.absf %0 : tensor<1x5x8x8xf32>
  %2 = linalg.broadcast ins(%bias : tensor<5xf32>)
      outs(%empty : tensor<1x5x8x8xf32>) dimensions = [0, 2, 3]
  %3 = math.exp %2 : tensor<1x5x8x8xf32>
  %4 = arith.addf %1, %3 : tensor<1x5x8x8xf32>
  %5 = math.log %4 : tensor<1x5x8x8xf32>
  %6 = tensor.pad %5 low[0, 0, 1, 0] high[0, 0, 0, 2] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : f32
  } : tensor<1x5x8x8xf32> to tensor<1x5x9x10xf32>
  %7 = linalg.conv_2d_nchw_fchw
      ins(%6, %w1 : tensor<1x5x9x10xf32>, tensor<4x5x3x3xf32>)
      outs(%zero1 : tensor<1x4x7x8xf32>) -> tensor<1x4x7x8xf32>
  %8 = tensor.pad %5 low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill1 : f32
  } : tensor<1x5x8x8xf32> to tensor<1x5x10x10xf32>
  %9 = linalg.conv_2d_nchw_fchw {strides = dense<3> : tensor<2xi64>}
      ins(%8, %w2 : tensor<1x5x10x10xf32>, tensor<4x5x3x3xf32>)
      outs(%zero2 : tensor<1x4x3x3xf32>) -> tensor<1x4x3x3xf32>
  %10 = linalg.transpose ins(%5 : tensor<1x5x8x8xf32>)
      outs(%empty1 : tensor<1x8x8x5xf32>) permutation = [0, 2, 3, 1]
  %11 = linalg.conv_2d_nhwc_hwcf
      ins(%10, %w3 : tensor<1x8x8x5xf32>, tensor<3x3x5x4xf32>)
      outs(%zero3 : tensor<1x6x6x4xf32>) -> tensor<1x6x6x4xf32>
  %12 = linalg.pooling_nchw_sum {strides = dense<2> : tensor<2xi64>}
      ins(%5, %empty2 : tensor<1x5x8x8xf32>, tensor<2x2xf32>)
      outs(%zero4 : tensor<1x5x4x4xf32>) -> tensor<1x5x4x4xf32>
  %13 = linalg.conv_2d_nchw_fchw
      ins(%12, %w4 : tensor<1x5x4x4xf32>, tensor<4x5x3x3xf32>)
      outs(%zero5 : tensor<1x4x2x2xf32>) -> tensor<1x4x2x2xf32>
  %14 = linalg.conv_2d_nchw_fchw {strides = dense<3> : tensor<2xi64>}
      ins(%5, %w5 : tensor<1x5x8x8xf32>, tensor<4x5x1x1xf32>)
      outs(%zero2 : tensor<1x4x3x3xf32>) -> tensor<1x4x3x3xf32>
  %15 = linalg.generic {indexing_maps = [#nchw_nchw, #nchw_nhw],
      iterator_types = ["parallel", "reduction", "parallel", "parallel"]}
      ins(%5 : tensor<1x5x8x8xf32>) outs(%zero6 : tensor<1x8x8xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<1x8x8xf32>
  return %7, %9, %11, %13, %14, %15 : tensor<1x4x7x8xf32>, tensor<1x4x3x3xf32>, tensor<1x6x6x4xf32>, tensor<1x4x2x2xf32>, tensor<1x4x3x3xf32>, tensor<1x8x8xf32>
}
