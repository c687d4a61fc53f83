// Made-up data is positive where a root is taken of it, also after an epsilon that is given as f64.

// RUN: ascend-run %s --compare

#m = affine_map<(d0) -> (d0)>
func.func @main(%var: tensor<16xf32>) -> tensor<16xf32> {
  %eps = arith.constant 1.0e-05 : f64
  %e = tensor.empty() : tensor<16xf32>
  %0 = linalg.generic {indexing_maps = [#m, #m], iterator_types = ["parallel"]}
      ins(%var : tensor<16xf32>) outs(%e : tensor<16xf32>) {
  ^bb0(%in: f32, %out: f32):
    %t = arith.truncf %eps : f64 to f32
    %s = arith.addf %in, %t : f32
    %r = math.sqrt %s : f32
    linalg.yield %r : f32
  } -> tensor<16xf32>
  return %0 : tensor<16xf32>
}
