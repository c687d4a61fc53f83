// Strides, dilation, padding wider than the window, and pixels that no window reaches.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   '[k.kind for k in f.kernels].count("layout") == 6' \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 6'

func.func @main(%x: tensor<2x5x9x9xf32>, %w0: tensor<12x5x1x1xf32> {ascend.weight},
    %w1: tensor<4x12x7x7xf32> {ascend.weight}, %w2: tensor<4x12x1x1xf32> {ascend.weight},
    %w3: tensor<4x12x1x1xf32> {ascend.weight}, %w4: tensor<4x12x3x3xf32> {ascend.weight},
    %w5: tensor<3x12x2x2xf32> {ascend.weight})
    -> (tensor<2x4x5x5xf32>, tensor<2x4x5x5xf32>, tensor<2x4x11x11xf32>, tensor<2x4x9x9xf32>, tensor<2x3x3x3xf32>) {
  %zero = arith.constant dense<0.0> : tensor<2x12x9x9xf32>
  %fill = arith.constant 0.0 : f32
  %zero1 = arith.constant dense<0.0> : tensor<2x4x5x5xf32>
  %zero2 = arith.constant dense<0.0> : tensor<2x4x11x11xf32>
  %zero3 = arith.constant dense<0.0> : tensor<2x4x9x9xf32>
  %zero4 = arith.constant dense<0.0> : tensor<2x3x3x3xf32>
  %0 = linalg.conv_2d_nchw_fchw
      ins(%x, %w0 : tensor<2x5x9x9xf32>, tensor<12x5x1x1xf32>)
      outs(%zero : tensor<2x12x9x9xf32>) -> tensor<2x12x9x9xf32>
  %1 = tensor.pad %0 low[0, 0, 3, 3] high[0, 0, 3, 3] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : f32
  } : tensor<2x12x9x9xf32> to tensor<2x12x15x15xf32>
  %2 = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}
      ins(%1, %w1 : tensor<2x12x15x15xf32>, tensor<4x12x7x7xf32>)
      outs(%zero1 : tensor<2x4x5x5xf32>) -> tensor<2x4x5x5xf32>
  %3 = linalg.conv_2d_nchw_fchw {strides = dense<2> : tensor<2xi64>}
      ins(%0, %w2 : tensor<2x12x9x9xf32>, tensor<4x12x1x1xf32>)
      outs(%zero1 : tensor<2x4x5x5xf32>) -> tensor<2x4x5x5xf32>
  %4 = tensor.pad %0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : f32
  } : tensor<2x12x9x9xf32> to tensor<2x12x11x11xf32>
  %5 = linalg.conv_2d_nchw_fchw
      ins(%4, %w3 : tensor<2x12x11x11xf32>, tensor<4x12x1x1xf32>)
      outs(%zero2 : tensor<2x4x11x11xf32>) -> tensor<2x4x11x11xf32>
  %6 = tensor.pad %0 low[0, 0, 3, 3] high[0, 0, 3, 3] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : f32
  } : tensor<2x12x9x9xf32> to tensor<2x12x15x15xf32>
  %7 = linalg.conv_2d_nchw_fchw {dilations = dense<3> : tensor<2xi64>}
      ins(%6, %w4 : tensor<2x12x15x15xf32>, tensor<4x12x3x3xf32>)
      outs(%zero3 : tensor<2x4x9x9xf32>) -> tensor<2x4x9x9xf32>
  %8 = tensor.pad %0 low[0, 0, 3, 3] high[0, 0, 3, 3] {
  ^bb0(%i0: index, %i1: index, %i2: index, %i3: index):
    tensor.yield %fill : f32
  } : tensor<2x12x9x9xf32> to tensor<2x12x15x15xf32>
  %9 = linalg.conv_2d_nchw_fchw {strides = dense<5> : tensor<2xi64>}
      ins(%8, %w5 : tensor<2x12x15x15xf32>, tensor<3x12x2x2xf32>)
      outs(%zero4 : tensor<2x3x3x3xf32>) -> tensor<2x3x3x3xf32>
  return %2, %3, %5, %7, %9 : tensor<2x4x5x5xf32>, tensor<2x4x5x5xf32>, tensor<2x4x11x11xf32>, tensor<2x4x9x9xf32>, tensor<2x3x3x3xf32>
}
