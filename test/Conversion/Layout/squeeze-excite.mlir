// An image of one pixel is the same in every layout, so the gate adds no conversion.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   '[k.kind for k in f.kernels].count("layout") == 2' \
// RUN:   'sum(k.cores.CUBE > 0 for k in f.kernels) == 3'

#nchw_nchw = affine_map<(n, c, h, w) -> (n, c, h, w)>
#nchw_nc = affine_map<(n, c, h, w) -> (n, c)>
#nchw_nc00 = affine_map<(n, c, h, w) -> (n, c, 0, 0)>

func.func @main(%x: tensor<1x8x6x6xf32>, %w0: tensor<12x8x3x3xf32> {ascend.weight},
    %w1: tensor<12x12x1x1xf32> {ascend.weight}, %w2: tensor<4x12x3x3xf32> {ascend.weight})
    -> tensor<1x4x2x2xf32> {
  %zero = arith.constant dense<0.0> : tensor<1x12x4x4xf32>
  %zero1 = arith.constant dense<0.0> : tensor<1x12xf32>
  %zero2 = arith.constant dense<0.0> : tensor<1x12x1x1xf32>
  %empty = tensor.empty() : tensor<1x12x4x4xf32>
  %zero3 = arith.constant dense<0.0> : tensor<1x4x2x2xf32>
  %0 = linalg.conv_2d_nchw_fchw
      ins(%x, %w0 : tensor<1x8x6x6xf32>, tensor<12x8x3x3xf32>)
      outs(%zero : tensor<1x12x4x4xf32>) -> tensor<1x12x4x4xf32>
  %1 = linalg.generic {indexing_maps = [#nchw_nchw, #nchw_nc],
      iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%0 : tensor<1x12x4x4xf32>) outs(%zero1 : tensor<1x12xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<1x12xf32>
  %2 = tensor.expand_shape %1 [[0], [1, 2, 3]] output_shape [1, 12, 1, 1]
      : tensor<1x12xf32> into tensor<1x12x1x1xf32>
  %3 = linalg.conv_2d_nchw_fchw
      ins(%2, %w1 : tensor<1x12x1x1xf32>, tensor<12x12x1x1xf32>)
      outs(%zero2 : tensor<1x12x1x1xf32>) -> tensor<1x12x1x1xf32>
  %4 = math.tanh %3 : tensor<1x12x1x1xf32>
  %5 = linalg.generic {indexing_maps = [#nchw_nchw, #nchw_nc00, #nchw_nchw],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%0, %4 : tensor<1x12x4x4xf32>, tensor<1x12x1x1xf32>) outs(%empty : tensor<1x12x4x4xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.mulf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<1x12x4x4xf32>
  %6 = linalg.conv_2d_nchw_fchw
      ins(%5, %w2 : tensor<1x12x4x4xf32>, tensor<4x12x3x3xf32>)
      outs(%zero3 : tensor<1x4x2x2xf32>) -> tensor<1x4x2x2xf32>
  return %6 : tensor<1x4x2x2xf32>
}
