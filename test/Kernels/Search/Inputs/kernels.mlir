// Kernels of each kind that all differ, but for the two sums.

func.func @main(%a: tensor<200x320xf16>, %b: tensor<320x480xf16>, %c: tensor<480x96xf16>,
                %x: tensor<96x4000xf32>, %y: tensor<96x4000xf32>, %q: tensor<6x80x32xf16>,
                %image: tensor<1x16x18x18xf16>, %filter: tensor<32x16x3x3xf16> {ascend.weight})
    -> (tensor<200x96xf16>, tensor<96xf32>, tensor<96xf32>, tensor<6x80x32xf16>,
        tensor<1x32x16x16xf16>) {
  %wide = arith.constant dense<0.0> : tensor<200x480xf16>
  %narrow = arith.constant dense<0.0> : tensor<200x96xf16>
  %0 = linalg.matmul ins(%a, %b : tensor<200x320xf16>, tensor<320x480xf16>)
      outs(%wide : tensor<200x480xf16>) -> tensor<200x480xf16>
  %1 = math.tanh %0 : tensor<200x480xf16>
  %2 = linalg.matmul ins(%1, %c : tensor<200x480xf16>, tensor<480x96xf16>)
      outs(%narrow : tensor<200x96xf16>) -> tensor<200x96xf16>

  %sums = arith.constant dense<0.0> : tensor<96xf32>
  %3 = linalg.reduce { arith.addf } ins(%x : tensor<96x4000xf32>) outs(%sums : tensor<96xf32>)
      dimensions = [1]
  %4 = linalg.reduce { arith.addf } ins(%y : tensor<96x4000xf32>) outs(%sums : tensor<96xf32>)
      dimensions = [1]

  %5 = ascend.attention %q, %q, %q {scale = 0.125 : f32}
      : (tensor<6x80x32xf16>, tensor<6x80x32xf16>, tensor<6x80x32xf16>) -> tensor<6x80x32xf16>

  %pixels = arith.constant dense<0.0> : tensor<1x32x16x16xf16>
  %6 = linalg.conv_2d_nchw_fchw ins(%image, %filter : tensor<1x16x18x18xf16>, tensor<32x16x3x3xf16>)
      outs(%pixels : tensor<1x32x16x16xf16>) -> tensor<1x32x16x16xf16>
  return %2, %3, %4, %5, %6 : tensor<200x96xf16>, tensor<96xf32>, tensor<96xf32>,
      tensor<6x80x32xf16>, tensor<1x32x16x16xf16>
}
