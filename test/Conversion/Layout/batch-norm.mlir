// Batch norm is folded into the weights and the bias, so no Vector core is needed.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- \
// RUN:   '[k.kind for k in f.kernels] == ["layout", "cube", "layout"]'

#nchw_nchw = affine_map<(n, c, h, w) -> (n, c, h, w)>
#nchw_c = affine_map<(n, c, h, w) -> (c)>

func.func @main(%x: tensor<1x6x8x8xf32>, %w0: tensor<12x6x3x3xf32> {ascend.weight},
    %bias: tensor<12xf32> {ascend.weight}, %mean: tensor<12xf32> {ascend.weight},
    %log_variance: tensor<12xf32> {ascend.weight}, %gamma: tensor<12xf32> {ascend.weight},
    %beta: tensor<12xf32> {ascend.weight})
    -> tensor<1x12x6x6xf32> {
  %empty = tensor.empty() : tensor<1x12x6x6xf32>
  %zero = arith.constant dense<0.0> : tensor<1x12x6x6xf32>
  %0 = linalg.broadcast ins(%bias : tensor<12xf32>)
      outs(%empty : tensor<1x12x6x6xf32>) dimensions = [0, 2, 3]
  %1 = linalg.conv_2d_nchw_fchw
      ins(%x, %w0 : tensor<1x6x8x8xf32>, tensor<12x6x3x3xf32>)
      outs(%0 : tensor<1x12x6x6xf32>) -> tensor<1x12x6x6xf32>
  %2 = math.exp %log_variance : tensor<12xf32>
  %3 = linalg.generic {indexing_maps = [#nchw_nchw, #nchw_c, #nchw_c, #nchw_c, #nchw_c, #nchw_nchw],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%1, %mean, %2, %gamma, %beta : tensor<1x12x6x6xf32>, tensor<12xf32>, tensor<12xf32>, tensor<12xf32>, tensor<12xf32>) outs(%empty : tensor<1x12x6x6xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32, %o: f32):
    %centred = arith.subf %a, %b : f32
    %inverse = math.rsqrt %c : f32
    %normal = arith.mulf %centred, %inverse : f32
    %scaled = arith.mulf %normal, %d : f32
    %r = arith.addf %scaled, %e : f32
    linalg.yield %r : f32
  } -> tensor<1x12x6x6xf32>
  %4 = arith.maximumf %3, %zero : tensor<1x12x6x6xf32>
  return %4 : tensor<1x12x6x6xf32>
}
