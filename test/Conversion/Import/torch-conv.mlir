// nn.Conv2d in f16 sums in f32, from a widened bias. The Cube core adds that and narrows the sum.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   '[x.kind for x in f.kernels] == ["layout", "cube", "layout"]'

#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>

func.func @main(%arg0: tensor<1x16x8x8xf16>, %arg1: tensor<16x16x3x3xf16> {ascend.weight},
    %arg2: tensor<16xf16> {ascend.weight}) -> tensor<1x16x8x8xf16> {
  %cst = arith.constant 0.000000e+00 : f16
  %padded = tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%arg3: index, %arg4: index, %arg5: index, %arg6: index):
    tensor.yield %cst : f16
  } : tensor<1x16x8x8xf16> to tensor<1x16x10x10xf16>
  %0 = tensor.empty() : tensor<1x16x8x8xf32>
  %1 = tensor.empty() : tensor<16xf32>
  %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]}
      ins(%arg2 : tensor<16xf16>) outs(%1 : tensor<16xf32>) {
  ^bb0(%in: f16, %out: f32):
    %6 = arith.extf %in : f16 to f32
    linalg.yield %6 : f32
  } -> tensor<16xf32>
  %broadcasted = linalg.broadcast ins(%2 : tensor<16xf32>) outs(%0 : tensor<1x16x8x8xf32>)
      dimensions = [0, 2, 3]
  %3 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>,
      strides = dense<1> : vector<2xi64>}
      ins(%padded, %arg1 : tensor<1x16x10x10xf16>, tensor<16x16x3x3xf16>)
      outs(%broadcasted : tensor<1x16x8x8xf32>) -> tensor<1x16x8x8xf32>
  %4 = tensor.empty() : tensor<1x16x8x8xf16>
  %5 = linalg.generic {indexing_maps = [#map1, #map1],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%3 : tensor<1x16x8x8xf32>) outs(%4 : tensor<1x16x8x8xf16>) {
  ^bb0(%in: f32, %out: f16):
    %6 = arith.truncf %in : f32 to f16
    linalg.yield %6 : f16
  } -> tensor<1x16x8x8xf16>
  return %5 : tensor<1x16x8x8xf16>
}
