// Scales of quantised products.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

// Fixpipe applies a scale for each channel, but to bf16 only on the 950.
// RUN: ascend-opt %s --estimate-latency="soc=910B1 report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="soc=950PR report=%t.1.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- \
// RUN:   'all(k.kind == "cube" and len(k.ops) == 2 for k in ks)' \
// RUN:   '["cube" == g.kernels[1].kind and len(g.kernels[1].ops) == 2 for g in fs] == [False, True]'

#ij_ij = affine_map<(i, j) -> (i, j)>
#ij_j = affine_map<(i, j) -> (j)>
#ij_i = affine_map<(i, j) -> (i)>

func.func @main(%in0: tensor<33x70xi8>, %in1: tensor<70x50xi8>, %in2: tensor<50xf32>,
    %in3: tensor<33x32xi8>, %in4: tensor<32x50xi8>, %in5: tensor<33x40xi8>,
    %in6: tensor<40x50xi8>, %in7: tensor<33xf32>, %in8: tensor<33x70xf16>, %in9: tensor<50xf16>)
    -> (tensor<33x50xf16>, tensor<33x50xbf16>, tensor<33x50xf32>, tensor<33x50xf32>) {
  %c0_33x50xi32 = arith.constant dense<0> : tensor<33x50xi32>
  %e_33x50xf16 = tensor.empty() : tensor<33x50xf16>
  %e_33x50xbf16 = tensor.empty() : tensor<33x50xbf16>
  %e_33x50xf32 = tensor.empty() : tensor<33x50xf32>
  %e_70x50xf16 = tensor.empty() : tensor<70x50xf16>
  %c0_0_33x50xf32 = arith.constant dense<0.0> : tensor<33x50xf32>

  // A scale for each channel.
  %0 = linalg.matmul ins(%in0, %in1 : tensor<33x70xi8>, tensor<70x50xi8>)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>
  %1 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%0, %in2 : tensor<33x50xi32>, tensor<50xf32>) outs(%e_33x50xf16 : tensor<33x50xf16>) {
  ^bb0(%a: i32, %b: f32, %o: f16):
    %r = arith.sitofp %a : i32 to f32
    %s = arith.mulf %r, %b : f32
    %t = arith.truncf %s : f32 to f16
    linalg.yield %t : f16
  } -> tensor<33x50xf16>

  // The same, to bf16.
  %2 = linalg.matmul ins(%in3, %in4 : tensor<33x32xi8>, tensor<32x50xi8>)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>
  %3 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%2, %in2 : tensor<33x50xi32>, tensor<50xf32>) outs(%e_33x50xbf16 : tensor<33x50xbf16>) {
  ^bb0(%a: i32, %b: f32, %o: bf16):
    %r = arith.sitofp %a : i32 to f32
    %s = arith.mulf %r, %b : f32
    %t = arith.truncf %s : f32 to bf16
    linalg.yield %t : bf16
  } -> tensor<33x50xbf16>

  // Scales for each channel and each token.
  %4 = linalg.matmul ins(%in5, %in6 : tensor<33x40xi8>, tensor<40x50xi8>)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>
  %5 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_i, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%4, %in2, %in7 : tensor<33x50xi32>, tensor<50xf32>, tensor<33xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: i32, %b: f32, %c: f32, %o: f32):
    %r = arith.sitofp %a : i32 to f32
    %s = arith.mulf %r, %b : f32
    %t = arith.mulf %s, %c : f32
    linalg.yield %t : f32
  } -> tensor<33x50xf32>

  // Weights alone are quantised.
  %6 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in1, %in9 : tensor<70x50xi8>, tensor<50xf16>) outs(%e_70x50xf16 : tensor<70x50xf16>) {
  ^bb0(%a: i8, %b: f16, %o: f16):
    %r = arith.sitofp %a : i8 to f16
    %s = arith.mulf %r, %b : f16
    linalg.yield %s : f16
  } -> tensor<70x50xf16>
  %7 = linalg.matmul ins(%in8, %6 : tensor<33x70xf16>, tensor<70x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>

  return %1, %3, %5, %7
    : tensor<33x50xf16>, tensor<33x50xbf16>, tensor<33x50xf32>, tensor<33x50xf32>
}
