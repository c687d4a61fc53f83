// These products stay in f32: one operand is f32, the two come from f16 and bf16, or one is scaled
// after its cast. The tolerance would not allow a rounding to f16.

// RUN: ascend-run %s --compare --soc 910B1 --tolerance 1e-5
// RUN: ascend-run %s --compare --soc 950PR --tolerance 1e-5
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   'sum(x.kind == "cube" for x in f.kernels) == 3'
// RUN: ascend-opt %s --ascend-import | FileCheck %s

// CHECK-COUNT-3: ascend.matmul {{.*}} : tensor<24x32xf32>, tensor<32x16xf32>

#map = affine_map<(d0, d1) -> (d0, d1)>

func.func @main(%arg0: tensor<24x32xf16>, %arg1: tensor<32x16xf16>, %arg2: tensor<32x16xf32>,
    %arg3: tensor<32x16xbf16>) -> (tensor<24x16xf32>, tensor<24x16xf32>, tensor<24x16xf32>) {
  %cst = arith.constant 0.000000e+00 : f32
  %cst_0 = arith.constant 3.000000e-01 : f64
  %0 = tensor.empty() : tensor<24x32xf32>
  %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]}
      ins(%arg0 : tensor<24x32xf16>) outs(%0 : tensor<24x32xf32>) {
  ^bb0(%in: f16, %out: f32):
    %11 = arith.extf %in : f16 to f32
    linalg.yield %11 : f32
  } -> tensor<24x32xf32>
  %2 = tensor.empty() : tensor<24x16xf32>
  %3 = linalg.fill ins(%cst : f32) outs(%2 : tensor<24x16xf32>) -> tensor<24x16xf32>
  %4 = linalg.matmul ins(%1, %arg2 : tensor<24x32xf32>, tensor<32x16xf32>)
      outs(%3 : tensor<24x16xf32>) -> tensor<24x16xf32>
  %5 = tensor.empty() : tensor<32x16xf32>
  %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]}
      ins(%arg3 : tensor<32x16xbf16>) outs(%5 : tensor<32x16xf32>) {
  ^bb0(%in: bf16, %out: f32):
    %11 = arith.extf %in : bf16 to f32
    linalg.yield %11 : f32
  } -> tensor<32x16xf32>
  %7 = linalg.matmul ins(%1, %6 : tensor<24x32xf32>, tensor<32x16xf32>) outs(%3 : tensor<24x16xf32>)
      -> tensor<24x16xf32>
  %8 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]}
      ins(%1 : tensor<24x32xf32>) outs(%0 : tensor<24x32xf32>) {
  ^bb0(%in: f32, %out: f32):
    %11 = arith.truncf %cst_0 : f64 to f32
    %12 = arith.mulf %in, %11 : f32
    linalg.yield %12 : f32
  } -> tensor<24x32xf32>
  %9 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]}
      ins(%arg1 : tensor<32x16xf16>) outs(%5 : tensor<32x16xf32>) {
  ^bb0(%in: f16, %out: f32):
    %11 = arith.extf %in : f16 to f32
    linalg.yield %11 : f32
  } -> tensor<32x16xf32>
  %10 = linalg.matmul ins(%8, %9 : tensor<24x32xf32>, tensor<32x16xf32>)
      outs(%3 : tensor<24x16xf32>) -> tensor<24x16xf32>
  return %4, %7, %10 : tensor<24x16xf32>, tensor<24x16xf32>, tensor<24x16xf32>
}
