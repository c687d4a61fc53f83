// scaled_dot_product_attention in f16, with a boolean mask that hides all of row 3. PyTorch's
// softmax gives zeros for such a row.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   '[x.name.split("_")[0] for x in f.kernels] == ["vector", "attention"]'
// RUN: ascend-opt %s --ascend-fuse | FileCheck %s
// CHECK: ascend.attention {{.*}} mask({{.*}}) {scale = 2.500000e-01 : f32} : (tensor<2x24x16xf16>,

// Other guards are not the kernel's: ones for the hidden row, or zeros if any key is hidden.
// RUN: sed '/^  %%cst_1 =/s/dense<0/dense<1/' %s > %t.mlir
// RUN: ascend-run %t.mlir --compare --soc 910B1
// RUN: ascend-run %t.mlir --compare --soc 950PR
// RUN: ascend-opt %t.mlir --ascend-fuse | FileCheck %s --check-prefix=APART
// RUN: sed -e 's/andi %%in, %%out/ori %%in, %%out/' -e 's/constant true/constant false/' \
// RUN:   %s > %t.mlir
// RUN: ascend-run %t.mlir --compare --soc 910B1
// RUN: ascend-run %t.mlir --compare --soc 950PR
// RUN: ascend-opt %t.mlir --ascend-fuse | FileCheck %s --check-prefix=APART
// APART-NOT: ascend.attention

#map = affine_map<(d0) -> (d0)>
#map1 = affine_map<(d0, d1) -> (d0, d1)>
#map2 = affine_map<(d0, d1) -> (d0, 0)>
#map3 = affine_map<(d0, d1) -> ()>
#map4 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, d3)>
#map5 = affine_map<(d0, d1, d2, d3) -> (d2, d3)>
#map6 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2)>
#map7 = affine_map<(d0, d1, d2, d3) -> (d0, d1, d2, 0)>

