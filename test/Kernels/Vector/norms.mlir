// A reduction and its neighbours are one kernel.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-run %s --compare --soc 910B1 --precision f16
// RUN: ascend-run %s --compare --soc 950PR --precision bf16
// RUN: ascend-opt %s --estimate-latency="soc=910B1 report=%t.0.json" -o %t.out
// RUN: ascend-opt %s --estimate-latency="soc=950PR report=%t.1.json" -o %t.out
// RUN: %expect %t.0.json %t.1.json -- \
// RUN:   'all([k.kind for k in g.kernels] == ["vector"] * 3 for g in fs)'

#ij_ij = affine_map<(i, j) -> (i, j)>
#ij_i = affine_map<(i, j) -> (i)>
#i_i = affine_map<(i) -> (i)>
#ij_j = affine_map<(i, j) -> (j)>

func.func @main(%in0: tensor<37x100xf32>, %in1: tensor<37x200xf32>, %in2: tensor<200xf32>,
    %in3: tensor<37x300xf32>, %in4: tensor<300xf32>)
    -> (tensor<37x100xf32>, tensor<37x200xf32>, tensor<37x300xf32>) {
  %e_37x100xf32 = tensor.empty() : tensor<37x100xf32>
  %c0_0_37xf32 = arith.constant dense<0.0> : tensor<37xf32>
  %e_37x200xf32 = tensor.empty() : tensor<37x200xf32>
  %e_37xf32 = tensor.empty() : tensor<37xf32>
  %e_37x300xf32 = tensor.empty() : tensor<37x300xf32>

  // Softmax.
  %0 = linalg.softmax dimension(1) ins(%in0 : tensor<37x100xf32>)
      outs(%e_37x100xf32 : tensor<37x100xf32>) -> tensor<37x100xf32>

  // LayerNorm.
  %1 = linalg.reduce { arith.addf } ins(%in1 : tensor<37x200xf32>)
      outs(%c0_0_37xf32 : tensor<37xf32>) dimensions = [1]
  %2 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in1, %1 : tensor<37x200xf32>, tensor<37xf32>) outs(%e_37x200xf32 : tensor<37x200xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %n = arith.constant 200.0 : f32
    %m = arith.divf %b, %n : f32
    %s = arith.subf %a, %m : f32
    linalg.yield %s : f32
  } -> tensor<37x200xf32>
  %3 = linalg.generic {indexing_maps = [#ij_ij, #ij_i],
      iterator_types = ["parallel", "reduction"]}
      ins(%2 : tensor<37x200xf32>) outs(%c0_0_37xf32 : tensor<37xf32>) {
  ^bb0(%a: f32, %o: f32):
    %p = arith.mulf %a, %a : f32
    %s = arith.addf %o, %p : f32
    linalg.yield %s : f32
  } -> tensor<37xf32>
  %4 = linalg.generic {indexing_maps = [#i_i, #i_i],
      iterator_types = ["parallel"]}
      ins(%3 : tensor<37xf32>) outs(%e_37xf32 : tensor<37xf32>) {
  ^bb0(%a: f32, %o: f32):
    %n = arith.constant 200.0 : f32
    %eps = arith.constant 1.0e-3 : f32
    %m = arith.divf %a, %n : f32
    %s = arith.addf %m, %eps : f32
    %r = math.rsqrt %s : f32
    linalg.yield %r : f32
  } -> tensor<37xf32>
  %5 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%2, %4, %in2 : tensor<37x200xf32>, tensor<37xf32>, tensor<200xf32>) outs(%e_37x200xf32 : tensor<37x200xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.mulf %p, %c : f32
    linalg.yield %s : f32
  } -> tensor<37x200xf32>
  %6 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%5, %in2 : tensor<37x200xf32>, tensor<200xf32>) outs(%e_37x200xf32 : tensor<37x200xf32>) {
  ^bb0(%a: f32, %b: f32, %o: f32):
    %s = arith.addf %a, %b : f32
    linalg.yield %s : f32
  } -> tensor<37x200xf32>

  // RMSNorm.
  %7 = linalg.generic {indexing_maps = [#ij_ij, #ij_i],
      iterator_types = ["parallel", "reduction"]}
      ins(%in3 : tensor<37x300xf32>) outs(%c0_0_37xf32 : tensor<37xf32>) {
  ^bb0(%a: f32, %o: f32):
    %p = arith.mulf %a, %a : f32
    %s = arith.addf %o, %p : f32
    linalg.yield %s : f32
  } -> tensor<37xf32>
  %8 = linalg.generic {indexing_maps = [#i_i, #i_i],
      iterator_types = ["parallel"]}
      ins(%7 : tensor<37xf32>) outs(%e_37xf32 : tensor<37xf32>) {
  ^bb0(%a: f32, %o: f32):
    %n = arith.constant 300.0 : f32
    %eps = arith.constant 1.0e-3 : f32
    %m = arith.divf %a, %n : f32
    %s = arith.addf %m, %eps : f32
    %r = math.rsqrt %s : f32
    linalg.yield %r : f32
  } -> tensor<37xf32>
  %9 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in3, %8, %in4 : tensor<37x300xf32>, tensor<37xf32>, tensor<300xf32>) outs(%e_37x300xf32 : tensor<37x300xf32>) {
  ^bb0(%a: f32, %b: f32, %c: f32, %o: f32):
    %p = arith.mulf %a, %b : f32
    %s = arith.mulf %p, %c : f32
    linalg.yield %s : f32
  } -> tensor<37x300xf32>

  return %0, %6, %9
    : tensor<37x100xf32>, tensor<37x200xf32>, tensor<37x300xf32>
}
