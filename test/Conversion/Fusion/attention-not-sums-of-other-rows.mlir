// Each column is divided by the sum of a row, which is no softmax.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --ascend-fuse | FileCheck %s

// CHECK-NOT: ascend.attention
// CHECK: ascend.matmul
// CHECK-NOT: ascend.attention
// CHECK: ascend.matmul
// CHECK-NOT: ascend.attention

#bij_bij = affine_map<(b, i, j) -> (b, i, j)>
#bij_bi = affine_map<(b, i, j) -> (b, i)>
#bij_bj = affine_map<(b, i, j) -> (b, j)>

func.func @main(%q: tensor<2x32x16xf32>, %k: tensor<2x32x16xf32>, %v: tensor<2x32x16xf32>)
    -> tensor<2x32x16xf32> {
  %empty = tensor.empty() : tensor<2x16x32xf32>
  %zero = arith.constant dense<0.0> : tensor<2x32x32xf32>
  %cst = arith.constant dense<0xFF800000> : tensor<2x32xf32>
  %empty1 = tensor.empty() : tensor<2x32x32xf32>
  %zero1 = arith.constant dense<0.0> : tensor<2x32xf32>
  %zero2 = arith.constant dense<0.0> : tensor<2x32x16xf32>
  %0 = linalg.transpose ins(%k : tensor<2x32x16xf32>)
      outs(%empty : tensor<2x16x32xf32>) permutation = [0, 2, 1]
  %1 = linalg.batch_matmul
      ins(%q, %0 : tensor<2x32x16xf32>, tensor<2x16x32xf32>)
      outs(%zero : tensor<2x32x32xf32>) -> tensor<2x32x32xf32>
  %2 = linalg.generic {indexing_maps = [#bij_bij, #bij_bi],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%1 : tensor<2x32x32xf32>) outs(%cst : tensor<2x32xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.maximumf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<2x32xf32>
  %3 = linalg.generic {indexing_maps = [#bij_bij, #bij_bi, #bij_bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%1, %2 : tensor<2x32x32xf32>, tensor<2x32xf32>) outs(%empty1 : tensor<2x32x32xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.subf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x32x32xf32>
  %4 = math.exp %3 : tensor<2x32x32xf32>
  %5 = linalg.generic {indexing_maps = [#bij_bij, #bij_bi],
      iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%4 : tensor<2x32x32xf32>) outs(%zero1 : tensor<2x32xf32>) {
  ^bb0(%a: f32, %o: f32):
    %r = arith.addf %a, %o : f32
    linalg.yield %r : f32
  } -> tensor<2x32xf32>
  %6 = linalg.generic {indexing_maps = [#bij_bij, #bij_bj, #bij_bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%4, %5 : tensor<2x32x32xf32>, tensor<2x32xf32>) outs(%empty1 : tensor<2x32x32xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %r = arith.divf %a, %b : f32
    linalg.yield %r : f32
  } -> tensor<2x32x32xf32>
  %7 = linalg.batch_matmul
      ins(%6, %v : tensor<2x32x32xf32>, tensor<2x32x16xf32>)
      outs(%zero2 : tensor<2x32x16xf32>) -> tensor<2x32x16xf32>
  return %7 : tensor<2x32x16xf32>
}
