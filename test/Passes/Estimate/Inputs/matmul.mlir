// The matmul of msOpModeling's guide.

func.func @matmul(%a: tensor<2048x512xf16>, %b: tensor<512x1024xf16>) -> tensor<2048x1024xf32> {
  %zero = arith.constant dense<0.0> : tensor<2048x1024xf32>
  %c = linalg.matmul ins(%a, %b : tensor<2048x512xf16>, tensor<512x1024xf16>)
      outs(%zero : tensor<2048x1024xf32>) -> tensor<2048x1024xf32>
  return %c : tensor<2048x1024xf32>
}
