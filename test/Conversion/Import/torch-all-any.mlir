// all and any, along short rows, long rows and columns. Each result has both truth values.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="report=%t.json" -o %t.out
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   '[x.kind for x in f.kernels] == ["vector", "vector", "vector", "vector"]'
// RUN: ascend-opt %s --ascend-lower --remarks-filter=ascend-tile 2>&1 | not grep SlowKernel
// RUN: ascend-opt %s --ascend-import | FileCheck %s
// CHECK: arith.minimumf
// CHECK: arith.maximumf
// CHECK: arith.minimumf
// CHECK: arith.maximumf

// The value that they start from counts.
// RUN: sed -e 's/constant true/constant 0 : i1/' -e 's/constant false/constant 1 : i1/' \
// RUN:   %s > %t.mlir
// RUN: ascend-run %t.mlir --compare --soc 910B1
// RUN: ascend-run %t.mlir --compare --soc 950PR

// A parity is neither.
// RUN: sed 's/arith.ori/arith.xori/' %s > %t.mlir
// RUN: ascend-run %t.mlir --compare --soc 910B1
// RUN: ascend-run %t.mlir --compare --soc 950PR

#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0)>
#map2 = affine_map<(d0, d1) -> (d1)>

func.func @main(%arg0: tensor<64x3xi1>, %arg1: tensor<16x300xf32>)
    -> (tensor<64xi1>, tensor<64xi1>, tensor<16xi1>, tensor<300xi1>) {
  %true = arith.constant true
  %false = arith.constant false
  %cst = arith.constant 9.000000e-01 : f64
  %cst_0 = arith.constant -0.99499999999999999 : f64
  %0 = tensor.empty() : tensor<64xi1>
  %1 = linalg.fill ins(%true : i1) outs(%0 : tensor<64xi1>) -> tensor<64xi1>
  %2 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]}
      ins(%arg0 : tensor<64x3xi1>) outs(%1 : tensor<64xi1>) {
  ^bb0(%in: i1, %out: i1):
    %14 = arith.andi %in, %out : i1
    linalg.yield %14 : i1
  } -> tensor<64xi1>
  %3 = linalg.fill ins(%false : i1) outs(%0 : tensor<64xi1>) -> tensor<64xi1>
  %4 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]}
      ins(%arg0 : tensor<64x3xi1>) outs(%3 : tensor<64xi1>) {
  ^bb0(%in: i1, %out: i1):
    %14 = arith.ori %in, %out : i1
    linalg.yield %14 : i1
  } -> tensor<64xi1>
  %5 = tensor.empty() : tensor<16x300xi1>
  %6 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]}
      ins(%arg1 : tensor<16x300xf32>) outs(%5 : tensor<16x300xi1>) {
  ^bb0(%in: f32, %out: i1):
    %14 = arith.extf %in : f32 to f64
    %15 = arith.cmpf ogt, %14, %cst_0 : f64
    linalg.yield %15 : i1
  } -> tensor<16x300xi1>
  %7 = tensor.empty() : tensor<16xi1>
  %8 = linalg.fill ins(%true : i1) outs(%7 : tensor<16xi1>) -> tensor<16xi1>
  %9 = linalg.generic {indexing_maps = [#map, #map1], iterator_types = ["parallel", "reduction"]}
      ins(%6 : tensor<16x300xi1>) outs(%8 : tensor<16xi1>) {
  ^bb0(%in: i1, %out: i1):
    %14 = arith.andi %in, %out : i1
    linalg.yield %14 : i1
  } -> tensor<16xi1>
  %10 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]}
      ins(%arg1 : tensor<16x300xf32>) outs(%5 : tensor<16x300xi1>) {
  ^bb0(%in: f32, %out: i1):
    %14 = arith.extf %in : f32 to f64
    %15 = arith.cmpf ogt, %14, %cst : f64
    linalg.yield %15 : i1
  } -> tensor<16x300xi1>
  %11 = tensor.empty() : tensor<300xi1>
  %12 = linalg.fill ins(%false : i1) outs(%11 : tensor<300xi1>) -> tensor<300xi1>
  %13 = linalg.generic {indexing_maps = [#map, #map2], iterator_types = ["reduction", "parallel"]}
      ins(%10 : tensor<16x300xi1>) outs(%12 : tensor<300xi1>) {
  ^bb0(%in: i1, %out: i1):
    %14 = arith.ori %in, %out : i1
    linalg.yield %14 : i1
  } -> tensor<300xi1>
  return %2, %4, %9, %13 : tensor<64xi1>, tensor<64xi1>, tensor<16xi1>, tensor<300xi1>
}
