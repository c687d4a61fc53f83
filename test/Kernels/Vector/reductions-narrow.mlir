// Long sums of 16-bit floats keep their accuracy.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

#ij_ij = affine_map<(i, j) -> (i, j)>
#ij_i = affine_map<(i, j) -> (i)>
#i_i = affine_map<(i) -> (i)>
#ij_j = affine_map<(i, j) -> (j)>

func.func @main(%in0: tensor<19x3000xf16>, %in1: tensor<37x100xf16>, %in2: tensor<37x200xf16>,
    %in3: tensor<200xf16>, %in4: tensor<19x3000xbf16>, %in5: tensor<37x100xbf16>,
    %in6: tensor<37x200xbf16>, %in7: tensor<200xbf16>)
    -> (tensor<19xf16>, tensor<3000xf16>, tensor<19xf16>, tensor<37x100xf16>, tensor<37x200xf16>,
    tensor<19xbf16>, tensor<3000xbf16>, tensor<19xbf16>, tensor<37x100xbf16>, tensor<37x200xbf16>) {
  %c0_0_19xf16 = arith.constant dense<0.0> : tensor<19xf16>
  %c0_0_3000xf16 = arith.constant dense<0.0> : tensor<3000xf16>
  %cm1_0e4_19xf16 = arith.constant dense<-1.0e4> : tensor<19xf16>
  %e_37x100xf16 = tensor.empty() : tensor<37x100xf16>
  %c0_0_37xf16 = arith.constant dense<0.0> : tensor<37xf16>
  %e_37x200xf16 = tensor.empty() : tensor<37x200xf16>
  %e_37xf16 = tensor.empty() : tensor<37xf16>
  %c0_0_19xbf16 = arith.constant dense<0.0> : tensor<19xbf16>
  %c0_0_3000xbf16 = arith.constant dense<0.0> : tensor<3000xbf16>
  %cm1_0e4_19xbf16 = arith.constant dense<-1.0e4> : tensor<19xbf16>
  %e_37x100xbf16 = tensor.empty() : tensor<37x100xbf16>
  %c0_0_37xbf16 = arith.constant dense<0.0> : tensor<37xbf16>
  %e_37x200xbf16 = tensor.empty() : tensor<37x200xbf16>
  %e_37xbf16 = tensor.empty() : tensor<37xbf16>

  // f16.
  %0 = linalg.reduce { arith.addf } ins(%in0 : tensor<19x3000xf16>)
      outs(%c0_0_19xf16 : tensor<19xf16>) dimensions = [1]
  %1 = linalg.reduce { arith.addf } ins(%in0 : tensor<19x3000xf16>)
      outs(%c0_0_3000xf16 : tensor<3000xf16>) dimensions = [0]
  %2 = linalg.reduce { arith.maximumf } ins(%in0 : tensor<19x3000xf16>)
      outs(%cm1_0e4_19xf16 : tensor<19xf16>) dimensions = [1]
  %3 = linalg.softmax dimension(1) ins(%in1 : tensor<37x100xf16>)
      outs(%e_37x100xf16 : tensor<37x100xf16>) -> tensor<37x100xf16>
  %4 = linalg.reduce { arith.addf } ins(%in2 : tensor<37x200xf16>)
      outs(%c0_0_37xf16 : tensor<37xf16>) dimensions = [1]
  %5 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in2, %4 : tensor<37x200xf16>, tensor<37xf16>) outs(%e_37x200xf16 : tensor<37x200xf16>) {
  ^bb0(%a: f16, %b: f16, %o: f16):
    %n = arith.constant 200.0 : f16
    %m = arith.divf %b, %n : f16
    %s = arith.subf %a, %m : f16
    linalg.yield %s : f16
  } -> tensor<37x200xf16>
  %6 = linalg.generic {indexing_maps = [#ij_ij, #ij_i],
      iterator_types = ["parallel", "reduction"]}
      ins(%5 : tensor<37x200xf16>) outs(%c0_0_37xf16 : tensor<37xf16>) {
  ^bb0(%a: f16, %o: f16):
    %p = arith.mulf %a, %a : f16
    %s = arith.addf %o, %p : f16
    linalg.yield %s : f16
  } -> tensor<37xf16>
  %7 = linalg.generic {indexing_maps = [#i_i, #i_i],
      iterator_types = ["parallel"]}
      ins(%6 : tensor<37xf16>) outs(%e_37xf16 : tensor<37xf16>) {
  ^bb0(%a: f16, %o: f16):
    %n = arith.constant 200.0 : f16
    %eps = arith.constant 1.0e-3 : f16
    %m = arith.divf %a, %n : f16
    %s = arith.addf %m, %eps : f16
    %r = math.rsqrt %s : f16
    linalg.yield %r : f16
  } -> tensor<37xf16>
  %8 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%5, %7, %in3 : tensor<37x200xf16>, tensor<37xf16>, tensor<200xf16>) outs(%e_37x200xf16 : tensor<37x200xf16>) {
  ^bb0(%a: f16, %b: f16, %c: f16, %o: f16):
    %p = arith.mulf %a, %b : f16
    %s = arith.mulf %p, %c : f16
    linalg.yield %s : f16
  } -> tensor<37x200xf16>
  %9 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%8, %in3 : tensor<37x200xf16>, tensor<200xf16>) outs(%e_37x200xf16 : tensor<37x200xf16>) {
  ^bb0(%a: f16, %b: f16, %o: f16):
    %s = arith.addf %a, %b : f16
    linalg.yield %s : f16
  } -> tensor<37x200xf16>

  // bf16.
  %10 = linalg.reduce { arith.addf } ins(%in4 : tensor<19x3000xbf16>)
      outs(%c0_0_19xbf16 : tensor<19xbf16>) dimensions = [1]
  %11 = linalg.reduce { arith.addf } ins(%in4 : tensor<19x3000xbf16>)
      outs(%c0_0_3000xbf16 : tensor<3000xbf16>) dimensions = [0]
  %12 = linalg.reduce { arith.maximumf } ins(%in4 : tensor<19x3000xbf16>)
      outs(%cm1_0e4_19xbf16 : tensor<19xbf16>) dimensions = [1]
  %13 = linalg.softmax dimension(1) ins(%in5 : tensor<37x100xbf16>)
      outs(%e_37x100xbf16 : tensor<37x100xbf16>) -> tensor<37x100xbf16>
  %14 = linalg.reduce { arith.addf } ins(%in6 : tensor<37x200xbf16>)
      outs(%c0_0_37xbf16 : tensor<37xbf16>) dimensions = [1]
  %15 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%in6, %14 : tensor<37x200xbf16>, tensor<37xbf16>) outs(%e_37x200xbf16 : tensor<37x200xbf16>) {
  ^bb0(%a: bf16, %b: bf16, %o: bf16):
    %n = arith.constant 200.0 : bf16
    %m = arith.divf %b, %n : bf16
    %s = arith.subf %a, %m : bf16
    linalg.yield %s : bf16
  } -> tensor<37x200xbf16>
  %16 = linalg.generic {indexing_maps = [#ij_ij, #ij_i],
      iterator_types = ["parallel", "reduction"]}
      ins(%15 : tensor<37x200xbf16>) outs(%c0_0_37xbf16 : tensor<37xbf16>) {
  ^bb0(%a: bf16, %o: bf16):
    %p = arith.mulf %a, %a : bf16
    %s = arith.addf %o, %p : bf16
    linalg.yield %s : bf16
  } -> tensor<37xbf16>
  %17 = linalg.generic {indexing_maps = [#i_i, #i_i],
      iterator_types = ["parallel"]}
      ins(%16 : tensor<37xbf16>) outs(%e_37xbf16 : tensor<37xbf16>) {
  ^bb0(%a: bf16, %o: bf16):
    %n = arith.constant 200.0 : bf16
    %eps = arith.constant 1.0e-3 : bf16
    %m = arith.divf %a, %n : bf16
    %s = arith.addf %m, %eps : bf16
    %r = math.rsqrt %s : bf16
    linalg.yield %r : bf16
  } -> tensor<37xbf16>
  %18 = linalg.generic {indexing_maps = [#ij_ij, #ij_i, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%15, %17, %in7 : tensor<37x200xbf16>, tensor<37xbf16>, tensor<200xbf16>) outs(%e_37x200xbf16 : tensor<37x200xbf16>) {
  ^bb0(%a: bf16, %b: bf16, %c: bf16, %o: bf16):
    %p = arith.mulf %a, %b : bf16
    %s = arith.mulf %p, %c : bf16
    linalg.yield %s : bf16
  } -> tensor<37x200xbf16>
  %19 = linalg.generic {indexing_maps = [#ij_ij, #ij_j, #ij_ij],
      iterator_types = ["parallel", "parallel"]}
      ins(%18, %in7 : tensor<37x200xbf16>, tensor<200xbf16>) outs(%e_37x200xbf16 : tensor<37x200xbf16>) {
  ^bb0(%a: bf16, %b: bf16, %o: bf16):
    %s = arith.addf %a, %b : bf16
    linalg.yield %s : bf16
  } -> tensor<37x200xbf16>

  return %0, %1, %2, %3, %9, %10, %11, %12, %13, %19
    : tensor<19xf16>, tensor<3000xf16>, tensor<19xf16>, tensor<37x100xf16>, tensor<37x200xf16>,
    tensor<19xbf16>, tensor<3000xbf16>, tensor<19xbf16>, tensor<37x100xbf16>, tensor<37x200xbf16>
}
