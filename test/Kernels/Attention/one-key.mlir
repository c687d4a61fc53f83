// A softmax over one element, as in the first step of decoding, is 1.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

func.func @main(%x: tensor<2x5x1xf32>)
    -> tensor<2x5x1xf32> {
  %empty = tensor.empty() : tensor<2x5x1xf32>
  %0 = linalg.softmax dimension(2) ins(%x : tensor<2x5x1xf32>)
      outs(%empty : tensor<2x5x1xf32>) -> tensor<2x5x1xf32>
  return %0 : tensor<2x5x1xf32>
}
