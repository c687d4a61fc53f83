// Two layers of a perceptron: relu(x W1 + b1) W2, in f16.
//
//   ./dev run examples/mlp.mlir soc=910B4

#matrix = affine_map<(m, n) -> (m, n)>
#row = affine_map<(m, n) -> (n)>

func.func @mlp(%x: tensor<512x1024xf16>,
               %w1: tensor<1024x4096xf16> {ascend.weight},
               %b1: tensor<4096xf16> {ascend.weight},
               %w2: tensor<4096x1024xf16> {ascend.weight}) -> tensor<512x1024xf16> {
  %zero = arith.constant 0.0 : f16
  %wide = arith.constant dense<0.0> : tensor<512x4096xf16>
  %narrow = arith.constant dense<0.0> : tensor<512x1024xf16>
  %h = linalg.matmul ins(%x, %w1 : tensor<512x1024xf16>, tensor<1024x4096xf16>)
                     outs(%wide : tensor<512x4096xf16>) -> tensor<512x4096xf16>
  %a = linalg.generic {indexing_maps = [#matrix, #row, #matrix],
                       iterator_types = ["parallel", "parallel"]}
      ins(%h, %b1 : tensor<512x4096xf16>, tensor<4096xf16>) outs(%wide : tensor<512x4096xf16>) {
  ^bb0(%in: f16, %bias: f16, %out: f16):
    %sum = arith.addf %in, %bias : f16
    %relu = arith.maximumf %sum, %zero : f16
    linalg.yield %relu : f16
  } -> tensor<512x4096xf16>
  %y = linalg.matmul ins(%a, %w2 : tensor<512x4096xf16>, tensor<4096x1024xf16>)
                     outs(%narrow : tensor<512x1024xf16>) -> tensor<512x1024xf16>
  return %y : tensor<512x1024xf16>
}
