// RUN: ascend-opt %s --ascend-simplify --ascend-expose-products --ascend-match-products \
// RUN:   | FileCheck %s

// Without the step, none of these is a product.
// RUN: ascend-opt %s --ascend-simplify --ascend-match-products | not grep 'ascend.*matmul'

// RUN: ascend-run %s --compare --entry multiply_then_sum
// RUN: ascend-run %s --compare --entry scaled_and_subtracted
// RUN: ascend-run %s --compare --entry unsigned
// RUN: ascend-run %s --compare --entry blocks

#ik = affine_map<(i, j, k) -> (i, k)>
#kj = affine_map<(i, j, k) -> (k, j)>
#ij = affine_map<(i, j, k) -> (i, j)>
!a = tensor<33x70xf32>
!b = tensor<70x50xf32>
!c = tensor<33x50xf32>
!terms = tensor<33x50x70xf32>

// CHECK-LABEL: @multiply_then_sum
// CHECK-NOT: 33x50x70
// CHECK: ascend.matmul %arg0, %arg1
func.func @multiply_then_sum(%a: !a, %b: !b) -> !c {
  %empty = tensor.empty() : !terms
  %terms = linalg.elementwise kind = #linalg.elementwise_kind<mul>
      indexing_maps = [#ik, #kj, affine_map<(i, j, k) -> (i, j, k)>]
      ins(%a, %b : !a, !b) outs(%empty : !terms) -> !terms
  %zeros = arith.constant dense<0.0> : !c
  %c = linalg.reduce { arith.addf } ins(%terms : !terms) outs(%zeros : !c) dimensions = [2]
  return %c : !c
}

// CHECK-LABEL: @scaled_and_subtracted
// CHECK: ascend.matmul %arg0, %arg1
func.func @scaled_and_subtracted(%a: !a, %b: !b, %scales: tensor<50xf32>, %start: !c) -> !c {
  %c = linalg.generic {indexing_maps = [#ik, #kj, affine_map<(i, j, k) -> (j)>, #ij],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b, %scales : !a, !b, tensor<50xf32>) outs(%start : !c) {
  ^bb0(%x: f32, %y: f32, %scale: f32, %sum: f32):
    %0 = arith.mulf %x, %scale : f32
    %1 = arith.mulf %0, %y : f32
    %2 = arith.subf %sum, %1 : f32
    linalg.yield %2 : f32
  } -> !c
  return %c : !c
}

// CHECK-LABEL: @unsigned
// CHECK: ascend.matmul {{.*}} : tensor<33x70xi8>, tensor<70x50xi8> -> tensor<33x50xi32>
func.func @unsigned(%a: tensor<33x70xi8>, %b: tensor<70x50xi8>) -> tensor<33x50xi32> {
  %zeros = arith.constant dense<0> : tensor<33x50xi32>
  %c = linalg.matmul {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %b : tensor<33x70xi8>, tensor<70x50xi8>) outs(%zeros : tensor<33x50xi32>)
      -> tensor<33x50xi32>
  return %c : tensor<33x50xi32>
}

// CHECK-LABEL: @blocks
// CHECK: ascend.scaled_matmul {{.*}} : (tensor<33x192xi8>, tensor<33x3xf32>, tensor<50x192xi8>,
func.func @blocks(%a: tensor<33x3x64xi8>, %sa: tensor<33x3xf32>, %b: tensor<50x3x64xi8>,
    %sb: tensor<50x3xf32>) -> !c {
  %zeros = arith.constant dense<0.0> : !c
  %c = linalg.generic {
      indexing_maps = [affine_map<(i, j, g, k) -> (i, g, k)>, affine_map<(i, j, g, k) -> (i, g)>,
                       affine_map<(i, j, g, k) -> (j, g, k)>, affine_map<(i, j, g, k) -> (j, g)>,
                       affine_map<(i, j, g, k) -> (i, j)>],
      iterator_types = ["parallel", "parallel", "reduction", "reduction"]}
      ins(%a, %sa, %b, %sb
          : tensor<33x3x64xi8>, tensor<33x3xf32>, tensor<50x3x64xi8>, tensor<50x3xf32>)
      outs(%zeros : !c) {
  ^bb0(%x: i8, %sx: f32, %y: i8, %sy: f32, %sum: f32):
    %0 = arith.sitofp %x : i8 to f32
    %1 = arith.mulf %0, %sx : f32
    %2 = arith.sitofp %y : i8 to f32
    %3 = arith.mulf %2, %sy : f32
    %4 = math.fma %1, %3, %sum : f32
    linalg.yield %4 : f32
  } -> !c
  return %c : !c
}
