// A cache of dynamic length gains a token, and loses its oldest.

// RUN: ascend-run %s --compare --soc 910B1 --shapes arg0:2x12x16
// RUN: ascend-run %s --compare --soc 950PR --shapes arg0:2x37x16
// RUN: ascend-opt %s --estimate-latency="report=%t.json shapes=arg0:2x12x16" -o %t.out
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   '{x.kind for x in f.kernels} == {"vector"}' \
// RUN:   'len(f.kernels) <= 2'

#map = affine_map<()[s0] -> (s0 + 1)>
#map1 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>

func.func @main(%arg0: tensor<2x?x16xf16>, %arg1: tensor<2x1x16xf16>) -> tensor<2x?x16xf16> {
  %c0 = arith.constant 0 : index
  %c1_i64 = arith.constant 1 : i64
  %c1 = arith.constant 1 : index
  %concat = tensor.concat dim(1) %arg0, %arg1 : (tensor<2x?x16xf16>, tensor<2x1x16xf16>)
      -> tensor<2x?x16xf16>
  %dim = tensor.dim %arg0, %c1 : tensor<2x?x16xf16>
  %0 = affine.apply #map()[%dim]
  %1 = arith.index_cast %0 : index to i64
  %2 = arith.minsi %1, %c1_i64 : i64
  %3 = arith.index_cast %2 : i64 to index
  %4 = arith.subi %0, %3 : index
  %5 = arith.maxsi %4, %c0 : index
  %extracted_slice = tensor.extract_slice %concat[0, %3, 0] [2, %5, 16] [1, 1, 1]
      : tensor<2x?x16xf16> to tensor<2x?x16xf16>
  %6 = tensor.empty(%5) : tensor<2x?x16xf16>
  %7 = linalg.generic {indexing_maps = [#map1, #map1],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%extracted_slice : tensor<2x?x16xf16>) outs(%6 : tensor<2x?x16xf16>) {
  ^bb0(%in: f16, %out: f16):
    %8 = math.exp %in : f16
    linalg.yield %8 : f16
  } -> tensor<2x?x16xf16>
  return %7 : tensor<2x?x16xf16>
}
