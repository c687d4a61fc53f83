// PyTorch compares with a scalar in f64. That is no work in f64, so it gets no warning.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR
// RUN: ascend-opt %s --estimate-latency=table=false -o %t.out 2>&1 | count 0

#m = affine_map<(d0) -> (d0)>
func.func @main(%x: tensor<16xf32>) -> tensor<16xi1> {
  %low = arith.constant 0xFFF0000000000000 : f64
  %e = tensor.empty() : tensor<16xi1>
  %0 = linalg.generic {indexing_maps = [#m, #m], iterator_types = ["parallel"]}
      ins(%x : tensor<16xf32>) outs(%e : tensor<16xi1>) {
  ^bb0(%in: f32, %out: i1):
    %w = arith.extf %in : f32 to f64
    %r = arith.cmpf oeq, %w, %low : f64
    linalg.yield %r : i1
  } -> tensor<16xi1>
  return %0 : tensor<16xi1>
}
