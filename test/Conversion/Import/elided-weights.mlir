// Both sides get the same seeded data for weights that the file leaves out.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="soc=910B1 report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="soc=950PR report=%t.1.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- \
// RUN:   'all([k.kind for k in g.kernels] == ["cube"] for g in fs)'

#ij_ij = affine_map<(i, j) -> (i, j)>
#ij_j = affine_map<(i, j) -> (j)>

func.func @main(%in0: tensor<33x70xf32>)
    -> (tensor<33x50xf32>) {
  %e_70x50xf32 = tensor.empty() : tensor<70x50xf32>
  %c0_5_70x50xf32 = arith.constant dense<0.5> : tensor<70x50xf32>
  %c0_0_33x50xf32 = arith.constant dense<0.0> : tensor<33x50xf32>
  %e_33x50xf32 = tensor.empty() : tensor<33x50xf32>

  // A layer whose weight is transposed and scaled at compile time.
  %0 = arith.constant dense_resource<__elided__> : tensor<50x70xf32>
  %1 = linalg.transpose ins(%0 : tensor<50x70xf32>)
      outs(%e_70x50xf32 : tensor<70x50xf32>) permutation = [1, 0]
  %2 = arith.mulf %1, %c0_5_70x50xf32 : tensor<70x50xf32>
  %3 = linalg.matmul ins(%in0, %2 : tensor<33x70xf32>, tensor<70x50xf32>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %4 = arith.constant dense_resource<__elided__> : tensor<50xf32>
  %5 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%3, %4 : tensor<33x50xf32>, tensor<50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<33x50xf32>

  return %5
    : tensor<33x50xf32>
}
