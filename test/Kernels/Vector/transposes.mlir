// Transposes of each element size and rank.

// RUN: ascend-run %s --compare --soc 910B1
// RUN: ascend-run %s --compare --soc 950PR

func.func @main(%in0: tensor<33x70xf32>, %in1: tensor<33x70xf16>, %in2: tensor<33x70xbf16>,
    %in3: tensor<33x70xi8>, %in4: tensor<33x70xi64>, %in5: tensor<33x70xi1>,
    %in6: tensor<5x19x37xf16>, %in7: tensor<2x9x4x24xf32>, %in8: tensor<301x517xf32>,
    %in9: tensor<20001x3xf16>)
    -> (tensor<70x33xf32>, tensor<70x33xf16>, tensor<70x33xbf16>, tensor<70x33xi8>,
    tensor<70x33xi64>, tensor<70x33xi1>, tensor<5x37x19xf16>, tensor<19x5x37xf16>,
    tensor<19x37x5xf16>, tensor<37x5x19xf16>, tensor<37x19x5xf16>, tensor<2x4x9x24xf32>,
    tensor<2x4x24x9xf32>, tensor<517x301xf32>, tensor<3x20001xf16>) {
  %e_70x33xf32 = tensor.empty() : tensor<70x33xf32>
  %e_70x33xf16 = tensor.empty() : tensor<70x33xf16>
  %e_70x33xbf16 = tensor.empty() : tensor<70x33xbf16>
  %e_70x33xi8 = tensor.empty() : tensor<70x33xi8>
  %e_70x33xi64 = tensor.empty() : tensor<70x33xi64>
  %e_70x33xi1 = tensor.empty() : tensor<70x33xi1>
  %e_5x37x19xf16 = tensor.empty() : tensor<5x37x19xf16>
  %e_19x5x37xf16 = tensor.empty() : tensor<19x5x37xf16>
  %e_19x37x5xf16 = tensor.empty() : tensor<19x37x5xf16>
  %e_37x5x19xf16 = tensor.empty() : tensor<37x5x19xf16>
  %e_37x19x5xf16 = tensor.empty() : tensor<37x19x5xf16>
  %e_2x4x9x24xf32 = tensor.empty() : tensor<2x4x9x24xf32>
  %e_2x4x24x9xf32 = tensor.empty() : tensor<2x4x24x9xf32>
  %e_517x301xf32 = tensor.empty() : tensor<517x301xf32>
  %e_3x20001xf16 = tensor.empty() : tensor<3x20001xf16>

  // 33x70xf32 by [1, 0].
  %0 = linalg.transpose ins(%in0 : tensor<33x70xf32>)
      outs(%e_70x33xf32 : tensor<70x33xf32>) permutation = [1, 0]

  // 33x70xf16 by [1, 0].
  %1 = linalg.transpose ins(%in1 : tensor<33x70xf16>)
      outs(%e_70x33xf16 : tensor<70x33xf16>) permutation = [1, 0]

  // 33x70xbf16 by [1, 0].
  %2 = linalg.transpose ins(%in2 : tensor<33x70xbf16>)
      outs(%e_70x33xbf16 : tensor<70x33xbf16>) permutation = [1, 0]

  // 33x70xi8 by [1, 0].
  %3 = linalg.transpose ins(%in3 : tensor<33x70xi8>)
      outs(%e_70x33xi8 : tensor<70x33xi8>) permutation = [1, 0]

  // 33x70xi64 by [1, 0].
  %4 = linalg.transpose ins(%in4 : tensor<33x70xi64>)
      outs(%e_70x33xi64 : tensor<70x33xi64>) permutation = [1, 0]

  // 33x70xi1 by [1, 0].
  %5 = linalg.transpose ins(%in5 : tensor<33x70xi1>)
      outs(%e_70x33xi1 : tensor<70x33xi1>) permutation = [1, 0]

  // 5x19x37xf16 by [0, 2, 1].
  %6 = linalg.transpose ins(%in6 : tensor<5x19x37xf16>)
      outs(%e_5x37x19xf16 : tensor<5x37x19xf16>) permutation = [0, 2, 1]

  // 5x19x37xf16 by [1, 0, 2].
  %7 = linalg.transpose ins(%in6 : tensor<5x19x37xf16>)
      outs(%e_19x5x37xf16 : tensor<19x5x37xf16>) permutation = [1, 0, 2]

  // 5x19x37xf16 by [1, 2, 0].
  %8 = linalg.transpose ins(%in6 : tensor<5x19x37xf16>)
      outs(%e_19x37x5xf16 : tensor<19x37x5xf16>) permutation = [1, 2, 0]

  // 5x19x37xf16 by [2, 0, 1].
  %9 = linalg.transpose ins(%in6 : tensor<5x19x37xf16>)
      outs(%e_37x5x19xf16 : tensor<37x5x19xf16>) permutation = [2, 0, 1]

  // 5x19x37xf16 by [2, 1, 0].
  %10 = linalg.transpose ins(%in6 : tensor<5x19x37xf16>)
      outs(%e_37x19x5xf16 : tensor<37x19x5xf16>) permutation = [2, 1, 0]

  // 2x9x4x24xf32 by [0, 2, 1, 3].
  %11 = linalg.transpose ins(%in7 : tensor<2x9x4x24xf32>)
      outs(%e_2x4x9x24xf32 : tensor<2x4x9x24xf32>) permutation = [0, 2, 1, 3]

  // 2x9x4x24xf32 by [0, 2, 3, 1].
  %12 = linalg.transpose ins(%in7 : tensor<2x9x4x24xf32>)
      outs(%e_2x4x24x9xf32 : tensor<2x4x24x9xf32>) permutation = [0, 2, 3, 1]

  // 301x517xf32 by [1, 0].
  %13 = linalg.transpose ins(%in8 : tensor<301x517xf32>)
      outs(%e_517x301xf32 : tensor<517x301xf32>) permutation = [1, 0]

  // 20001x3xf16 by [1, 0].
  %14 = linalg.transpose ins(%in9 : tensor<20001x3xf16>)
      outs(%e_3x20001xf16 : tensor<3x20001xf16>) permutation = [1, 0]

  return %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14
    : tensor<70x33xf32>, tensor<70x33xf16>, tensor<70x33xbf16>, tensor<70x33xi8>,
    tensor<70x33xi64>, tensor<70x33xi1>, tensor<5x37x19xf16>, tensor<19x5x37xf16>,
    tensor<19x37x5xf16>, tensor<37x5x19xf16>, tensor<37x19x5xf16>, tensor<2x4x9x24xf32>,
    tensor<2x4x24x9xf32>, tensor<517x301xf32>, tensor<3x20001xf16>
}
