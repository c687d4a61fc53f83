// A row that a select hides entirely is the mean of the values, whatever its scores.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

#ij_ij = affine_map<(i, j) -> (i, j)>
#bij_bij = affine_map<(b, i, j) -> (b, i, j)>
#bij_ij = affine_map<(b, i, j) -> (i, j)>

func.func @main(%q: tensor<2x32x16xf16>, %k: tensor<2x48x16xf16>, %v: tensor<2x48x16xf16>)
    -> tensor<2x32x16xf16> {
  %empty = tensor.empty() : tensor<32x48xi1>
  %empty1 = tensor.empty() : tensor<2x16x48xf16>
  %zero = arith.constant dense<0.0> : tensor<2x32x48xf16>
  %empty2 = tensor.empty() : tensor<2x32x48xf16>
  %zero1 = arith.constant dense<0.0> : tensor<2x32x16xf16>
  %0 = linalg.generic {indexing_maps = [#ij_ij],
      iterator_types = ["parallel", "parallel"]}
      outs(%empty : tensor<32x48xi1>) {
  ^bb0(%o: i1):
    %i = linalg.index 0 : index
    %j = linalg.index 1 : index
    %n = arith.constant 20 : index
    %r = arith.cmpi slt, %i, %n : index
    linalg.yield %r : i1
  } -> tensor<32x48xi1>
  %1 = linalg.transpose ins(%k : tensor<2x48x16xf16>)
      outs(%empty1 : tensor<2x16x48xf16>) permutation = [0, 2, 1]
  %2 = linalg.batch_matmul
      ins(%q, %1 : tensor<2x32x16xf16>, tensor<2x16x48xf16>)
      outs(%zero : tensor<2x32x48xf16>) -> tensor<2x32x48xf16>
  %3 = linalg.generic {indexing_maps = [#bij_bij, #bij_ij, #bij_bij],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%2, %0 : tensor<2x32x48xf16>, tensor<32x48xi1>) outs(%empty2 : tensor<2x32x48xf16>) {
  ^bb0(%a: f16, %b: i1, %o: f16):
    %low = arith.constant -65504.0 : f16
    %r = arith.select %b, %a, %low : f16
    linalg.yield %r : f16
  } -> tensor<2x32x48xf16>
  %4 = linalg.softmax dimension(2) ins(%3 : tensor<2x32x48xf16>)
      outs(%empty2 : tensor<2x32x48xf16>) -> tensor<2x32x48xf16>
  %5 = linalg.batch_matmul
      ins(%4, %v : tensor<2x32x48xf16>, tensor<2x48x16xf16>)
      outs(%zero1 : tensor<2x32x16xf16>) -> tensor<2x32x16xf16>
  return %5 : tensor<2x32x16xf16>
}
