// A concatenation of whole blocks of channels stays in NC1HWC0.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency=report=%t.json -o /dev/null
// RUN: %expect %t.json -- 'sum(x.kind == "layout" for x in f.kernels) == 2'

func.func @main(%x: tensor<1x8x6x6xf32>, %w0: tensor<16x8x3x3xf32> {ascend.weight},
    %w1: tensor<16x8x3x3xf32> {ascend.weight}, %w2: tensor<8x32x3x3xf32> {ascend.weight})
    -> tensor<1x8x2x2xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x16x4x4xf32>
  %zero1 = arith.constant dense<0.0> : tensor<1x8x2x2xf32>
  %0 = linalg.conv_2d_nchw_fchw
      ins(%x, %w0 : tensor<1x8x6x6xf32>, tensor<16x8x3x3xf32>)
      outs(%zero : tensor<1x16x4x4xf32>) -> tensor<1x16x4x4xf32>
  %1 = linalg.conv_2d_nchw_fchw
      ins(%x, %w1 : tensor<1x8x6x6xf32>, tensor<16x8x3x3xf32>)
      outs(%zero : tensor<1x16x4x4xf32>) -> tensor<1x16x4x4xf32>
  %2 = tensor.concat dim(1) %0, %1 : (tensor<1x16x4x4xf32>, tensor<1x16x4x4xf32>) -> tensor<1x32x4x4xf32>
  %3 = linalg.conv_2d_nchw_fchw
      ins(%2, %w2 : tensor<1x32x4x4xf32>, tensor<8x32x3x3xf32>)
      outs(%zero1 : tensor<1x8x2x2xf32>) -> tensor<1x8x2x2xf32>
  return %3 : tensor<1x8x2x2xf32>
}
