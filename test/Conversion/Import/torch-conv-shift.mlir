// conv(x).float() + shift: the casts do not keep the shift from joining the bias.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   '[x.kind for x in f.kernels] == ["layout", "cube", "layout"]'

#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>

func.func @main(%arg0: tensor<1x16x8x8xf16>, %arg1: tensor<16x1x1xf32> {ascend.weight},
    %arg2: tensor<16x16x3x3xf16> {ascend.weight}, %arg3: tensor<16xf16> {ascend.weight})
    -> tensor<1x16x6x6xf32> {
  %0 = tensor.empty() : tensor<1x16x6x6xf32>
  %1 = tensor.empty() : tensor<16xf32>
  %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]}
      ins(%arg3 : tensor<16xf16>) outs(%1 : tensor<16xf32>) {
  ^bb0(%in: f16, %out: f32):
    %8 = arith.extf %in : f16 to f32
    linalg.yield %8 : f32
  } -> tensor<16xf32>
  %broadcasted = linalg.broadcast ins(%2 : tensor<16xf32>) outs(%0 : tensor<1x16x6x6xf32>)
      dimensions = [0, 2, 3]
  %3 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>,
      strides = dense<1> : vector<2xi64>}
      ins(%arg0, %arg2 : tensor<1x16x8x8xf16>, tensor<16x16x3x3xf16>)
      outs(%broadcasted : tensor<1x16x6x6xf32>) -> tensor<1x16x6x6xf32>
  %4 = tensor.empty() : tensor<1x16x6x6xf16>
  %5 = linalg.generic {indexing_maps = [#map1, #map1],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%3 : tensor<1x16x6x6xf32>) outs(%4 : tensor<1x16x6x6xf16>) {
  ^bb0(%in: f32, %out: f16):
    %8 = arith.truncf %in : f32 to f16
    linalg.yield %8 : f16
  } -> tensor<1x16x6x6xf16>
  %6 = linalg.generic {indexing_maps = [#map1, #map1],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%5 : tensor<1x16x6x6xf16>) outs(%0 : tensor<1x16x6x6xf32>) {
  ^bb0(%in: f16, %out: f32):
    %8 = arith.extf %in : f16 to f32
    linalg.yield %8 : f32
  } -> tensor<1x16x6x6xf32>
  %7 = linalg.generic {indexing_maps = [#map1, #map2, #map1],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%6, %arg1 : tensor<1x16x6x6xf32>, tensor<16x1x1xf32>) outs(%0 : tensor<1x16x6x6xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %8 = arith.addf %in, %in_0 : f32
    linalg.yield %8 : f32
  } -> tensor<1x16x6x6xf32>
  return %7 : tensor<1x16x6x6xf32>
}
