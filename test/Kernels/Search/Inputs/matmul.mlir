// No size is a multiple of 16, so every loop has a tail.

func.func @main(%a: tensor<150x200xf16>, %b: tensor<200x170xf16>) -> tensor<150x170xf32> {
  %zero = arith.constant dense<0.0> : tensor<150x170xf32>
  %c = linalg.matmul ins(%a, %b : tensor<150x200xf16>, tensor<200x170xf16>)
      outs(%zero : tensor<150x170xf32>) -> tensor<150x170xf32>
  return %c : tensor<150x170xf32>
}
