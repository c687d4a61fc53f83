// Slices of a dynamic length are joined again, as in a rotary embedding.

// RUN: ascend-run %s --compare --soc 910B1 --shapes arg0:2x12x16
// RUN: ascend-run %s --compare --soc 950PR --shapes arg0:2x37x16
// RUN: ascend-opt %s --estimate-latency="report=%t.json shapes=arg0:2x12x16" -o %t.out
// RUN: %expect %t.json -- 'not f.unmodelled' \
// RUN:   '{x.kind for x in f.kernels} == {"vector"}' \
// RUN:   'len(f.kernels) <= 2'

#map = affine_map<(d0, d1, d2) -> (d0, d1, d2)>

func.func @main(%arg0: tensor<2x?x16xf16>) -> tensor<2x?x16xf16> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c1_i64 = arith.constant 1 : i64
  %dim = tensor.dim %arg0, %c1 : tensor<2x?x16xf16>
  %0 = arith.index_cast %dim : index to i64
  %1 = arith.minsi %0, %c1_i64 : i64
  %2 = arith.index_cast %1 : i64 to index
  %3 = arith.subi %dim, %2 : index
  %4 = arith.maxsi %3, %c0 : index
  %extracted_slice = tensor.extract_slice %arg0[0, %2, 0] [2, %4, 16] [1, 1, 1]
      : tensor<2x?x16xf16> to tensor<2x?x16xf16>
  %extracted_slice_0 = tensor.extract_slice %extracted_slice[0, 0, 8] [2, %4, 8] [1, 1, 1]
      : tensor<2x?x16xf16> to tensor<2x?x8xf16>
  %5 = tensor.empty(%4) : tensor<2x?x8xf16>
  %6 = linalg.generic {indexing_maps = [#map, #map],
      iterator_types = ["parallel", "parallel", "parallel"]}
      ins(%extracted_slice_0 : tensor<2x?x8xf16>) outs(%5 : tensor<2x?x8xf16>) {
  ^bb0(%in: f16, %out: f16):
    %9 = arith.negf %in : f16
    linalg.yield %9 : f16
  } -> tensor<2x?x8xf16>
  %extracted_slice_1 = tensor.extract_slice %extracted_slice[0, 0, 0] [2, %4, 8] [1, 1, 1]
      : tensor<2x?x16xf16> to tensor<2x?x8xf16>
  %concat = tensor.concat dim(2) %6, %extracted_slice_1 : (tensor<2x?x8xf16>, tensor<2x?x8xf16>)
      -> tensor<2x?x16xf16>
  %dim_2 = tensor.dim %6, %c1 : tensor<2x?x8xf16>
  %7 = tensor.empty(%dim_2) : tensor<2x?x16xf16>
  %8 = linalg.generic {indexing_maps = [#map, #map],
      iterator_types = ["parallel", "parallel", "parallel"]} ins(%concat : tensor<2x?x16xf16>)
      outs(%7 : tensor<2x?x16xf16>) {
  ^bb0(%in: f16, %out: f16):
    %9 = math.exp %in : f16
    linalg.yield %9 : f16
  } -> tensor<2x?x16xf16>
  return %8 : tensor<2x?x16xf16>
}
