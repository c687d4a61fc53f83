// nn.Linear in f16 widens its operands, and narrows the sum. The product stays in f16.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   '[x.kind for x in f.kernels] == ["cube"]'
// RUN: ascend-opt %s --ascend-import | FileCheck %s
// CHECK: ascend.matmul {{.*}} : tensor<24x32xf16>, tensor<32x48xf16> -> tensor<24x48xf32>

// The same in bf16.
// RUN: sed s/f16/bf16/g %s > %t.mlir
// RUN: ascend-run %t.mlir --compare --soc 910B1
// RUN: ascend-run %t.mlir --compare --soc 950PR
// RUN: ascend-opt %t.mlir --ascend-import | FileCheck %s --check-prefix=BF
// BF: ascend.matmul {{.*}} : tensor<24x32xbf16>, tensor<32x48xbf16>

#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d1)>

func.func @main(%arg0: tensor<24x32xf16>, %arg1: tensor<48x32xf16> {ascend.weight},
    %arg2: tensor<48xf16> {ascend.weight}) -> tensor<24x48xf16> {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = tensor.empty() : tensor<32x48xf16>
  %transposed = linalg.transpose ins(%arg1 : tensor<48x32xf16>) outs(%0 : tensor<32x48xf16>)
      permutation = [1, 0]
  %1 = tensor.empty() : tensor<48xf32>
  %2 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]}
      ins(%arg2 : tensor<48xf16>) outs(%1 : tensor<48xf32>) {
  ^bb0(%in: f16, %out: f32):
    %13 = arith.extf %in : f16 to f32
    linalg.yield %13 : f32
  } -> tensor<48xf32>
  %3 = tensor.empty() : tensor<24x32xf32>
  %4 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]}
      ins(%arg0 : tensor<24x32xf16>) outs(%3 : tensor<24x32xf32>) {
  ^bb0(%in: f16, %out: f32):
    %13 = arith.extf %in : f16 to f32
    linalg.yield %13 : f32
  } -> tensor<24x32xf32>
  %5 = tensor.empty() : tensor<32x48xf32>
  %6 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]}
      ins(%transposed : tensor<32x48xf16>) outs(%5 : tensor<32x48xf32>) {
  ^bb0(%in: f16, %out: f32):
    %13 = arith.extf %in : f16 to f32
    linalg.yield %13 : f32
  } -> tensor<32x48xf32>
  %7 = tensor.empty() : tensor<24x48xf32>
  %8 = linalg.fill ins(%cst : f32) outs(%7 : tensor<24x48xf32>) -> tensor<24x48xf32>
  %9 = linalg.matmul ins(%4, %6 : tensor<24x32xf32>, tensor<32x48xf32>) outs(%8 : tensor<24x48xf32>)
      -> tensor<24x48xf32>
  %10 = linalg.generic {indexing_maps = [#map1, #map2, #map1],
      iterator_types = ["parallel", "parallel"]} ins(%9, %2 : tensor<24x48xf32>, tensor<48xf32>)
      outs(%7 : tensor<24x48xf32>) {
  ^bb0(%in: f32, %in_0: f32, %out: f32):
    %13 = arith.addf %in, %in_0 : f32
    linalg.yield %13 : f32
  } -> tensor<24x48xf32>
  %11 = tensor.empty() : tensor<24x48xf16>
  %12 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel", "parallel"]}
      ins(%10 : tensor<24x48xf32>) outs(%11 : tensor<24x48xf16>) {
  ^bb0(%in: f32, %out: f16):
    %13 = arith.truncf %in : f32 to f16
    linalg.yield %13 : f16
  } -> tensor<24x48xf16>
  return %12 : tensor<24x48xf16>
}
