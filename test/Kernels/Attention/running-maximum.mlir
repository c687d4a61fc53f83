// Over several tiles of keys, the first is hidden entirely by -inf, and the large scale makes the
// later maxima differ widely.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --ascend-assign-layouts --ascend-fuse --ascend-tile \
// RUN:   | sed 's/tkv = [0-9]*/tkv = 384/; s/split = [0-9]* : i64, tkv/split = 1, tkv/' > %t.mlir
// RUN: grep 'split = 1, tkv = 384' %t.mlir
// RUN: ascend-run %t.mlir --reference %s
// RUN: ascend-opt %s --ascend-fuse --remarks-filter=ascend-fuse 2>&1 | FileCheck %s

// CHECK: fused attention: {{.*}} us as one kernel
// CHECK: ascend.attention {{.*}}mask(

#ij_ij = affine_map<(i, j) -> (i, j)>
#bij_bij = affine_map<(b, i, j) -> (b, i, j)>
#bij_ij = affine_map<(b, i, j) -> (i, j)>

func.func @main(%q: tensor<1x96x16xf32>, %k: tensor<1x1100x16xf32>, %v: tensor<1x1100x16xf32>)
    -> tensor<1x96x16xf32> {
  %empty = tensor.empty() : tensor<96x1100xf32>
  %empty1 = tensor.empty() : tensor<1x96x1100xf32>
  %empty2 = tensor.empty() : tensor<1x16x1100xf32>
  %zero = arith.constant dense<0.0> : tensor<1x96x1100xf32>
  %cst = arith.constant dense<40.0> : tensor<1x96x1100xf32>
  %zero1 = arith.constant dense<0.0> : tensor<1x96x16xf32>
  %0 = linalg.generic {indexing_maps = [#ij_ij],
      iterator_types = ["parallel", "parallel"]}
      outs(%empty : tensor<96x1100xf32>) {
  ^bb0(%o: f32):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %n = arith.constant 600 : index
    %early = arith.cmpi slt, %j, %n : index
    %low = arith.constant 0xFF800000 : f32
    %none = arith.constant 0.0 : f32
    %r = arith.select %early, %low, %none : f32
    linalg.yield %r : f32
  } -> tensor<96x1100xf32>
  %1 = linalg.transpose ins(%k : tensor<1x1100x16xf32>)
      outs(%empty2 : tensor<1x16x1100xf32>) permutation = [0, 2, 1]
  %2 = linalg.batch_matmul
      ins(%q, %1 : tensor<1x96x16xf32>, tensor<1x16x1100xf32>)
      outs(%zero : tensor<1x96x1100xf32>) -> tensor<1x96x1100xf32>
  %3 = arith.mulf %2, %cst : tensor<1x96x1100xf32>
  %4 = linalg.generic {indexing_maps = [#bij_bij, #bij_ij, #bij_bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%3, %0 : tensor<1x96x1100xf32>, tensor<96x1100xf32>) outs(%empty1 : tensor<1x96x1100xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.addf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<1x96x1100xf32>
  %5 = linalg.softmax dimension(2) ins(%4 : tensor<1x96x1100xf32>)
      outs(%empty1 : tensor<1x96x1100xf32>) -> tensor<1x96x1100xf32>
  %6 = linalg.batch_matmul
      ins(%5, %v : tensor<1x96x1100xf32>, tensor<1x1100x16xf32>)
      outs(%zero1 : tensor<1x96x16xf32>) -> tensor<1x96x16xf32>
  return %6 : tensor<1x96x16xf32>
}
