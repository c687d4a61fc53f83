// An infinite constant that lands in padded channels does not reach the next convolution.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

#nchw_nchw = affine_map<(n, c, h, w) -> (n, c, h, w)>
#nchw_c = affine_map<(n, c, h, w) -> (c)>

func.func @main(%x: tensor<1x3x6x6xf16>, %w0: tensor<5x3x3x3xf16> {ascend.weight},
    %sc: tensor<5xf16>, %w1: tensor<4x5x3x3xf16> {ascend.weight})
    -> tensor<1x4x2x2xf16> {
  %zero = arith.constant dense<0.0> : tensor<1x5x4x4xf16>
  %empty = tensor.empty() : tensor<1x5x4x4xf16>
  %zero1 = arith.constant dense<0.0> : tensor<1x4x2x2xf16>
  %0 = linalg.conv_2d_nchw_fchw
      ins(%x, %w0 : tensor<1x3x6x6xf16>, tensor<5x3x3x3xf16>)
      outs(%zero : tensor<1x5x4x4xf16>) -> tensor<1x5x4x4xf16>
  %1 = math.exp %sc : tensor<5xf16>
  %2 = linalg.generic {indexing_maps = [#nchw_nchw, #nchw_c, #nchw_nchw],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%0, %1 : tensor<1x5x4x4xf16>, tensor<5xf16>) outs(%empty : tensor<1x5x4x4xf16>) {
  ^bb0(%a: f16, %b: f16, %o: f16):
    %z = arith.constant 0.0 : f16
    %l = arith.constant 0xFC00 : f16
    %c = arith.cmpf ogt, %b, %z : f16
    %r = arith.select %c, %a, %l : f16
    linalg.yield %r : f16
  } -> tensor<1x5x4x4xf16>
  %3 = linalg.conv_2d_nchw_fchw
      ins(%2, %w1 : tensor<1x5x4x4xf16>, tensor<4x5x3x3xf16>)
      outs(%zero1 : tensor<1x4x2x2xf16>) -> tensor<1x4x2x2xf16>
  return %3 : tensor<1x4x2x2xf16>
}
