// The product takes the narrow operand, but the other user of the wide one must still get f32.

// RUN: ascend-run %s --compare --soc 910B1 --tolerance 1e-5
// RUN: ascend-run %s --compare --soc 950PR --tolerance 1e-5
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   '[x.kind for x in f.kernels] == ["cube", "vector"]'
// RUN: ascend-opt %s --ascend-import | FileCheck %s

// CHECK: %[[WIDE:.*]] = linalg.generic {{.*}} ins(%arg0 : tensor<24x32xf16>)
// CHECK: ascend.matmul %arg0, %arg1
// CHECK: linalg.generic {{.*}} ins(%[[WIDE]] : tensor<24x32xf32>)

#map = affine_map<(d0, d1) -> (d0, d1)>

func.func @main(%arg0: tensor<24x32xf16>, %arg1: tensor<32x16xf16>)
    -> (tensor<24x16xf32>, tensor<24x32xf32>) {
  %cst = arith.constant 0.000000e+00 : f32
  %cst_0 = arith.constant 3.000000e+00 : f32
  %0 = tensor.empty() : tensor<24x32xf32>
  %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]}
      ins(%arg0 : tensor<24x32xf16>) outs(%0 : tensor<24x32xf32>) {
  ^bb0(%in: f16, %out: f32):
    %8 = arith.extf %in : f16 to f32
    linalg.yield %8 : f32
  } -> tensor<24x32xf32>
  %2 = tensor.empty() : tensor<32x16xf32>
  %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]}
      ins(%arg1 : tensor<32x16xf16>) outs(%2 : tensor<32x16xf32>) {
  ^bb0(%in: f16, %out: f32):
    %8 = arith.extf %in : f16 to f32
    linalg.yield %8 : f32
  } -> tensor<32x16xf32>
  %4 = tensor.empty() : tensor<24x16xf32>
  %5 = linalg.fill ins(%cst : f32) outs(%4 : tensor<24x16xf32>) -> tensor<24x16xf32>
  %6 = linalg.matmul ins(%1, %3 : tensor<24x32xf32>, tensor<32x16xf32>) outs(%5 : tensor<24x16xf32>)
      -> tensor<24x16xf32>
  %7 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]}
      ins(%1 : tensor<24x32xf32>) outs(%0 : tensor<24x32xf32>) {
  ^bb0(%in: f32, %out: f32):
    %8 = arith.mulf %in, %cst_0 : f32
    linalg.yield %8 : f32
  } -> tensor<24x32xf32>
  return %6, %7 : tensor<24x16xf32>, tensor<24x32xf32>
}
