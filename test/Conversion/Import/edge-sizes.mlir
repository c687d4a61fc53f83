// Rank 0, and sizes of 1 and 0.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

func.func @main(%in0: tensor<f32>, %in1: tensor<f32>, %in2: tensor<1x1x1xf32>,
    %in3: tensor<1x1xf16>, %in4: tensor<1x1xf16>, %in5: tensor<1x70xf16>,
    %in6: tensor<70x50xf16>, %in7: tensor<33x70xf16>, %in8: tensor<70x1xf16>,
    %in9: tensor<1x37xf32>, %in10: tensor<0x5xf32>, %in11: tensor<0x70xf16>,
    %in12: tensor<5x5xf32>)
    -> (tensor<f32>, tensor<1x1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x50xf32>,
    tensor<33x1xf32>, tensor<37x1xf32>, tensor<0x5xf32>, tensor<5x0xf32>, tensor<0x50xf32>,
    tensor<5xf32>, tensor<5x5xf32>) {
  %c0_0_1x1xf32 = arith.constant dense<0.0> : tensor<1x1xf32>
  %c0_0_1x50xf32 = arith.constant dense<0.0> : tensor<1x50xf32>
  %c0_0_33x1xf32 = arith.constant dense<0.0> : tensor<33x1xf32>
  %e_37x1xf32 = tensor.empty() : tensor<37x1xf32>
  %e_5x0xf32 = tensor.empty() : tensor<5x0xf32>
  %c0_0_0x50xf32 = arith.constant dense<0.0> : tensor<0x50xf32>
  %c1_5_5xf32 = arith.constant dense<1.5> : tensor<5xf32>

  // Rank 0.
  %0 = math.exp %in1 : tensor<f32>
  %1 = arith.addf %in0, %0 : tensor<f32>

  // One element.
  %2 = math.exp %in2 : tensor<1x1x1xf32>
  %3 = linalg.matmul ins(%in3, %in4 : tensor<1x1xf16>, tensor<1x1xf16>)
      outs(%c0_0_1x1xf32 : tensor<1x1xf32>) -> tensor<1x1xf32>
  %4 = linalg.reduce { arith.addf } ins(%in2 : tensor<1x1x1xf32>)
      outs(%c0_0_1x1xf32 : tensor<1x1xf32>) dimensions = [1]

  // One row, and one column.
  %5 = linalg.matmul ins(%in5, %in6 : tensor<1x70xf16>, tensor<70x50xf16>)
      outs(%c0_0_1x50xf32 : tensor<1x50xf32>) -> tensor<1x50xf32>
  %6 = linalg.matmul ins(%in7, %in8 : tensor<33x70xf16>, tensor<70x1xf16>)
      outs(%c0_0_33x1xf32 : tensor<33x1xf32>) -> tensor<33x1xf32>
  %7 = linalg.transpose ins(%in9 : tensor<1x37xf32>)
      outs(%e_37x1xf32 : tensor<37x1xf32>) permutation = [1, 0]

  // No elements.
  %8 = math.exp %in10 : tensor<0x5xf32>
  %9 = linalg.transpose ins(%in10 : tensor<0x5xf32>)
      outs(%e_5x0xf32 : tensor<5x0xf32>) permutation = [1, 0]

  // A product without rows.
  %10 = linalg.matmul ins(%in11, %in6 : tensor<0x70xf16>, tensor<70x50xf16>)
      outs(%c0_0_0x50xf32 : tensor<0x50xf32>) -> tensor<0x50xf32>

  // So does a sum.
  %11 = linalg.reduce { arith.addf } ins(%in10 : tensor<0x5xf32>)
      outs(%c1_5_5xf32 : tensor<5xf32>) dimensions = [0]

  // An empty part.
  %12 = tensor.concat dim(0) %in10, %in12 : (tensor<0x5xf32>, tensor<5x5xf32>) -> tensor<5x5xf32>

  return %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12
    : tensor<f32>, tensor<1x1x1xf32>, tensor<1x1xf32>, tensor<1x1xf32>, tensor<1x50xf32>,
    tensor<33x1xf32>, tensor<37x1xf32>, tensor<0x5xf32>, tensor<5x0xf32>, tensor<0x50xf32>,
    tensor<5xf32>, tensor<5x5xf32>
}
