// A product with a bias, a tanh, a second product and a sum of each row.

#matrix = affine_map<(m, n) -> (m, n)>
#row = affine_map<(m, n) -> (n)>

func.func @block(%x: tensor<200x256xf32>, %w1: tensor<512x256xf32>, %b1: tensor<512xf32>,
                 %w2: tensor<512x96xf32>) -> tensor<200xf32> {
  %wide = arith.constant dense<0.0> : tensor<200x512xf32>
  %narrow = arith.constant dense<0.0> : tensor<200x96xf32>
  %zeros = arith.constant dense<0.0> : tensor<200xf32>
  %empty = tensor.empty() : tensor<256x512xf32>
  %w = linalg.transpose ins(%w1 : tensor<512x256xf32>) outs(%empty : tensor<256x512xf32>)
      permutation = [1, 0]
  %h = linalg.matmul ins(%x, %w : tensor<200x256xf32>, tensor<256x512xf32>)
      outs(%wide : tensor<200x512xf32>) -> tensor<200x512xf32>
  %a = linalg.generic {indexing_maps = [#matrix, #row, #matrix],
                       iterator_types = ["parallel", "parallel"]}
      ins(%h, %b1 : tensor<200x512xf32>, tensor<512xf32>) outs(%wide : tensor<200x512xf32>) {
  ^bb0(%in: f32, %bias: f32, %out: f32):
    %sum = arith.addf %in, %bias : f32
    linalg.yield %sum : f32
  } -> tensor<200x512xf32>
  %t = math.tanh %a : tensor<200x512xf32>
  %y = linalg.matmul ins(%t, %w2 : tensor<200x512xf32>, tensor<512x96xf32>)
      outs(%narrow : tensor<200x96xf32>) -> tensor<200x96xf32>
  %s = linalg.reduce { arith.addf } ins(%y : tensor<200x96xf32>) outs(%zeros : tensor<200xf32>)
      dimensions = [1]
  return %s : tensor<200xf32>
}
