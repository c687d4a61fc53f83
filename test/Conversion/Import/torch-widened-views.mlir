// A slice, a transpose and a reshape stand between the casts and the product.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   '[x.kind for x in f.kernels] == ["cube"]'
// RUN: ascend-opt %s --ascend-import | FileCheck %s

// CHECK: ascend.matmul {{.*}} : tensor<32x24xf16>, tensor<24x16xf16>

#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0) -> (d0)>

func.func @main(%arg0: tensor<24x48xf16>, %arg1: tensor<384xf16>) -> tensor<32x16xf32> {
  %cst = arith.constant 0.000000e+00 : f32
  %0 = tensor.empty() : tensor<24x48xf32>
  %1 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]}
      ins(%arg0 : tensor<24x48xf16>) outs(%0 : tensor<24x48xf32>) {
  ^bb0(%in: f16, %out: f32):
    %8 = arith.extf %in : f16 to f32
    linalg.yield %8 : f32
  } -> tensor<24x48xf32>
  %extracted_slice = tensor.extract_slice %1[0, 8] [24, 32] [1, 1]
      : tensor<24x48xf32> to tensor<24x32xf32>
  %2 = tensor.empty() : tensor<32x24xf32>
  %transposed = linalg.transpose ins(%extracted_slice : tensor<24x32xf32>)
      outs(%2 : tensor<32x24xf32>) permutation = [1, 0]
  %3 = tensor.empty() : tensor<384xf32>
  %4 = linalg.generic {indexing_maps = [#map1, #map1], iterator_types = ["parallel"]}
      ins(%arg1 : tensor<384xf16>) outs(%3 : tensor<384xf32>) {
  ^bb0(%in: f16, %out: f32):
    %8 = arith.extf %in : f16 to f32
    linalg.yield %8 : f32
  } -> tensor<384xf32>
  %expanded = tensor.expand_shape %4 [[0, 1]] output_shape [24, 16] : tensor<384xf32>
      into tensor<24x16xf32>
  %5 = tensor.empty() : tensor<32x16xf32>
  %6 = linalg.fill ins(%cst : f32) outs(%5 : tensor<32x16xf32>) -> tensor<32x16xf32>
  %7 = linalg.matmul ins(%transposed, %expanded : tensor<32x24xf32>, tensor<24x16xf32>)
      outs(%6 : tensor<32x16xf32>) -> tensor<32x16xf32>
  return %7 : tensor<32x16xf32>
}
