// What ../large-tiles.mlir computes.

func.func @main(%q: tensor<1x256x128xf16>, %k: tensor<1x512x128xf16>, %v: tensor<1x512x128xf16>)
    -> tensor<1x256x128xf16> {
  %empty = tensor.empty() : tensor<1x128x512xf16>
  %zero = arith.constant dense<0.0> : tensor<1x256x512xf32>
  %cst = arith.constant dense<0.125> : tensor<1x256x512xf32>
  %empty1 = tensor.empty() : tensor<1x256x512xf32>
  %zero1 = arith.constant dense<0.0> : tensor<1x256x128xf32>
  %0 = linalg.transpose ins(%k : tensor<1x512x128xf16>)
      outs(%empty : tensor<1x128x512xf16>) permutation = [0, 2, 1]
  %1 = linalg.batch_matmul
      ins(%q, %0 : tensor<1x256x128xf16>, tensor<1x128x512xf16>)
      outs(%zero : tensor<1x256x512xf32>) -> tensor<1x256x512xf32>
  %2 = arith.mulf %1, %cst : tensor<1x256x512xf32>
  %3 = linalg.softmax dimension(2) ins(%2 : tensor<1x256x512xf32>)
      outs(%empty1 : tensor<1x256x512xf32>) -> tensor<1x256x512xf32>
  %4 = arith.truncf %3 : tensor<1x256x512xf32> to tensor<1x256x512xf16>
  %5 = linalg.batch_matmul
      ins(%4, %v : tensor<1x256x512xf16>, tensor<1x512x128xf16>)
      outs(%zero1 : tensor<1x256x128xf32>) -> tensor<1x256x128xf32>
  %6 = arith.truncf %5 : tensor<1x256x128xf32> to tensor<1x256x128xf16>
  return %6 : tensor<1x256x128xf16>
}
