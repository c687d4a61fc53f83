// Bias, ReLU, casts and requantisation need no Vector core.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency="soc=910B1 report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="soc=950PR report=%t.1.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- \
// RUN:   'all([k.kind for k in g.kernels] == ["cube"] * 4 for g in fs)'

#ij_ij = affine_map<(i, j) -> (i, j)>
#ij_j = affine_map<(i, j) -> (j)>

func.func @main(%in0: tensor<33x70xf16>, %in1: tensor<70x50xf16>, %in2: tensor<50xf32>,
    %in3: tensor<33x40xf16>, %in4: tensor<40x50xf16>, %in5: tensor<33x24xf16>,
    %in6: tensor<24x50xf16>, %in7: tensor<50xf16>, %in8: tensor<33x70xi8>,
    %in9: tensor<70x50xi8>, %in10: tensor<50xi32>)
    -> (tensor<33x50xf16>, tensor<33x50xf32>, tensor<33x50xf16>, tensor<33x50xi8>) {
  %c0_0_33x50xf32 = arith.constant dense<0.0> : tensor<33x50xf32>
  %e_33x50xf32 = tensor.empty() : tensor<33x50xf32>
  %c0_0_33x50xf16 = arith.constant dense<0.0> : tensor<33x50xf16>
  %e_33x50xf16 = tensor.empty() : tensor<33x50xf16>
  %c0_33x50xi32 = arith.constant dense<0> : tensor<33x50xi32>
  %e_33x50xi32 = tensor.empty() : tensor<33x50xi32>
  %e_33x50xi8 = tensor.empty() : tensor<33x50xi8>

  // Bias, ReLU and a narrowing cast.
  %0 = linalg.matmul ins(%in0, %in1 : tensor<33x70xf16>, tensor<70x50xf16>)
      outs(%c0_0_33x50xf32 : tensor<33x50xf32>) -> tensor<33x50xf32>
  %1 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%0, %in2 : tensor<33x50xf32>, tensor<50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<33x50xf32>
  %2 = linalg.generic {indexing_maps = [#ij_ij, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%1 : tensor<33x50xf32>) outs(%e_33x50xf32 : tensor<33x50xf32>) {
  ^bb0(%a: f32, %o: f32):
    %z = arith.constant 0.0 : f32
    %r = arith.maximumf %a, %z : f32
    linalg.yield %r : f32
  } -> tensor<33x50xf32>
  %3 = arith.truncf %2 : tensor<33x50xf32> to tensor<33x50xf16>

  // The bias is the initial value.
  %4 = linalg.broadcast ins(%in2 : tensor<50xf32>)
      outs(%e_33x50xf32 : tensor<33x50xf32>) dimensions = [0]
  %5 = linalg.matmul ins(%in3, %in4 : tensor<33x40xf16>, tensor<40x50xf16>)
      outs(%4 : tensor<33x50xf32>) -> tensor<33x50xf32>

  // A bias in f16.
  %6 = linalg.matmul ins(%in5, %in6 : tensor<33x24xf16>, tensor<24x50xf16>)
      outs(%c0_0_33x50xf16 : tensor<33x50xf16>) -> tensor<33x50xf16>
  %7 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%6, %in7 : tensor<33x50xf16>, tensor<50xf16>) outs(%e_33x50xf16 : tensor<33x50xf16>) {
  ^bb0(%a: f16, %b: f16, %o: f16):
    %s = arith.addf %a, %b : f16
    linalg.yield %s : f16
  } -> tensor<33x50xf16>

  // Bias and requantisation.
  %8 = linalg.matmul ins(%in8, %in9 : tensor<33x70xi8>, tensor<70x50xi8>)
      outs(%c0_33x50xi32 : tensor<33x50xi32>) -> tensor<33x50xi32>
  %9 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%8, %in10 : tensor<33x50xi32>, tensor<50xi32>) outs(%e_33x50xi32 : tensor<33x50xi32>) {
  ^bb0(%a: i32, %b: i32, %o: i32):
    %s = arith.addi %a, %b : i32
    linalg.yield %s : i32
  } -> tensor<33x50xi32>
  %10 = linalg.generic {indexing_maps = [#ij_ij, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%9 : tensor<33x50xi32>) outs(%e_33x50xi8 : tensor<33x50xi8>) {
  ^bb0(%a: i32, %o: i8):
    %k = arith.constant 0.001 : f32
    %lo = arith.constant -128.0 : f32
    %hi = arith.constant 127.0 : f32
    %r = arith.sitofp %a : i32 to f32
    %s = arith.mulf %r, %k : f32
    %t = math.roundeven %s : f32
    %u = arith.maximumf %t, %lo : f32
    %v = arith.minimumf %u, %hi : f32
    %w = arith.fptosi %v : f32 to i8
    linalg.yield %w : i8
  } -> tensor<33x50xi8>

  return %3, %5, %7, %10
    : tensor<33x50xf16>, tensor<33x50xf32>, tensor<33x50xf16>, tensor<33x50xi8>
}