func.func @main(%arg0: tensor<1x2x24x16xf16>, %arg1: tensor<1x2x40x16xf16>,
    %arg2: tensor<1x2x40x16xf16>, %arg3: tensor<24x40xi1>) -> tensor<1x2x24x16xf16> {
  %c3_i64 = arith.constant 3 : i64
  %c0_i64 = arith.constant 0 : i64
  %cst = arith.constant 0.000000e+00 : f32
  %cst_0 = arith.constant 0xFF800000 : f32
  %true = arith.constant true
  %cst_1 = arith.constant dense<0.000000e+00> : tensor<1x2x24x40xf32>
  %cst_2 = arith.constant dense<0.000000e+00> : tensor<f16>
  %cst_3 = arith.constant dense<0xFC00> : tensor<f16>
  %cst_4 = arith.constant 0xFFF0000000000000 : f64
  %cst_5 = arith.constant 5.000000e-01 : f32
  %0 = tensor.empty() : tensor<24xi64>
  %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]}
      outs(%0 : tensor<24xi64>) {
  ^bb0(%out: i64):
    %43 = linalg.index 0 : index
    %44 = arith.index_cast %43 : index to i64
    linalg.yield %44 : i64
  } -> tensor<24xi64>
  %2 = tensor.empty() : tensor<24xi1>
  %3 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel"]}
      ins(%1 : tensor<24xi64>) outs(%2 : tensor<24xi1>) {
  ^bb0(%in: i64, %out: i1):
    %43 = arith.cmpi ne, %in, %c3_i64 : i64
    linalg.yield %43 : i1
  } -> tensor<24xi1>
  %expanded = tensor.expand_shape %3 [[0, 1]] output_shape [24, 1] : tensor<24xi1>
      into tensor<24x1xi1>
  %4 = tensor.empty() : tensor<24x40xi1>
  %5 = linalg.generic {indexing_maps = [#map1, #map2, #map1],
      iterator_types = ["parallel", "parallel"]}
      ins(%arg3, %expanded : tensor<24x40xi1>, tensor<24x1xi1>) outs(%4 : tensor<24x40xi1>) {
  ^bb0(%in: i1, %in_12: i1, %out: i1):
    %43 = arith.andi %in, %in_12 : i1
    linalg.yield %43 : i1
  } -> tensor<24x40xi1>
  %6 = tensor.empty() : tensor<24x40xf16>
  %7 = linalg.generic {indexing_maps = [#map1, #map3, #map3, #map1],
      iterator_types = ["parallel", "parallel"]}
      ins(%5, %cst_2, %cst_3 : tensor<24x40xi1>, tensor<f16>, tensor<f16>)
      outs(%6 : tensor<24x40xf16>) {
  ^bb0(%in: i1, %in_12: f16, %in_13: f16, %out: f16):
    %43 = arith.select %in, %in_12, %in_13 : f16
    linalg.yield %43 : f16
  } -> tensor<24x40xf16>
  %8 = tensor.empty() : tensor<1x2x24x16xf32>
  %9 = linalg.generic {indexing_maps = [#map4, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%arg0 : tensor<1x2x24x16xf16>) outs(%8 : tensor<1x2x24x16xf32>) {
  ^bb0(%in: f16, %out: f32):
    %43 = arith.extf %in : f16 to f32
    linalg.yield %43 : f32
  } -> tensor<1x2x24x16xf32>
  %10 = tensor.empty() : tensor<1x2x40x16xf32>
  %11 = linalg.generic {indexing_maps = [#map4, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%arg1 : tensor<1x2x40x16xf16>) outs(%10 : tensor<1x2x40x16xf32>) {
  ^bb0(%in: f16, %out: f32):
    %43 = arith.extf %in : f16 to f32
    linalg.yield %43 : f32
  } -> tensor<1x2x40x16xf32>
  %12 = linalg.generic {indexing_maps = [#map4, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%arg2 : tensor<1x2x40x16xf16>) outs(%10 : tensor<1x2x40x16xf32>) {
  ^bb0(%in: f16, %out: f32):
    %43 = arith.extf %in : f16 to f32
    linalg.yield %43 : f32
  } -> tensor<1x2x40x16xf32>
  %13 = linalg.generic {indexing_maps = [#map4, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%9 : tensor<1x2x24x16xf32>) outs(%8 : tensor<1x2x24x16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %43 = arith.mulf %in, %cst_5 : f32
    linalg.yield %43 : f32
  } -> tensor<1x2x24x16xf32>
  %14 = tensor.empty() : tensor<1x2x16x40xf32>
  %transposed = linalg.transpose ins(%11 : tensor<1x2x40x16xf32>) outs(%14 : tensor<1x2x16x40xf32>)
      permutation = [0, 1, 3, 2]
  %15 = linalg.generic {indexing_maps = [#map4, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%transposed : tensor<1x2x16x40xf32>) outs(%14 : tensor<1x2x16x40xf32>) {
  ^bb0(%in: f32, %out: f32):
    %43 = arith.mulf %in, %cst_5 : f32
    linalg.yield %43 : f32
  } -> tensor<1x2x16x40xf32>
  %collapsed = tensor.collapse_shape %13 [[0, 1], [2], [3]] : tensor<1x2x24x16xf32>
      into tensor<2x24x16xf32>
  %collapsed_6 = tensor.collapse_shape %15 [[0, 1], [2], [3]] : tensor<1x2x16x40xf32>
      into tensor<2x16x40xf32>
  %16 = tensor.empty() : tensor<2x24x40xf32>
  %17 = linalg.fill ins(%cst : f32) outs(%16 : tensor<2x24x40xf32>) -> tensor<2x24x40xf32>
  %18 = linalg.batch_matmul ins(%collapsed, %collapsed_6 : tensor<2x24x16xf32>, tensor<2x16x40xf32>)
      outs(%17 : tensor<2x24x40xf32>) -> tensor<2x24x40xf32>
  %expanded_7 = tensor.expand_shape %18 [[0, 1], [2], [3]] output_shape [1, 2, 24, 40]
      : tensor<2x24x40xf32> into tensor<1x2x24x40xf32>
  %19 = tensor.empty() : tensor<1x2x24x40xf32>
  %20 = linalg.generic {indexing_maps = [#map4, #map5, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%expanded_7, %7 : tensor<1x2x24x40xf32>, tensor<24x40xf16>)
      outs(%19 : tensor<1x2x24x40xf32>) {
  ^bb0(%in: f32, %in_12: f16, %out: f32):
    %43 = arith.extf %in_12 : f16 to f32
    %44 = arith.addf %in, %43 : f32
    linalg.yield %44 : f32
  } -> tensor<1x2x24x40xf32>
  %21 = tensor.empty() : tensor<1x2x24xi64>
  %22 = linalg.fill ins(%c0_i64 : i64) outs(%21 : tensor<1x2x24xi64>) -> tensor<1x2x24xi64>
  %23 = tensor.empty() : tensor<1x2x24xf32>
  %24 = linalg.fill ins(%cst_0 : f32) outs(%23 : tensor<1x2x24xf32>) -> tensor<1x2x24xf32>
  %25:2 = linalg.generic {indexing_maps = [#map4, #map6, #map6],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%20 : tensor<1x2x24x40xf32>) outs(%24, %22 : tensor<1x2x24xf32>, tensor<1x2x24xi64>) {
  ^bb0(%in: f32, %out: f32, %out_12: i64):
    %43 = linalg.index 3 : index
    %44 = arith.index_cast %43 : index to i64
    %45 = arith.maximumf %in, %out : f32
    %46 = arith.cmpf ogt, %in, %out : f32
    %47 = arith.select %46, %44, %out_12 : i64
    linalg.yield %45, %47 : f32, i64
  } -> (tensor<1x2x24xf32>, tensor<1x2x24xi64>)
  %expanded_8 = tensor.expand_shape %25#0 [[0], [1], [2, 3]] output_shape [1, 2, 24, 1]
      : tensor<1x2x24xf32> into tensor<1x2x24x1xf32>
  %26 = linalg.generic {indexing_maps = [#map4, #map7, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%20, %expanded_8 : tensor<1x2x24x40xf32>, tensor<1x2x24x1xf32>)
      outs(%19 : tensor<1x2x24x40xf32>) {
  ^bb0(%in: f32, %in_12: f32, %out: f32):
    %43 = arith.subf %in, %in_12 : f32
    linalg.yield %43 : f32
  } -> tensor<1x2x24x40xf32>
  %27 = linalg.generic {indexing_maps = [#map4, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%26 : tensor<1x2x24x40xf32>) outs(%19 : tensor<1x2x24x40xf32>) {
  ^bb0(%in: f32, %out: f32):
    %43 = math.exp %in : f32
    linalg.yield %43 : f32
  } -> tensor<1x2x24x40xf32>
  %28 = tensor.empty() : tensor<1x2x24x1xf32>
  %29 = linalg.fill ins(%cst : f32) outs(%28 : tensor<1x2x24x1xf32>) -> tensor<1x2x24x1xf32>
  %30 = linalg.generic {indexing_maps = [#map4, #map7],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%27 : tensor<1x2x24x40xf32>) outs(%29 : tensor<1x2x24x1xf32>) {
  ^bb0(%in: f32, %out: f32):
    %43 = arith.addf %in, %out : f32
    linalg.yield %43 : f32
  } -> tensor<1x2x24x1xf32>
  %31 = linalg.generic {indexing_maps = [#map4, #map7, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%27, %30 : tensor<1x2x24x40xf32>, tensor<1x2x24x1xf32>)
      outs(%19 : tensor<1x2x24x40xf32>) {
  ^bb0(%in: f32, %in_12: f32, %out: f32):
    %43 = arith.divf %in, %in_12 : f32
    linalg.yield %43 : f32
  } -> tensor<1x2x24x40xf32>
  %32 = tensor.empty() : tensor<1x2x24x40xi1>
  %33 = linalg.generic {indexing_maps = [#map4, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%20 : tensor<1x2x24x40xf32>) outs(%32 : tensor<1x2x24x40xi1>) {
  ^bb0(%in: f32, %out: i1):
    %43 = arith.extf %in : f32 to f64
    %44 = arith.cmpf oeq, %43, %cst_4 : f64
    linalg.yield %44 : i1
  } -> tensor<1x2x24x40xi1>
  %34 = tensor.empty() : tensor<1x2x24x1xi1>
  %35 = linalg.fill ins(%true : i1) outs(%34 : tensor<1x2x24x1xi1>) -> tensor<1x2x24x1xi1>
  %36 = linalg.generic {indexing_maps = [#map4, #map7],
      iterator_types = ["parallel", "parallel", "parallel", "reduction"]}
      ins(%33 : tensor<1x2x24x40xi1>) outs(%35 : tensor<1x2x24x1xi1>) {
  ^bb0(%in: i1, %out: i1):
    %43 = arith.andi %in, %out : i1
    linalg.yield %43 : i1
  } -> tensor<1x2x24x1xi1>
  %37 = linalg.generic {indexing_maps = [#map7, #map4, #map4, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%36, %cst_1, %31 : tensor<1x2x24x1xi1>, tensor<1x2x24x40xf32>, tensor<1x2x24x40xf32>)
      outs(%19 : tensor<1x2x24x40xf32>) {
  ^bb0(%in: i1, %in_12: f32, %in_13: f32, %out: f32):
    %43 = arith.select %in, %in_12, %in_13 : f32
    linalg.yield %43 : f32
  } -> tensor<1x2x24x40xf32>
  %collapsed_9 = tensor.collapse_shape %37 [[0, 1], [2], [3]] : tensor<1x2x24x40xf32>
      into tensor<2x24x40xf32>
  %collapsed_10 = tensor.collapse_shape %12 [[0, 1], [2], [3]] : tensor<1x2x40x16xf32>
      into tensor<2x40x16xf32>
  %38 = tensor.empty() : tensor<2x24x16xf32>
  %39 = linalg.fill ins(%cst : f32) outs(%38 : tensor<2x24x16xf32>) -> tensor<2x24x16xf32>
  %40 = linalg.batch_matmul
      ins(%collapsed_9, %collapsed_10 : tensor<2x24x40xf32>, tensor<2x40x16xf32>)
      outs(%39 : tensor<2x24x16xf32>) -> tensor<2x24x16xf32>
  %expanded_11 = tensor.expand_shape %40 [[0, 1], [2], [3]] output_shape [1, 2, 24, 16]
      : tensor<2x24x16xf32> into tensor<1x2x24x16xf32>
  %41 = tensor.empty() : tensor<1x2x24x16xf16>
  %42 = linalg.generic {indexing_maps = [#map4, #map4],
      iterator_types = ["parallel", "parallel", "parallel", "parallel"]}
      ins(%expanded_11 : tensor<1x2x24x16xf32>) outs(%41 : tensor<1x2x24x16xf16>) {
  ^bb0(%in: f32, %out: f16):
    %43 = arith.truncf %in : f32 to f16
    linalg.yield %43 : f16
  } -> tensor<1x2x24x16xf16>
  return %42 : tensor<1x2x24x16xf16>
}
