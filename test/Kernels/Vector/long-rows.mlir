// Rows that do not fit UB.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

#ij_ij = affine_map<(i, j) -> (i, j)>
#ij_i = affine_map<(i, j) -> (i)>
#i_i = affine_map<(i) -> (i)>
#ij_j = affine_map<(i, j) -> (j)>

func.func @main(%in0: tensor<1x151936xf32>, %in1: tensor<4x256x256xf32>,
    %in2: tensor<2x70001xf32>, %in3: tensor<70001xf32>)
    -> (tensor<1x151936xf32>, tensor<4x256x256xf32>, tensor<2x70001xf32>) {
  %e_1x151936xf32 = tensor.empty() : tensor<1x151936xf32>
  %c0_0_2xf32 = arith.constant dense<0.0> : tensor<2xf32>
  %e_2x70001xf32 = tensor.empty() : tensor<2x70001xf32>
  %e_2xf32 = tensor.empty() : tensor<2xf32>

  // Softmax over a vocabulary.
  %0 = linalg.softmax dimension(1) ins(%in0 : tensor<1x151936xf32>)
      outs(%e_1x151936xf32 : tensor<1x151936xf32>) -> tensor<1x151936xf32>

  // Elementwise work with a short outer axis.
  %1 = math.exp %in1 : tensor<4x256x256xf32>

  // LayerNorm.
  %2 = linalg.reduce { arith.addf } ins(%in2 : tensor<2x70001xf32>)
      outs(%c0_0_2xf32 : tensor<2xf32>) dimensions = [1]
  %3 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in2, %2 : tensor<2x70001xf32>, tensor<2xf32>) outs(%e_2x70001xf32 : tensor<2x70001xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %n = arith.constant 70001.0 : f32
    %m = arith.divf %b, %n : f32
    %s = arith.subf %a, %m : f32
    linalg.yield %s : f32
  } -> tensor<2x70001xf32>
  %4 = linalg.generic {indexing_maps = [#ij_ij, #ij_i],
      iterator_types = ["parallel", "reduction"]}
      ins(%3 : tensor<2x70001xf32>) outs(%c0_0_2xf32 : tensor<2xf32>) {
  ^bb0(%a: f32, %o: f32):
    %p = arith.mulf %a, %a : f32
    %s = arith.addf %o, %p : f32
    linalg.yield %s : f32
  } -> tensor<2xf32>
  %5 = linalg.generic {indexing_maps = [#i_i, #i_i],
      iterator_types = ["parallel"]}
      ins(%4 : tensor<2xf32>) outs(%e_2xf32 : tensor<2xf32>) {
  ^bb0(%a: f32, %o: f32):
    %n = arith.constant 70001.0 : f32
    %eps = arith.constant 1.0e-3 : f32
    %m = arith.divf %a, %n : f32
    %s = arith.addf %m, %eps : f32
    %r = math.rsqrt %s : f32
    linalg.yield %r : f32
  } -> tensor<2xf32>
  %6 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%3, %5, %in3 : tensor<2x70001xf32>, tensor<2xf32>, tensor<70001xf32>) outs(%e_2x70001xf32 : tensor<2x70001xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.mulf %p, %c : f32
    linalg.yield %s : f32
  } -> tensor<2x70001xf32>
  %7 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%6, %in3 : tensor<2x70001xf32>, tensor<70001xf32>) outs(%e_2x70001xf32 : tensor<2x70001xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<2x70001xf32>

  return %0, %1, %7
    : tensor<1x151936xf32>, tensor<4x256x256xf32>, tensor<2x70001xf32>
}
