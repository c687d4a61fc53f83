// A convolution, a batch norm and a ReLU in f16. The norm computes in f32, with casts inside its
// ops, and still goes into the filter and the bias. Its epsilon is 2, so that it matters.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   '[x.kind for x in f.kernels] == ["layout", "cube", "layout"]'

// Nothing may be folded into the filter if the convolution's own result is wanted too.
// RUN: sed -e '/^func/,/{$/s/-> \(tensor<.*>\) {/-> (\1, \1) {/' \
// RUN:   -e 's/^  return \(.*\) : \(.*\)/  return \1, %%4 : \2, \2/' %s > %t.mlir
// RUN: ascend-run %t.mlir --compare --soc 910B1
// RUN: ascend-run %t.mlir --compare --soc 950PR

#map = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map1 = affine_map<(d0) -> (d0)>
#map2 = affine_map<(d0, d1, d2, d3) -> (d1, 0, 0)>

func.func @main(%arg0: tensor<1x16x8x8xf16>, %arg1: tensor<16x16x3x3xf16> {ascend.weight},
    %arg2: tensor<16xf16> {ascend.weight}, %arg3: tensor<16xf16> {ascend.weight},
    %arg4: tensor<16xf16> {ascend.weight}, %arg5: tensor<16xf16> {ascend.weight})
    -> tensor<1x16x6x6xf16> {
  %cst = arith.constant 0.000000e+00 : f16
  %cst_0 = arith.constant 0.000000e+00 : f32
  %cst_1 = arith.constant 1.000000e+00 : f32
  %cst_2 = arith.constant 2.000000e+00 : f32
  %0 = tensor.empty() : tensor<1x16x6x6xf32>
  %1 = linalg.fill ins(%cst_0 : f32) outs(%0 : tensor<1x16x6x6xf32>) -> tensor<1x16x6x6xf32>
  %2 = linalg.conv_2d_nchw_fchw {dilations = dense<1> : vector<2xi64>,
      strides = dense<1> : vector<2xi64>}
      ins(%arg0, %arg1 : tensor<1x16x8x8xf16>, tensor<16x16x3x3xf16>)
      outs(%1 : tensor<1x16x6x6xf32>) -> tensor<1x16x6x6xf32>
  %3 = tensor.empty() : tensor<1x16x6x6xf16>
  %4 = linalg.generic {indexing_maps = [#map, #map],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%2 : tensor<1x16x6x6xf32>) outs(%3 : tensor<1x16x6x6xf16>) {
  ^bb0(%in: f32, %out: f16):
    %17 = arith.truncf %in : f32 to f16
    linalg.yield %17 : f16
  } -> tensor<1x16x6x6xf16>
  %5 = tensor.empty() : tensor<16xf32>
  %6 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]}
      ins(%arg4 : tensor<16xf16>) outs(%5 : tensor<16xf32>) {
  ^bb0(%in: f16, %out: f32):
    %17 = arith.extf %in : f16 to f32
    linalg.yield %17 : f32
  } -> tensor<16xf32>
  %7 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]}
      ins(%arg5 : tensor<16xf16>) outs(%5 : tensor<16xf32>) {
  ^bb0(%in: f16, %out: f32):
    %17 = arith.extf %in : f16 to f32
    linalg.yield %17 : f32
  } -> tensor<16xf32>
  %8 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]}
      ins(%7 : tensor<16xf32>) outs(%5 : tensor<16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %17 = arith.addf %in, %cst_2 : f32
    linalg.yield %17 : f32
  } -> tensor<16xf32>
  %9 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]}
      ins(%8 : tensor<16xf32>) outs(%5 : tensor<16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %17 = math.sqrt %in : f32
    linalg.yield %17 : f32
  } -> tensor<16xf32>
  %10 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]}
      ins(%9 : tensor<16xf32>) outs(%5 : tensor<16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %17 = arith.cmpf one, %in, %cst_0 : f32
    cf.assert %17, "unimplemented: tensor with zero element"
    %18 = arith.divf %cst_1, %in : f32
    linalg.yield %18 : f32
  } -> tensor<16xf32>
  %expanded = tensor.expand_shape %6 [[0, 1, 2]] output_shape [16, 1, 1] : tensor<16xf32>
      into tensor<16x1x1xf32>
  %expanded_3 = tensor.expand_shape %10 [[0, 1, 2]] output_shape [16, 1, 1] : tensor<16xf32>
      into tensor<16x1x1xf32>
  %11 = linalg.generic {indexing_maps = [#map, #map2, #map],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%4, %expanded : tensor<1x16x6x6xf16>, tensor<16x1x1xf32>)
      outs(%0 : tensor<1x16x6x6xf32>) {
  ^bb0(%in: f16, %in_6: f32, %out: f32):
    %17 = arith.extf %in : f16 to f32
    %18 = arith.subf %17, %in_6 : f32
    linalg.yield %18 : f32
  } -> tensor<1x16x6x6xf32>
  %12 = linalg.generic {indexing_maps = [#map, #map2, #map],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%11, %expanded_3 : tensor<1x16x6x6xf32>, tensor<16x1x1xf32>)
      outs(%0 : tensor<1x16x6x6xf32>) {
  ^bb0(%in: f32, %in_6: f32, %out: f32):
    %17 = arith.mulf %in, %in_6 : f32
    linalg.yield %17 : f32
  } -> tensor<1x16x6x6xf32>
  %expanded_4 = tensor.expand_shape %arg2 [[0, 1, 2]] output_shape [16, 1, 1] : tensor<16xf16>
      into tensor<16x1x1xf16>
  %13 = linalg.generic {indexing_maps = [#map, #map2, #map],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%12, %expanded_4 : tensor<1x16x6x6xf32>, tensor<16x1x1xf16>)
      outs(%0 : tensor<1x16x6x6xf32>) {
  ^bb0(%in: f32, %in_6: f16, %out: f32):
    %17 = arith.extf %in_6 : f16 to f32
    %18 = arith.mulf %in, %17 : f32
    linalg.yield %18 : f32
  } -> tensor<1x16x6x6xf32>
  %expanded_5 = tensor.expand_shape %arg3 [[0, 1, 2]] output_shape [16, 1, 1] : tensor<16xf16>
      into tensor<16x1x1xf16>
  %14 = linalg.generic {indexing_maps = [#map, #map2, #map],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%13, %expanded_5 : tensor<1x16x6x6xf32>, tensor<16x1x1xf16>)
      outs(%0 : tensor<1x16x6x6xf32>) {
  ^bb0(%in: f32, %in_6: f16, %out: f32):
    %17 = arith.extf %in_6 : f16 to f32
    %18 = arith.addf %in, %17 : f32
    linalg.yield %18 : f32
  } -> tensor<1x16x6x6xf32>
  %15 = linalg.generic {indexing_maps = [#map, #map],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%14 : tensor<1x16x6x6xf32>) outs(%3 : tensor<1x16x6x6xf16>) {
  ^bb0(%in: f32, %out: f16):
    %17 = arith.truncf %in : f32 to f16
    linalg.yield %17 : f16
  } -> tensor<1x16x6x6xf16>
  %16 = linalg.generic {indexing_maps = [#map, #map],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%15 : tensor<1x16x6x6xf16>) outs(%3 : tensor<1x16x6x6xf16>) {
  ^bb0(%in: f16, %out: f16):
    %17 = arith.cmpf ugt, %in, %cst : f16
    %18 = arith.select %17, %in, %cst : f16
    linalg.yield %18 : f16
  } -> tensor<1x16x6x6xf16>
  return %16 : tensor<1x16x6x6xf16>
}
