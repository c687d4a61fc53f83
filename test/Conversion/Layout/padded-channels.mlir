// Padded channels hold zeros, which exp, log, rsqrt and a division turn into ones, infinities and
// NaNs. None may reach the next convolution's results.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 5'

func.func @main(%x: tensor<1x3x6x6xf32>, %w0: tensor<5x3x1x1xf32> {ascend.weight},
    %bias: tensor<5xf32> {ascend.weight}, %w1: tensor<4x5x3x3xf32> {ascend.weight},
    %w2: tensor<4x5x3x3xf32> {ascend.weight}, %w3: tensor<4x5x3x3xf32> {ascend.weight},
    %w4: tensor<4x5x3x3xf32> {ascend.weight})
    -> (tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>) {
  %zero = arith.constant dense<0.0> : tensor<1x5x6x6xf32>
  %empty = tensor.empty() : tensor<1x5x6x6xf32>
  %zero1 = arith.constant dense<0.0> : tensor<1x4x4x4xf32>
  %0 = linalg.conv_2d_nchw_fchw
      ins(%x, %w0 : tensor<1x3x6x6xf32>, tensor<5x3x1x1xf32>)
      outs(%zero : tensor<1x5x6x6xf32>) -> tensor<1x5x6x6xf32>
  %1 = math.absf %0 : tensor<1x5x6x6xf32>
  %2 = linalg.broadcast ins(%bias : tensor<5xf32>)
      outs(%empty : tensor<1x5x6x6xf32>) dimensions = [0, 2, 3]
  %3 = math.exp %2 : tensor<1x5x6x6xf32>
  %4 = arith.addf %1, %3 : tensor<1x5x6x6xf32>
  %5 = math.exp %0 : tensor<1x5x6x6xf32>
  %6 = math.log %4 : tensor<1x5x6x6xf32>
  %7 = math.rsqrt %4 : tensor<1x5x6x6xf32>
  %8 = arith.divf %0, %4 : tensor<1x5x6x6xf32>
  %9 = linalg.conv_2d_nchw_fchw
      ins(%5, %w1 : tensor<1x5x6x6xf32>, tensor<4x5x3x3xf32>)
      outs(%zero1 : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
  %10 = linalg.conv_2d_nchw_fchw
      ins(%6, %w2 : tensor<1x5x6x6xf32>, tensor<4x5x3x3xf32>)
      outs(%zero1 : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
  %11 = linalg.conv_2d_nchw_fchw
      ins(%7, %w3 : tensor<1x5x6x6xf32>, tensor<4x5x3x3xf32>)
      outs(%zero1 : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
  %12 = linalg.conv_2d_nchw_fchw
      ins(%8, %w4 : tensor<1x5x6x6xf32>, tensor<4x5x3x3xf32>)
      outs(%zero1 : tensor<1x4x4x4xf32>) -> tensor<1x4x4x4xf32>
  return %9, %10, %11, %12 : tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>, tensor<1x4x4x4xf32>
}
